"""One start, prompt or tool call, in a form that can be stored, shown and played again."""

import shlex
from pathlib import Path

from cuecard.delivery import mentions
from cuecard.delivery.queries import Deliverable, Queries
from cuecard.delivery.view import View
from cuecard.events import BeforeTool, Prompt, Start, ToolCall
from cuecard.memory import commands
from cuecard.memory.capture import unmasked
from cuecard.memory.observation import COMMAND
from cuecard.system.classes import dataclass
from cuecard.system.files import printable

_MOST_NAMED = 6  # of one call's reads, of its edits and of its commands


@dataclass(frozen=True, slots=True)
class Moment:
    """With no prompt, file or command it is the start of a context. Files are named from the project's top."""

    prompt: str = ""
    reads: tuple[str, ...] = ()
    edits: tuple[str, ...] = ()
    command: str = ""
    added: str = ""  # the lines of an edit
    host: str = ""

    @classmethod
    def of_outline(cls, outline: str) -> "Moment | None":
        """The call that a record of the ledger outlines. None if it does not."""
        pairs = [line.partition(" ")[::2] for line in outline.splitlines()]
        reads, edits, runs = (tuple(name for verb, name in pairs if verb == own) for own in ("read", "edit", "run"))
        command = "; ".join(shlex.join(name.split()) for name in runs)
        return cls("", reads, edits, command) if reads or edits or runs else None

    @property
    def is_start(self) -> bool:
        return not (self.prompt or self.reads or self.edits or self.command)

    @property
    def text(self) -> str:
        """All that it holds of a session."""
        return "\n".join(filter(None, (self.prompt, self.command, *self.reads, *self.edits, self.added)))

    def event(self, root: Path) -> Deliverable:
        if self.is_start:
            return Start("start")
        if self.prompt:
            return mentions.with_files(Prompt(self.prompt, self.reads), "", root)
        edits = (("", self.added),) if self.added else ()
        call = ToolCall(str(root), self.command, reads=self.reads, writes=self.edits, edits=edits)
        return BeforeTool(call.completed(), can_tell=True)

    def __str__(self) -> str:
        if self.prompt or self.is_start:
            return self.prompt or "The start of a session"
        done = (("edit", ", ".join(self.edits)), ("run", self.command), ("read", ", ".join(self.reads)))
        said = "; ".join(f"{verb} {what}" for verb, what in done if what)
        return said[0].upper() + said[1:]


def outline(view: View, asked: Queries) -> str:
    """What the ledger keeps of a tool call: the project's files and the commands' names, and no other argument."""
    if asked.call is None or not view.keeps(COMMAND) or view.capture.excludes(asked.call):
        return ""
    root, action = view.project.root, asked.action
    masked = view.capture.clean(asked.call.command, asked.call)
    reads, edits = (
        [path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root) and path != root]
        for paths in (unmasked(each[:200], asked.call.command, masked) for each in (action.reads, action.writes))
    )
    # A secret is known by the words around it, so a line that has one is left out whole.
    is_plain = masked == asked.call.command
    runs = [commands.name_of(each) for each in action.commands[:_MOST_NAMED]] if is_plain else []
    named = (("edit", edits), ("run", runs), ("read", reads))
    lines = (f"{verb} {name}" for verb, names in named for name in list(dict.fromkeys(names))[:_MOST_NAMED])
    return view.capture.clean(printable("\n".join(line for line in lines if line.isprintable())))
