"""Answer a hook's event in one project: block the call, or deliver and sum that up for the user."""

import logging
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from cuecard.delivery import (
    guard_notes,
    inquiries,
    lapses,
    own_reads,
    pauses,
    pipeline,
    skills,
    wording,
    working_state,
)
from cuecard.delivery.guard_notes import Block
from cuecard.delivery.ledger import Delivery, Ledger
from cuecard.delivery.queries import Recipient
from cuecard.delivery.session_guards import SessionGuards
from cuecard.delivery.view import View
from cuecard.errors import CuecardError
from cuecard.events import (
    AfterTool,
    BeforeTool,
    Caller,
    Compacting,
    ContextId,
    Event,
    Inquiry,
    Prompt,
    Response,
    Start,
    ToolCall,
)
from cuecard.memory.observation import COMMAND
from cuecard.results import Context, Decision
from cuecard.system import guard_marks
from cuecard.system.phrases import shortened

_logger = logging.getLogger(__name__)
_LIST_CHARACTERS = 90  # of the names in the user's line
_LEAST_LIST = 20


def block(view: View, caller: Caller, call: ToolCall, to: Recipient, otherwise: Block | None) -> Response | None:
    """The refusal, if a guard forbids the call or there is another ground."""
    session = SessionGuards(caller.context_id.session, view.project.root)
    notes = session.look(view.index, BeforeTool(call, can_tell=False))
    found = guard_notes.by_index(view.index, notes, call.action(), view.project.root, caller.audience) or otherwise
    if found is None:
        session.expect(call)
        return None
    try:
        view.ledger.deliver(
            caller.context_id, "block", "", lambda _: _blocked(view, call, found, to), receipt=to.receipt
        )
    except CuecardError as error:  # the block holds, recorded or not
        _logger.warning("%s", error)
    return found.response


def pause(view: View, caller: Caller, call: ToolCall, to: Recipient, *, is_daemon: bool) -> Response | None:
    """The refusal, if a guard pauses the call. There is none unless it can be remembered, or no retry would run."""
    try:
        if due := pauses.due(view, caller, call, to):
            record = Delivery.joined(*(_blocked(view, call, each, to) for each in due))
            view.ledger.deliver(caller.context_id, "pause", "", lambda _: record, receipt=to.receipt)
            if is_daemon or not view.ledger.fault:
                return Response(record.context.text, (f"paused by {_listed([p.note.id for p in due])}",), blocked=True)
    except CuecardError as error:
        _logger.warning("%s", error)
    return None


def inquired(view: View, inquiry: Inquiry, to: Recipient) -> Response:
    """The answer to a prompt for cuecard itself. A mute is also told directly, whatever the model makes of it."""
    lines = inquiries.answer(view, inquiry, to)
    return Response(inquiries.to_relay(lines), () if inquiry.verb == "why" else (" ".join(lines),))


def note_skills(ledger: Ledger, event: Event, context_id: ContextId) -> None:
    """Keep from naming a skill that the agent has invoked or read."""
    if (used := skills.used(event)).spans:
        with suppress(CuecardError):
            ledger.deliver(context_id, "read", "", lambda _: used)


def answer(view: View, caller: Caller, event: Event, to: Recipient) -> Response:
    if isinstance(event, Compacting):
        return Response(
            working_state.for_compaction(view.past.store, view.index, caller.context_id.session, view.settings)
        )
    if not isinstance(event, Start | Prompt | BeforeTool | AfterTool):
        return Response()
    if isinstance(event, AfterTool) and (seen := own_reads.seen(view, event)).spans:
        view.ledger.deliver(
            caller.context_id, "read", "", lambda _: seen, receipt=replace(to.receipt, hook=0, call=caller.call)
        )
    session = SessionGuards(caller.context_id.session, view.project.root)
    if isinstance(event, Start):
        guard_marks.mark(view.project.root, guarded=guard_notes.can_block(session.look(view.index, event)))
    elif not view.index.reading or session.follows_git(event):  # during a first index, a look reads every file
        session.look(view.index, event)
    delivery = pipeline.deliver(view, event, to)
    if isinstance(event, Start):
        _begin_reading_history(view)
    remarks = [*([] if caller.context_id.agent else session.news()), _summary(delivery)]
    if isinstance(event, Prompt):
        degraded = [notice for notice in delivery.context.notices if notice not in view.warnings]
        if degraded and view.ledger.degraded_prompts(caller.context_id.session) == 1:
            remarks += degraded
    if isinstance(event, Start | Prompt) and not to.is_visitor:
        remarks.append(lapses.line(caller, event, view.project.root, (*view.warnings, *map(str, view.index.lapses()))))
    return Response(delivery.context.text, tuple(remarks))


def _begin_reading_history(view: View) -> None:
    """Ask for one note's warnings, so that git is read while the user types and no note comes without its own."""
    own = (each for each in view.index if each.scope == "project" and not each.mount.is_reference)
    if entry := next((each for each in own if each not in view.index.relations.handoffs), None):
        view.index.relations.decay(entry)


def _blocked(view: View, call: ToolCall, found: Block, to: Recipient) -> Delivery:
    """The ledger's record of a block or a pause. It quotes the call only if capture would keep that."""
    note, tokens = found.note, wording.tokens(found.reason)
    is_kept = not to.is_visitor and view.keeps(COMMAND) and not view.capture.excludes(call)
    why = view.capture.clean(found.violation, call) if is_kept else found.verb
    decision = Decision(note.id, note.content.title, "note", why, tokens, note.revision)
    return Delivery(
        Context(found.reason if found.is_pause else "", tokens, notes=(decision,)), ((note.revision, (0, found.shown)),)
    )


def _summary(delivery: Delivery) -> str:
    """What the user is shown of a delivery."""
    context = delivery.context
    notes = (f"{note.id} (excerpt)" if note.outcome == "excerpt" else note.id for note in context.notes)
    groups = (
        ("", [*filter(None, [delivery.summary]), *notes], ", "),
        ("recalled ", [*delivery.recalled] or [each.title for each in context.observations], "; "),
        ("pointed to ", [pointer.id for pointer in context.pointers], ", "),
    )
    shown = [group for group in groups if group[1]]
    parts, room = list[str](), _LIST_CHARACTERS
    for number, (verb, names, separator) in enumerate(shown, 1):
        parts.append(verb + _listed(names, room - _LEAST_LIST * (len(shown) - number), separator))
        room -= len(parts[-1])
    return f"{'; '.join(parts)} (~{context.tokens} tokens)" if parts else ""


def _listed(names: list[str], room: int = _LIST_CHARACTERS, separator: str = ", ") -> str:
    """The first names, as far as there is room, and a count of the rest."""
    count = sum(used <= room + len(separator) for used in accumulate(len(name + separator) for name in names)) or 1
    text = shortened(separator.join(names[:count]), max(room, _LEAST_LIST))
    return f"{text} +{len(names) - count}" if count < len(names) else text
