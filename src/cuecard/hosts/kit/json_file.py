"""Edits to a JSON file that leave every other byte alone. Removing what was added restores the text."""

import codecs
import json
import re
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar

from cuecard.errors import CuecardError
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

Keys = tuple[str | int, ...]
_Kind = TypeVar("_Kind", dict[str, Any], list[Any])

_DECODER = json.JSONDecoder()
_SPACE = regex(r"[ \t\r\n]*")
# A string or a comment that is never closed is passed over in one step, so that the time stays linear.
_STRING = r'"(?:[^"\\]|\\[\s\S])*+"?'
_COMMENT = r"//[^\r\n]*+|(?>/\*[\s\S]*?\*/)"
_GAP = rf"(?:\s|{_COMMENT})*+"
_STRING_OR_CONSTANT = regex(rf"{_STRING}|(NaN|Infinity)")
_STRING_OR_EXTRA = regex(rf"{_STRING}|({_COMMENT}|,(?={_GAP}[\]}}]))|/\*[\s\S]*")
_COMMA = regex(rf"{_GAP},")
_AFTER_COMMENTS = "\n{}\n"
_REST_OF_LINE = regex(rf"(?:[ \t]*(?:{_COMMENT}))*")


@dataclass(slots=True)
class Blanks:
    """What stood empty before we filled it, so that it is emptied again and not deleted."""

    file: str | None  # the whitespace of a file that held nothing else
    containers: dict[str, str]  # the whitespace between each pair of brackets
    only_comments: bool = False  # the file had no object, so the braces are ours


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


