"""What each session was given, what it was not, and why. Prompts reach it only after masking."""

import math
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import field, replace
from datetime import UTC, datetime
from operator import methodcaller
from pathlib import Path

from cuecard.delivery import holdings, mutes, wording
from cuecard.delivery.holdings import MINE, Holding, Receipt
from cuecard.delivery.ledger_file import ADD_RECORD, GAP_SECONDS, LedgerFile, as_json, as_record, muted_in
from cuecard.delivery.ledger_log import Log
from cuecard.delivery.synopses import BLOCK
from cuecard.events import ContextId, Conversation, Prompt, Start, marks_in
from cuecard.index.passages import Span
from cuecard.results import Context, Decision, Record
from cuecard.system import database
from cuecard.system.classes import dataclass

POINTED_TO: Span = (-1, -1)
ALL_TIME = (0.0, math.inf)

_LOST = "the hook ended before the host had its answer"
_ANCESTOR = "session "  # before its id, where a note's revision would stand
_WAITING = "waiting"  # likewise, for a prompt that has not been answered


@dataclass(slots=True)
class AlreadyDelivered:
    """What one context already holds."""

    spans: defaultdict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))  # by revision
    tokens: int = 0  # delivered on prompts and tool calls
    since: float = 0  # when it was last emptied
    ancestors: list[str] = field(default_factory=list)  # the sessions that it was forked from

    def has(self, revision: str, start: int, end: int) -> bool:
        return any(first <= start and end <= last for first, last in self.spans.get(revision, ()))


@dataclass(frozen=True, slots=True)
class Delivery:
    context: Context
    spans: tuple[tuple[str, Span], ...] = ()  # each with its note's revision
    near_misses: tuple[Decision, ...] = ()  # withheld, besides the closest that the context lists
    summary: str = ""  # for the user's line, of what is neither a note nor an observation
    headline: str = ""  # the context's reason, whatever else the delivery holds
    titled: tuple[Decision, ...] = ()  # the memories that the map names, which only the ledger is told of
    recalled: tuple[str, ...] = ()  # for the user's line, the subjects of the records from past sessions

    @staticmethod
    def joined(*parts: "Delivery") -> "Delivery":
        """One delivery of all the parts' texts, in their order."""
        contexts = [part.context for part in parts]
        text = "\n".join(filter(None, (each.text for each in contexts)))
        reasons = (*(part.headline for part in parts), *(each.reason for each in contexts if not text))
        context = Context(
            text,
            wording.tokens(text),
            notes=tuple(note for each in contexts for note in each.notes),
            pointers=tuple(pointer for each in contexts for pointer in each.pointers),
            withheld=tuple(note for each in contexts for note in each.withheld),
            reason=next(filter(None, reasons), ""),
            observations=tuple(observation for each in contexts for observation in each.observations),
        )
        spans = tuple(span for part in parts for span in part.spans)
        near_misses = tuple(miss for part in parts for miss in part.near_misses)
        summary = next(filter(None, (part.summary for part in parts)), "")
        titled, recalled = (d for p in parts for d in p.titled), (name for p in parts for name in p.recalled)
        return Delivery(context, spans, near_misses, summary, titled=tuple(titled), recalled=tuple(recalled))


