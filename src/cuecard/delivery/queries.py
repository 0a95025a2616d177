"""What an event asks of the sources, and who is asking."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from pathlib import Path

from cuecard.delivery import mentions, occasions
from cuecard.delivery.holdings import Receipt
from cuecard.delivery.host_files import HostFile
from cuecard.delivery.occasions import Occasion
from cuecard.delivery.reasons import Reason
from cuecard.delivery.view import View
from cuecard.errors import CuecardError
from cuecard.events import AfterTool, Audience, BeforeTool, ContextId, Prompt, Start, ToolCall
from cuecard.index.query import gist
from cuecard.index.team.client import Team
from cuecard.memory import failures
from cuecard.shell.action import Action
from cuecard.system import redaction
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.phrases import ends_of

Deliverable = Start | Prompt | BeforeTool | AfterTool

_OUTPUT_END = 100_000  # characters read at each end of a failure's output, since masking it all would take too long


@dataclass(frozen=True, slots=True)
class Recipient:
    """The context that a delivery is for, and the limits of the hook that carries it."""

    context_id: ContextId | None = None  # without one nothing is recorded, and nothing counts as already given
    audience: Audience = field(default_factory=Audience)
    team: Team | None = None
    began: float = 0  # when the hook started
    deadline: float = math.inf  # after this the hook has left, so nothing must count as given
    room: int = 1 << 30  # the bytes that the host passes on
    receipt: Receipt = field(default_factory=Receipt)
    is_visitor: bool = False  # its session belongs to another project, so it gets only this one's own notes
    has_mandatory: bool = False  # it is supposed to have those notes from a start, which is on no record
    folder: str = ""  # where the agent is working, if not at the project's top
    started_in: str = ""  # where its session began, if not in that folder
    host_files: Sequence[HostFile] = ()  # those that hold where it works. The pipeline fills them in
    cued: Mapping[str, Reason] = field(default_factory=dict)  # notes' keys, by corrections, for this event. Likewise
    muted: Mapping[str, Reason] = field(default_factory=dict)

    @property
    def is_subagent(self) -> bool:
        return bool(self.context_id and self.context_id.agent)


@dataclass(frozen=True, slots=True)
class Queries:
    prompt: str | None = None  # as it was typed
    masked: str = ""  # the same, fit to be stored or sent
    previous: str = ""  # the prompt before it
    action: Action = field(default_factory=Action)  # the files and commands
    errors: tuple[str, ...] = ()  # the causes of a failure
    call: ToolCall | None = None
    occasions: Sequence[Occasion] = ()

    @property
    def is_tool(self) -> bool:
        return self.call is not None

    @property
    def is_start(self) -> bool:
        return self.prompt is None and not self.is_tool

    def searched(self, text: str) -> tuple[str, str]:
        """The texts to search for: the gist of `text` and the previous prompt (empty if the same), without masks."""
        current, previous = (each.replace(redaction.MASK, " ") for each in (gist(text), self.previous))
        return current, "" if previous == current else previous


def of(event: Deliverable, view: View, context_id: ContextId | None) -> Queries:
    match event:
        case Prompt(text):
            prompt = printable(ends_of(text))
            previous = view.ledger.previous_prompt(context_id) if context_id else ""
            files = Action(reads=tuple(view.project.root / name for name in event.files))
            ahead = [*occasions.of_files("read", files.reads, view.project.root), *occasions.of_request(prompt)]
            return Queries(prompt, view.capture.clean(prompt), previous, files, occasions=ahead)
        case BeforeTool(call):
            return Queries(action=call.action(), call=call, occasions=occasions.of_call(call, view.project.root))
        case AfterTool(call):
            shorter = replace(event, result=ends_of(event.result, _OUTPUT_END))
            lines = view.capture.failure_lines(shorter, call.action()) if call.command else None
            errors = tuple(failures.causes(lines or [], call.command))
            return replace(of(BeforeTool(call, event.can_tell), view, context_id), errors=errors)
    return Queries()


def supposed(root: Path, prompt: str, reads: Sequence[str], edits: Sequence[str], command: str) -> Deliverable:
    """The event that a user asks about: a prompt with the files that it attaches, or else a tool call."""
    if not prompt.strip() and (reads or edits or command):
        return BeforeTool(ToolCall(str(root), command, reads=tuple(reads), writes=tuple(edits)).completed(), True)
    if edits or command:
        raise CuecardError("A prompt and a tool call are two events. Leave out the prompt, or the edit or command.")
    return mentions.with_files(Prompt(prompt, tuple(reads)), "", root)
