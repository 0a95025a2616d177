"""One Markdown file, read. Every key is optional, and so is the frontmatter."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from cuecard.files import decode, plain_lines, printable
from cuecard.notes import cueing, frontmatter, links, markdown
from cuecard.notes.frontmatter import Fault, Value, listed
from cuecard.notes.links import Link

SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")

_MAX_FAULTS = 10
# Normalising is quadratic in a run of combining marks, so it is done in pieces.
_NOT_ASCII = re.compile(r".?[^\0-\x7f]{1,1000}")
_GARBLED = re.compile(r"[\x80-\xff]{6}")  # no Western word, but any word of a legacy Cyrillic or Asian encoding


@dataclass(frozen=True, slots=True)
class Content:
    """All that follows from a file's bytes and its path in the vault, and so can be cached."""

    id: str
    title: str
    description: str
    tags: tuple[str, ...]
    type: str
    category: str
    aliases: tuple[str, ...]
    requires: tuple[str, ...]
    links: tuple[Link, ...]
    status: str
    stale_after: str
    body: str
    body_line: int
    fields: dict[str, Value]
    faults: tuple[Fault, ...]


def plain_text(data: bytes) -> str:
    """A file's text in one form, however it was saved."""
    return _plain(decode(data).text)


def read(data: bytes, relative_path: str) -> tuple[Content, markdown.Outline]:
    decoded = decode(data)
    text = _plain(decoded.text)
    front = frontmatter.parse(text)
    faults = tuple(sorted(front.faults, key=lambda fault: not fault.is_lapse)[:_MAX_FAULTS])
    if (at := text.find("\0")) >= 0:
        faults += (Fault(text.count("\n", 0, at) + 1, "holds zero bytes, so it may not be text. Save it as UTF-8"),)
    elif decoded.encoding == "cp1252" and (garbled := _GARBLED.search(text)):
        line = text.count("\n", 0, garbled.start()) + 1
        faults += (Fault(line, "is not UTF-8, and looks garbled when read as Windows-1252. Save it as UTF-8"),)
    body = text[front.end :].lstrip("\n").replace("\0", "")
    outline = markdown.outline(body)
    fields = front.fields
    name = strip_suffix(unicodedata.normalize("NFC", printable(relative_path)))
    folder, _, stem = name.rpartition("/")
    heading = next((block.text for block in outline.blocks[:3] if block.level == 1), "")
    unusable = cueing.faults_in(fields)
    if (expiry := _text(fields, "stale_after")) and instant(expiry) is None:
        unusable.append(
            ("stale_after", f"`stale_after` is {expiry[:40]!r}, so it never applies. Write it as 2027-06-01")
        )
    for key, message in unusable[:_MAX_FAULTS]:
        line = text.count("\n", 0, text[: front.end].lower().find(f"\n{key}") + 1) + 1
        faults += (Fault(line, message, "expiry" if key == "stale_after" else "cue"),)
    nested = fields.get("metadata")  # where Claude Code's auto memory keeps `type`
    title = _text(fields, "title") or " ".join(heading.split()) or _text(fields, "name") or stem
    content = Content(
        id=_text(fields, "id")[: markdown.MAX_HEADING] or name,
        title=title[: markdown.MAX_HEADING],
        description=_text(fields, "description", "summary"),
        tags=distinct_tags([*tags_in(fields), *outline.tags]),
        type=_text(fields, "type") or (_text(nested, "type") if isinstance(nested, dict) else ""),
        category=_text(fields, "category") or folder.partition("/")[0],
        aliases=listed(fields, "aliases", "alias"),
        requires=listed(fields, "requires", "required_knowledge"),
        links=links.of_note(text, front),
        status=_text(fields, "status"),
        stale_after=expiry,
        body=body,
        body_line=text.count("\n") - body.count("\n") + 1,
        fields=fields,
        faults=faults,
    )
    return content, outline


def instant(text: str) -> float | None:
    """An ISO 8601 time as seconds since 1970. A bare date is its first moment, and no offset means UTC."""
    try:
        moment = datetime.fromisoformat(re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", text))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


def strip_suffix(name: str) -> str:
    return name[: name.rindex(".")] if name.lower().endswith(SUFFIXES) else name


def fold(name: str) -> str:
    """The form in which tags, ids and titles are compared."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def distinct_tags(tags: Iterable[str]) -> tuple[str, ...]:
    spelled: dict[str, str] = {}
    for tag in tags:
        if tag := " ".join(tag.strip().lstrip("#").split())[: markdown.MAX_HEADING]:
            spelled.setdefault(fold(tag), tag)
    return tuple(spelled.values())


def as_list(given: str | Iterable[str] | None) -> list[str]:
    """A list from a caller, who may send an array, `a, b`, or an array written into a string."""
    parts = [given] if isinstance(given, str) else given or ()
    return [item for part in parts for item in frontmatter.split_list(printable(part))]


def _plain(text: str) -> str:
    text = plain_lines(text)
    if unicodedata.is_normalized("NFC", text):
        return text
    return _NOT_ASCII.sub(lambda run: unicodedata.normalize("NFC", run[0]), text)


def tags_in(fields: dict[str, Value]) -> list[str]:
    tags = listed(fields, "tags", "tag")
    if len(tags) == 1 and fields.get("tags") == tags[0]:
        return tags[0].split()  # `tags: a b`, as Obsidian, Foam and Jekyll read it
    return [part for tag in tags for part in re.split(r"[,，、;]|\s(?=#)", tag)]


def _text(fields: dict[str, Value], *keys: str) -> str:
    for key in keys:
        value = fields.get(key, "")
        text = value if isinstance(value, str) and value[:1] not in "“‘„«" else ", ".join(frontmatter.flat(value))
        if (text := " ".join(text.split())) not in ("", "null", "~"):
            return unicodedata.normalize("NFC", printable(text))
    return ""
