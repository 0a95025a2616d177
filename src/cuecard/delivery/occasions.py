"""What the agent is doing, in the terms that rules apply to: a kind of work, with its file, words or command."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from cuecard.events import ToolCall
from cuecard.index.query import gist
from cuecard.index.rules import purposes
from cuecard.shell.action import Command
from cuecard.system.classes import dataclass
from cuecard.system.files import printable

Kind = Literal["prompt", "intent", "read", "edit", "command", "purpose"]

_MOST_FILES = 6  # of one call, each of another folder or language
_MOST_COMMANDS = 4
_MOST_IN_CHAIN = 20  # that are asked for their purpose, which costs little
_MOST_CHARACTERS = 4000  # of an edit or a command


@dataclass(frozen=True, slots=True)
class Occasion:
    kind: Kind
    path: str = ""  # of the file that is read or edited, from the project's top. If empty, any source file
    text: str = ""  # the prompt, the agent's plan or search, the lines that are added, the command or the purpose
    places: tuple[str, ...] = ()  # the project's folders and files that a command runs in or is given

    def is_under(self, folder: str) -> bool:
        """Whether the rules of this folder, given with a closing slash, can hold."""
        where = self.places or ((self.path,) if self.path else None)
        return not folder or where is None or any(f"{each}/".startswith(folder) for each in where)

    @property
    def table(self) -> str:
        """The name of its weights."""
        return {"intent": "prompt", "purpose": "command"}.get(self.kind, self.kind)


def of_files(kind: Kind, paths: tuple[Path, ...], root: Path, added: str = "") -> list[Occasion]:
    """An occasion for each of the project's files, but only one for those that are alike."""
    inside = (path.relative_to(root) for path in paths[:200] if path.is_relative_to(root) and path != root)
    alike = {(path.parent, path.suffix): printable(path.as_posix()) for path in inside}
    return [Occasion(kind, path, added) for path in list(alike.values())[:_MOST_FILES]]


def of_call(call: ToolCall, root: Path) -> list[Occasion]:
    action = call.action()
    added = "\n".join(new[:_MOST_CHARACTERS] for _, new in call.edits[:20])[:_MOST_CHARACTERS]
    lines = dict.fromkeys(map(_line, action.commands[:_MOST_COMMANDS]))
    given = ("", *_possible_paths(action.commands[:_MOST_COMMANDS]))
    places = tuple(_from(root, os.path.join(call.folder, word)) for word in given) if lines else ()
    aims = dict.fromkeys(name for each in action.commands[:_MOST_IN_CHAIN] for name in purposes.of_command(_line(each)))
    return [
        *(Occasion("purpose", text=name, places=places) for name in aims),
        *(() if call.search or call.command else of_request(call.intent)),
        *of_files("edit", action.writes, root, added),
        *of_files("read", action.reads, root),
        *(Occasion("command", text=line, places=places) for line in lines),
        *([Occasion("intent", text=gist(call.intent))] if call.intent else []),
    ]


def of_request(text: str) -> list[Occasion]:
    """The purposes that a prompt, a plan or a list of to-dos asks for."""
    return [Occasion("purpose", text=name, places=(".",)) for name in purposes.of_request(gist(text))]


def _possible_paths(commands: Sequence[Command]) -> Iterator[str]:
    """Their words, but for a program's bare name, which the shell looks up on PATH: `make` is not in `make/`."""
    for command in commands:
        run = (each for each in commands if each is command or any(outer is command for outer in each.wrappers()))
        yield from Counter(command.words[:20]) - Counter(each.words[0] for each in run if "/" not in each.words[0])


def _line(command: Command) -> str:
    return " ".join((command.program, *command.words[1:20]))[:_MOST_CHARACTERS]


def _from(root: Path, path: str) -> str:
    return os.path.normpath(path).removeprefix(f"{root}{os.sep}").replace(os.sep, "/")
