"""The calls of a session that have begun and whose result has not been seen, though the model may have it.

A hook may be cancelled or stored late, and a host may report no result. Each event may arrive twice, and in any order.
"""

import hashlib
import math
import re
from collections.abc import Collection
from enum import IntEnum

from cuecard.events import ToolCall
from cuecard.memory.observation import Sighting
from cuecard.memory.store import Store

BEGUN, ENDED = "begun", "ended"  # kinds of row in the table `unkept`, each followed by a call's key
IS_BEGUN = f"kind GLOB '{BEGUN} *'"
NOBODY = b"\0"  # in place of the agent that waits for the result


class Doubt(IntEnum):
    """What of a text may come from output that capture has not seen."""

    NOTHING = 0
    VALUES = 1  # full names, long numbers and codes that are new to the session
    WORDS = 2  # any word that is


def keys(call: ToolCall | None, call_id: str) -> tuple[str, ...]:
    """What ties a result to its call: the host's id, if it gives one, and what was asked. The surest comes first."""
    asked = call and (re.sub(r"[\W_]", "", call.tool) + call.arguments if call.arguments else call.command)
    return tuple(hashlib.sha256(each.encode(errors="replace")).hexdigest()[:4] for each in (call_id, asked) if each)


def is_open(store: Store, now: Sighting, key: str) -> bool:
    select = "SELECT 1 FROM unkept WHERE session = ? AND kind = ? AND at <= ?"
    return bool(store.rows(select, now.session, f"{BEGUN} {key}", now.at))


def waiting_since(store: Store, now: Sighting, ending: Collection[str]) -> float:
    """When the earliest call began that an agent still waits for. Infinite if there is none."""
    select = f"SELECT kind, at FROM unkept WHERE session = ? AND {IS_BEGUN} AND at < ? AND digests != ?"
    begun = store.rows(select, now.session, now.at, NOBODY)
    return min((float(at) for kind, at in begun if kind.split()[1] not in ending), default=math.inf)


def begin(store: Store, now: Sighting, key: str, agent: bytes) -> None:
    ended = "SELECT 1 FROM unkept WHERE session = ? AND kind = ? AND at >= ?"
    with store.writing() as connection:
        if not store.rows(ended, now.session, f"{ENDED} {key}", now.at):
            connection.execute(
                "REPLACE INTO unkept VALUES (?, ?, ?, ?)", (now.session, f"{BEGUN} {key}", now.at, agent)
            )


def end(store: Store, now: Sighting, own_keys: Collection[str]) -> None:
    earlier = "DELETE FROM unkept WHERE session = ? AND kind IN (?, ?) AND at <= ?"
    with store.writing() as connection:
        for key in own_keys:
            connection.execute(earlier, (now.session, f"{BEGUN} {key}", f"{ENDED} {key}", now.at))
            connection.execute("REPLACE INTO unkept VALUES (?, ?, ?, x'')", (now.session, f"{ENDED} {key}", now.at))


def give_up(store: Store, now: Sighting, key: str = "*") -> None:
    """Note that nobody waits for a call any more: it was left running, or its turn is over."""
    waiting = "session = ? AND kind GLOB ? AND at <= ? AND digests != ?"
    values = (now.session, f"{BEGUN} {key}", now.at, NOBODY)
    if store.rows(f"SELECT 1 FROM unkept WHERE {waiting}", *values):
        with store.writing() as connection:
            connection.execute(f"UPDATE unkept SET digests = ? WHERE {waiting}", (NOBODY, *values))


def doubt(store: Store, now: Sighting, agent: str, ending: Collection[str] = ()) -> Doubt:
    """Anything is in doubt while this agent waits for a result. Of any other, only values would be worth repeating."""
    select = f"SELECT kind, digests FROM unkept WHERE session = ? AND {IS_BEGUN} AND at < ?"
    begun = [waiter for kind, waiter in store.rows(select, now.session, now.at) if kind.split()[1] not in ending]
    if agent.encode() in begun:
        return Doubt.WORDS
    return Doubt.VALUES if begun else Doubt.NOTHING