class Ledger:
    def __init__(self, path: Path, prepare_folder: Callable[[], object]) -> None:
        self.path = path
        self._file = LedgerFile(path, prepare_folder)
        self.log = Log(self._file)
        self._waiting: dict[ContextId, Prompt] = {}  # as they were typed, which is never stored

    @property
    def fault(self) -> str:
        """Why it is kept in memory, if it is."""
        return self._file.fault

    def deliver(
        self,
        context_id: ContextId,
        event: str,
        prompt: str,
        decide: Callable[[AlreadyDelivered], Delivery],
        began: float = 0,
        receipt: Receipt | None = None,
    ) -> Delivery:
        """Decide and record in one transaction, so that two hooks at once cannot both deliver a note.

        `began` is when the hook started, if one is waiting.
        """

        def work(connection: sqlite3.Connection) -> Delivery:
            with database.transaction(connection):
                if event in ("compact", "clear"):
                    connection.execute(
                        f"DELETE FROM given WHERE {MINE} AND revision != ?3", (*_who(context_id), _WAITING)
                    )
                delivery = decide(_given(connection, context_id))
                context = delivery.context
                told = (*context.notes, *context.pointers, *context.observations, *delivery.titled)
                decisions = as_json((*told, *context.withheld, *delivery.near_misses))
                now = _unused_time(connection, context_id)
                row = (
                    now,
                    *_who(context_id),
                    event,
                    prompt,
                    context.tokens,
                    decisions,
                    context.reason,
                    as_json(context.notices),
                    round(1000 * (time.time() - began), 1) if began else 0,
                )
                connection.execute(ADD_RECORD, row)
                holding = _holding(connection, context_id, now, context, receipt)
                holdings.add(connection, _who(context_id), holding, delivery.spans)
            return delivery

        return self._file.run(work, create=True)

    def hold_prompt(self, context_id: ContextId, prompt: Prompt, stored: str) -> None:
        """Record a prompt whose answer must wait. `stored` stands in for it if this process ends first."""
        self._waiting[context_id] = prompt
        unanswered = Context(reason="The host takes no text with a prompt, and no tool's result has come since.")
        self.deliver(context_id, "prompt", stored, lambda _: Delivery(unanswered, ((_WAITING, (0, 0)),)))

    def take_prompt(self, context_id: ContextId) -> Prompt | None:
        """The latest prompt, if it is waiting. Its record goes, so only one hook gets it, and records its answer."""
        latest = f"SELECT max(number) FROM records WHERE {MINE} AND event = 'prompt'"
        waiting, values = f"FROM given WHERE {MINE} AND revision = ?3", (*_who(context_id), _WAITING)
        select = f"SELECT number, prompt FROM records WHERE number = ({latest}) AND at IN (SELECT at {waiting})"

        def work(connection: sqlite3.Connection) -> Prompt | None:
            for number, stored in connection.execute(select, values).fetchall():
                with database.transaction(connection):
                    if connection.execute("DELETE FROM records WHERE number = ?", (number,)).rowcount:
                        connection.execute(f"DELETE {waiting}", values)
                        return self._waiting.pop(context_id, Prompt(stored) if stored else None)
            return None

        return self._file.run(work)

    def settle(self, hook: int, *, received: bool) -> None:
        """Record whether the host got the deliveries of this hook process, and take them back if it did not."""

        def work(connection: sqlite3.Connection) -> None:
            select = "SELECT DISTINCT session, agent, at, marks, position, hook FROM given WHERE hook AND hook = ?"
            with database.transaction(connection):
                for session, agent, *holding in [] if received else connection.execute(select, (hook,)).fetchall():
                    _lose(connection, (session, agent), [Holding(*holding)])
                holdings.confirm(connection, hook)

        if hook:
            self._file.run(work)

    def follow(
        self, context_id: ContextId, conversation: Conversation | None, *, between_turns: bool, may_inherit: bool
    ) -> bool:
        """Stop counting what the conversation does not hold, and count what it has inherited.

        Returns whether a rewind took anything out.
        """
        who, shown = _who(context_id), conversation or Conversation()

        def work(connection: sqlite3.Connection) -> bool:
            held = holdings.of(connection, who)
            abandoned = [each for each in held if each.is_abandoned]
            rewound = [each for each in held if each.is_rewound(shown)]
            missing = [each for each in held if between_turns and each.is_missing(shown)]
            inherited = holdings.inherited(connection, who, shown) if may_inherit else []
            if shown.parent and may_inherit and shown.parent not in _given(connection, context_id).ancestors:
                inherited.append((Holding("", "", None, 0), [(_ANCESTOR + shown.parent, (0, 0))]))
            if abandoned or rewound or missing or inherited:
                with database.transaction(connection):
                    _lose(connection, who, [each for each in abandoned if not each.is_in(shown)])
                    holdings.remove(connection, who, (*rewound, *missing))
                    for each in abandoned:
                        if each.is_in(shown):
                            holdings.confirm(connection, each.hook)
                    for holding, spans in inherited:
                        holdings.add(connection, who, holding, spans)
            return bool(rewound)

        return self._file.run(work)

    def lost_start(self, context_id: ContextId, opening: str) -> Start | None:
        """The start to make up for, if the context had one but does not hold the `opening` that was due then."""
        select = f"""SELECT event FROM records WHERE {MINE} AND event IN ('start', 'compact', 'clear')
            AND NOT EXISTS (SELECT 1 FROM given WHERE {MINE} AND revision = ?3)
            ORDER BY event = 'start', number DESC LIMIT 1"""
        found = self._file.rows(select, *_who(context_id), opening)
        return Start(found[0][0], is_late=True) if found else None

    def given(self, context_id: ContextId, between: tuple[float, float] = ALL_TIME) -> AlreadyDelivered:
        return self._file.run(lambda connection: _given(connection, context_id, between))

    def records(self, session: str | None = None) -> list[Record]:
        """One session's records, or else all, oldest first. `log.scan` reads all without holding them."""
        return list(self.log.scan()) if session is None else self.log.records(session)

    def latest_session(self) -> str:
        """The session in which the user last gave a prompt. Empty if there is none."""
        found = self._file.select("WHERE event = 'prompt' AND agent = '' ORDER BY number DESC LIMIT 1")
        return found[0].session if found else ""

    def knows(self, context_id: ContextId) -> bool:
        return bool(self._file.select("WHERE session = ? AND agent = ? LIMIT 1", *_who(context_id)))

    def has_prompt(self, context_id: ContextId) -> bool:
        return bool(
            self._file.select("WHERE session = ? AND agent = ? AND event = 'prompt' LIMIT 1", *_who(context_id))
        )

    def previous_prompt(self, context_id: ContextId) -> str:
        events = "event IN ('prompt', 'clear')"
        found = self._file.select(
            f"WHERE session = ? AND agent = ? AND {events} ORDER BY number DESC LIMIT 1", *_who(context_id)
        )
        return found[0].prompt if found else ""

    def degraded_prompts(self, session: str) -> int:
        select = "SELECT count(*) FROM records WHERE session = ? AND event = 'prompt' AND notices != '[]'"
        return self._file.run(lambda connection: int(connection.execute(select, (session,)).fetchone()[0]))

    def muted(self) -> set[str]:
        return self._file.run(muted_in)

    def set_muted(self, note: str, muted: bool) -> None:
        change = "INSERT OR IGNORE INTO muted VALUES (?)" if muted else "DELETE FROM muted WHERE note = ?"

        def work(connection: sqlite3.Connection) -> None:
            with database.transaction(connection):
                connection.execute(change, (note,))
                mutes.save(self.path, muted_in(connection))

        self._file.change(work, create=True)

    def drop(self, key: str, revisions: Collection[str]) -> None:
        """Remove a note's mute, and its revisions from what contexts hold."""
        among = "revision IN (SELECT value FROM json_each(?))"
        wanted = as_json([*revisions])
        rows = [row for (row,) in self._file.rows(f"SELECT rowid FROM given WHERE {among}", wanted)]
        delete = f"DELETE FROM given WHERE rowid IN (SELECT value FROM json_each(?)) AND {among}"
        for start in range(0, len(rows), BLOCK):
            self._file.change(methodcaller("execute", delete, (as_json(rows[start : start + BLOCK]), wanted)))
            time.sleep(GAP_SECONDS)
        if key in self.muted():
            self.set_muted(key, False)

    def recover(self) -> None:
        self._file.recover()

    def close(self) -> None:
        self._file.close()


