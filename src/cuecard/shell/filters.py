"""How text on its way through a pipe is cut into names: by `xargs`, `read`, and plain uses of `cut`, `awk` and `tr`."""

import re
from collections.abc import Callable

from cuecard.shell.options import Arguments
from cuecard.shell.selections import Lists
from cuecard.shell.syntax import unescape
from cuecard.shell.touched import UNKNOWN
from cuecard.shell.words import items_in, without_quotes
from cuecard.system.patterns import regex

_RANGE = regex(r"([1-9][0-9]{0,3})(-([1-9][0-9]{0,3})?)?")
_COLUMN = regex(r"\s*\{\s*print\s*\$([1-9]|NF)\s*;?\s*\}\s*")


def lines(text: str) -> list[str]:
    return list(filter(None, re.split(r"\r?\n|\0", text)))


def xargs_items(given: Arguments, text: str, *, by_line: bool) -> list[str]:
    if delimiters := given.values("-d", "--delimiter"):
        return lines(text.replace(unescape(delimiters[-1]) or "\n", "\n"))
    if given.has("-0", "--null"):
        return lines(text)
    return [without_quotes(line.lstrip()) for line in lines(text)] if by_line else items_in(text)


def field(at: int, count: int, separators: str, line: str) -> str:
    """What `read` puts in one of `count` variables. The last gets the rest of the line."""
    blanks = "".join(each for each in separators if each.isspace())
    blank, other = (f"[{re.escape(each)}]" if each else "(?!)" for each in (blanks, "".join(separators.split())))
    fields = re.split(f"{blank}*+{other}{blank}*+|{blank}++", line.strip(blanks), maxsplit=count - 1)
    return "".join(fields[at : at + 1])


def printed(given: Arguments, stdin: Callable[[], str | None], lists: Lists) -> str | None:
    """What `cut`, `awk` or `tr` makes of its input. None if it does more than pick a column or swap a separator."""
    if given.program == "tr":
        sets = [unescape(text) for text in given.texts]
        is_swap = not given.options and [len(each) for each in sets] == [1, 1]
        return (stdin() or "").replace(sets[0], sets[1]) or None if is_swap else None
    if (pick := _cut(given) if given.program == "cut" else _column(given)) is None:
        return None

    def picked(line: str) -> str:
        # A list with a test of its own holds more than would be printed, and the test needs whole names.
        is_known = UNKNOWN not in line and lists.tests.get(lists.mark_in(line), bool) is bool
        return lists.changed(line, pick) if is_known else UNKNOWN

    return "\n".join(map(picked, lines(stdin() or ""))) or None


def _cut(given: Arguments) -> Callable[[str], str] | None:
    if given.texts or given.has("--complement") or not (found := _RANGE.fullmatch(",".join(given.values("-f", "-c")))):
        return None
    part = slice(int(found[1]) - 1, int(found[3] or found[1]) if found[2] != "-" else None)
    if given.has("-c"):
        return lambda line: line[part]
    delimiter = "".join(given.values("-d")) or "\t"
    return lambda line: delimiter.join(line.split(delimiter)[part]) if delimiter in line else line


def _column(given: Arguments) -> Callable[[str], str] | None:
    if given.options or len(given.texts) != 1 or not (found := _COLUMN.fullmatch(given.texts[0])):
        return None
    part = slice(-1, None) if found[1] == "NF" else slice(int(found[1]) - 1, int(found[1]))
    return lambda line: "".join(line.split()[part])
