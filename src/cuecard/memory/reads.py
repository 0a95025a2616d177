"""The project's files that a session has read. What its agent says afterwards may quote any of them."""

import json
from collections.abc import Sequence

from cuecard.memory.observation import Sighting
from cuecard.memory.store import Store

KIND = "read"  # of row in the table `unkept`
MOST = 200  # of one call
_MOST_IN_SESSION = 2000  # the latest
_MOST_INHERITED = 200  # sessions, likewise


def note(store: Store, now: Sighting, names: Sequence[str]) -> None:
    """Add to the session's one row, which has the time of its latest new read."""
    if {*names} <= {*of(store, now)}:
        return
    with store.writing() as connection:
        latest = [*dict.fromkeys((*names, *of(store, now)))][:_MOST_IN_SESSION]
        connection.execute("DELETE FROM unkept WHERE session = ? AND kind = ?", (now.session, KIND))
        connection.execute("INSERT INTO unkept VALUES (?, ?, ?, ?)", (now.session, KIND, now.at, json.dumps(latest)))


def inherit(store: Store, now: Sighting, parent: str) -> None:
    """Give a fork what its parent has read, or every session if none is named. A resumed session has its own."""
    if store.rows("SELECT 1 FROM sightings WHERE session = ? LIMIT 1", now.session):
        return
    select = "SELECT digests FROM unkept WHERE kind = ? AND ? IN (session, '') ORDER BY at DESC LIMIT ?"
    rows = store.rows(select, KIND, parent, _MOST_INHERITED)
    note(store, now, [name for (names,) in rows for name in json.loads(names)])


def of(store: Store, now: Sighting) -> tuple[str, ...]:
    rows = store.rows("SELECT digests FROM unkept WHERE session = ? AND kind = ?", now.session, KIND)
    return tuple(json.loads(rows[0][0])) if rows else ()
