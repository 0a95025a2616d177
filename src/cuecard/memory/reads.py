"""The project's files that a session has read. What its agent says afterwards may quote any of them."""

import json
from collections.abc import Sequence

from cuecard.memory.observation import Sighting
from cuecard.memory.store import Store

KIND = "read"  # of row in the table `unkept`
MOST = 200  # the latest


def note(store: Store, now: Sighting, names: Sequence[str]) -> None:
    """Add to the session's one row, which has the time of its latest read."""
    if {*names} <= {*of(store, now)}:
        return
    with store.writing() as connection:
        latest = [*dict.fromkeys((*names, *of(store, now)))][:MOST]
        connection.execute("DELETE FROM unkept WHERE session = ? AND kind = ?", (now.session, KIND))
        connection.execute("INSERT INTO unkept VALUES (?, ?, ?, ?)", (now.session, KIND, now.at, json.dumps(latest)))


def of(store: Store, now: Sighting) -> tuple[str, ...]:
    rows = store.rows("SELECT digests FROM unkept WHERE session = ? AND kind = ?", now.session, KIND)
    return tuple(json.loads(rows[0][0])) if rows else ()
