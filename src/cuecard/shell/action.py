"""A tool call in host-neutral form."""

from collections.abc import Iterable, Iterator
from dataclasses import field
from pathlib import Path

from cuecard.shell.disk import locate_text
from cuecard.shell.disk import real_path as real_path
from cuecard.shell.selections import MARK, Lists, Selection
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

CMDLET = regex(r"(?i)(?:get|set|add|new|remove|clear|copy|move|rename|out|select|invoke|start|stop|restart)-\w+")


@dataclass(frozen=True, slots=True)
class Command:
    """One program with its arguments, quotes removed. `sudo git push` is two: itself, and `git push`."""

    words: tuple[str, ...]
    piped: bool = False  # its input is the output of the command before it
    wrapper: "Command | None" = field(default=None, repr=False, compare=False)  # `sudo git push`, for `git push`
    lists: Lists | None = field(default=None, repr=False, compare=False)  # what marks in its words stand for

    @property
    def program(self) -> str:
        return program_name(self.words[0])

    def wrappers(self) -> Iterator["Command"]:
        """The commands that run this one, the innermost first."""
        command = self
        while command.wrapper:
            yield (command := command.wrapper)

    def __str__(self) -> str:
        words = (MARK.sub("…", word) for word in self.words)
        return " ".join(word if word.split() == [word] else repr(word) for word in words)


@dataclass(frozen=True, slots=True)
class Action:
    """The commands that a tool call runs, and the absolute paths that it reads and writes. A folder among the writes is
    deleted, moved or changed with all that it holds. A read with a `**` name stands for every file that it fits.

    Where files are many, `reads` and `writes` have the first of them, and `selections` have them all.
    """

    commands: tuple[Command, ...] = ()
    reads: tuple[Path, ...] = ()
    writes: tuple[Path, ...] = ()
    cut_short: str = ""  # why the call could not be followed to its end, and how to mend it
    selections: tuple[Selection, ...] = ()
    folders: tuple[Path, ...] = ()  # those that the shell itself went through, to where it ends
    # What the call may do besides, or leaves to run elsewhere. Its result tells nothing of these, so only guards look.
    aside: tuple["Action", ...] = ()
    script: str = ""  # the file whose doing this is, if the call runs one that is not committed
    # Guards keep what they listed here, for the guards of the next note.
    listed: dict[str, list[Selection]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def paths(self) -> tuple[Path, ...]:
        """What it writes and reads, and where each selection starts."""
        selected = (path for each in self.selections for path in each.near)
        return (*self.writes, *self.reads, *selected, *(path for each in self.aside for path in each.paths))

    @property
    def with_aside(self) -> "Action":
        return Action.joined((self, *(each.with_aside for each in self.aside))) if self.aside else self

    @staticmethod
    def joined(parts: Iterable["Action"]) -> "Action":
        """One action that does all that the parts do."""
        actions = list(parts)
        return Action(
            tuple(command for part in actions for command in part.commands),
            tuple(path for part in actions for path in part.reads),
            tuple(path for part in actions for path in part.writes),
            next((part.cut_short for part in actions if part.cut_short), ""),
            tuple(selection for part in actions for selection in part.selections),
            tuple(folder for part in actions for folder in part.folders),
            tuple(each for part in actions for each in part.aside),
        )


def program_name(word: str) -> str:
    """The program that a command's first word names: `/usr/bin/python3.12` is `python`."""
    name = word.rpartition("/")[2].removesuffix(".exe")
    if CMDLET.fullmatch(name):
        return name.lower()
    bare = name.rstrip("0123456789.")
    return bare if bare in ("python", "pip") else name


def locate(name: str, folder: Path) -> Path:
    """The absolute path of `name`, without `..`. Symlinks stay as written, unless `..` climbs out of one."""
    return Path(locate_text(name, str(folder)))
