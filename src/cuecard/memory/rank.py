"""Score every observation against a query.

A turn of a conversation is often only a reply, whose subject stands in the turns around it. So each is also
scored by its neighbours and its session, and a longer one, which has more to tell, counts for more.
"""

import math
from bisect import bisect_left
from functools import cached_property

import numpy as np

from cuecard.index import bm25
from cuecard.index import query as queries
from cuecard.index.embedder import Array, Embedder
from cuecard.index.query import Query
from cuecard.memory import periods
from cuecard.memory.index import NOWHERE, Index
from cuecard.memory.periods import Period
from cuecard.system.classes import dataclass

_LENGTH_EFFECT = 0.4  # BM25's b
_SHARES = (1, 0.5, 0.25, 0.3, 0.15)  # of a word: for its holder, the next, the one before, and those two away
_SESSION_WEIGHT = 0.5
_REPEATS = 0.5  # BM25's k1, for turns that are taken together
_DATE_WEIGHT, _SOON_AFTER_WEIGHT, _RECENT_WEIGHT = 0.6, 0.5, 2.0
_BREVITY_COST, _FULL_LENGTH = 0.45, 40  # in terms
_RELATED = 0.125  # the least cosine at which meaning alone makes a hit
_LONG_TEXT = 100  # terms, past which a text holds many by chance
_LEAST_TEXTS = 300  # so that no word of a tiny store is very common
_TOLD_WITHIN = 7 * 86_400  # what happened on a date is often mentioned some days after


