"""What a host reports, in a form that is the same for every host."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cuecard.actions.action import Action, locate
from cuecard.cues.typed import typed

MAIN_AGENT = "main"


@dataclass(frozen=True, slots=True)
class Audience:
    """Who would be told, as far as that decides which notes are for them."""

    host: str = ""
    agent: str = MAIN_AGENT  # its name, such as `review`
    loaded: tuple[str, ...] = ()  # patterns of the project's files that the host gives the model by itself


@dataclass(frozen=True, slots=True)
class Start:
    """A context begins, or was emptied."""

    cause: Literal["start", "compact", "clear"]
    local_context: str = ""
    standing: bool = False  # the answer is sent with each request and never stored, so it must be whole


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str

    def __post_init__(self) -> None:
        """Only what the user typed is a prompt, whichever host or transcript it comes from."""
        object.__setattr__(self, "text", typed(self.text))


@dataclass(frozen=True, slots=True)
class ToolCall:
    """What a tool is asked to do. Relative paths start from `folder`."""

    folder: str
    command: str = ""
    patch: str = ""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    tool: str = ""  # the host's name for it
    edits: tuple[tuple[str, str], ...] = ()  # the old and the new text of each change to `writes`
    arguments: str = ""  # of a tool that is none of the above, such as a web fetch or another server's
    powershell: bool = False  # the language of `command`, if not the POSIX shell's
    search: str = ""  # the `rg` command that shows the same lines as a host's search tool

    def action(self) -> Action:
        from cuecard.actions import patches, powershell, shell

        folder = Path(self.folder)
        parts = [(powershell if self.powershell else shell).of_command(self.command, folder)] if self.command else []
        parts += [patches.of_patch(self.patch, folder)] if self.patch else []
        parts += [Action(selections=shell.of_command(self.search, folder).selections)] if self.search else []
        reads, writes = (
            tuple(locate(name, folder) for name in names if "\0" not in name) for names in (self.reads, self.writes)
        )
        return Action.joined((Action(reads=reads, writes=writes), *parts))


@dataclass(frozen=True, slots=True)
class BeforeTool:
    call: ToolCall
    can_tell: bool  # whether the host passes on text that is added now


@dataclass(frozen=True, slots=True)
class AfterTool:
    call: ToolCall
    output: str = ""  # of a command, as far as the model sees it
    lines: tuple[int, int] | None = None  # of the file that was read: the first, and how many
    result: str = ""  # all that it printed, errors too, without the host's own framing
    failed: bool | None = None  # None where the host does not say, so that it is read from `result`
    can_tell: bool = True


@dataclass(frozen=True, slots=True)
class Todos:
    """The agent's list of things to do has changed. Each item is a key, a text, and whether it is still open."""

    items: tuple[tuple[str, str, bool], ...]
    whole: bool = True  # else only these have changed, and an empty text is the one that the key had


@dataclass(frozen=True, slots=True)
class Answer:
    """The agent's turn is over. It is never replied to."""

    text: str


@dataclass(frozen=True, slots=True)
class Compacting:
    """The host is about to summarise the context, and takes text for the summary."""


@dataclass(frozen=True, slots=True)
class Compacted:
    summary: str


Event = Start | Prompt | BeforeTool | AfterTool | Todos | Answer | Compacting | Compacted
