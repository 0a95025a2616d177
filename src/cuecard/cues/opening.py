"""What a context is told when it begins: the map, local context, and the work left open on this branch."""

import logging
from dataclasses import replace

from cuecard.cues import continuing, wording
from cuecard.cues.events import Listener, Start
from cuecard.cues.ledger import POINTED_TO, Delivery, Given
from cuecard.cues.map import knowledge_map
from cuecard.cues.view import View
from cuecard.errors import CuecardError
from cuecard.phrases import counted, shortened
from cuecard.results import Context, Decision, Handoff
from cuecard.search import recency

# These stand in the ledger where a note's revision would.
OPENED = "opening"  # held by every context that got its start, though that may have said nothing
_MAP, _LOCAL, _STATE = "map", "local context", "working state"

_logger = logging.getLogger(__name__)
_LINE_CHARACTERS = 300
_MOST_LINES = 200


def of(view: View, start: Start, given: Given, listener: Listener | None) -> Delivery:
    """Each part that the context does not have yet."""
    is_subagent = listener is not None and bool(listener.agent)
    is_compacted = start.cause == "compact" or (start.standing and given.since > 0)
    given = Given() if start.standing else given
    is_opened = given.has(OPENED, 0, 0)
    parts = []
    reason = "The map is already in this context." if len(view.index) else "There are no notes."
    if len(view.index) and not given.has(_MAP, 0, 0):
        summary = f"map of {counted(len(view.index), 'note')}{' for a subagent' if is_subagent else ''}"
        parts.append(replace(_part(_MAP, knowledge_map(view.index, view.project.root)), summary=summary))
        reason = "The knowledge map."
    if start.local_context and not given.has(_LOCAL, 0, 0):
        parts.append(_part(_LOCAL, wording.wrapped(wording.as_text(start.local_context))))
    if not is_subagent:
        parts += _handoff(view, given)
    # After `clear` the user has put the last task away, and an inherited conversation still has it.
    if listener and not (is_subagent or is_opened or start.cause == "clear" or given.has(_STATE, 0, 0)):
        parts += _working_state(view, listener.session, is_compacted)
    if not is_opened:
        parts.append(_part(OPENED, ""))
    return replace(Delivery.joined(*parts), headline=reason)


def _part(name: str, text: str) -> Delivery:
    return Delivery(Context(text), ((name, (0, 0)),))


def _handoff(view: View, given: Given) -> list[Delivery]:
    """Only the latest counts, so a handoff with nothing pending closes the ones before it."""
    for entry in recency.latest_handoffs(view.index, view.project.name, view.project.branch)[:1]:
        handoff = recency.handoff(view.index, entry)
        text = _pending(handoff, view.settings.handoff_tokens * wording.BYTES_PER_TOKEN)
        if text and not given.spans.get(entry.revision):
            why = "the latest handoff on this branch"
            decision = Decision(handoff.id, entry.content.title, "excerpt", why, wording.tokens(text), entry.revision)
            return [Delivery(Context(text, notes=(decision,)), ((entry.revision, POINTED_TO),))]
    return []


def _pending(handoff: Handoff, room: int) -> str:
    """The pending work has first call on the room, then the summary, then the decisions."""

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
    """This session's own after a compaction, else that of the last session on this branch."""
    store, room, text = view.past.store, view.settings.handoff_tokens * wording.BYTES_PER_TOKEN, ""
    try:
        if is_compacted:
            text = continuing.after_compaction(store, session, room)
        else:
            last = next(
                continuing.unsaved(store, view.index, view.project, view.settings, view.project.branch, 1), None
            )
            text = continuing.from_last_session(last, room) if last and last.session != session else ""
    except CuecardError as error:
        _logger.warning("%s", error)
    decision = Decision(_STATE, _STATE, "observation", "work that was left open", wording.tokens(text))
    return [Delivery(Context(text, observations=(decision,)), ((_STATE, (0, 0)),))] if text else []
