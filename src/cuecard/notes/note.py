"""Parse one Markdown file into a note's content. Every key is optional, and so is the frontmatter."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from cuecard.notes import conflicts, cue_keys, frontmatter, hidden, links, markdown, properties, retirement
from cuecard.notes.frontmatter import Fault, Value, listed
from cuecard.notes.links import Link
from cuecard.system.classes import dataclass
from cuecard.system.files import HAS_NULS, decode, plain_lines, printable
from cuecard.system.patterns import regex

SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")

MAX_FAULTS = 10
RECORDED_TYPES = ("memory", "handoff")  # cuecard writes these, and their keys say only where they came from
_KEY = regex(r"^([a-z]\w*):", re.MULTILINE)
# Normalising is quadratic in a run of combining marks, so it is done in pieces.
_NOT_ASCII = regex(r".?[^\0-\x7f]{1,1000}")


@dataclass(frozen=True, slots=True)
class Content:
    """A parsed note. It follows from the file's bytes and its path in the vault, and so can be cached."""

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
    ended: retirement.Ended | None  # if it says that it no longer holds
    stale_after: str
    properties: str  # the facts in the frontmatter, one a line
    body: str  # without comments and inline data, but with every line at its number
    body_line: int
    written: str | None  # the body with them, if it has any
    fields: dict[str, Value]
    faults: tuple[Fault, ...]
    conflicted: bool
    excluded: bool = False  # by Obsidian's settings, so the index sets it and no cache holds it
    is_template: bool = False  # which is excluded too

    @property
    def why_withheld(self) -> str:
        """Why the note's text must not reach a model unasked. Empty if it may."""
        if self.conflicted:
            return "it has an unfinished merge, and neither side is a rule yet"
        if self.is_template:
            return "it is a template for notes"
        return "it is among Obsidian's excluded files" if self.excluded else ""


def plain_text(data: bytes) -> str:
    """A file's text in one form, however it was saved."""
    return _plain(decode(data).text)


def read(data: bytes, relative_path: str) -> tuple[Content, markdown.Outline]:
    decoded = decode(data)
    text = _plain(decoded.text)
    if "\0" in text:
        return _refused(text, relative_path)
    front = frontmatter.parse(text)
    written = text[front.end :].lstrip("\n")
    comments = hidden.comments(written)
    body = hidden.without_data(hidden.without_comments(written, comments)).lstrip("\n")
    body_line = text.count("\n") - body.count("\n") + 1
    outline = markdown.outline(body)
    conflict = conflicts.fault_in(text)
    fields = _with_last_change(_of_both_sides(text) if conflict else front.fields)
    name = strip_suffix(unicodedata.normalize("NFC", printable(relative_path)))
    folder, _, stem = name.rpartition("/")
    heading = next((block.text for block in outline.blocks[:3] if block.level == 1 and not conflict), "")
    title = _text(fields, "title") or " ".join(heading.split()) or _text(fields, "name") or stem
    own_id, tags = _text(fields, "id"), [*tags_in(fields), *outline.tags]
    nested = fields.get("metadata")  # where Claude Code's auto memory keeps `type`
    kind = _text(fields, "type") or (_text(nested, "type") if isinstance(nested, dict) else "")
    ended = None if conflict else retirement.ended(fields, title, body, outline.blocks)

    # A conflict garbles the frontmatter, and is all that there is to mend.
    faults = [conflict] if conflict else [*front.faults, *_unread_cues(front, body, body_line)]
    if decoded.notice:
        # If the guess is wrong, a pattern with such a character matches nothing.
        is_risky = decoded.is_guess and not all(map(str.isascii, listed(fields, *frontmatter.ENFORCED_KEYS)))
        faults.append(Fault(1, decoded.notice, "unread" if is_risky or decoded.is_garbled else "form"))
    faults += _key_faults(text[: front.end], fields, {"title": [title], "id": [own_id], "tag": tags})
    if comments and not comments[-1].closed:
        line = text.count("\n") - written.count("\n", comments[-1].start) + 1
        faults.append(Fault(line, "has a comment that is not closed, so the rest is not read. Close it", "unread"))
    content = Content(
        id=own_id[: markdown.MAX_HEADING] or name,
        title=title[: markdown.MAX_HEADING],
        description=_text(fields, "description", "summary"),
        tags=distinct_tags(tags),
        type=links.as_names(kind),
        category=links.as_names(_text(fields, "category")) or folder.partition("/")[0],
        aliases=listed(fields, "aliases", "alias"),
        requires=listed(fields, "requires", "required_knowledge"),
        links=links.of_note(text, front),
        status=_text(fields, "status"),
        ended=ended,
        stale_after=_text(fields, "stale_after"),
        properties="" if body and kind.lower() in RECORDED_TYPES else properties.as_text(fields),
        body=body,
        body_line=body_line,
        written=None if written == body else written,
        fields=fields,
        faults=tuple(sorted(faults, key=lambda fault: not fault.is_lapse)[:MAX_FAULTS]),
        conflicted=conflict is not None,
    )
    return content, outline