def _unused_time(connection: sqlite3.Connection, context_id: ContextId) -> str:
    """The current time, once it differs from the context's last record's: a delivery is known by its time."""
    select = f"SELECT at FROM records WHERE {MINE} ORDER BY number DESC LIMIT 1"
    last = connection.execute(select, _who(context_id)).fetchone()
    while ((now := datetime.now(UTC).isoformat(timespec="milliseconds")),) == last:
        time.sleep(0.0002)
    return now


def _holding(
    connection: sqlite3.Connection, context_id: ContextId, at: str, context: Context, receipt: Receipt | None
) -> Holding:
    if receipt is None:  # a load, which knows no transcript but comes after the context's other deliveries
        select = f"SELECT ifnull(max(position), 0) FROM given WHERE {MINE}"
        receipt = Receipt(position=connection.execute(select, _who(context_id)).fetchone()[0])
    if not (context.text or context.notes):  # nothing was said, so nothing can be lost
        return Holding(at, "", None, 0)
    return Holding(at, " ".join(marks_in(context.text)) or receipt.call, receipt.position, receipt.hook)


def _lose(connection: sqlite3.Connection, who: tuple[str, str], lost: list[Holding]) -> None:
    """Take back deliveries that never reached the host, and say so in their records."""
    holdings.remove(connection, who, lost)
    for holding in lost:
        for row in connection.execute(f"SELECT * FROM records WHERE {MINE} AND at = ?3", (*who, holding.at)).fetchall():
            decisions = [
                each if each.outcome == "withheld" else replace(each, outcome="withheld", reason=_LOST, tokens=0)
                for each in as_record(row).decisions
            ]
            update = "UPDATE records SET tokens = 0, decisions = ?, reason = ? WHERE number = ?"
            connection.execute(update, (as_json(decisions), f"{_LOST.capitalize()}.", row[0]))


def _given(
    connection: sqlite3.Connection, context_id: ContextId, between: tuple[float, float] = ALL_TIME
) -> AlreadyDelivered:
    given, who = AlreadyDelivered(), _who(context_id)
    for revision, start, stop, *holding in connection.execute(
        f"SELECT revision, start, stop, at, marks, position, hook FROM given WHERE {MINE}", who
    ):
        if revision.startswith(_ANCESTOR):
            given.ancestors.append(revision.removeprefix(_ANCESTOR))
        elif not (held := Holding(*holding)).is_abandoned and (between == ALL_TIME or held.was_made(*between)):
            given.spans[revision].append((start, stop))
    emptied = f"SELECT ifnull(max(number), 0) FROM records WHERE {MINE} AND event IN ('compact', 'clear')"
    spent = f"""SELECT total(tokens) FROM records WHERE {MINE} AND event IN ('prompt', 'tool')
        AND at IN (SELECT at FROM given WHERE {MINE})"""
    given.tokens = int(connection.execute(spent, who).fetchone()[0])
    for (at,) in connection.execute(f"SELECT at FROM records WHERE number = ({emptied})", who):
        given.since = datetime.fromisoformat(at).timestamp()
    return given


def _who(context_id: ContextId) -> tuple[str, str]:
    return context_id.session, context_id.agent
