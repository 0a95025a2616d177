"""What a context is told when it begins: the map, local context, and the work left open on this branch."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cuecard.delivery import overview, wording, working_state
from cuecard.delivery.exclusions import Exclusions
from cuecard.delivery.ledger import POINTED_TO, AlreadyDelivered, Delivery
from cuecard.delivery.local import context
from cuecard.delivery.queries import Recipient
from cuecard.delivery.view import View
from cuecard.errors import CuecardError
from cuecard.events import Caller, Start
from cuecard.index import recency
from cuecard.results import Context, Decision, Handoff
from cuecard.system.phrases import counted, shortened
from cuecard.system.project import Project

# These stand in the ledger where a note's revision would.
OPENED = "opening"  # held by every context that got its start, though that may have said nothing
_MAP, _LOCAL, _STATE = "map", "local context", "working state"

_logger = logging.getLogger(__name__)
_LINE_CHARACTERS = 300
_MOST_LINES = 200


def of(view: View, start: Start, given: AlreadyDelivered, to: Recipient) -> Delivery:
    """Build a context's opening from the parts that it does not have yet."""
    context_id = to.context_id
    is_subagent = context_id is not None and bool(context_id.agent)
    is_compacted = start.cause == "compact" or ((start.standing or start.is_late) and given.since > 0)
    given = AlreadyDelivered() if start.standing else given
    is_opened = given.has(OPENED, 0, 0)
    parts = []
    reason = "The map is already in this context." if len(view.index) else "There are no notes."
    if len(view.index) and not given.has(_MAP, 0, 0):
        kinds = ["page" if entry.mount.is_reference else "note" for entry in view.index if not entry.content.excluded]
        counts = [counted(kinds.count(word), word) for word in ("note", "page") if word in kinds]
        summary = f"map of {' and '.join(counts) or 'no notes'}{' for a subagent' if is_subagent else ''}"
        text = overview.knowledge_map(view.index, view.project.root, Exclusions(view, to).of)
        titled = overview.memories_in(view.index, text)
        if text and to.audience.may_lack_tools:
            text += f"\n{wording.wrapped(overview.WITHOUT_TOOLS)}"
        parts.append(replace(_part(_MAP, text), summary=summary, titled=titled))
        reason = "The knowledge map."
    if start.local_context and not given.has(_LOCAL, 0, 0):
        parts.append(_part(_LOCAL, wording.wrapped(wording.as_text(start.local_context))))
    if not is_subagent:
        parts += _handoff(view, given)
    # After `clear` the user has put the last task away, and an inherited conversation still has it.
    if context_id and not (is_subagent or is_opened or start.cause == "clear" or given.has(_STATE, 0, 0)):
        parts += _working_state(view, context_id.session, is_compacted)
    if not is_opened and (len(view.index) or not view.index.reading):  # or the next prompt brings the map
        parts.append(_part(OPENED, ""))
    return replace(Delivery.joined(*parts), headline=reason)


def _part(name: str, text: str) -> Delivery:
    return Delivery(Context(text), ((name, (0, 0)),))


def _handoff(view: View, given: AlreadyDelivered) -> list[Delivery]:
    """Deliver the pending work of this branch's latest handoff. One with nothing pending closes those before it."""
    for entry in recency.latest_handoffs(view.index, view.project.name, view.project.branch)[:1]:
        handoff = recency.handoff(view.index, entry)
        text = _pending(handoff, view.settings.handoff_tokens * wording.BYTES_PER_TOKEN)
        if text and not given.spans.get(entry.revision):
            why = "the latest handoff on this branch"
            decision = Decision(handoff.id, entry.content.title, "excerpt", why, wording.tokens(text), entry.revision)
            return [Delivery(Context(text, notes=(decision,)), ((entry.revision, POINTED_TO),))]
    return []


def _pending(handoff: Handoff, room: int) -> str:
    """Write a handoff in `room` bytes: pending work, then summary, then decisions. Empty if nothing is pending."""

    def text(lines: list[str]) -> str:
        shown = min(len(lines), len(handoff.pending))
        more = [f"and {len(handoff.pending) - shown} more"] if shown < len(handoff.pending) else []
        head = f"Work left pending on {handoff.created[:10]} (a record, not an order; knowledge_load {handoff.id}):"
        return wording.wrapped(wording.as_text("\n".join((head, *lines[:shown], *more, *lines[shown:]))))

    offered = [*(f"- {item}" for item in handoff.pending), f"Done: {handoff.summary}"]
    offered += [f"Decided: {decision}" for decision in handoff.decisions]
    short = (shortened(line, _LINE_CHARACTERS) for line in offered[:_MOST_LINES])
    lines = wording.fitting(short, text, room, may_skip=False)
    return text(lines) if handoff.pending and wording.size(text(lines)) <= room else ""


def _working_state(view: View, session: str, is_compacted: bool) -> list[Delivery]:
    """Deliver the working state: this session's after a compaction, else that of the last session on this branch."""
    store, room, text = view.past.store, view.settings.handoff_tokens * wording.BYTES_PER_TOKEN, ""
    try:
        if is_compacted:
            text = working_state.after_compaction(store, view.index, session, room)
        else:
            last = next(
                working_state.unsaved(store, view.index, view.project, view.settings, view.project.branch, 1), None
            )
            text = working_state.from_last_session(last, room) if last and last.session != session else ""
    except CuecardError as error:
        _logger.warning("%s", error)
    decision = Decision(_STATE, _STATE, "observation", "work that was left open", wording.tokens(text))
    return [Delivery(Context(text, observations=(decision,)), ((_STATE, (0, 0)),))] if text else []


def with_local_context(
    start: Start, caller: Caller, project: Project, variables: Mapping[str, str]
) -> tuple[Start, tuple[str, ...]]:
    """Add the local context to a start event. Also returns the problems that the user must be told of."""
    session = "" if caller.context_id.session == "unknown" else caller.context_id.session
    is_inside = os.path.isdir(caller.folder) and Project.around(Path(caller.folder)).root == project.root
    folder = Path(caller.folder) if is_inside else project.root
    reader = context.Reader(folder, session, caller.audience.agent, afresh=start.cause == "clear")
    local = context.gather(reader, variables, wording.LOCAL_CONTEXT_BYTES)
    return replace(start, local_context="\n\n".join(filter(None, (local.general, local.for_agent)))), local.problems
