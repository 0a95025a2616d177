"""The ledger's table of what each context holds, and the rules that keep it true to the conversation.

A delivery counts while its hook is running, and after that only if the host took the answer. It stops counting when
the host's transcript shows that the conversation no longer has it.
"""

import sqlite3
import time
from collections.abc import Iterable
from datetime import datetime

from cuecard.delivery.ledger_file import ADD_GIVEN
from cuecard.events import Conversation
from cuecard.index.passages import Span
from cuecard.system.classes import dataclass

Who = tuple[str, str]  # a session, and an agent in it

MINE = "session = ?1 AND agent = ?2"

_LONGEST_HOOK_SECONDS = 10  # after which its process id may be another program's


@dataclass(frozen=True, slots=True)
class Receipt:
    """How to find out later whether a delivery reached the conversation, and is still in it."""

    hook: int = 0  # the process that has yet to hand it to the host
    position: int | None = 0  # where the transcript ended. None for text that no transcript will show
    call: str = ""  # the id of the agent's own tool call that showed the text


@dataclass(frozen=True, slots=True)
class Holding:
    """One delivery to one context."""

    at: str  # the time of its record
    marks: str
    position: int | None
    hook: int

    @property
    def is_abandoned(self) -> bool:
        """Whether its hook has ended without saying that the host had the answer."""
        if not self.hook:
            return False
        import psutil  # seldom needed

        age = time.time() - datetime.fromisoformat(self.at).timestamp()
        return age > _LONGEST_HOOK_SECONDS or not psutil.pid_exists(self.hook)

    def was_made(self, after: float, before: float) -> bool:
        return after <= (datetime.fromisoformat(self.at).timestamp() if self.at else 0) < before

    def is_in(self, conversation: Conversation) -> bool:
        return bool(self.marks) and conversation.marks >= set(self.marks.split())

    def is_rewound(self, conversation: Conversation) -> bool:
        return self.position is not None and self.position <= conversation.dropped_at and not self.is_in(conversation)

    def is_missing(self, conversation: Conversation) -> bool:
        """Whether the transcript has passed this delivery without it. Ask only between turns: during one, it lags."""
        passed = self.position is not None and self.position <= conversation.spoken_at
        return passed and bool(self.marks) and not self.hook and not self.is_in(conversation)


def of(connection: sqlite3.Connection, who: Who) -> list[Holding]:
    rows = connection.execute(f"SELECT DISTINCT at, marks, position, hook FROM given WHERE {MINE}", who)
    return [Holding(*row) for row in rows]


def add(connection: sqlite3.Connection, who: Who, holding: Holding, spans: Iterable[tuple[str, Span]]) -> None:
    rest = (holding.at, holding.marks, holding.position, holding.hook)
    connection.executemany(ADD_GIVEN, [(*who, revision, *span, *rest) for revision, span in spans])


def remove(connection: sqlite3.Connection, who: Who, holdings: Iterable[Holding]) -> None:
    connection.executemany(f"DELETE FROM given WHERE {MINE} AND at = ?3", [(*who, each.at) for each in holdings])


def confirm(connection: sqlite3.Connection, hook: int) -> None:
    connection.execute("UPDATE given SET hook = 0 WHERE hook AND hook = ?", (hook,))


def inherited(
    connection: sqlite3.Connection, who: Who, conversation: Conversation
) -> list[tuple[Holding, list[tuple[str, Span]]]]:
    """The deliveries that the conversation holds, and that were recorded for another context."""
    known = {each.marks for each in of(connection, who)}
    select = """SELECT at, marks, revision, start, stop FROM given
        WHERE marks != '' AND marks >= ?1 AND marks < ?1 || '~'"""
    found: dict[str, tuple[Holding, dict[tuple[str, Span], None]]] = {}
    for mark in conversation.marks:
        for at, marks, revision, start, stop in connection.execute(select, (mark,)):
            holding = Holding(at, marks, conversation.position, 0)
            if marks not in known and holding.is_in(conversation):
                found.setdefault(marks, (holding, {}))[1][revision, (start, stop)] = None
    return [(holding, list(spans)) for holding, spans in found.values()]
