"""How well each skill fits a request. It takes both its meaning and its words, since either alone is often chance."""

from collections.abc import Sequence

import numpy as np

from cuecard.index import query as queries
from cuecard.index import smalltalk, vectors
from cuecard.index.embedder import READABLE, Array, Embedder, unit
from cuecard.index.entry import Entry
from cuecard.index.query import Query, content_terms
from cuecard.index.rules import everyday
from cuecard.index.skills import SkillIndex, analysis_of
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

BAR = 0.28

_NAME_WEIGHT = 0.1
_SPARE_WORDS = 8  # added to a request's length, so that one shared word does not carry a short one
_LEAST_WORDS = 0.1  # under this no meaning would do, so none is worked out
_UNKNOWN_MEANING = 0.12  # without a vector, only a strong match of words clears the bar
# A request falls under something that a skill is not for if it has all the words of that limit, or else:
_OWN_WORD = 0.8  # leaving out the words that are this present in the skill itself,
_LIMIT_SHARE = 0.5  # this share of them,
_LIMIT_LIKENESS = 0.75  # and this share of the likeness that it has to the skill
_SENTENCE_END = regex(r"(?<=[.!?:])\s+")


@dataclass(frozen=True, slots=True)
class Fits:
    """One request against some skills."""

    entries: Sequence[Entry]
    query: Query
    scores: Array
    meaning: Array  # NaN where it is not known
    embedder: Embedder | None

    def words(self, at: int) -> list[str]:
        presence = analysis_of(self.entries[at]).presence
        return self.query.listed(sorted(presence.keys() & self.query.weights, key=lambda term: (-presence[term], term)))

    def limit(self, at: int) -> str:
        """What the skill says that it is not for, if the request is such a case."""
        own, asked = analysis_of(self.entries[at]), set(content_terms(self.query.text))
        wanted = {*content_terms(own.skill.purpose), *own.name_terms} if own.skill.limits else set()
        for limit in own.skill.limits:
            every = set(content_terms(limit))
            telling = {term for term in every - wanted if own.presence.get(term, 0) < _OWN_WORD}
            is_partly = len(every & asked) > 1 and len(telling & asked) >= _LIMIT_SHARE * len(telling)
            if telling and (every <= asked or (is_partly and self._is_like(limit, at))):
                return limit
        return ""

    def _is_like(self, limit: str, at: int) -> bool:
        if self.embedder is None or self.query.vector is None or np.isnan(self.meaning[at]):
            return True
        likeness = self.embedder.standard(unit(vectors.of_texts(self.embedder, [limit])) @ unit(self.query.vector))
        return bool(likeness[0] >= _LIMIT_LIKENESS * self.meaning[at])


def measure(index: SkillIndex, entries: Sequence[Entry], text: str) -> Fits:
    query, embedder = queries.parse(text, index.corpus, index.embedder), index.embedder
    words = np.zeros(len(entries)) if smalltalk.has_no_subject(query) else _words(entries, query)
    meaning = usual = np.full(len(entries), np.nan)
    if embedder and query.fluency >= READABLE and words.max(initial=0) >= _LEAST_WORDS:
        meaning = _meaning(index, embedder, entries, [embedder.query(each) for each in _parts(query.text)])
        usual = _usual(index, embedder, entries)
    scores = np.sqrt(words * np.nan_to_num(meaning - usual, nan=_UNKNOWN_MEANING).clip(0)).round(4)
    return Fits(entries, query, scores, meaning, embedder)


def _words(entries: Sequence[Entry], query: Query) -> Array:
    """How much of the request's words each skill has. A word that several have counts for less."""
    analyses, weights = list(map(analysis_of, entries)), np.array([*query.weights.values()])
    present = np.array([[each.presence.get(term, 0) for term in query.weights] for each in analyses])
    in_name = np.array([[term in each.name_terms for term in query.weights] for each in analyses])

    def shared(found: Array) -> Array:
        total: Array = found @ (weights / np.cbrt(np.maximum(found.sum(axis=0), 1)))
        return total

    by_name = shared(in_name) / np.sqrt([len(each.name_terms) or 1 for each in analyses])
    words: Array = shared(present) / np.sqrt(weights.sum() + _SPARE_WORDS) + _NAME_WEIGHT * by_name
    return words


def _parts(text: str) -> tuple[str, ...]:
    """The text, and its first and last sentence, one of which often holds all that is wanted."""
    sentences = [each for each in _SENTENCE_END.split(text) if len(each.split()) > 1]
    return (text, sentences[0], sentences[-1]) if len(sentences) > 1 else (text,)


def _meaning(index: SkillIndex, embedder: Embedder, entries: Sequence[Entry], asked: Sequence[Array]) -> Array:
    """The mean, over each skill's two vectors, of the best cosine with any that is `asked`."""
    return _by_skill(index, embedder, entries, np.max([index.corpus.cosines(each)[0] for each in asked], axis=0))


def _usual(index: SkillIndex, embedder: Embedder, entries: Sequence[Entry]) -> Array:
    """The same for ordinary requests about software, to all of which a broad skill is somewhat close."""
    centre = everyday.software(embedder).mean(axis=0)
    direction = np.rint(centre * 127 / np.abs(centre).max()).astype(np.int8)
    return _by_skill(index, embedder, entries, index.corpus.cosines(direction)[0] * np.linalg.norm(centre))


def _by_skill(index: SkillIndex, embedder: Embedder, entries: Sequence[Entry], cosines: Array) -> Array:
    corpus = index.corpus
    rows: Array = np.add.outer(corpus.note_starts[[entry.number for entry in entries]], np.arange(2))
    is_read = (corpus.embedded & (corpus.fluency >= READABLE))[rows]
    with np.errstate(invalid="ignore"):
        return embedder.standard((cosines[rows] * is_read).sum(axis=1) / is_read.sum(axis=1))
