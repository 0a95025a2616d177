"""A text that is to be forgotten, and the ways in which another text can hold it."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain

import msgspec

from cuecard.index import model, terms
from cuecard.index.embedder import Loader
from cuecard.index.query import content_terms
from cuecard.system.config import NO_MODEL
from cuecard.system.patterns import regex

FEW_TERMS = 4  # a fact with fewer is said by many texts that have nothing to do with it

# Letters and digits together, as in a password or a reference number, but not a path or a file's name.
_CODE = regex(r"(?<![\w/.-])(?=[\w-]*\d)(?=[\w-]*[^\W\d])[\w-]{6,200}(?![\w/-]|\.\w)")
# A plain word that stands where a password does, and does not describe one.
_SECRET = r"(?:pass(?:word|phrase|code)|code ?word|secret word|safe ?word|pw)"
_PLAIN = r"""["'`]?(?![a-z]+(?:ed|ing|ly|[ai]ble)\b|wrong|weak|strong|short|long|empty)([a-z]{4,40})["'`]?"""
_PASSWORD = regex(
    rf"(?im)(?:\b{_SECRET}(?:(?: \S+){{0,5}}? (?:is|was|to)(?: now| still)?|:|=)? ?"
    rf"|\b(?:(?:log|sign)\w* ?in(?:to)?|unlock\w*)(?: \S+){{0,6}}? (?:with|using) )(?<![a-z]){_PLAIN}"
    rf"(?=[.,;!]|$| (?:and|but|so|for|now)\b)|\b{_PLAIN} (?:is|as) (?:the|my|our|its)(?: \w+){{0,2}} {_SECRET}\b"
)
_SENTENCE_END = regex(r"[.!?:;]\s|\n")
_PATH = regex(r"/|\w\.[^\W\d]")
# As no person's or street's name is spelled: "GitHub", "AWS Lambda", "Ubuntu 22", "docker compose".
_PRODUCT = regex(r"[a-z]{2}(?<!Mac)(?<!Van)(?<!Fitz)[A-Z]|\b[A-Z]{3,} [A-Z][a-z]|[a-z] ?\d|^[a-z]+ [a-z]+$")
_OWN_NUMBER = regex(r"(?!(?:19|20)\d\d$|\d+00$|\d{3}0$)\d{4,}")  # no year, and no limit that someone chose
_NAMING = ("called", "named")
_SHORT_WORD = 3  # letters, as in "use" and "run"
_LONG_WORD = 10
_terms_of = lru_cache(1 << 13)(content_terms)  # every step of thousands of sessions may be read


def telling_terms(text: str) -> set[str]:
    return {*chain.from_iterable(map(_terms_of, text.split()))}


def plain(text: str) -> str:
    """The text's words in lower case, each between spaces. A fact's values and phrases are looked for in this."""
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", text.casefold())))


def products_in(text: str, marks: set[str]) -> set[str]:
    """The marks that a text spells as a product's name."""
    spellings = {mark: re.findall(rf"(?i)\b{re.escape(mark.strip())}\b", text) for mark in marks}
    return {mark for mark, found in spellings.items() if any(map(_PRODUCT.search, found))}


def piece_counter(loader: Loader, text: str) -> Callable[[str], int] | None:
    """Count the pieces of a text's words as the model does. Only its vocabulary is loaded, which is much quicker."""
    if loader.embedder:
        return loader.embedder.pieces
    with suppress(Exception):  # the tokenizer's errors share no base class, and a search reports them
        if loader.name != NO_MODEL and (files := model.locate(loader.name)):
            from tokenizers import Tokenizer

            described, words = msgspec.json.decode(files.tokenizer.read_bytes()), plain(text)
            if (own := described["model"]).get("type") == "WordPiece":  # whose pieces are all parts of the word
                prefix, kept = own["continuing_subword_prefix"], {each["content"] for each in described["added_tokens"]}
                own["vocab"] = {p: n for p, n in own["vocab"].items() if p in kept or p.removeprefix(prefix) in words}
            tokenizer = Tokenizer.from_str(msgspec.json.encode(described).decode())
            tokenizer.padding = tokenizer.truncation = None
            compiled = tokenizer.compile()
            return lambda word: len(compiled.encode(word, add_special_tokens=False).ids)
    return None


class Fact:
    """A text to forget. Its particular words are its numbers, its names, and words that the model spells in pieces."""

    def __init__(self, text: str, pieces: Callable[[str], int] | None) -> None:
        self.text = text
        self.terms = telling_terms(text)
        self.particular_terms = set[str]()
        self.unusual_terms = set[str]()  # those of them that the model spells in pieces
        self.codes = {plain(code).strip() for code in _CODE.findall(text)}  # "wombat42"
        said = (after or before for after, before in _PASSWORD.findall(text))
        self.passwords = {plain(word) for word in said if content_terms(word)}  # "tulip"
        self.coined_words = set[str]()  # "marmaladesky"
        self.values = set[str]()  # names that the model does not know, and particular numbers: "Drovenax"
        self.pairs = set[str]()  # of particular words, with a name or a number: "Marrowby Road"
        self.phrases = set[str]()  # a pair and a word beside it: "5 Marrowby Road"
        self._stems = _stems(text)
        self._longest = max(re.findall(r"[a-z0-9]+", text.lower()), key=len, default="")  # rules most texts out quickly
        for sentence in _SENTENCE_END.split(text):
            self._read(sentence.split(), pieces)

    @property
    def marks(self) -> set[str]:
        """The codes, coined words and pairs that each repeat the fact, if the speaker had them from nowhere else."""
        return self.codes | self.coined_words | self.pairs

    @property
    def addresses(self) -> set[str]:
        """The phrases that no one types by chance: a number and an unusual name, unlike "GitHub Actions runners"."""
        return {each for each in self.phrases if each.split()[0].isdigit() and telling_terms(each) & self.unusual_terms}

    @property
    def clues(self) -> set[str]:
        """A text that quotes the fact, or has a pair, value or coined word of it, holds one of these in lower case."""
        longest = {max(phrase.split(), key=len) for phrase in self.phrases | self.passwords | self.pairs | self.values}
        return longest | self.coined_words | ({self._longest} if self.can_be_quoted else set())

    @property
    def can_be_quoted(self) -> bool:
        return len(self.terms) >= FEW_TERMS

    def is_quoted_in(self, text: str) -> bool:
        """Whether the text holds the whole fact, word for word. Never true of a fact with few terms."""
        return self.can_be_quoted and self._longest in text.lower() and self._stems in _stems(text)

    def is_marked_in(self, text: str) -> bool:
        words = plain(text)
        return any(mark in words for mark in self.marks)

    def has_phrase_in(self, text: str) -> bool:
        words = plain(text) if self.phrases else ""
        return any(phrase in words for phrase in self.phrases)

    def is_mostly_in(self, text: str) -> bool:
        return 2 * len(self.shared_with(text)) > len(self.terms)

    def is_partly_in(self, text: str) -> bool:
        """Whether the text holds any of the fact. One short, everyday word does not count."""
        shared = self.shared_with(text)
        is_telling = any(len(term) > _SHORT_WORD or term in self.particular_terms for term in shared)
        return is_telling or len(shared) > 1 or self.is_marked_in(text)

    def is_subject_of(self, text: str) -> bool:
        """Whether the text has two of the fact's terms, or its only one."""
        return len(self.shared_with(text)) >= min(2, max(len(self.terms), 1))

    def shared_with(self, text: str) -> set[str]:
        return self.terms & telling_terms(text)

    def _read(self, tokens: list[str], count: Callable[[str], int] | None) -> None:
        names, particular = set[int](), set[int]()
        for at, token in enumerate(tokens):
            word = max(plain(token).split(), key=len, default="")
            if not content_terms(token) or _PATH.search(token):
                continue
            pieces = count(word) if count and word.isascii() else 1
            if any(map(str.isdigit, word)) or (at and token != token.lower()):
                names.add(at)
            if at in names or pieces > 1:
                particular.add(at)
                self.particular_terms.update(content_terms(token))
            if pieces > 1:
                self.unusual_terms.update(content_terms(token))
            # Jargon such as "refactor" has three pieces too, but is shorter.
            if word.isalpha() and pieces >= (3 if len(word) >= _LONG_WORD else 4):
                self.coined_words.add(word)
            is_named = at in names or (at and tokens[at - 1] in _NAMING) or (token.istitle() and pieces > 2)
            if _OWN_NUMBER.fullmatch(word) or (is_named and pieces > 1 and len(word) > _SHORT_WORD and word.isalpha()):
                self.values.add(plain(word))
        for at in particular:
            if at + 1 in particular and names & {at, at + 1}:
                self.pairs.add(plain(" ".join(tokens[at : at + 2])))
                self.phrases.update(_phrases_around(tokens, at))


def _phrases_around(tokens: list[str], pair_at: int) -> Iterator[str]:
    for start in range(max(pair_at - 1, 0), min(pair_at + 1, len(tokens) - 2)):
        if all(map(content_terms, three := tokens[start : start + 3])):
            yield plain(" ".join(three))


def _stems(text: str) -> str:
    return f" {' '.join(terms.terms(text))} "
