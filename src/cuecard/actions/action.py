"""A tool call in host-neutral form."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Command:
    """One program with its arguments, quotes removed. `sudo git push` is two: itself, and `git push`."""

    words: tuple[str, ...]
    piped: bool = False  # its input is the output of the command before it
    wrapper: "Command | None" = field(default=None, repr=False, compare=False)  # `sudo git push`, for `git push`

    @property
    def program(self) -> str:
        return program_name(self.words[0])

    def __str__(self) -> str:
        return " ".join(word if word.split() == [word] else repr(str(word)) for word in self.words)


@dataclass(frozen=True, slots=True)
class Action:
    """Paths are absolute. A folder among the writes is deleted, moved or changed with all that it holds."""

    commands: tuple[Command, ...] = ()
    reads: tuple[Path, ...] = ()
    writes: tuple[Path, ...] = ()
    cut_short: bool = False  # the command was too long to follow to its end

    @staticmethod
    def joined(parts: Iterable["Action"]) -> "Action":
        """One action that does all that the parts do."""
        actions = list(parts)
        return Action(
            tuple(command for part in actions for command in part.commands),
            tuple(path for part in actions for path in part.reads),
            tuple(path for part in actions for path in part.writes),
            any(part.cut_short for part in actions),
        )


def program_name(word: str) -> str:
    """`/usr/bin/python3.12` is `python`."""
    name = word.rpartition("/")[2].removesuffix(".exe")
    bare = name.rstrip("0123456789.")
    return bare if bare in ("python", "pip") else name


def locate(name: str, folder: Path) -> Path:
    """The absolute path of `name`, without `..`. Symlinks stay as written, unless `..` climbs out of one."""
    joined = os.path.join(folder, name)
    plain = os.path.abspath(joined)
    if ".." in joined.split(os.sep):
        above, last = os.path.split(joined)
        real = os.path.normpath(os.path.join(real_path(above), last))
        if real_path(real) != real_path(plain):
            return Path(real)
    return Path(plain)


def real_path(path: str | Path) -> str:
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):  # a name that no file can have
        return str(path)
