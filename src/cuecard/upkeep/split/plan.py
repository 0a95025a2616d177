"""A split as data: what is shown, saved, edited and applied.

A note claims lines of a file. A line that no note claims stays, so no edit of a plan can lose text.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from cuecard.errors import CuecardError
from cuecard.notes.note import plain_text
from cuecard.system import record
from cuecard.system.files import decode_text
from cuecard.system.patterns import regex

FORMAT = 1

_MAX_BYTES = 16 << 20
_RANGE = regex(r"(\d{1,8})(?:\s*[-–]\s*(\d{1,8}))?")

Home = Literal["project", "local", "user"]


class _Part(msgspec.Struct, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    pass


class Label(_Part, kw_only=True):
    """A note's frontmatter."""

    title: str
    description: str
    rewrite: bool = False  # the description is worth rewriting
    type: str
    tags: list[str] = []


class Note(Label, kw_only=True):
    name: str  # its path in the vault, without `.md`
    lines: str  # such as "12-40, 52", counted from 1
    paths: list[str] = []
    commands: list[str] = []


class Kept(_Part, kw_only=True):
    """Lines that are in the stub. If a note claims them too, they are in both."""

    lines: str
    why: str = ""
    text: str = ""  # how they begin, for the reader


class Quote(_Part, kw_only=True):
    """A safety rule inside a paragraph or item that moves. The stub repeats it."""

    line: int  # where that begins
    text: str


class Guard(_Part, kw_only=True):
    rule: str
    kind: Literal["command", "read", "write"]
    pattern: str
    accept: bool


class Check(_Part, kw_only=True):
    """An offer of a check. If it is accepted, it gets a note of its own, so it holds wherever its rule ends up."""

    file: str  # that has the rule
    rule: str
    check: dict[str, str | list[str]]  # as one item of a note's `checks`
    accept: bool


class Pause(_Part, kw_only=True):
    """A command that a rule warns of. If the rule's line moves, its note pauses that command."""

    line: int
    command: str


class File(_Part, kw_only=True):
    path: str  # from the project's top, if it is in the project
    revision: str
    scope: Home
    keep: list[Kept] = []
    quotes: list[Quote] = []
    notes: list[Note] = []
    guards: list[Guard] = []
    pauses: list[Pause] = []
    frontmatter: dict[str, str | list[str]] = {}  # keys to add to the file itself


class LeftAlone(_Part, kw_only=True):
    path: str
    why: str


class Dependent(_Part, kw_only=True):
    """A place that names an instruction file, or something in it."""

    place: str  # file:line
    on: str
    part: str = ""  # the heading or words that it needs; empty if it only names the file
    stays: bool = True


class Plan(_Part, kw_only=True, omit_defaults=False):
    format: int
    files: list[File] = []
    checks: list[Check] = []
    left_alone: list[LeftAlone] = []
    dependents: list[Dependent] = []
    by_wording_alone: bool = False  # there was no model to find safety rules by their meaning


class _Header(msgspec.Struct):
    format: int


def dump(plan: Plan) -> bytes:
    return msgspec.json.format(msgspec.json.encode(plan), indent=2) + b"\n"


def is_one(data: bytes) -> bool:
    """Whether these bytes look like a saved plan, even one that an edit has broken."""
    return b'"format"' in data and (b'"revision"' in data or b'"left_alone"' in data)


def load(path: Path) -> Plan:
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise CuecardError(f"{path}: is over {_MAX_BYTES >> 20} MB, so it is no plan. Save one with --save.")
    text = decode_text(data, path).text.lstrip("\ufeff").rstrip("\x1a\0")
    try:
        record.refuse_newer(path, msgspec.json.decode(text, type=_Header).format, FORMAT)
        return msgspec.json.decode(text, type=Plan)
    except (msgspec.DecodeError, RecursionError) as error:
        byte = re.search(r"\(byte (\d+)\)", str(error))
        line = plain_text(text.encode()[: int(byte[1])]).count("\n") + 1 if byte else 0
        place = f"{path}:{line}" if line else path
        raise CuecardError(f"{place}: is not a valid plan: {error}. Correct it, or save a new one.") from error


def written(lines: Iterable[int]) -> str:
    return ", ".join(f"{run.start + 1}-{run.stop}" if len(run) > 1 else str(run.stop) for run in runs(lines))


def read(ranges: str, count: int, owner: str) -> list[int]:
    lines: set[int] = set()
    for part in ranges.split(","):
        match = _RANGE.fullmatch(part.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= count:
            raise CuecardError(f'{owner}: "{part.strip()[:40]}" is not a range of lines from 1 to {count}, like 3-9.')
        lines.update(range(int(match[1]) - 1, int(match[2] or match[1])))
    return sorted(lines)


def runs(lines: Iterable[int]) -> list[range]:
    found: list[range] = []
    for line in sorted(lines):
        if found and found[-1].stop == line:
            found[-1] = range(found[-1].start, line + 1)
        else:
            found.append(range(line, line + 1))
    return found
