"""What a host reports and what it is answered, in a form that is the same for every host."""

import hashlib
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import fields, replace
from pathlib import Path
from typing import Literal

from cuecard.shell.action import Action, locate
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.patterns import regex

_OUR_BLOCK = regex(r"<cuecard>.*?(?:</cuecard>|\Z)|<note id=.*?(?:</note>|\Z)", re.DOTALL)

_TAGS = (
    "cuecard|system-reminder|hook_context|session_context|task-notification|environment_context|user_instructions"
    r"|local-command-\w+|command-\w+|bash-std\w+|ide_\w+|attachments?|attached_files|additional_data|file_contents"
    "|code_selection|context|editorContext|reminderInstructions|user_shell_command|file(?= name=)"
)
# At the start of a line, or straight after another: elsewhere the user is talking about the tag.
_BLOCK = regex(rf"(?:^[ \t]*|(?<=>))<({_TAGS})(?:\s[^<>]{{0,2000}})?>.*?(?:</\1>|\Z)", re.DOTALL | re.MULTILINE)
# To the last end line, since a pasted file may hold one too.
_GEMINI_FILES = regex(r"--- Content from referenced files ---(?:.*--- End of content ---|.*)", re.DOTALL)
_CODEX_EDITOR = regex(
    r"\A\s*# (?:Context from my IDE setup|Files mentioned by the user):.*^## My request(?: for Codex)?:",
    re.DOTALL | re.MULTILINE,
)
_WRAPPED = regex(r"<cuecard>.*?(?:</cuecard>|\Z)", re.DOTALL)

# Typed, or picked as one of our MCP prompts in a host that reports the slash command as it is.
_INQUIRY = regex(
    r"`?(?:/?cuecard[ \xa0]+|/cuecard:|/mcp[\w.]{0,30}cuecard(?:__|\.))"
    r"(why|mute|unmute)(?:[ \xa0]+([^\n]{1,300}?))?[`?]*",
    re.IGNORECASE,
)

MAIN_AGENT = "main"

