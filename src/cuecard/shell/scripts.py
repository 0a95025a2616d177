"""Which scripts on disk are read and checked: those that the agent may have written, and not the project's own."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from cuecard.system import git
from cuecard.system.patterns import regex

_MAX_BYTES = 64 * 1024  # a longer one was generated, as `configure` is
_NEW_SECONDS = 86_400
_GIT_SECONDS, _GIT_WORK = 1, 2000
_STATUS = ("--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--ignored")

OTHER_LANGUAGE = regex(r"#!(?!.*\b(?:ba|z|da|k|a)?sh\b)")


def text_of(path: str) -> str:
    """A script's text. Empty for a binary, a long file or one that cannot be read."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_BYTES:
            return "" if b"\0" in (data := Path(path).read_bytes()) else data.decode("utf-8-sig", "replace")
    return ""


def uncommitted(paths: Iterable[str], spend: Callable[[int], None]) -> set[str]:
    """The files that git lists as untracked or changed. Where it has no say, those that were written in the last day.

    That tells the agent's `/tmp/fix.sh` from a script that came with a tool.
    """
    by_top: dict[Path | None, dict[str, Path]] = {}
    for path in paths:
        real = Path(os.path.realpath(path))
        by_top.setdefault(git.checkout(real.parent), {})[path] = real
    found = set()
    for top, reals in by_top.items():
        spend(_GIT_WORK if top else 0)
        states = _states(top, reals.values()) if top else None
        for path, real in reals.items():
            listed = (states[each] for each in (real, *real.parents) if each in states) if states is not None else None
            state = "!!" if listed is None else next(listed, "")
            if _is_new(real) if state == "!!" else state:
                found.add(path)
    return found


def _states(top: Path, paths: Iterable[Path]) -> dict[Path, str] | None:
    """What `git status` says of the files, or of folders round them. `!!` is ignored. None if it does not answer."""
    finished = git.run(top, (*_STATUS, "-uall", "--", *map(str, paths)), seconds=_GIT_SECONDS)
    if finished is None or finished.returncode:
        return None
    return {top / row[3:]: row[:2] for row in os.fsdecode(finished.stdout).split("\0") if row}


def _is_new(path: Path) -> bool:
    with suppress(OSError):
        return path.stat().st_mtime > time.time() - _NEW_SECONDS
    return False
