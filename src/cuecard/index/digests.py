"""Give a reference page a few vectors, where a note has one for every passage.

Documentation is long, and its words alone rank it well. So a page is cut into stretches, and all the passages of one
share the vector of its digest: its headings, how it opens, and its commonest other words. Every word is still indexed,
and a passage gets its own vector when a query comes close to it.
"""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from cuecard.index import passages, vectors
from cuecard.index.cache import key_of
from cuecard.index.embedder import Array, Embedder
from cuecard.index.entry import FORMAT_VERSION, Analysis, Entry
from cuecard.index.passages import LABEL, Passage
from cuecard.index.query import STOP_WORDS
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_OWN_VERSION = 1  # raise it with any change to a digest's text, since its vector is stored under the page's key
_DIGEST_CHARACTERS = 400
_HEADING_PULL = 0.4  # how far a cut may move to fall on a heading, as a share of a stretch
_WORD = regex(r"[^\W\d_]{3,}")
_FENCES = ("```", "~~~")


@dataclass(frozen=True, slots=True)
class PageAnalysis(Analysis):
    """Its `vector_keys` are the same for all the passages of a stretch."""

    cuts: tuple[int, ...]  # each stretch's first passage, and then the number of passages

    def meaning(self, passage: Passage) -> str:
        at = self.passages.index(passage)
        first, end = next((first, end) for first, end in pairwise(self.cuts) if at < end)
        return self._digest(self.passages[first:end])

    def _digest(self, stretch: tuple[Passage, ...]) -> str:
        content = self.content
        headings = dict.fromkeys(name for each in stretch for name in passages.heading_path(content.title, each))
        place = passages.place(content.title, [", ".join(headings)])[: _DIGEST_CHARACTERS // 2]
        prose = [each for each in stretch if not self._is_code(each)] or stretch
        text = " ".join(filter(None, map(self._words, prose)))
        opening = _shortened(text, (_DIGEST_CHARACTERS - len(place)) // 2)
        said = {*_WORD.findall(f"{place} {opening}".lower()), *STOP_WORDS}
        others = Counter(word for word in _WORD.findall(text.lower()) if word not in said)
        return _shortened(" ".join((f"{place}:", opening, *dict(others.most_common()))), _DIGEST_CHARACTERS)

    def _is_code(self, passage: Passage) -> bool:
        spans = (*passage.leads[:1], (passage.start, passage.end))
        return any(self.content.body[start:end].lstrip().startswith(_FENCES) for start, end in spans)

    def _words(self, passage: Passage) -> str:
        if passage == LABEL:
            return " ".join((self.content.description, *self.content.aliases, *self.content.tags)).strip()
        text = self.content.body[passage.start : passage.end]
        return "" if passages.is_apparatus(text) else passages.without_markup(text)


def of_page(analysis: Analysis, page_key: bytes) -> PageAnalysis:
    """The analysis with stretches of about equal length. `page_key` stands for the file's name and bytes."""
    own = analysis.passages
    ends = np.cumsum([each.end - each.start + 1 for each in own])
    starts, count = np.append(0, ends[:-1]), _stretches(int(ends[-1]))
    is_headed = np.array([True, *(before.headings != each.headings for before, each in pairwise(own))])
    misses = (np.abs(starts * count / ends[-1] - number) - _HEADING_PULL * is_headed for number in range(1, count))
    cuts = tuple(sorted({0, *(int(each.argmin()) for each in misses), len(own)}))
    keys = b"".join(
        key_of(page_key, b"%d %d %d %d" % (FORMAT_VERSION, _OWN_VERSION, first, end)) * (end - first)
        for first, end in pairwise(cuts)
    )
    return PageAnalysis(analysis.content, own, analysis.bag, keys, cuts)


def own_vectors(embedder: Embedder, places: Iterable[tuple[Entry, int]]) -> Array:
    """The vectors that these passages of pages would have in a note."""
    texts = [Analysis.meaning(entry.analysis, entry.analysis.passages[at]) for entry, at in places]
    return vectors.of_texts(embedder, texts)


def _stretches(characters: int) -> int:
    """How many a page has: two for 1 KB, four for 5 KB, and nine for 60 KB."""
    return max(round(min(math.sqrt(characters / 250), math.cbrt(characters / 80))), 1)


def _shortened(text: str, characters: int) -> str:
    """The text up to the last space that fits, or without one up to the limit."""
    return text if len(text) <= characters else text[: characters + 1].rpartition(" ")[0] or text[:characters]
