"""Every way a note can name another, with where each stands in the text. Code never holds a link."""

import html
import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

import pyromark

from cuecard.notes import markdown
from cuecard.notes.frontmatter import Frontmatter, listed
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

Kind = Literal["link", "wikilink", "related", "requires", "supersedes", "superseded_by", "source"]

LIST_KEYS: dict[str, Kind] = {
    "related": "related",
    "requires": "requires",
    "required_knowledge": "requires",
    "supersedes": "supersedes",
    "superseded_by": "superseded_by",
}

_WIKILINK = regex(r"!?\[\[([^\[\]|#\n]*?)(#[^\[\]|\n]*?)?(?:\\?\|([^\[\]\n]*))?\]\]")
_DESTINATION = regex(r"""\s*(?:<([^<>\n]*)>|((?:\\.|[^\s()\\]|\([^\s()]*\))+))""")
_ATTRIBUTE = regex(r"""\b(?:href|src)\s*=\s*["']([^"'\n]+)["']""", re.IGNORECASE)
_IMPORT = regex(r"""^(?:import|export) [^"']{1,500}? from ["'](\.\.?/[^"'\n]+\.mdx?)["']""", re.MULTILINE)
_SOURCE = regex(r"""\bresource:[ \t]*["']?([^\s"',{}]+\.md)\b""")
_UNSAFE = regex(r"[\x00-\x20%#?()<>\[\]\\\"'&:\udc80-\udcff]")
_ELSEWHERE = regex(r"[A-Za-z][\w+.-]*:|//|#|$")


@dataclass(frozen=True, slots=True)
class Link:
    kind: Kind
    target: str  # decoded, and without any heading

    @property
    def is_path(self) -> bool:
        return self.kind in ("link", "source")


@dataclass(frozen=True, slots=True)
class Placed:
    """A link as it is written."""

    link: Link
    start: int  # of the target
    end: int
    whole: tuple[int, int] | None = None  # of the link, where plain words could stand in for it
    words: str = ""
    bracketed: bool = False  # the target may hold spaces
    is_import: bool = False  # MDX's, whose path has no escapes and must start with a dot


def of_note(text: str, front: Frontmatter) -> tuple[Link, ...]:
    links = [Link(kind, bare(item)) for key, kind in LIST_KEYS.items() for item in listed(front.fields, key)]
    named = {link.target for link in links}
    links += [each.link for each in placed(text, front) if each.start >= front.end or each.link.target not in named]
    return tuple(dict.fromkeys(link for link in links if link.target))


def placed(text: str, front: Frontmatter) -> list[Placed]:
    """Find the links with their positions. Plain items of frontmatter lists are left out: they are edited as lists."""
    found = [_wikilink(match, 0, in_prose=False) for match in _WIKILINK.finditer(text, 0, front.end)]
    sources = _SOURCE.finditer(text, 0, front.end)
    found += [each for match in sources for each in _path("source", match[1], match.start(1), True)]
    body = text[front.end :]
    if "[" in body or "<" in body or _IMPORT.search(body):
        found += _in_body(body, front.end)
    return sorted((each for each in found if each.link.target), key=lambda each: each.start)


def bare(item: str) -> str:
    """The target of a list item, which may be written as a wikilink."""
    match = _WIKILINK.fullmatch(item)
    return (match[1] if match else item).strip()


def as_names(text: str) -> str:
    """The text with each wikilink as the name of the note that it leads to, without folder, heading or label."""
    return _WIKILINK.sub(lambda match: match[1].rpartition("/")[2].strip().removesuffix(".md"), text)


def quoted(path: str) -> str:
    """Escape a path for use as a Markdown link's target. Letters outside ASCII stay readable."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]) & 0xFF:02X}", path)


def way_to(target: Path, folder: Path) -> str:
    """The path that leads to `target` from a file in `folder`. It is absolute only if they are on different drives."""
    try:
        return Path(os.path.relpath(target, folder)).as_posix()
    except ValueError:
        return target.as_posix()


def anchor(heading: str) -> str:
    """What follows the `#` in a link to a heading, as GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")


