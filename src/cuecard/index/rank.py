"""Score every passage against a query, by its words and by its meaning."""

from dataclasses import replace

import numpy as np

from cuecard.index import digests
from cuecard.index import query as queries
from cuecard.index.corpus import CHUNK, PASSAGE, Corpus, Keywords
from cuecard.index.embedder import Array, Embedder, unit
from cuecard.index.entry import Entry
from cuecard.index.query import Query
from cuecard.index.searchable import Searchable
from cuecard.system.classes import dataclass

Blend = tuple[float, float, float]  # what a passage, its chunk and its note each count for


@dataclass(frozen=True, slots=True)
class Recipe:
    keyword_share: float
    keywords: Blend
    meaning: Blend


# A note is judged mostly as a whole, a passage mostly by itself. Both sit on broad plateaus in benchmarks/.
FOR_NOTES = Recipe(0.45, (0.1, 0.4, 0.5), (0.4, 0.3, 0.3))
FOR_PASSAGES = Recipe(0.3, (0.7, 0.3, 0.0), (0.7, 0.3, 0.0))
# The passages of a stretch have one vector, so words must tell which of them deserve their own.
_FOR_A_CLOSER_LOOK = Recipe(0.75, (0.7, 0.3, 0.0), (1.0, 0.0, 0.0))
_OWN_IN_CHUNK = 0.35  # how far a passage's own cosine then moves its chunk's
_PASSED_OVER = 0.85  # of its stretch's cosine, for a passage that was not chosen
# Of its score, so that a shared note is behind any of the user's own that fits, but ahead of those that barely do.
SHARED_WEIGHT = 0.7


@dataclass(frozen=True, slots=True)
class Signals:
    """One query's BM25, coverage and cosines for every passage, at each level."""

    query: Query
    corpus: Corpus
    keywords: Keywords
    cosines: list[Array] | None

    @classmethod
    def measure(cls, index: Searchable, text: str | Query) -> "Signals":
        return cls.of(index.corpus, index.embedder, text)

    @classmethod
    def of(cls, corpus: Corpus, embedder: Embedder | None, text: str | Query) -> "Signals":
        # The words come first, since another thread may still be embedding the text.
        worded = text if isinstance(text, Query) else queries.by_words(text, corpus, embedder)
        keywords = corpus.keywords(worded.weights)
        query = worded if worded is text else queries.with_meaning(worded, corpus, embedder)
        if query.weights is not worded.weights:
            keywords = corpus.keywords(query.weights)
        cosines = None
        if embedder is not None and query.vector is not None and (corpus.embedded & corpus.live).any():
            cosines = [embedder.standard(level) for level in corpus.cosines(query.vector)]
        return cls(query, corpus, keywords, cosines)

    @property
    def bm25(self) -> list[Array]:
        return self.keywords.bm25

    @property
    def fluency(self) -> Array:
        """For each passage, how far its cosine counts: the model must read both it and the query."""
        fluency: Array = np.minimum(self.corpus.fluency, self.query.fluency)
        return fluency

    def similarity(self, blend: Blend) -> Array:
        """The blended cosine, or zero where there is none or the model cannot read one of the two texts."""
        if self.cosines is None:
            return np.zeros(len(self.corpus.live), np.float32)
        similar: Array = _blended(self.cosines, blend) * (self.corpus.embedded & self.corpus.live) * self.fluency
        return similar

    def fused(self, recipe: Recipe) -> Array:
        """Scores from 0 to 1, relative to the best passage: they rank, but cannot say that nothing fits."""
        keywords = _blended([level / (level.max(initial=0) or 1) for level in self.bm25], recipe.keywords)
        if self.cosines is not None:
            known = self.corpus.embedded & self.corpus.live
            cosines = _blended(self.cosines, recipe.meaning)
            measured = cosines if known.all() else cosines[known]
            low, high = min(measured.min(), measured.max() - 0.2), measured.max()
            meaning = np.where(known, (cosines - low) / (high - low), keywords)
            share = (1 - recipe.keyword_share) * max(self.query.fluency, 0.2)
            keywords = (1 - share) * keywords + share * meaning
        scores: Array = keywords * self.corpus.live
        return scores

    def closer(self, index: Searchable, count: int, among: Array | None = None) -> "Signals":
        """These signals, with the own cosines of the likeliest `count` passages of reference, `among` some notes.

        They are embedded now, unless that was done before. Which they are depends only on the query and the files, and
        no other cached vector is used, so an answer does not depend on what was asked earlier.
        """
        corpus, embedder, vector = self.corpus, index.embedder, self.query.vector
        if not count or self.cosines is None or embedder is None or vector is None or not corpus.is_rough.any():
            return self
        rough = np.flatnonzero(corpus.is_rough & corpus.live & (True if among is None else among[corpus.note_of]))
        if not len(rough):
            return self
        promise = self.fused(_FOR_A_CLOSER_LOOK)[rough].round(4)
        likely = np.flatnonzero(promise >= np.partition(promise, -min(count, len(rough)))[-min(count, len(rough))])
        places = {row: _place(index, row) for row in rough[likely].tolist()}
        ranked = sorted(zip(-promise[likely], (entry.order for entry, _ in places.values()), places, strict=True))
        rows = [row for *_, row in ranked[:count]]
        own = embedder.standard(unit(digests.own_vectors(embedder, [places[row] for row in rows])) @ unit(vector))
        cosines = [level.copy() for level in self.cosines]
        cosines[PASSAGE][rough] *= _PASSED_OVER
        cosines[PASSAGE][rows] = own
        cosines[CHUNK][rows] += _OWN_IN_CHUNK * (own - cosines[CHUNK][rows])
        return replace(self, cosines=cosines)

    def matched(self, entry: Entry) -> list[str]:
        """The query's terms that the note holds."""
        terms = list(self.query.weights)
        held = [terms[at] for at in self.keywords.terms[self.keywords.notes == entry.number].tolist()]
        return [term for term in held if not self.query.is_fragment(term)]


def by_note(corpus: Corpus, scores: Array) -> Array:
    """Score each note by its best passage. Scores are rounded, so that equal notes tie however sums were ordered."""
    best: Array = np.maximum.reduceat(scores, corpus.note_starts).astype(np.float64).round(4)
    return best


def shared_notes(index: Searchable) -> Array:
    """Which notes, by number, are of a shared vault."""
    if not any(mount.read_only for mount in index.mounts):
        return np.zeros(len(index.numbered), bool)
    return np.array([entry is not None and entry.mount.read_only for entry in index.numbered], bool)


def best_first(index: Searchable, scores: Array, eligible: Array, limit: int) -> list[Entry]:
    """The eligible notes with the highest scores. Ties break on the path, so equal input gives equal output."""
    numbers = np.flatnonzero(eligible)
    if 0 < limit < len(numbers):
        numbers = numbers[scores[numbers] >= np.partition(scores[numbers], -limit)[-limit]]
    entries = [entry for number in numbers.tolist() if (entry := index.numbered[number]) is not None]
    return sorted(entries, key=lambda entry: (-scores[entry.number], entry.order))[:limit]


def _place(index: Searchable, row: int) -> tuple[Entry, int]:
    """The note that has a live row of the corpus, and which of its passages that is."""
    number = index.corpus.note_of[row]
    entry = index.numbered[number]
    assert entry is not None
    return entry, row - int(index.corpus.note_starts[number])


def _blended(levels: list[Array], blend: Blend) -> Array:
    first, *others = (level * weight for level, weight in zip(levels, blend, strict=True) if weight)
    total: Array = sum(others, first)
    return total
