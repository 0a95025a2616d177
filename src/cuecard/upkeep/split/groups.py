"""Group the text that moves into notes of one concept each, along the file's own headings."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from cuecard.upkeep.split import prose
from cuecard.upkeep.split.document import Document, Section, Unit

MAX_BYTES = 2048
MAX_NAME = 56  # characters, in which a note's name has to say all of its sections

_SMALL_BYTES = 900  # a subsection under this joins its neighbour
_TINY_BYTES = 350  # main sections are about different things, so only scraps of them are joined
_LABELLED = re.compile(r"\s*\*\*")


@dataclass(slots=True)
class Cut:
    """The units that will become one note."""

    units: list[Unit]
    sections: list[Section]  # those that it is named after
    size: int
    is_part: bool = False  # of a section too long for one note


def cut(document: Document, moves: Callable[[Unit], bool]) -> list[Cut]:
    def size(units: list[Unit]) -> int:
        headings = {line for unit in units for line in unit.section.heading}
        return sum(document.size(unit.lines) for unit in units) + document.size(headings)

    def cuts_of(section: Section) -> list[Cut]:
        every = [unit for each in section.walk() for unit in each.units if moves(unit)]
        is_file = section in (document.root, document.top)
        if not every or (size(every) <= MAX_BYTES and not is_file):
            sections = {unit.section for unit in every}
            return [Cut(every, list(sections) if len(sections) == 1 else [section], size(every))] if every else []
        parts = _parts(document, [unit for unit in section.units if moves(unit)])
        cuts = [Cut(units, [section], size(units), is_part=len(parts) > 1) for units in parts]
        cuts += [each for child in section.children for each in cuts_of(child)]
        cuts = _joined(cuts, section, _TINY_BYTES if is_file else _SMALL_BYTES)
        return [Cut(every, [section], size(every))] if len(cuts) == 1 and not is_file else cuts

    return cuts_of(document.root)


def _parts(document: Document, units: list[Unit]) -> list[list[Unit]]:
    """Divide units into parts of even size, which by preference begin at a bold label."""
    sizes = [document.size(unit.lines) for unit in units]
    if sum(sizes) <= MAX_BYTES + _TINY_BYTES // 2:
        return [units] if units else []
    best: list[tuple[float, int]] = [(0, 0)]  # for each number of units: the least cost, and its last part's start
    for end in range(1, len(units) + 1):
        options, size = [], 0
        for start in range(end - 1, -1, -1):
            size += sizes[start]
            cost = ((size - 1500) / 700) ** 2 + 3 * (size > MAX_BYTES) + 6 * (size < _TINY_BYTES)
            cost += not _LABELLED.match(document.of(units[start].lines))
            options.append((best[start][0] + cost, start))
            if size > 2 * MAX_BYTES and start < end - 1:
                break
        best.append(min(options))
    parts, end = [], len(units)
    while end:
        parts.append(units[best[end][1] : end])
        end = best[end][1]
    return parts[::-1]


def _joined(cuts: list[Cut], parent: Section, small: int) -> list[Cut]:
    joined: list[Cut] = []
    for each in cuts:
        last = joined[-1] if joined else None
        if last and _can_join(last, each, parent, small):
            joined[-1] = Cut(last.units + each.units, last.sections + each.sections, last.size + each.size)
        else:
            joined.append(each)
    return joined


def _can_join(first: Cut, second: Cut, parent: Section, small: int) -> bool:
    sections = first.sections + second.sections
    total = first.size + second.size
    smaller, larger = sorted((first.size, second.size))
    if first.sections == [parent] and first.size < _TINY_BYTES and small == _SMALL_BYTES and not second.is_part:
        return True  # a few words of introduction
    if not all(parent in (section, section.parent) for section in sections) or first.is_part or second.is_part:
        return False
    has_a_name = len(prose.listed([prose.brief(section.title) for section in sections])) <= MAX_NAME
    if small == _TINY_BYTES:
        return smaller < small and larger < 2 * small and has_a_name
    if smaller < _TINY_BYTES * (1 if has_a_name else 0.7):
        return total <= MAX_BYTES + _TINY_BYTES // 2
    return total <= MAX_BYTES and larger < small and has_a_name