def definitions(body: str) -> dict[str, markdown.Span]:
    """Where each `[label]: target` stands, by its label."""
    spans = {
        label: (each["span"]["start"], each["span"]["end"])
        for label, each in pyromark.reference_definitions(body, options=markdown.OPTIONS).items()
    }
    character = markdown.character_offsets(body.encode(), chain(*spans.values()))
    return {label: (character[start], character[end]) for label, (start, end) in spans.items()}


def _in_body(body: str, offset: int) -> Iterator[Placed]:
    spans: list[tuple[str, int, int, int]] = []  # kind, start, end of the link's words, end
    opened: list[list[Any]] = []
    has_imports = _IMPORT.search(body)
    event: Any
    for event, span in pyromark.events_with_range(body, options=markdown.OPTIONS):
        name, detail = (event, None) if isinstance(event, str) else next(iter(event.items()))
        if name == "End" and detail in ("Link", "Image"):
            kind, start, words_end = opened.pop()
            spans.append((kind, start, words_end, span["end"]))
        if opened:
            opened[-1][2] = max(opened[-1][2], span["end"])
        if name == "Start" and isinstance(detail, dict) and (link := detail.get("Link") or detail.get("Image")):
            kind = link["link_type"]
            opened.append([kind if isinstance(kind, str) else next(iter(kind)), span["start"], span["start"]])
        elif name in ("Html", "InlineHtml"):
            spans.append(("Html", span["start"], span["start"], span["end"]))
        elif has_imports and (name, detail) == ("Start", "Paragraph"):
            spans.append(("Paragraph", span["start"], span["start"], span["end"]))
    character = markdown.character_offsets(body.encode(), (edge for _, *edges in spans for edge in edges))
    spans = [(kind, character[start], character[words_end], character[end]) for kind, start, words_end, end in spans]
    spans += [("Definition", start, start, end) for start, end in definitions(body).values()]
    for kind, start, words_end, end in spans:
        if kind == "WikiLink":
            if match := _WIKILINK.match(body, start):
                yield _wikilink(match, offset, in_prose=True)
        elif kind == "Html":
            for match in _ATTRIBUTE.finditer(body, start, end):
                yield from _path("link", match[1], offset + match.start(1), False)
        elif kind == "Paragraph":
            for match in _IMPORT.finditer(body, start, end):
                yield Placed(Link("link", match[1]), offset + match.start(1), offset + match.end(1), is_import=True)
        elif kind in ("Inline", "Definition"):
            middle = body.find("](" if kind == "Inline" else "]:", words_end, end)
            if middle >= 0 and (match := _DESTINATION.match(body, middle + 2, end)):
                group = 1 if match[1] is not None else 2
                whole = (offset + start, offset + end) if kind == "Inline" else None
                words = body[body.index("[", start) + 1 : middle]
                yield from _path("link", match[group], offset + match.start(group), group == 1, whole, words)


def _wikilink(match: re.Match[str], offset: int, *, in_prose: bool) -> Placed:
    whole = (offset + match.start(), offset + match.end()) if in_prose else None
    link = Link("wikilink", match[1].strip())
    return Placed(link, offset + match.start(1), offset + match.end(1), whole, match[3] or link.target, True)


def _path(
    kind: Kind, written: str, start: int, bracketed: bool, whole: tuple[int, int] | None = None, words: str = ""
) -> Iterator[Placed]:
    if not _ELSEWHERE.match(written):
        written = re.split(r"[#?]", written, maxsplit=1)[0]
        target = unquote(html.unescape(re.sub(r"\\([^\w\s])", r"\1", written)))
        yield Placed(Link(kind, target), start, start + len(written), whole, words, bracketed)
