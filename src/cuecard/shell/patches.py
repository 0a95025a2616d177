"""The files that a patch changes: `*** Begin Patch` as Codex and OpenCode write it, and unified diffs."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from cuecard.shell.action import Action, locate
from cuecard.shell.syntax import unescape
from cuecard.system.patterns import regex

_ENVELOPE = regex(r"([ \t]*)\*\*\* (Add File|Update File|Delete File|Move to):(.*)")
_HUNK = regex(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_GIT_HEADER = regex(r'diff --git ("?a/.{1,4096}?) ("?b/.+)')
_MOVED = ("rename from ", "rename to ", "copy to ")


def of_patch(text: str, folder: Path) -> Action:
    """The action that writes each file which a patch adds, changes, deletes or moves. A move writes both its ends."""
    return Action(writes=tuple(dict.fromkeys(locate(name, folder) for name in patched_names(text))))


def edits(text: str) -> tuple[tuple[str, str], ...]:
    """The old and the new text of each run of changed lines in a `*** Begin Patch` patch."""
    grouped = groupby(text.replace("\r\n", "\n").split("\n"), lambda line: line.startswith(("-", "+")))
    runs = (list(lines) for is_change, lines in grouped if is_change)
    sides = (["\n".join(line[1:] for line in run if line[0] == sign) for sign in "-+"] for run in runs)
    return tuple((old, new) for old, new in sides)


def patched_names(text: str, strip: int | None = None) -> list[str]:
    """The file names in a patch, without `strip` leading folders, or else without git's `a/` and `b/`."""
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    enveloped = any(line.rstrip() == "*** Begin Patch" for line in lines) or text.lstrip().startswith("*** ")
    names = (enveloped and list(_enveloped(lines))) or _unified(lines, strip)
    return [name for name in dict.fromkeys(names) if 0 < len(name) < 4096]


def _enveloped(lines: list[str]) -> Iterator[str]:
    updating = False
    for line in lines:
        # In an update, an indented line is the file's own text.
        if (header := _ENVELOPE.match(line)) and not (header[1] and updating):
            updating = not header[1] and header[2] in ("Update File", "Move to")
            yield header[3].strip()


def _unified(lines: list[str], strip: int | None) -> Iterator[str]:
    old = new = 0  # lines left in this hunk, where `--- x` is a removed SQL comment and no header
    for at, line in enumerate(lines):
        after = [*lines[at + 1 : at + 3], "", ""]
        # Models miscount hunks, so a header with its own `@@` is believed anywhere.
        if line.startswith("--- ") and after[0].startswith("+++ ") and (max(old, new) <= 0 or after[1][:2] == "@@"):
            yield from _pair(line[4:], after[0][4:], strip)
        elif hunk := _HUNK.match(line):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)
        elif header := _GIT_HEADER.match(line):
            old = new = 0
            yield from _pair(header[2], header[2], strip)
        elif line.startswith(_MOVED):
            yield unquoted(line.split(" ", 2)[2])
        else:
            old -= not line.startswith(("+", "\\"))
            new -= not line.startswith(("-", "\\"))


def _pair(old: str, new: str, strip: int | None) -> list[str]:
    names = [name for side in (old, new) if (name := unquoted(side.partition("\t")[0].strip())) != "/dev/null"]
    if strip is None:
        strip = int(all(name.startswith(("a/", "b/")) for name in names))
    return [name.split("/", strip)[-1] for name in names]


def unquoted(name: str) -> str:
    """Decode an unusual file name that git has quoted, with its UTF-8 bytes in octal."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    plain = unescape(name[1:-1])
    try:
        return plain.encode("latin-1").decode("utf-8")
    except UnicodeError:
        return plain
