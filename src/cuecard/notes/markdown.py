"""A note body's structure, from a real CommonMark parser, so that `#` in a fence is never a heading."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import field, replace
from typing import Any

import pyromark

from cuecard.errors import NotFoundError
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_WIKILINKS | pyromark.Options.ENABLE_FOOTNOTES
MAX_HEADING = 200  # characters kept as a name, which every passage below it repeats

_BLOCKS = frozenset(
    {"Heading", "Paragraph", "CodeBlock", "HtmlBlock", "BlockQuote", "List", "Item", "FootnoteDefinition"}
    | {"Table", "TableHead", "TableRow"}
)
_INLINE_TAG = regex(r"(?<!\S)#([\w/\u2600-\u27bf\U0001f300-\U0001faff-]+)")
_NUMBER_OR_COLOUR = regex(r"[\d/_-]+|(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})[/_-]*", re.IGNORECASE)
_HEXADECIMAL_WORDS = frozenset(
    {"2fa", "abac", "ace", "add", "b2b", "b2c", "bad", "bed", "bee", "beef", "cad", "cafe", "cdc", "d2c", "dad", "dba"}
    | {"dead", "deaf", "decade", "deed", "e2e", "e2ee", "ec2", "facade", "face", "fade", "fee", "feed"}
)

Span = tuple[int, int]


@dataclass(slots=True)
class Block:
    kind: str
    start: int  # offsets in characters
    end: int
    level: int = 0  # of a heading
    text: str = ""  # of a heading, without its markup; it stops soon after MAX_HEADING characters
    children: list["Block"] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Section:
    """A heading and everything under it, subsections included."""

    path: tuple[str, ...]
    level: int
    start: int
    text_start: int  # after the heading
    end: int


@dataclass(frozen=True, slots=True)
class Outline:
    blocks: list[Block]
    tags: list[str]  # Obsidian's inline #tags


class Code:
    """Where a text has code, in blocks or inline."""

    def __init__(self, text: str) -> None:
        spans = []
        event: Any
        for event, span in pyromark.events_with_range(text, options=OPTIONS):
            opened = event.get("Start") if isinstance(event, dict) else None
            block = opened.get("CodeBlock") if isinstance(opened, dict) else None
            if block or (isinstance(event, dict) and "Code" in event):
                spans.append((span["start"], span["end"], isinstance(block, dict)))
        character = character_offsets(text.encode(), (edge for span in spans for edge in span[:2]))
        self._spans = [(character[start], character[end], fenced) for start, end, fenced in spans]

    def around(self, at: int) -> bool:
        return any(at < end for _, end, _ in self._last_from(at))

    def is_fenced(self, at: int) -> bool:
        return any(at < end and fenced for _, end, fenced in self._last_from(at))

    def _last_from(self, at: int) -> list[tuple[int, int, bool]]:
        after = bisect_right(self._spans, at, key=lambda span: span[0])
        return self._spans[max(after - 1, 0) : after]


def outline(body: str) -> Outline:
    data = body.encode()
    root = Block("Document", 0, len(data))
    stack = [root]
    blocks: list[Block] = []
    tags = []
    event: Any
    for event, span in pyromark.events_with_range(body, options=OPTIONS, merge_text=True):
        if event in ("SoftBreak", "HardBreak"):
            event = {"Text": " "}
        elif isinstance(event, str):
            continue
        ((name, detail),) = event.items()
        if name in ("Start", "End"):
            kind = detail if isinstance(detail, str) else next(iter(detail))
            if kind not in _BLOCKS:
                continue
            if name == "End":
                stack.pop()
                continue
            block = Block(kind, span["start"], span["end"])
            if kind == "Heading":
                block.level = int(str(detail["Heading"]["level"])[-1])
            stack[-1].children.append(block)
            stack.append(block)
            blocks.append(block)
        elif name in ("Text", "Code"):
            if stack[-1].kind == "Heading" and len(stack[-1].text) <= MAX_HEADING:
                stack[-1].text += detail
            if name == "Text" and "#" in detail and stack[-1].kind != "CodeBlock":
                source = data[max(span["start"] - 1, 0) : span["end"]].decode(errors="ignore")
                tags += [tag for tag in _INLINE_TAG.findall(source) if _is_tag(tag)]
    if len(data) != len(body):
        character = character_offsets(data, (edge for block in blocks for edge in (block.start, block.end)))
        for block in blocks:
            block.start, block.end = character[block.start], character[block.end]
    return Outline(root.children, tags)


def _is_tag(word: str) -> bool:
    return not _NUMBER_OR_COLOUR.fullmatch(word) or word.lower() in _HEXADECIMAL_WORDS


def sections(body: str) -> list[Section]:
    headings = [block for block in outline(body).blocks if block.kind == "Heading"]
    ends = [len(body)] * len(headings)
    paths = []
    still_open: list[int] = []
    for number, heading in enumerate(headings):
        while still_open and headings[still_open[-1]].level >= heading.level:
            ends[still_open.pop()] = heading.start
        still_open.append(number)
        paths.append(tuple(headings[above].text.strip() for above in still_open))
    return [Section(p, h.level, h.start, h.end, end) for p, h, end in zip(paths, headings, ends, strict=True)]


def find_section(body: str, heading: str, note_name: str, *, exactly: bool) -> Section:
    """Find a section by heading, or by `Parent > Heading` if that repeats. Unless `exactly`, part of one will do."""
    wanted, every = plain_heading(heading), sections(body)
    found = [s for s in every if any(wanted == plain_heading(" > ".join(s.path[at:])) for at in range(len(s.path)))]
    if not found and not exactly:
        found = [section for section in every if wanted in plain_heading(section.path[-1])]
    if len(found) == 1 or (not exactly and len({section.path for section in found}) == 1):
        return replace(found[0], end=found[-1].end)
    listed = "; ".join(" > ".join(s.path[-2:]) if found else s.path[-1] for s in (found or every)[:40])
    problem = f"has {len(found)} sections like" if found else "has no section"
    advice = f"Choose from: {listed}." if listed else "It has no headings."
    raise NotFoundError(f'{note_name} {problem} "{heading[:200]}". {advice}')


def plain_heading(heading: str) -> str:
    text = unicodedata.normalize("NFKC", heading).casefold()
    return " ".join(text.lstrip("# ").replace("`", "").replace("*", "").split())


def character_offsets(data: bytes, offsets: Iterable[int]) -> dict[int, int]:
    """Map byte offsets, which the parser gives, to character offsets."""
    characters = {0: 0}
    previous = 0
    for offset in sorted(set(offsets)):
        characters[offset] = characters[previous] + len(data[previous:offset].decode())
        previous = offset
    return characters
