"""Tell whether a text that was merged by hand has taken in someone else's changes."""

import re
from collections import Counter
from itertools import pairwise

from cuecard.writing import keys, provenance
from cuecard.writing.source import Source


def includes(merged: Source, base: Source, theirs: Source) -> bool:
    """Whether it has each line that they added, perhaps with more words, none that they removed, and their order."""
    texts = [_lines(each) for each in (merged, base, theirs)]
    mine, old, new = ([line.rstrip() for line in lines if line.strip()] for lines in texts)
    if old == new:  # only blank lines or spaces at line ends changed, so those count
        mine, old, new = texts
    return _has_lines(Counter(mine), Counter(old), Counter(new)) and _has_order(mine, old, new)


def _has_lines(mine: Counter[str], old: Counter[str], new: Counter[str]) -> bool:
    if any(mine[line] > new[line] for line in old - new):
        return False
    reworded = [_words(line) for line in mine - old]
    return all(any(_words(line) <= words for words in reworded) for line in (new - old) & (new - mine))


def _has_order(mine: list[str], old: list[str], new: list[str]) -> bool:
    """Whether each two lines that they made change places stand in their new order."""
    now, before = _positions(mine), _positions(old)
    recounted = (Counter(old) - Counter(new)) + (Counter(new) - Counter(old))
    kept = [(line, nth) for line, nth in _positions(new) if line not in recounted]
    swapped = ((first, second) for first, second in pairwise(kept) if before[first] > before[second])
    return all(now.get(first, len(mine)) < now.get(second, -1) for first, second in swapped)


def _positions(lines: list[str]) -> dict[tuple[str, int], int]:
    """By each line's text and how often that has occurred so far."""
    seen, positions = Counter[str](), {}
    for at, line in enumerate(lines):
        seen[line] += 1
        positions[line, seen[line]] = at
    return positions


def _lines(source: Source) -> list[str]:
    """Without the record of the last change, which a save writes anew."""
    text = source.text
    if place := keys.find(source, provenance.KEY):
        text = text[: place.start] + text[place.end :]
    return text.rstrip().split("\n")


def _words(line: str) -> set[str]:
    """The indentation counts as a word."""
    return {f"indent {len(line) - len(line.lstrip())}", *(re.findall(r"\w+", line) or [line])}
