"""What cuecard says at each event in one project, whichever host reports it."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from cuecard.actions.action import Action
from cuecard.cues import continuing, reading, wording
from cuecard.cues.conversation import Conversation
from cuecard.cues.events import AfterTool, Audience, BeforeTool, Compacting, Event, Prompt, Start, ToolCall
from cuecard.cues.guarding import Block
from cuecard.cues.ledger import Delivery, Listener
from cuecard.cues.opening import MAP_GIVEN
from cuecard.cues.prompting import ASKED_TO_REMEMBER, Prompter
from cuecard.errors import CuecardError
from cuecard.memory import failures, switch
from cuecard.phrases import counted
from cuecard.remote.team import Team
from cuecard.results import Context, Decision
from cuecard.workspace import WITHOUT_MODEL, Patience, View, Workspace

_logger = logging.getLogger(__name__)
_ANSWER_SECONDS = 0.5  # kept for deciding, after all waiting
_CAPTURE_SECONDS = 0.2  # waited for the events before this one to be stored
_OUTPUT_END = 100_000  # characters read at each end of a failure's output
# What a terminal would act on, and what reverses the direction of text.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PREFIX = "cuecard: "


@dataclass(frozen=True, slots=True)
class Caller:
    folder: str  # where the agent is working
    listener: Listener
    audience: Audience
    call: str = ""  # the host's id for the tool call
    # Reads the host's record of the conversation, given the host's process id if that is known.
    conversation: Callable[[str], Conversation | None] = lambda _: None


@dataclass(frozen=True, slots=True)
class Response:
    for_model: str = ""
    remarks: tuple[str, ...] = ()  # for the user
    blocked: bool = False  # the tool must not run, and `for_model` is the reason

    @property
    def for_user(self) -> str:
        """One line, which is safe to print."""
        line = " ".join(" · ".join(filter(None, self.remarks)).split())
        return _PREFIX + _CONTROLS.sub("\ufffd", line) if line else ""

    @staticmethod
    def joined(responses: Iterable["Response"]) -> "Response":
        parts = list(responses)
        for_model = "\n".join(filter(None, (part.for_model for part in parts)))
        return Response(for_model, tuple(remark for part in parts for remark in part.remarks))


Respond = Callable[[Caller, Event], Response]


def takes_text(event: Event) -> bool:
    """Whether the host passes on what is said at this event."""
    return isinstance(event, Start | Prompt | Compacting) or getattr(event, "can_tell", False)


@contextmanager
def in_time(workspace: Workspace, event: Event, deadline: float, *, with_model: bool) -> Iterator[View]:
    """The project's notes, as far as they can be had before the hook's deadline."""
    workspace.view.past.catch_up(_CAPTURE_SECONDS * (5 if isinstance(event, Start | Compacting) else 1))
    with workspace.current(_patience(workspace, deadline, with_model=with_model)) as view:
        yield view


def respond(
    view: View, prompter: Prompter, caller: Caller, event: Event, action: Action, team: Team | None
) -> Response:
    listener = caller.listener
    match event:
        case Prompt(text):
            context = prompter.at_prompt(text, listener, team=team)
            notices = [notice for notice in context.notices if notice not in view.warnings]
            is_first = bool(notices) and view.ledger.degraded_prompts(listener.session) == 1
            asked = "asked the agent to save a memory" if context.reason == ASKED_TO_REMEMBER else ""
            return _told(context, asked, notices if is_first else ())
        case Start():
            context = prompter.at_start(event, listener)
            the_map = f"map of {counted(len(view.index), 'note')}{' for a subagent' if listener.agent else ''}"
            return _told(context, the_map if context.reason == MAP_GIVEN else "")
        case BeforeTool(can_tell=True):
            return _told(prompter.at_tool(action, listener))
        case AfterTool():
            return _after_tool(view, prompter, caller, event, action)
        case Compacting():
            return Response(continuing.for_compaction(view.past.store, view.index, listener.session, view.settings))
    return Response()


def blocked(block: Block) -> Response:
    return Response(block.reason, (f"blocked by {block.note.id}",), blocked=True)


def record_block(view: View, prompter: Prompter, listener: Listener, call: ToolCall, block: Block) -> None:
    """The block holds, recorded or not. The call is quoted only if capture would keep it."""
    note, tokens, capture = block.note, wording.tokens(block.reason), view.capture
    is_kept = (
        not switch.why_off(view.project, view.settings) and capture.keeps("command") and not capture.excludes(call)
    )
    why = capture.clean(f"blocked: {block.violation}", call) if is_kept else "blocked"
    context = Context(tokens=tokens, notes=(Decision(note.id, note.content.title, "note", why, tokens, note.revision),))
    delivery = Delivery(context, ((note.revision, (0, block.shown)),))
    try:
        view.ledger.deliver(listener, "block", "", lambda _: delivery, receipt=prompter.receipt)
    except CuecardError as error:
        _logger.warning("%s", error)


def _after_tool(view: View, prompter: Prompter, caller: Caller, event: AfterTool, action: Action) -> Response:
    if (seen := reading.seen(view.index.names, event, action)).spans:
        shown = replace(prompter.receipt, hook=0, call=caller.call)
        view.ledger.deliver(caller.listener, "read", "", lambda _: seen, receipt=shown)
    if len(result := event.result) > 2 * _OUTPUT_END:
        event = replace(event, result=f"{result[:_OUTPUT_END]}\n{result[-_OUTPUT_END:]}")
    error = view.capture.failure_lines(event, action) if event.call.command else None
    return _told(prompter.at_tool(action, caller.listener, failures.causes(error or [], event.call.command)))


def _patience(workspace: Workspace, deadline: float, *, with_model: bool) -> Patience:
    """Shares of the time that is left: a degraded answer is better than a late one, which is lost."""
    if with_model and workspace.view.index.busy:
        # `Patience.model` counts from the start of loading, which an earlier hook may have used up.
        model = workspace.configure().index.model
        while model.loading and not model.downloading and time.time() < deadline - 3 * _ANSWER_SECONDS:
            time.sleep(0.01)
    left = max(deadline - time.time() - _ANSWER_SECONDS, 0)
    if not with_model:
        return replace(WITHOUT_MODEL, notes=left / 4)
    return Patience(notes=left / 3, model=left / 2, download=0, vectors=left / 3)


def _told(context: Context, first: str = "", notices: Iterable[str] = ()) -> Response:
    """The delivery, with a summary of it for the user."""
    notes = (f"{note.id} (excerpt)" if note.outcome == "excerpt" else note.id for note in context.notes)
    parts = [", ".join(filter(None, (first, *notes)))]
    if context.observations:
        parts.append(f"recalled {'; '.join(each.title for each in context.observations)}")
    if context.pointers:
        parts.append(f"pointed to {', '.join(pointer.id for pointer in context.pointers[:8])}")
    line = "; ".join(filter(None, parts))
    return Response(context.text, (f"{line} (~{context.tokens} tokens)" if line else "", *notices))