@dataclass(frozen=True)
class Ranking:
    index: Index
    query: Query
    period: Period | None

    @classmethod
    def of(cls, index: Index, text: str, embedder: Embedder | None, now: float) -> "Ranking":
        period = periods.named_in(text := queries.gist(text), now)
        return cls(index, queries.parse(period.rest if period else text, index, embedder), period)

    def best(self, limit: int) -> list[tuple[int, float]]:
        """The best observations' positions, with their scores. Of equals, the newer is first."""
        scores = self._scores()
        top = np.flatnonzero(scores)
        if len(top) > limit > 0:
            top = top[scores[top] >= np.partition(scores[top], -limit)[-limit]]
        top = top[np.lexsort((-top, -scores[top]))][:limit]
        return list(zip(top.tolist(), scores[top].tolist(), strict=True))

    def reason(self, position: int) -> str:
        held = (term for term, (holders, _) in self._postings.items() if _has(holders, position))
        parts = []
        if words := self.query.listed(held):
            parts.append(f"words: {', '.join(words[:6])}")
        if (cosine := self.cosines.item(position)) >= _RELATED:
            parts.append(f"meaning {cosine:.2f}")
        if self.period and self.in_period[position]:
            parts.append(f"time: {self.period.words}")
        return "; ".join(parts) or "next to a match in its session"

    def closeness(self, position: int) -> float:
        return float(self.cosines.item(position) + 0.3 * (self.coverage.item(position) + self.in_period.item(position)))

    @cached_property
    def cosines(self) -> Array:
        if self.query.vector is None or self._only_time:
            return np.zeros(len(self.index.ids), np.float32)
        return self.index.cosines(self.query.vector) * self.query.fluency

    @cached_property
    def in_period(self) -> Array:
        inside = np.zeros(len(self.index.ids), bool)
        if self.period:
            inside[self.index.seen_between(self.period.start, self.period.end)] = True
        return inside

    @cached_property
    def coverage(self) -> Array:
        """The share of the query's terms that each observation holds itself, rare ones counting more."""
        held, total = np.zeros(len(self.index.ids), np.float32), 0.0
        for term, (holders, _) in self._postings.items():
            held[holders] += self._idf[term]
            total += self._idf[term]
        return held * self.query.substance / (total or 1)

    @property
    def unknown_share(self) -> float:
        """The share of the query's terms that no observation holds, weighed as for `coverage`."""
        unknown = (self._idf[term] for term, (holders, _) in self._postings.items() if not len(holders))
        return sum(unknown) / (sum(self._idf.values()) or 1)

    @cached_property
    def particulars(self) -> float:
        """How much the query says, counted in terms that are new to this store. A common one counts for little."""
        holders = np.array([0, *(len(holders) for holders, _ in self._postings.values())])
        rarity = bm25.idf(holders, max(len(self.index), _LEAST_TEXTS))
        return float(rarity[1:].sum() / rarity[0])

    def coverage_of(self, rows: Array) -> Array:
        """The coverage of each row of positions. A term counts more if several hold it, and less in a long text."""
        held, shares = np.zeros(len(rows)), 1 / np.maximum(self.index.column("length")[rows] / _LONG_TEXT, 1)
        for term, (holders, _) in self._postings.items():
            if len(holders):
                times = ((holders.take(holders.searchsorted(rows), mode="clip") == rows) * shares).sum(axis=1)
                held += self._idf[term] * times * (1 + _REPEATS) / (times + _REPEATS)
        return held * self.query.substance / (sum(self._idf.values()) or 1)

    @cached_property
    def _postings(self) -> dict[str, tuple[Array, Array]]:
        return {} if self._only_time else self.index.postings(self.query.weights)

    @cached_property
    def _idf(self) -> dict[str, float]:
        """Each term's idf, times its weight in the query."""
        idf = bm25.idf(np.array([len(holders) for holders, _ in self._postings.values()]), len(self.index))
        return {term: own * self.query.weights[term] for term, own in zip(self._postings, idf.tolist(), strict=True)}

    @property
    def _only_time(self) -> bool:
        return self.period is not None and self.query.only_stop_words

    def _scores(self) -> Array:
        index, keywords, sessions = self.index, self._keywords(), self.index.column("session")
        scores: Array = (_scaled(keywords) + _scaled(self.cosines)) / 2
        best_in_session = np.zeros(len(index.sessions), np.float32)
        np.maximum.at(best_in_session, sessions, scores)
        scores += _SESSION_WEIGHT * np.where(sessions, best_in_session[sessions], scores)
        if self.period:
            timely = np.zeros_like(scores)
            if self.period.dated:
                timely[index.seen_between(self.period.end, self.period.end + _TOLD_WITHIN)] = _SOON_AFTER_WEIGHT
            timely[self.in_period] = _DATE_WEIGHT if self.period.dated and keywords.any() else _RECENT_WEIGHT
            scores += timely
        fullness = np.log1p(np.minimum(index.column("length"), _FULL_LENGTH)) / math.log1p(_FULL_LENGTH)
        scores *= 1 - _BREVITY_COST * (1 - fullness)
        scores *= (keywords > 0) | (self.cosines >= _RELATED) | self.in_period
        return scores

    def _keywords(self) -> Array:
        """BM25, where a word of a neighbour counts as a part of one's own."""
        previous, following, lengths = (self.index.column(name) for name in ("previous", "next", "length"))
        factors = bm25.length_factor(lengths, len(self.index), float(lengths.sum()), _LENGTH_EFFECT)
        scores, frequency = np.zeros_like(lengths), np.zeros_like(lengths)
        for term, (holders, counts) in self._postings.items():
            if not len(holders):
                continue
            after, before = following[holders], previous[holders]
            reached = (holders, after, before, following[after], previous[before])
            own = counts / factors[holders]
            for positions, share in zip(reached, _SHARES, strict=True):
                frequency[positions] += share * own
            touched = np.concatenate(reached)
            scores[touched] += self._idf[term] * bm25.saturated(frequency[touched])  # once, though one may repeat
            frequency[touched] = 0
        scores[NOWHERE] = 0
        return scores


def _has(ordered: Array, position: int) -> bool:
    at = bisect_left(items := ordered.data, position)  # on one item, a memoryview is far quicker than numpy
    return at < len(items) and items[at] == position


def _scaled(values: Array) -> Array:
    low = values.min()
    scaled: Array = (values - low) * (1 / max(float(values.max() - low), 1e-9))
    return scaled
