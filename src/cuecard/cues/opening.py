"""What a context is told when it begins: the map, local context, and the work left pending on this branch."""

from cuecard.config import Settings
from cuecard.cues import wording
from cuecard.cues.events import Start
from cuecard.cues.ledger import POINTED_TO, Delivery, Given
from cuecard.cues.map import knowledge_map
from cuecard.phrases import shortened
from cuecard.project import Project
from cuecard.results import Context, Decision, Handoff
from cuecard.search import recency
from cuecard.search.index import Index
from cuecard.search.passages import Span

MAP_GIVEN = "The knowledge map."
OPENED = "opening"  # held by every context that got its start, though that may have said nothing

_MAP, _LOCAL, _STATE = (
    "map",
    "local context",
    "working state",
)  # these stand in the ledger where a note's revision would
_LINE_CHARACTERS = 300


def opening(
    index: Index, settings: Settings, project: Project, start: Start, given: Given, state: str, *, with_handoff: bool
) -> Delivery:
    texts: list[str] = []
    spans: list[tuple[str, Span]] = []
    notes = []
    reason = "The map is already in this context." if len(index) else "There are no notes."
    if len(index) and not given.has(_MAP, 0, 0):
        texts, spans, reason = [knowledge_map(index)], [(_MAP, (0, 0))], MAP_GIVEN
    if start.local_context and not given.has(_LOCAL, 0, 0):
        texts.append(wording.wrapped(wording.as_text(start.local_context)))
        spans.append((_LOCAL, (0, 0)))
    # Only the latest counts, so a handoff with nothing pending closes the ones before it.
    for entry in recency.latest_handoffs(index, project.name, project.branch)[:1] if with_handoff else ():
        handoff = recency.handoff(index, entry)
        text = _pending(handoff, settings.handoff_tokens * wording.BYTES_PER_TOKEN)
        if text and not given.spans.get(entry.revision):
            texts.append(text)
            spans.append((entry.revision, POINTED_TO))
            why = "the latest handoff on this branch"
            notes.append(
                Decision(handoff.id, entry.content.title, "excerpt", why, wording.tokens(text), entry.revision)
            )
    observed = []
    if state and not given.has(_STATE, 0, 0):
        texts.append(state)
        spans.append((_STATE, (0, 0)))
        observed.append(Decision(_STATE, _STATE, "observation", "work that was left open", wording.tokens(state)))
    if not given.has(OPENED, 0, 0):
        spans.append((OPENED, (0, 0)))
    text = "\n".join(texts)
    context = Context(text, wording.tokens(text), tuple(notes), reason=reason, observations=tuple(observed))
    return Delivery(context, tuple(spans))


def _pending(handoff: Handoff, room: int) -> str:
    """The pending work has first call on the room, then the summary, then the decisions."""

    def text(lines: list[str]) -> str:
        shown = sum(line.startswith("- ") for line in lines)
        more = [f"and {len(handoff.pending) - shown} more"] * (shown < len(handoff.pending))
        head = f"Work left pending on {handoff.created[:10]} (a record, not an order; knowledge_load {handoff.id}):"
        return wording.wrapped(wording.as_text("\n".join((head, *lines[:shown], *more, *lines[shown:]))))

    offered = [*(f"- {item}" for item in handoff.pending), f"Done: {handoff.summary}"]
    offered += [f"Decided: {decision}" for decision in handoff.decisions]
    lines: list[str] = []
    for line in (shortened(line, _LINE_CHARACTERS) for line in offered[:200]):
        if wording.size(text([*lines, line])) > room:
            break
        lines.append(line)
    return text(lines) if handoff.pending and wording.size(text(lines)) <= room else ""
