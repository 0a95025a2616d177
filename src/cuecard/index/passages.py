"""Cut a note into passages: bullets, paragraphs, table rows and fences, each knowing its headings.

A passage is the unit that is embedded and delivered. Neighbours under one heading form a chunk, which is
scored as a whole too, from its passages' terms and vectors, so no text is embedded twice.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from cuecard.notes.markdown import MAX_HEADING, Block
from cuecard.system.classes import dataclass
from cuecard.system.files import line_end
from cuecard.system.patterns import regex

MIN_CHARACTERS = 60  # shorter neighbours are joined
MAX_CHARACTERS = 700  # about what the model reads before it truncates
CHUNK_CHARACTERS = 1000

_LEAD_CHARACTERS = 240
_TABLE_HEAD_CHARACTERS = 2000  # a longer head is not repeated with every row
_WORD = regex(r"[^\W_]")
_CUTS = (regex(r"\n\s*\n"), regex(r"[.!?]\s+|[。！？]"), regex(r"\n"), regex(r"\s"))
_LINK_TARGET = regex(r"\]\([^()\s]{0,500}\)")
_APPARATUS = regex(r"^\[[^\]^\n]+\]: +\S+(?: +[\"'(].*)?$|</?[A-Za-z][\w.-]*(?:\s[^<>]*)?/?>", re.MULTILINE)
_MARKUP = regex(r"^[ \t]*(?:[-*+>]|```\w*|[|: -]+$)|\*\*|[`|\[\]]", re.MULTILINE)

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Passage:
    start: int
    end: int
    headings: tuple[str, ...]
    leads: tuple[Span, ...] = ()  # what introduces it: a list's opening line, a table's head, a fence's top
    chunk: int = 0


LABEL = Passage(0, 0, (), chunk=-1)  # stands for a note's title, description, tags and properties


def cut(body: str, blocks: list[Block]) -> list[Passage]:
    passages: list[Passage] = []
    chunk = -1
    for headings, section in _sections(_without_gaps(body, blocks, 0, len(body))):
        chunk_start = None
        for passage in _joined(list(_pieces(body, section, headings, ()))):
            if chunk_start is None or passage.end - chunk_start > CHUNK_CHARACTERS:
                chunk, chunk_start = chunk + 1, passage.start
            passages.append(replace(passage, chunk=chunk))
    return passages


def is_apparatus(text: str) -> bool:
    """Whether the text is only link definitions and bare HTML or MDX tags, which a reader does not see."""
    return text.lstrip().startswith(("[", "<")) and not _WORD.search(_APPARATUS.sub("", text))


def is_heading(text: str) -> bool:
    return text.startswith("#") and "\n" not in text and text.lstrip("#").startswith(" ")


def heading_path(title: str, passage: Passage) -> tuple[str, ...]:
    """The passage's headings, without a first one that only repeats the title."""
    return passage.headings[1:] if passage.headings[:1] == (title,) else passage.headings


def meaning(title: str, body: str, passage: Passage) -> str:
    """The text that is embedded: where the passage stands, then its words without markup."""
    text = " ".join(body[start:end] for start, end in (*passage.leads[-1:], (passage.start, passage.end)))
    return f"{place(title, heading_path(title, passage))}: {without_markup(text)}"


def place(title: str, headings: Iterable[str]) -> str:
    is_serial_number = 3 * sum(character.isdigit() for character in title) > len(title)
    return " > ".join(name[:100] for name in ("" if is_serial_number else title, *headings) if name)


def without_markup(text: str) -> str:
    return " ".join(_MARKUP.sub(" ", _LINK_TARGET.sub("", text)).split())


def _without_gaps(body: str, blocks: list[Block], start: int, end: int) -> list[Block]:
    """Add blocks for text that the parser gives none: a link's definition, or text after a fence in a tight list."""
    whole = []
    for block in [*blocks, Block("", end, end)]:
        if _WORD.search(body, start, block.start):
            gap = body[start : block.start]
            whole.append(Block("Text", block.start - len(gap.lstrip()), block.start))
        whole.append(block)
        start = block.end
    return whole[:-1]


