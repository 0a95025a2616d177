"""Turning a parsed word into arguments: variables, splitting, braces and `~`."""

import os
import re
from collections.abc import Sequence

from cuecard.shell.disk import UncheckedError
from cuecard.shell.globs import MAX_SPELLINGS, expand_braces, is_wild, name_matches
from cuecard.shell.selections import Lists
from cuecard.shell.syntax import MAX_TOKENS, TOO_LONG, Text
from cuecard.system.patterns import regex

_ESCAPED = regex(r"\\(.)", re.DOTALL)
_SPECIAL = regex(r"[\\{},*?\[~]")
_RANGE = regex(r"(?<![$\\])\{(\d{1,18})\.\.(\d{1,18})\}")
_LONG_RANGE = 1000
_QUOTED = regex(r""""([^"\n]*)"|'([^'\n]*)'|\\([ \t"'\\])""")
_ITEM = regex(rf"(?:{_QUOTED.pattern}|[^\s\0])+")


class Wild(str):
    """An argument with unquoted wildcards. It reads as typed, and `pattern` finds the files that it stands for."""

    pattern: str


def split(value: str) -> list[Text | None]:
    """An unquoted expansion as pieces of a word, with None where it breaks into another."""
    pieces: list[Text | None] = []
    if len(fields := re.split(r"\s+", value, maxsplit=MAX_TOKENS)) > MAX_TOKENS:
        raise UncheckedError(TOO_LONG)
    for index, field in enumerate(fields):
        pieces += ([None] if index else []) + ([Text(field, not is_wild(field))] if field else [])
    return pieces


def arguments(pieces: Sequence[Text | None]) -> list[str]:
    fields: list[list[Text]] = [[]]
    for piece in pieces:
        if piece is None:
            fields.append([])
        else:
            fields[-1].append(piece)
    return [argument for field in fields if field for argument in _expand(field)]


def with_ranges_marked(text: str, lists: Lists) -> str:
    """Replace each long range, such as `{1..100000}`, with a mark, which is listed only if a guard needs it."""

    def marked(match: re.Match[str]) -> str:
        is_long = abs(int(match[2]) - int(match[1])) > _LONG_RANGE
        return lists.marked(lambda: _expand([Text(match[0], False)]), "") if is_long else match[0]

    return _RANGE.sub(marked, text)


def unquoted(argument: str) -> list[str]:
    """Expand an argument as if it were unquoted, for a program that fills in wildcards and braces itself."""
    return [argument] if isinstance(argument, Wild) else _expand([Text(argument, False)])


def items_in(text: str) -> list[str]:
    """Split a text as `xargs` does: at blanks that no quote or backslash protects."""
    return [without_quotes(item[0]) for item in _ITEM.finditer(text)]


def without_quotes(text: str) -> str:
    return _QUOTED.sub(r"\1\2\3", text)


def trimmed(operator: str, pattern: str, value: str) -> str:
    """Trim a value as `${value%pattern}` does, or its forms with `%%`, `#` and `##`."""
    ends = range(len(value) + 1) if operator in ("#", "%%") else range(len(value), -1, -1)
    if operator[0] == "#":
        return next((value[at:] for at in ends if name_matches(pattern, value[:at])), value)
    return next((value[:at] for at in ends if name_matches(pattern, value[at:])), value)


def at_home(text: str) -> str:
    return os.path.expanduser("~") + text[1:] if text == "~" or text.startswith("~/") else text


def _expand(field: list[Text]) -> list[str]:
    if not any(_SPECIAL.search(text) for text, quoted in field if not quoted):
        return ["".join(text for text, _ in field)]
    escaped = "".join(_SPECIAL.sub(r"\\\g<0>", text) if quoted else text for text, quoted in field)
    braced = any("{" in text for text, quoted in field if not quoted)
    if (spellings := expand_braces(escaped, MAX_SPELLINGS) if braced else [escaped]) is None:
        raise UncheckedError("its braces give too many words; quote them, or use a wildcard or `seq`")
    return [_argument(at_home(spelling)) for spelling in spellings or [escaped]]


def _argument(escaped: str) -> str:
    plain = _ESCAPED.sub(r"\1", escaped)
    if not is_wild(_ESCAPED.sub("", escaped)):
        return plain
    wild = Wild(plain)
    wild.pattern = _ESCAPED.sub(lambda match: f"[{match[1]}]" if is_wild(match[1]) else match[1], escaped)
    return wild
