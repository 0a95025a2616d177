"""Every passage's terms and vector, in arrays that are scored in one pass.

Scores are computed from live passages only, so an index that was edited a thousand times answers exactly
as a fresh one does. Each passage is scored at three levels: alone, with its chunk, and with its whole note.
"""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Protocol

import numpy as np
import simsimd

from cuecard.index import bm25
from cuecard.index.embedder import Array
from cuecard.index.postings import Postings
from cuecard.system.classes import dataclass

# How often a term is in a passage's text, and what it counts for in the headings and title above it.
POSTING = np.dtype([("term", "<i4"), ("passage", "<i4"), ("text", "u1"), ("place", "u1")])
PASSAGE, CHUNK, NOTE = LEVELS = range(3)

_PLACE_WEIGHT = (1.0, 1.5, 2.0)  # by level


@dataclass(frozen=True, slots=True)
class Bag:
    """One note's terms. Its postings number terms and passages from zero."""

    terms: str  # separated by spaces
    postings: bytes
    chunks: tuple[int, ...]  # of each passage

    @classmethod
    def of(cls, passages: Sequence[tuple[list[str], list[str]]], chunks: Sequence[int]) -> "Bag":
        """Build a bag from two term lists per passage: those in its text, and those in the headings above it."""
        terms, owners, in_text, in_place = list[str](), list[int](), list[int](), list[int]()
        for passage, (text_terms, place_terms) in enumerate(passages):
            text, place = Counter(text_terms), Counter(place_terms)
            terms += (own := {**text, **place})
            owners += [passage] * len(own)
            in_text += map(text.get, own, repeat(0))
            in_place += map(place.get, own, repeat(0))
        numbers = {term: number for number, term in enumerate(dict.fromkeys(terms))}
        postings = np.empty(len(terms), POSTING)
        postings["term"], postings["passage"] = [numbers[term] for term in terms], owners
        postings["text"], postings["place"] = np.minimum(in_text, 255), np.minimum(in_place, 2)
        return cls(" ".join(numbers), postings.tobytes(), tuple(chunks))

    @property
    def vocabulary(self) -> list[str]:
        return self.terms.split(" ") if self.terms else []

    def only(self, terms: Iterable[str]) -> "Bag":
        """A copy in which all other terms are one placeholder. Lengths stay the same, and it is far quicker to add."""
        spaced = f" {self.terms} "
        kept = {term: spaced.count(" ", 0, at) for term in terms if (at := spaced.find(f" {term} ")) >= 0}
        numbers = np.full(spaced.count(" "), len(kept), np.int32)
        numbers[list(kept.values())] = range(len(kept))
        postings = np.frombuffer(self.postings, POSTING).copy()
        postings["term"] = numbers[postings["term"]]
        return Bag(" ".join((*kept, "\0")), postings.tobytes(), self.chunks)


@dataclass(frozen=True, slots=True)
class Keywords:
    bm25: list[Array]  # for each level and each passage
    coverage: Array  # for each passage, the share of the query's terms in its chunk, rare ones counting more
    note_coverage: Array  # for each note, the same
    notes: Array  # each note, once for every term that it holds
    terms: Array  # and that term's place in the query


class Statistics(Protocol):
    """The collection-wide counts that scoring needs. A unit is a passage, a chunk or a note, by level."""

    def counts(self, terms: Iterable[str]) -> dict[str, int]:
        """How many passages hold each term. A term that no passage holds is left out."""

    def starting_with(self, prefix: str) -> list[str]:
        """The terms that begin so. Some may be held by no passage any more."""

    def totals(self, level: int) -> tuple[int, float]:
        """The number of units, and of the terms in them."""

    def holder_counts(self, level: int, terms: list[str]) -> Array:
        """How many units hold each term."""