# What a terminal would act on, and what reverses the direction of text.
_CONTROLS = regex("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Conversation:
    """What a host's transcript shows. Positions are byte offsets, or only 0 if the host shows everything at once."""

    marks: Set[str] = frozenset()  # of the deliveries that it holds, and the ids of its tool calls
    position: int = 0  # where the transcript ends now
    spoken_at: int = -1  # of the last message
    dropped_at: int = -1  # of the last row that a rewind took out
    prompt: str = ""  # the latest, if the host shows a rewind only after that prompt's hook
    parent: str = ""  # the session that it was forked from

    @property
    def is_exact(self) -> bool:
        """Whether the host showed the conversation whole, rather than in a transcript that may lag."""
        return self.position == self.spoken_at == 0


def marks_in(value: object) -> list[str]:
    """A digest of each block that cuecard wrote, in a text or anywhere in a JSON value."""
    # Gemini CLI stores a hook's text with its angle brackets escaped.
    texts = (text.replace("&lt;", "<").replace("&gt;", ">") for text in _strings(value))
    blocks = (block.encode(errors="replace") for text in texts for block in _OUR_BLOCK.findall(text))
    return [hashlib.sha256(block).hexdigest()[:16] for block in blocks]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def without_deliveries(text: str) -> str:
    return _WRAPPED.sub("", text)


def typed(prompt: str) -> str:
    for wrapper in (_GEMINI_FILES, _CODEX_EDITOR, _BLOCK):
        prompt = wrapper.sub("", prompt)
    return prompt.strip()


@dataclass(frozen=True, slots=True)
class ContextId:
    """One context window: a session's main agent, or one of its subagents."""

    session: str
    agent: str = ""

    @classmethod
    def named(cls, name: str) -> "ContextId":
        """Parse `session`, or `session#agent` for a subagent."""
        session, _, agent = printable(name).partition("#")
        return cls(session, agent)

    def __str__(self) -> str:
        return f"{self.session}#{self.agent}" if self.agent else self.session


@dataclass(frozen=True, slots=True)
class Audience:
    """Who would be told, as far as that decides which notes are for them."""

    host: str = ""
    agent: str = MAIN_AGENT  # its name, such as `review`
    edition: str = ""  # of a host whose versions load different files
    # The instruction files that the host says it has loaded since the start, if it will load no more for this event.
    reported: frozenset[str] | None = None
    may_lack_tools: bool = False  # it was started where its host does not read the project's settings

    def is_among(self, agents: Sequence[str]) -> bool:
        """Whether a note for these agents or hosts is for this audience. A note that names none is for all."""
        return not agents or self.agent.casefold() in agents or self.host in agents


@dataclass(frozen=True, slots=True)
class Caller:
    folder: str  # where the agent is working
    context_id: ContextId
    audience: Audience
    started_in: str = ""  # where its session began, if the host says
    call: str = ""  # the host's id for the tool call
    conversation: Callable[[], Conversation | None] = lambda: None  # reads the host's own record
    # When the model began the message with this call. It has not seen what came later, such as a parallel call's pause.
    step_began: Callable[[], float] = lambda: math.inf
    task: Callable[[], str] = lambda: ""  # a subagent's, where the host reports no prompt for it
    # Reads the host's own record for the results since a time, the earliest first. It must be fit to pickle.
    unreported: Callable[[float], Iterable["Unreported"]] | None = None
    emptied_at: float = 0  # when its context was compacted, if no event has told of that yet
    is_told_late: bool = False  # its host may skip the start, or take no text at a prompt or a compaction
    room: int | None = None  # the bytes that its host passes on at this event, if fewer than usual


@dataclass(frozen=True, slots=True)
class Response:
    for_model: str = ""
    remarks: tuple[str, ...] = ()  # for the user
    blocked: bool = False  # the tool must not run, or the turn not end, and `for_model` is the reason

    @property
    def for_user(self) -> str:
        """The remarks as one line that is safe to print."""
        line = _CONTROLS.sub("\ufffd", " ".join(" · ".join(filter(None, self.remarks)).split()))
        return f"cuecard: {line}" if line else ""

    @staticmethod
    def joined(parts: Iterable["Response"]) -> "Response":
        responses = list(parts)
        for_model = "\n".join(filter(None, (each.for_model for each in responses)))
        remarks = tuple(remark for each in responses for remark in each.remarks)
        return Response(for_model, remarks, any(each.blocked for each in responses))


@dataclass(frozen=True, slots=True)
class Start:
    """A context begins, or was emptied."""

    cause: Literal["start", "compact", "clear"]
    local_context: str = ""
    standing: bool = False  # the answer is sent with each request and never stored, so it must be whole
    is_late: bool = False  # it makes up for a start or a compaction that took no text


@dataclass(frozen=True, slots=True)
class Inquiry:
    """What a user says to cuecard itself, inside a host."""

    verb: str  # why, mute or unmute
    name: str = ""  # of a note


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str
    files: tuple[str, ...] = ()  # named from the project's top. They bring the notes that reading them would
    is_repeat: bool = False  # it was answered before, when the ledger did not yet know of a rewind
    attached: tuple[str, ...] = ()  # what may be files, as the host names them. Those in the project join `files`
    can_tell: bool = True  # else what it calls for waits for the next event that takes text

    def __post_init__(self) -> None:
        """Keep only what the user typed, whichever host or transcript the prompt comes from."""
        object.__setattr__(self, "text", typed(self.text))

    @property
    def inquiry(self) -> Inquiry | None:
        """What it asks of cuecard, if that is all that was typed."""
        found = _INQUIRY.fullmatch(self.text)
        return found and Inquiry(found[1].lower(), printable(found[2] or "").strip())


@dataclass(frozen=True)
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
    intent: str = ""  # what the agent is looking for or about to do: a search's pattern, a plan, the open to-dos
    # Of a shell that keeps its folder for the next command: "resumed" if it starts where the last one left it.
    shell: Literal["", "placed", "resumed"] = ""
    other_folder: str = ""  # where it may run instead
    variables: tuple[tuple[str, str], ...] = ()  # of the environment, that `command` uses and that name a path

    def action(self) -> Action:
        """The commands that the call runs and the files that it touches. They are worked out once."""
        if "_action" not in vars(self):  # not `cached_property`, whose one lock in Python 3.11 would stall other hooks
            vars(self)["_action"] = self._parsed()
        action: Action = vars(self)["_action"]
        return action

    def completed(self) -> "ToolCall":
        """The call with the `edits` that its patch makes, and the `intent` of the searches in its command."""
        from cuecard.shell import patches, searches

        action = self.action()
        call = replace(
            self, edits=self.edits or patches.edits(self.patch), intent=self.intent or searches.sought(action)
        )
        vars(call)["_action"] = action
        return call

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _parsed(self) -> Action:
        from cuecard.shell import patches, powershell, walk

        def run_in(where: str) -> Action:
            of_command = powershell.of_command if self.powershell else walk.of_command
            return of_command(self.command, Path(where), variables=dict(self.variables))

        folder = Path(self.folder)
        parts = [run_in(self.folder)] if self.command else []
        parts += [Action(aside=(run_in(self.other_folder),))] if self.other_folder else []
        parts += [patches.of_patch(self.patch, folder)] if self.patch else []
        parts += [Action(selections=walk.of_command(self.search, folder).selections)] if self.search else []
        reads, writes = (
            tuple(locate(name, folder) for name in names if "\0" not in name) for names in (self.reads, self.writes)
        )
        return Action.joined((Action(reads=reads, writes=writes), *parts))


@dataclass(frozen=True, slots=True)
class BeforeTool:
    call: ToolCall
    can_tell: bool  # whether the host passes on text that is added now
    has_run: bool = False  # the host takes text only afterwards. A refusal now would have the call made twice


@dataclass(frozen=True, slots=True)
class AfterTool:
    call: ToolCall
    output: str = ""  # of a command, as far as the model sees it
    lines: tuple[int, int] | None = None  # of the file that was read: the first, and how many
    result: str = ""  # all that it printed, errors too, without the host's own framing
    failed: bool | None = None  # None where the host does not say, so that it is read from `result`
    can_tell: bool = True


@dataclass(frozen=True, slots=True)
class Unreported:
    """A result that the model was shown, though there may be no `AfterTool` for it. It is never stored.

    The call was refused or broke, its hook was lost, or the user ran the command inside the host.
    """

    text: str | None  # None for an error whose words the host does not record
    call: ToolCall | None = None
    call_id: str = ""
    failed: bool | None = None
    at: float = math.inf  # when it came, if not just now
    is_users: bool = False

    @classmethod
    def of_user(cls, folder: str, command: str, text: str, at: float) -> "Unreported":
        return cls(text, ToolCall(folder, command), at=at, is_users=True)


@dataclass(frozen=True, slots=True)
class Todos:
    """The agent's list of things to do has changed. Each item is a key, a text, and whether it is still open."""

    items: tuple[tuple[str, str, bool], ...]
    whole: bool = True  # else only these have changed, and an empty text is the one that the key had


@dataclass(frozen=True, slots=True)
class Answer:
    """What the agent said at the end of its turn."""

    text: str


@dataclass(frozen=True, slots=True)
class Finishing:
    """The agent is about to end its turn. A blocked response sends it back to work."""

    is_repeat: bool = False  # a hook has sent it back in this turn


@dataclass(frozen=True, slots=True)
class Compacting:
    """The host is about to summarise the context."""

    can_tell: bool = True  # it takes text for the summary, and reports a start afterwards


@dataclass(frozen=True, slots=True)
class Compacted:
    summary: str


@dataclass(frozen=True, slots=True)
class Continued:
    """The session goes on with an earlier conversation: it was resumed or forked."""

    parent: str = ""  # the session that it was forked from, if the host shows that


@dataclass(frozen=True, slots=True)
class FileLoaded:
    """The host has given the model an instruction file or a rule by itself."""

    path: str


@dataclass(frozen=True, slots=True)
class SkillInvoked:
    """The host has given the model a skill."""

    name: str


Event = (
    Start
    | Prompt
    | BeforeTool
    | AfterTool
    | Unreported
    | Todos
    | Answer
    | Finishing
    | Compacting
    | Compacted
    | Continued
    | FileLoaded
    | SkillInvoked
)


def takes_text(event: Event) -> bool:
    """Whether the host passes on what is said at this event."""
    return (
        event.can_tell if isinstance(event, BeforeTool | AfterTool | Prompt | Compacting) else isinstance(event, Start)
    )
