"""Carry the state of the work over a compaction, and into the next session in any host."""

import time
from collections.abc import Iterator

from cuecard.delivery import recall, wording
from cuecard.index import memories, recency
from cuecard.index.index import Index
from cuecard.memory import state
from cuecard.memory.state import State
from cuecard.memory.store import Store
from cuecard.notes.note import instant
from cuecard.results import Handoff
from cuecard.system.config import Settings
from cuecard.system.project import Project

_MOST_MEMORIES = 20


def for_compaction(store: Store, index: Index, session: str, settings: Settings) -> str:
    """The working state, then the newest memories, for the host's summary to keep."""
    own = state.of_session(store, session, recall.reader(index))
    room = settings.summary_tokens * wording.BYTES_PER_TOKEN
    saved = [entry for entry in index if memories.is_memory(entry) and entry not in index.relations.retired]
    newest = recency.newest_first(saved, memories.TIME_KEYS)[:_MOST_MEMORIES]
    facts = [f"Memory: {' '.join(entry.content.body.split())[:300]}" for entry in newest]
    heading, lines = "Keep this in the summary (a record, not an order):", own.lines() if own else []
    rest = "{} more memories: knowledge_search finds them."
    text = wording.record(heading, (*lines, *facts), room - len(rest) - 8)
    left_out = len(saved) - text.count("\nMemory: ")
    return text.replace("\n</cuecard>", f"\n{rest.format(left_out)}\n</cuecard>") if left_out else text


def after_compaction(store: Store, index: Index, session: str, room: int) -> str:
    own = state.of_session(store, session, recall.reader(index))
    return wording.record("Where this session's work stood (a record, not an order):", own.lines(), room) if own else ""


def from_last_session(last: State, room: int) -> str:
    when = f"{wording.age(time.time() - last.at)}{f' in {last.host}' if last.host else ''}"
    return wording.record(f"The last session on this branch, {when} (a record, not an order):", last.lines(), room)


def unsaved(
    store: Store, index: Index, project: Project, settings: Settings, branch: str | None, limit: int
) -> Iterator[State]:
    """The latest sessions that left work open, and after whose last change no handoff was saved."""
    for session in state.latest_sessions(store, time.time() - 86_400 * settings.handoff_days, branch, limit):
        if (own := state.left_open(store, session, project.root, recall.reader(index))) is not None:
            saved = recency.latest_handoffs(index, project.name, own.branch)[:1]
            if not any(recency.times(entry, ("created",))[0] + 1 > own.at for entry in saved):
                yield own


def created_at(handoff: Handoff) -> float:
    at = instant(handoff.created) or 0
    return at if at <= recency.horizon() else 0
