"""Find where two texts differ, so that an edit rewrites nothing else."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def by_lines(old: str, new: str) -> Iterator[Splice]:
    """One splice of `old` for each run of lines that differ."""
    return _by_parts(r".*\n|.+", old, new)


def narrowed(old: str, splice: Splice) -> Iterator[Splice]:
    """Splices with the same effect on `old`, which leave out the lines, line ends and edges that stay as they are."""
    for run in by_lines(old[splice.start : splice.end], splice.text):
        offset = splice.start + run.start
        for part in _by_parts(r"\n|.+", old[offset : splice.start + run.end], run.text):
            yield trimmed(old, Splice(offset + part.start, offset + part.end, part.text))


def trimmed(old: str, splice: Splice) -> Splice:
    """The splice without the characters at either end that it would only write again."""
    head, tail = _same_edges(old[splice.start : splice.end], splice.text)
    return Splice(splice.start + head, splice.end - tail, splice.text[head : len(splice.text) - tail])


def _by_parts(pattern: str, old: str, new: str) -> Iterator[Splice]:
    old_parts, new_parts = re.findall(pattern, old), re.findall(pattern, new)
    starts = [0, *accumulate(map(len, old_parts))]
    for first, last, parts in _runs(old_parts, new_parts, 0):
        yield Splice(starts[first], starts[last], "".join(parts))


def _runs(old: list[str], new: list[str], offset: int) -> Iterator[tuple[int, int, list[str]]]:
    """Each stretch of `old` that changes, and what it becomes."""
    head, tail = _same_edges(old, new)
    old, new, offset = old[head : len(old) - tail], new[head : len(new) - tail], offset + head
    changes = [change[1:] for change in SequenceMatcher(None, old, new).get_opcodes() if change[0] != "equal"]
    if len(old) == len(new):
        # Among repeated lines the matcher may pair each with its neighbour, where in fact none has moved.
        marks = "".join("=" if one == other else "x" for one, other in zip(old, new, strict=True))
        if marks.count("x") <= sum(max(last - first, to - start) for first, last, start, to in changes):
            changes = [(*run.span(), *run.span()) for run in re.finditer("x+", marks)]
    for first, last, start, to in changes:
        if len(changes) > 1:  # in a long text the matcher passes over common lines, such as blank ones
            yield from _runs(old[first:last], new[start:to], offset + first)
        else:
            yield offset + first, offset + last, new[start:to]


def _same_edges(one: Sequence[str], other: Sequence[str]) -> tuple[int, int]:
    """How many items the two have in common at the start, and then at the end."""
    head = _same_start(one, other)
    return head, _same_start(one[head:][::-1], other[head:][::-1])


def _same_start(one: Sequence[str], other: Sequence[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
