"""What typed text asks for: its terms, with their weights, and its vector."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Protocol

from cuecard.index import terms
from cuecard.index.embedder import READABLE, Array, Embedder
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.patterns import regex
from cuecard.system.phrases import ends_of

END_CHARACTERS = 600  # of a long text, this much is read at each end
_MAX_TERMS = 32
_MAX_RESPELLED = 6
_RESPELLED_WEIGHT = 0.6
_LETTER_WEIGHT = 0.2  # a lone character from within a Chinese or Japanese word
_TELLING_LETTERS = 7  # in any language, the commonest words are shorter than this

STOP_WORDS = frozenset(
    """a about above after again against all also am an and any anything are as at be because been before being
    below between both but by ca can could did do does doing down during each else even ever few for from further
    get gets got had has have having he her here hers him his how i if in into is it its itself just know let like
    me might mine more most much must my myself need no nor not now of off on once one only or other our ours out
    over own please really same shall she should so some something such tell than that the their theirs them then
    there these they this those through to too under until up us very want was we were what whatever when where
    whether which while who whom whose why will with wo would yet you your yours""".split()  # noqa: SIM905
)
# With no spaces around them, these would pair up with their neighbours into terms that no note has.
_UNSPACED_STOP_WORDS = regex(
    "怎么办|怎么样?|怎麼辦?|怎样|如何|为什么|什么|什麼|在?哪里|请问|帮我|一下|一个|[吗嗎呢吧](?!\\w)"
    "|どうやって|について|してください|ください|ですか|ますか"
)
_PASTED = regex(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.DOTALL | re.MULTILINE)
# Ordinary prose joins words with hyphens, slashes and full stops too: "read-only", "and/or", "e.g".
_PROSE = regex(r"[^\W\d_]+(?:[-/][^\W\d_]+){1,2}|\w(?:\.\w)+|[\d.:/-]{1,4}")


class Vocabulary(Protocol):
    def counts(self, wanted: Iterable[str], /) -> dict[str, int]:
        """How many texts hold each term. A term that no text holds is left out."""


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    weights: dict[str, float]  # by term
    words: dict[str, str]  # how each term was typed
    identifiers: tuple[str, ...]  # terms that name one exact thing, such as OPS-4417 or getUserById
    only_stop_words: bool
    vector: Array | None
    fluency: float  # how much of the text the model can read
    is_foreign: bool = False  # in a language whose stop words are not known, so short words weigh less

    @property
    def substance(self) -> float:
        """How much there is to match, up to 1. To share all the words of "das ist nicht gut" says little."""
        return min(sum(self.weights.values()), 1) ** 2 if self.is_foreign else 1.0

    def is_fragment(self, term: str) -> bool:
        """Whether the term is one character of a longer word. It scores a little, but is not listed as a match."""
        return self.weights[term] == _LETTER_WEIGHT

    def listed(self, found: Iterable[str]) -> list[str]:
        """These terms as words for people. A part of a word is left out beside its whole, or if it is one letter."""
        words = list(dict.fromkeys(self.words[term] for term in found))
        if not (parts := {word for word in words if word.isascii()} - _whole_words(self.text)):
            return words
        left_out = {part for part in parts if len(part) == 1 or sum(part in word for word in words) > 1}
        return [word for word in words if word not in left_out]


def content_terms(text: str) -> list[str]:
    return [term for token in text.split() for term, word in terms.analyse(token) if word not in STOP_WORDS]


def gist(text: str) -> str:
    """The part of a text that is searched for. A long text loses its fenced pastes, then all but its two ends."""
    if len(text) > 2 * END_CHARACTERS:
        typed = _PASTED.sub("\n", text)
        text = typed if len(typed.split(maxsplit=3)) > 3 else text
    return unicodedata.normalize("NFC", printable(ends_of(text, END_CHARACTERS))).strip()


def parse(text: str | Query, corpus: Vocabulary, embedder: Embedder | None) -> Query:
    if isinstance(text, Query):
        return text
    return with_meaning(by_words(text, corpus, embedder), corpus, embedder)


def with_meaning(query: Query, corpus: Vocabulary, embedder: Embedder | None) -> Query:
    """Add the vector to what `by_words` gave. Its weights are replaced only if the text proves to be foreign."""
    if embedder is None or not query.words:
        return query
    fluency = embedder.fluency(query.text, vector := embedder.query(query.text))
    if fluency < READABLE and not any(map(terms.is_unspaced, _read(query.text)[1])):
        query = by_words(query.text, corpus, embedder, is_foreign=True)
    return replace(query, vector=vector, fluency=fluency)


def by_words(text: str, corpus: Vocabulary, embedder: Embedder | None, *, is_foreign: bool = False) -> Query:
    """The query without its vector."""
    text = text if is_foreign else gist(text)
    every_word, every_weight, identifiers, only_stop_words = _read(text)
    words, weights = dict(every_word), dict(every_weight)
    if is_foreign:
        weights = {term: _weight_by_length(words[term], text) for term in weights}
    if len(weights) > _MAX_TERMS:
        holders = corpus.counts(weights)
        rarest = set(sorted(weights, key=lambda term: holders.get(term, math.inf))[:_MAX_TERMS])
        weights = {term: weight for term, weight in weights.items() if term in rarest}
    doubtful = [term for term in weights if not is_foreign and _may_be_typo(words[term], embedder)]
    spelled = corpus.counts(doubtful)
    for term in [term for term in doubtful if term not in spelled][:_MAX_RESPELLED]:
        known = corpus.counts({other for other in terms.respellings(words[term]) if len(other) > 3})
        meant = max(sorted(known), key=known.__getitem__, default=None)
        if meant is not None and meant not in weights:
            del weights[term]
            weights[meant], words[meant] = _RESPELLED_WEIGHT, f"{words[term]} (respelled)"
    return Query(text, weights, words, identifiers, only_stop_words, None, 0.0, is_foreign)


@lru_cache(maxsize=8)  # a prompt is asked of the notes, of the observations, and again with the next prompt
def _read(text: str) -> tuple[dict[str, str], dict[str, float], tuple[str, ...], bool]:
    words: dict[str, str] = {}
    identifiers: dict[str, None] = {}
    for token in dict.fromkeys(_UNSPACED_STOP_WORDS.sub(" ", text).split() or text.split()):
        found = terms.analyse(token)
        for term, word in found:
            if words.get(term, "a") in STOP_WORDS:
                words[term] = word
            if terms.is_compound(term) and not _PROSE.fullmatch(term):
                identifiers[term] = None
        if len(found) > 2 and re.search(r"[a-z][A-Z]", token):
            identifiers[found[0][0]] = None
    telling = [term for term, word in words.items() if word not in STOP_WORDS]
    weights = {term: _weight(term, words[term]) for term in telling or words}
    return words, weights, tuple(identifiers), not telling


@lru_cache(maxsize=8)  # each hit asks
def _whole_words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.casefold()))


def _weight(term: str, word: str) -> float:
    return _LETTER_WEIGHT if len(term) == 1 < len(word) and terms.is_unspaced(term) else 1.0


def _weight_by_length(word: str, text: str) -> float:
    """A short word weighs little, unless it is a code or was typed as an acronym."""
    is_acronym = len(word) > 1 and not text.isupper() and word.upper() in re.findall(r"\w+", text)
    if is_acronym or terms.is_compound(word):
        return 1.0
    return min(max(len(word) - 2, 0.5) / (_TELLING_LETTERS - 2), 1) ** 2


def _may_be_typo(word: str, embedder: Embedder | None) -> bool:
    if not 4 <= len(word) <= 24 or not word.isalpha() or terms.is_unspaced(word):
        return False
    return embedder is None or embedder.pieces(word) > 1  # a word the model knows whole is spelled right