class JsonFile:
    """One JSON object. Of duplicate keys the last counts, as in JavaScript.

    With `comments`, the file may have those and trailing commas. Both are read as spaces, so positions hold.
    """

    def __init__(self, path: Path, data: bytes | None, blanks: Blanks | None = None, *, comments: bool = False) -> None:
        self.path = path
        self._comments = comments
        self._original = data
        self._blanks = blanks or Blanks(None, {})
        data = data or b""
        self._mark = next((m for m in (codecs.BOM_UTF8, codecs.BOM_UTF16_LE) if data.startswith(m)), b"")
        utf16 = self._mark == codecs.BOM_UTF16_LE
        self._codec = ("utf-16-le", "surrogatepass") if utf16 else ("utf-8", "surrogateescape")
        if len(data) % 2 if utf16 else b"\0" in data[:8]:
            raise CuecardError(f"{path}:1: is in an encoding that its program cannot read. Save it as UTF-8.")
        text = data[len(self._mark) :].decode(*self._codec)
        self._blank = text if _SPACE.fullmatch(text) else None
        self._only_comments = self._blank is None and not self._as_json(text).strip()
        self._load(text + _AFTER_COMMENTS if self._only_comments else text if self._blank is None else "{}\n")
        self._edited = False
        self._newline = found[0] if (found := re.search(r"\r\n|\n|\r", text)) else "\n"
        self._step = found[1] if (found := re.search(r'[\r\n]([ \t]+)"', text)) else "  "

    @property
    def data(self) -> bytes | None:
        """The bytes to save; None when there should be no file."""
        if not self._edited:
            return self._original
        text: str | None = self._text
        if not self.value and _label(()) not in self._blanks.containers and text == self._json:
            text = self._blanks.file
        elif not self.value and self._blanks.only_comments:
            text = self._text.removesuffix(_AFTER_COMMENTS)
        return None if text is None else self._mark + text.encode(*self._codec)

    def get(self, keys: Keys, kind: type[_Kind]) -> _Kind:
        """The object or list at `keys`, empty when absent. Anything else there is an error."""
        value: Any = self.value
        for depth, key in enumerate(keys, 1):
            if isinstance(key, str) and key not in value:
                return kind()
            value = value[key]
            expected = kind if depth == len(keys) else list if isinstance(keys[depth], int) else dict
            if not isinstance(value, expected):
                shape = "a list, as in [...]" if expected is list else "an object, as in {...}"
                name = ".".join(map(str, keys[:depth]))
                self._fail(self._start(keys[:depth]), f"`{name}` must be {shape}. Correct or remove it.")
        found: _Kind = value
        return found

    def add(self, keys: Keys, value: object, name: str | None = None) -> None:
        """Append to the list at `keys`, or with `name` to the object there, creating what is missing."""
        if keys and keys[-1] not in self.get(keys[:-1], dict):
            self.add(keys[:-1], [value] if name is None else {name: value}, str(keys[-1]))
            return
        start = self._start(keys)
        prefix = "" if name is None else f"{json.dumps(name)}: "
        if members := self._members(start):
            last = members[-1]
            gap = self._text[len(self._text[: last.start].rstrip(" \t\r\n")) : last.start]
            comma = self._comma(last.end)
            after = last.end if comma is None else comma + 1
            at = self._line_end(after)  # a comment stays beside its value
            indent = self._indent(last.start) if gap.strip(" \t") or at > after else None
            member = (" " if indent is None else self._newline + indent) + prefix + self._dump(value, indent)
            self._splice(
                after, at, f",{self._text[after:at]}{member}" if comma is None else f"{self._text[after:at]}{member},"
            )
            return
        end = self._skip(start + 1)
        if not keys and not self._edited:
            self._blanks.only_comments = self._only_comments
        if self._blank is None or keys or self._edited:
            self._blanks.containers[_label(keys)] = self._json[start + 1 : end]
        else:
            self._blanks.containers.clear()
            self._blanks.file = None if self._original is None else self._blank
        outer = self._indent(start)
        inner = outer + self._step
        member = prefix + self._dump(value, inner)
        comments = self._text[start + 1 : end].rstrip()
        closing = self._text[start + 1 + len(comments) : end] if comments else self._newline + outer
        self._splice(start + 1, end, comments + self._newline + inner + member + closing)

    def replace(self, keys: Keys, value: object) -> None:
        start = self._start(keys)
        old, end = _DECODER.raw_decode(self._json, start)
        if old != value:
            self._splice(start, end, self._dump(value, self._indent(start) if "\n" in self._text[start:end] else None))

    def remove(self, keys: Keys) -> None:
        """Remove a value, and any container that held nothing else and was not there before us."""
        parent = keys[:-1]
        start = self._start(parent)
        members = self._members(start)
        index = max(i for i, member in enumerate(members) if member.key == keys[-1])
        member = members[index]
        end = self._skip(member.end) if len(members) == 1 else members[1].start
        has_comments = (self._text[start + 1 : member.start] + self._text[member.end : end]).strip(" \t\r\n,")
        if index > 0 or has_comments:
            self._cut(member, members[index - 1].end if index else start + 1)
        elif len(members) > 1:
            self._splice(member.start, end, "")
        elif parent and _label(parent) not in self._blanks.containers and not self._hides_a_twin(parent):
            self.remove(parent)
        else:
            self._splice(start + 1, end, self._blanks.containers.get(_label(parent), ""))

    def _cut(self, member: _Member, start: int) -> None:
        """Take out a member, the space before it and one comma. Comments stay."""
        text, own, previous = self._text, self._comma(member.end), self._comma(start)
        end = member.end if own is None else own + 1
        before = text[start : member.start]
        if own is None and previous is not None:
            before = text[start:previous] + text[previous + 1 : member.start]
        after = text[member.end : own] if own is not None else ""
        if "//" not in before or (after + text[end:]).lstrip(" \t").startswith(("\r", "\n")):
            before = before.rstrip(" \t\r\n")
        self._splice(start, end, before + after)

    def _comma(self, position: int) -> int | None:
        found = _COMMA.match(self._text, position)
        return found.end() - 1 if found else None

    def _line_end(self, position: int) -> int:
        found = _REST_OF_LINE.match(self._text, position)
        return found.end() if found else position

    def _as_json(self, text: str) -> str:
        def blanked(found: re.Match[str]) -> str:
            return re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0]

        return _STRING_OR_EXTRA.sub(blanked, text) if self._comments else text

    def _hides_a_twin(self, keys: Keys) -> bool:
        return sum(member.key == keys[-1] for member in self._members(self._start(keys[:-1]))) > 1

    def _splice(self, start: int, end: int, text: str) -> None:
        self._load(self._text[:start] + text + self._text[end:])
        self._edited = True

    def _load(self, text: str) -> None:
        self._text, self._json = text, self._as_json(text)
        try:
            value = json.loads(self._json, parse_constant=self._refuse_constant)
        except json.JSONDecodeError as error:
            advice = "Correct it: JSON has straight double quotes, no comments and no trailing commas."
            self._fail(error.pos, f"is not valid JSON ({error.msg}). {advice}")
        except (RecursionError, ValueError):
            self._fail(0, "holds a value that is too deep or too long to read. Remove that value.")
        if not isinstance(value, dict):
            self._fail(self._skip(0), "must hold one JSON object. Put the settings between { and }.")
        self.value: dict[str, Any] = value

    def _refuse_constant(self, name: str) -> NoReturn:
        position = next(found.start() for found in _STRING_OR_CONSTANT.finditer(self._json) if found[1])
        self._fail(position, f"{name} is not valid JSON. Write a number.")

    def _fail(self, position: int, message: str) -> NoReturn:
        line = len(re.findall(r"\r\n|\n|\r", self._text[:position])) + 1
        raise CuecardError(f"{self.path}:{line}: {message}")

    def _start(self, keys: Keys) -> int:
        position = self._skip(0)
        for key in keys:
            position = {member.key: member.value_start for member in self._members(position)}[key]
        return position

    def _members(self, start: int) -> list[_Member]:
        members: list[_Member] = []
        position = self._skip(start + 1)
        while self._json[position] not in "]}":
            key: str | int = len(members)
            value_start = position
            if self._text[start] == "{":
                key, end = _DECODER.raw_decode(self._json, position)
                value_start = self._skip(self._skip(end) + 1)
            _, end = _DECODER.raw_decode(self._json, value_start)
            members.append(_Member(key, position, value_start, end))
            position = self._skip(end)
            if self._json[position] == ",":
                position = self._skip(position + 1)
        return members

    def _skip(self, position: int) -> int:
        found = _SPACE.match(self._json, position)
        return found.end() if found else position

    def _indent(self, position: int) -> str:
        line = self._text[max(self._text.rfind(end, 0, position) for end in "\r\n") + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _dump(self, value: object, indent: str | None) -> str:
        if indent is None:
            return json.dumps(value)
        return json.dumps(value, indent=self._step).replace("\n", self._newline + indent)


def table(config: dict[str, Any], *keys: str) -> dict[str, Any]:
    """The table under these keys, or an empty one."""
    for key in keys:
        config = config[key] if isinstance(config.get(key), dict) else {}
    return config


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _label(keys: Keys) -> str:
    return json.dumps(keys)
