"""Notes and handoffs, newest first."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.notes import handoffs
from cuecard.notes.frontmatter import listed
from cuecard.notes.note import instant
from cuecard.results import Handoff

_CLOCK_SKEW = 300  # seconds


def horizon() -> float:
    """The latest believable time. A later one is from a wrong clock, and would stay the newest until that day."""
    return time.time() + _CLOCK_SKEW


def times(entry: Entry, keys: tuple[str, ...]) -> tuple[float, float]:
    """The note's time and its file's. The first is the time it states, if any, since a checkout resets file times."""
    written, latest = 0.0, horizon()
    with suppress(OSError):
        written = os.stat(entry.path).st_mtime
    written = written if written <= latest else 0.0
    stated = (instant(text) for text in listed(entry.content.fields, *keys))
    return next((at for at in stated if at is not None and at <= latest), written), written


def newest_first(entries: Iterable[Entry], keys: tuple[str, ...] = ("updated", "modified")) -> list[Entry]:
    return sorted(sorted(entries, key=lambda entry: entry.order), key=lambda entry: times(entry, keys), reverse=True)


def latest_handoffs(index: Index, project_name: str, branch: str | None = None) -> list[Entry]:
    """The handoffs for this project and branch, newest first. One that names neither is for all."""

    def fits(entry: Entry, key: str, wanted: str | None) -> bool:
        return wanted is None or entry.content.fields.get(key, "") in ("", wanted)

    found = (entry for entry in index.relations.handoffs if not entry.mount.read_only)  # others' work in progress
    own = (entry for entry in found if fits(entry, "branch", branch) and fits(entry, "project", project_name))
    return newest_first(own, ("created",))


def handoff(index: Index, entry: Entry) -> Handoff:
    fields = entry.content.fields
    created = next(iter(listed(fields, "created")), "")
    with suppress(OSError):
        created = created or datetime.fromtimestamp(os.stat(entry.path).st_mtime, UTC).isoformat(timespec="seconds")
    summary, decisions, pending, files = handoffs.parts(entry.content)
    note_id, branch = index.names.id_of(entry), str(fields.get("branch", ""))
    return Handoff(note_id, entry.mount.scope, created, branch, summary, decisions, pending, files, entry.content.body)