def _sections(blocks: list[Block]) -> Iterator[tuple[tuple[str, ...], list[Block]]]:
    above: list[Block] = []
    section: list[Block] = []
    for block in [*blocks, Block("Heading", 0, 0)]:
        if block.kind != "Heading":
            section.append(block)
            continue
        if not section and above and block.level <= above[-1].level:
            section = [above[-1]]  # a heading with nothing under it is all there is to find
        if section:
            yield tuple(" ".join(heading.text.split())[:MAX_HEADING] for heading in above), section
        above = [*(heading for heading in above if heading.level < block.level), block]
        section = [block] if len(block.text) > MAX_HEADING else []  # often a paragraph with --- under it


def _pieces(body: str, blocks: list[Block], headings: tuple[str, ...], leads: tuple[Span, ...]) -> Iterator[Passage]:
    intro: tuple[Span, ...] = ()
    for number, block in enumerate(blocks):
        start, end = _trimmed(body, block.start, block.end)
        following = blocks[number + 1].kind if number + 1 < len(blocks) else ""
        own_leads, intro = (*leads, *intro), ()
        if (
            block.kind == "Paragraph"
            and following in ("List", "Table", "CodeBlock")
            and end - start <= _LEAD_CHARACTERS
            and body[start:end].endswith((":", "：", "**"))
        ):
            intro = ((start, end),)
            if len(own_leads) == len(leads):
                continue
        nested = [child for child in block.children if child.kind in ("List", "CodeBlock")]
        rows = block.children[1:]
        if block.kind == "List" and len(leads) < 8:
            yield from _pieces(body, _without_gaps(body, block.children, start, end), headings, own_leads)
        elif block.kind == "Table" and rows and rows[0].start - start <= _TABLE_HEAD_CHARACTERS:
            yield from _pieces(body, rows, headings, (*own_leads, _trimmed(body, start, rows[0].start)))
        elif block.kind == "Item" and nested and end - start > MAX_CHARACTERS // 2:
            opening = _trimmed(body, start, nested[0].start)
            yield from _split(body, *opening, headings, own_leads)
            first_line = (start, min(line_end(body, start), start + _LEAD_CHARACTERS, opening[1]))
            rest = [child for child in block.children if child.start >= nested[0].start]
            rest = _without_gaps(body, rest, rest[0].start, rest[-1].end)
            yield from _pieces(body, rest, headings, (*own_leads, first_line))
            yield from _split(body, *_trimmed(body, rest[-1].end, end), headings, own_leads)
        elif block.kind == "CodeBlock" and body[start:end].lstrip().startswith(("```", "~~~")):
            first, *others = _split(body, start, end, headings, own_leads)
            fence = (start, min(line_end(body, start), start + _LEAD_CHARACTERS))
            yield from (first, *(replace(part, leads=(fence, *own_leads)) for part in others))
        else:
            yield from _split(body, start, end, headings, own_leads)


def _split(body: str, start: int, end: int, headings: tuple[str, ...], leads: tuple[Span, ...]) -> Iterator[Passage]:
    """Cut an overlong block into even parts, at the best kind of break that each has."""
    while end - start > MAX_CHARACTERS:
        parts = -(-(end - start) // MAX_CHARACTERS)
        limit = start + min(MAX_CHARACTERS, (end - start) // parts + MAX_CHARACTERS // 8)
        breaks = ([match.end() for match in cut.finditer(body, (start + limit) // 2, limit)] for cut in _CUTS)
        stop = next((found[-1] for found in breaks if found), limit)
        yield Passage(start, start + len(body[start:stop].rstrip()), headings, leads)
        start = _trimmed(body, stop, stop + 1)[0] if body[stop - 1] == "\n" else stop
    if end > start:
        yield Passage(start, end, headings, leads)


def _joined(passages: list[Passage]) -> list[Passage]:
    joined = passages[:1]
    for passage in passages[1:]:
        last = joined[-1]
        small = last.end - last.start < MIN_CHARACTERS
        if small and passage.leads == last.leads and passage.end - last.start <= MAX_CHARACTERS:
            joined[-1] = replace(last, end=passage.end)
        else:
            joined.append(passage)
    return joined


def _trimmed(body: str, start: int, end: int) -> Span:
    """The span with its indentation, which nested lists need, and without blank space after it."""
    while start > 0 and body[start - 1] in " \t":
        start -= 1
    while end > start and body[end - 1].isspace():
        end -= 1
    return start, end