def _refused(text: str, relative_path: str) -> tuple[Content, markdown.Outline]:
    """Read a file that contains NUL bytes as an empty note, keeping any guards that can still be made out."""
    empty, outline = read(b"", relative_path)
    fields = frontmatter.parse(plain_lines(text.replace("\0", ""))).fields
    guards = {key: fields[key] for key in (*frontmatter.GUARD_KEYS, "agents") if key in fields}
    fault = Fault(text.count("\n", 0, text.index("\0")) + 1, HAS_NULS, "unread")
    return replace(empty, fields=guards, faults=(fault,)), outline


def _of_both_sides(text: str) -> dict[str, Value]:
    """Join the frontmatter of both sides of an unfinished merge, so that either side's guards and checks hold."""
    ours, theirs = (frontmatter.parse(side).fields for side in conflicts.sides(text))
    fields = theirs | ours
    for key in frontmatter.ENFORCED_KEYS:
        if key in fields and ours.get(key) != theirs.get(key):
            fields[key] = frontmatter.joined_guards([ours.get(key), theirs.get(key)])
    return fields


def _with_last_change(fields: dict[str, Value]) -> dict[str, Value]:
    """Set `updated` to the latest time stated, counting OKF's `generated.at` or its older `timestamp`."""
    generated = fields.get("generated")
    in_okf = listed(generated, "at") if isinstance(generated, dict) else listed(fields, "timestamp")
    if not in_okf:
        return fields
    times = [(at, text) for text in (*in_okf, *listed(fields, "updated", "modified")) if (at := instant(text))]
    return fields | {"updated": max(times)[1]} if times else fields


def _unread_cues(front: frontmatter.Frontmatter, body: str, body_line: int) -> Iterator[Fault]:
    """Report a cue left outside the frontmatter, as when text stands above its first line or its last is missing."""
    keys = frontmatter.CUE_KEYS if front.faults else (*frontmatter.GUARD_KEYS, "checks") if "---\n" in body else ()
    meant = [key for key in _KEY.finditer(body) if key[1].lower() in keys and key[1].lower() not in front.fields]
    code = markdown.Code(body) if meant else None
    for key in [key for key in meant if code and not code.around(key.start())][:1]:
        message = (
            f"`{key[1]}` is outside the frontmatter, so it is off. Put it between two lines of --- at the very top"
        )
        yield Fault(body_line + body.count("\n", 0, key.start()), message, "unread")


def _key_faults(front_text: str, fields: dict[str, Value], names: dict[str, list[str]]) -> Iterator[Fault]:
    def line_of(key: str) -> int:
        return front_text.count("\n", 0, front_text.lower().find(f"\n{key}") + 1) + 1

    for key, message in cue_keys.faults_in(fields)[:MAX_FAULTS]:
        yield Fault(line_of(key), message, "cue")
    if (expiry := _text(fields, "stale_after")) and instant(expiry) is None:
        message = f"`stale_after` is {expiry[:40]!r}, so it never applies. Write it as 2027-06-01"
        yield Fault(line_of("stale_after"), message, "expiry")
    for key, values in names.items():
        if long := next((value for value in values if len(value) > markdown.MAX_HEADING), ""):
            message = (
                f"the {key} {long[:20]!r}… is over {markdown.MAX_HEADING} characters, and is cut there. Shorten it"
            )
            yield Fault(line_of(key), message)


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
        if (text := " ".join(hidden.visible(text).split())) not in ("", "null", "~"):
            return unicodedata.normalize("NFC", text)
    return ""