class Corpus:
    """The terms and vectors of notes, numbered as added. Removed notes are only marked, until the owner rebuilds it."""

    def __init__(self, whole: Statistics | None = None) -> None:
        """Start empty. With a larger collection's statistics as `whole`, it scores just as a corpus of all would."""
        self._whole = whole
        self._vocabulary: dict[str, int] = {}
        self._held_by: Array = np.zeros(0, np.int32)  # how many live passages, by term
        self._postings = Postings(np.uint8, np.uint8)
        self._vectors: Array = np.zeros((0, 0), np.int8)
        self._units: list[Array] = [np.zeros(0, np.intp) for _ in LEVELS]  # of each passage, by level
        self._starts: list[Array] = [np.zeros(1, np.int64) for _ in LEVELS]  # each unit's first passage
        self._lengths: list[Array] = [np.zeros(0, np.float32) for _ in LEVELS]
        self._inverse_norms: list[Array] = [np.zeros(0, np.float32) for _ in LEVELS]
        self._weights: Array = np.zeros(0, np.float32)  # of each passage, in its chunk's and note's vector
        self._statistics: list[tuple[int, Array]] = []
        self._is_part = False
        self._cosines: dict[bytes, list[Array]] | None = None  # by query; kept only by parts, which share them
        self.live: Array = np.zeros(0, bool)
        self.embedded: Array = np.zeros(0, bool)
        self.is_rough: Array = np.zeros(0, bool)  # its vector stands for a whole stretch of a page
        self.fluency: Array = np.zeros(0, np.float32)  # how much of each passage the model reads, from 0 to 1

    @property
    def size(self) -> int:
        """The number of passages."""
        return self._totals(PASSAGE)[0]

    @property
    def note_of(self) -> Array:
        return self._units[NOTE]

    @property
    def note_starts(self) -> Array:
        return self._starts[NOTE][:-1]

    def passages_of(self, note: int) -> slice:
        return slice(int(self._starts[NOTE][note]), int(self._starts[NOTE][note + 1]))

    def parts(self, selections: Iterable[Array]) -> list["Corpus"]:
        """For each selection of notes, a view that scores as a corpus of only those would. Use it before any change."""
        parts, cosines = [], dict[bytes, list[Array]]()
        for notes in selections:
            parts.append(part := copy.copy(self))
            part.live, part._statistics = self.live & notes[self.note_of], []
            part._is_part, part._cosines = True, cosines
        return parts

    def add(self, bags: Sequence[Bag]) -> None:
        if not bags:
            return
        first, vocabulary = len(self.live), self._vocabulary
        terms = [bag.vocabulary for bag in bags]
        numbers = np.array([vocabulary.setdefault(term, len(vocabulary)) for own in terms for term in own], np.int32)
        counts = [len(bag.chunks) for bag in bags]
        owners = np.repeat(np.arange(len(bags)), [len(bag.postings) // POSTING.itemsize for bag in bags])
        postings = np.frombuffer(b"".join(bag.postings for bag in bags), POSTING).copy()
        postings["term"] = numbers[postings["term"] + _offsets([len(own) for own in terms])[owners]]
        postings["passage"] += _offsets(counts)[owners]
        lengths = np.bincount(postings["passage"], postings["text"], sum(counts))
        postings["passage"] += first
        self._held_by = _extended(self._held_by, np.zeros(len(vocabulary) - len(self._held_by)))
        np.add.at(self._held_by, postings["term"], np.int32(1))

        notes = np.repeat(np.arange(len(bags)), counts)
        chunks = np.concatenate([bag.chunks for bag in bags]) + _offsets([bag.chunks[-1] + 1 for bag in bags])[notes]
        for level, units in enumerate((np.arange(len(notes)), chunks, notes)):
            sizes = np.bincount(units)
            self._units[level] = _extended(self._units[level], units + len(self._lengths[level]))
            self._starts[level] = _extended(self._starts[level], first + np.cumsum(sizes))
            self._lengths[level] = _extended(self._lengths[level], np.bincount(units, lengths))
            self._inverse_norms[level] = _extended(self._inverse_norms[level], np.zeros(len(sizes)))
        self._weights = np.sqrt(self._lengths[PASSAGE] + 5)  # which grow with the length, but more slowly
        self.live = _extended(self.live, np.ones(len(notes)))
        self.embedded = _extended(self.embedded, np.zeros(len(notes)))
        self.is_rough = _extended(self.is_rough, np.zeros(len(notes)))
        self.fluency = _extended(self.fluency, np.ones(len(notes)))
        self._statistics = []
        self._postings.add(postings["term"], postings["passage"], postings["text"], postings["place"])

    def remove(self, note: int, bag: Bag) -> None:
        numbers = np.array([self._vocabulary[term] for term in bag.vocabulary], np.int32)
        np.subtract.at(self._held_by, numbers[np.frombuffer(bag.postings, POSTING)["term"]], 1)
        self.live[self.passages_of(note)] = False
        self._statistics = []

    def is_embedded(self, note: int) -> bool:
        return bool(self.embedded[self._starts[NOTE][note]])

    def vectors_of(self, note: int) -> Array | None:
        rows = self.passages_of(note)
        return self._vectors[rows] if self.embedded[rows.start] else None

    def set_vectors(self, note: int, vectors: Array, fluency: Array | float = 1, *, is_rough: bool = False) -> None:
        rows = self.passages_of(note)
        if len(self._vectors) < len(self.live):
            grown = np.zeros((len(self.live) * 5 // 4, vectors.shape[1]), np.int8)
            if len(self._vectors):
                grown[: len(self._vectors)] = self._vectors
            self._vectors = grown
        self._vectors[rows] = vectors
        self.embedded[rows] = True
        self.fluency[rows], self.is_rough[rows] = fluency, is_rough
        for level, sums in enumerate(self.directions(note)):
            first = self._units[level][rows.start]
            self._inverse_norms[level][first : first + len(sums)] = _inverse_norms(sums)

    def directions(self, note: int) -> list[Array]:
        """The vectors of the note's units, for each level. They are not of length one."""
        rows = self.passages_of(note)
        alone = self._vectors[rows].astype(np.float32)
        weighted = alone * (_inverse_norms(alone) * self._weights[rows])[:, None]
        starts = (
            self._starts[level][self._units[level][rows.start] : self._units[level][rows.stop - 1] + 1]
            for level in (CHUNK, NOTE)
        )
        return [alone, *(np.add.reduceat(weighted, each - rows.start) for each in starts)]

    def cosines(self, query: Array) -> list[Array]:
        """The query's cosine for every passage, at each level. It is zero where there is no vector yet."""
        kept = {} if self._cosines is None else self._cosines
        if (key := query.tobytes()) not in kept:
            kept[key] = self._scan(query)
        return kept[key]

    def _scan(self, query: Array) -> list[Array]:
        alone = np.zeros(len(self.live), np.float32)
        if len(stored := self._vectors[: len(alone)]):
            dots = simsimd.cdist(query[None], stored, metric="dot", out_dtype="float32")
            alone[: len(stored)] = np.asarray(dots)[0] * _inverse_norms(query[None].astype(np.float32))
        alone *= self._inverse_norms[PASSAGE]
        # A chunk's vector is the weighted sum of its passages', so its dot product is the sum of theirs.
        weighted = alone * self._weights
        sums = [np.add.reduceat(weighted, self._starts[level][:-1]) for level in (CHUNK, NOTE)]
        return [alone, *((sums[at - 1] * self._inverse_norms[at]).take(self._units[at]) for at in (CHUNK, NOTE))]

    def holders(self, term: str) -> Array:
        """The passages that hold the term, in order."""
        _, (passages, *_) = self._postings.find(self._numbers([term]))
        found: Array = passages[self.live[passages]]
        return found

    def counts(self, terms: Iterable[str]) -> dict[str, int]:
        """How many passages hold each term. A term that no passage holds is left out."""
        if self._whole:
            return self._whole.counts(terms)
        known = {term: self._vocabulary[term] for term in terms if term in self._vocabulary}
        counts = zip(known, self._held_by[list(known.values())].tolist(), strict=True)
        if self._is_part:
            counts = zip(known, [len(self.holders(term)) for term in known], strict=True)
        return {term: count for term, count in counts if count}

    def starting_with(self, prefix: str) -> list[str]:
        """The terms that begin so. Some may be held by no passage any more."""
        if self._whole:
            return self._whole.starting_with(prefix)
        return [term for term in self._vocabulary if term.startswith(prefix)]

    def keywords(self, weights: dict[str, float]) -> Keywords:
        """Every passage's BM25 and coverage, for a query's terms and their weights."""
        sizes, columns = self._postings.find(self._numbers(weights))
        alive = self.live[columns[0]]
        terms = np.repeat(np.arange(len(weights)), sizes)[alive]
        passages, text, place = (column[alive] for column in columns)
        text = text.astype(np.float32)
        scored, coverage = list[Array](), dict[int, Array]()
        for level, (count, factors) in enumerate(self._level_statistics()):
            units = self._units[level][passages]
            if level != PASSAGE and len(units):
                is_first = np.ones(len(units), bool)
                is_first[1:] = (units[1:] != units[:-1]) | (terms[1:] != terms[:-1])
                firsts = is_first.nonzero()[0]
                text, place = np.add.reduceat(text, firsts), np.maximum.reduceat(place, firsts)
                terms, passages, units = terms[firsts], passages[firsts], units[firsts]
            if self._whole:
                holders = self._whole.holder_counts(level, list(weights))
            else:
                holders = np.bincount(terms, minlength=len(weights))
            idf = bm25.idf(holders, count) * list(weights.values())
            gains = _sums(units, idf[terms] * term_gain(level, text, place, factors[units]), len(factors))
            scored.append(gains if level == PASSAGE else gains.take(self._units[level]))
            if level != PASSAGE:
                coverage[level] = _sums(units, (idf / (idf.sum() or 1))[terms], len(factors))
        return Keywords(scored, coverage[CHUNK].take(self._units[CHUNK]), coverage[NOTE], units, terms)

    def _numbers(self, terms: Iterable[str]) -> list[int]:
        """Each term's number. An unknown term gets one that no posting has."""
        return [self._vocabulary.get(term, len(self._vocabulary)) for term in terms]

    def _level_statistics(self) -> list[tuple[int, Array]]:
        if not self._statistics:
            for level, lengths in enumerate(self._lengths):
                count, length = self._totals(level)
                self._statistics.append((count, bm25.length_factor(lengths, count, length)))
        return self._statistics

    def _totals(self, level: int) -> tuple[int, float]:
        if self._whole:
            return self._whole.totals(level)
        alive = self._lengths[level][self.live[self._starts[level][:-1]]]
        return len(alive), float(alive.sum(dtype=np.float64))


def term_gain(level: int, text: Array, place: Array, factors: Array) -> Array:
    """What a term adds to a unit's score, before its idf. In a heading or title it counts whatever the length."""
    return bm25.saturated(text / factors + _PLACE_WEIGHT[level] * place)


def _sums(units: Array, amounts: Array, count: int) -> Array:
    return np.bincount(units, amounts, count).astype(np.float32)


def _offsets(sizes: Sequence[int]) -> Array:
    return np.cumsum([0, *sizes[:-1]], dtype=np.int32)


def _extended(array: Array, more: Array) -> Array:
    return np.concatenate((array, more.astype(array.dtype)))


def _inverse_norms(rows: Array) -> Array:
    inverse: Array = 1 / np.maximum(np.sqrt((rows * rows).sum(axis=1)), 1e-9)
    return inverse
