"""All of a ledger's records: searching and rewriting them a block at a time, so that no hook waits."""

import heapq
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from cuecard.delivery import synopses, totals
from cuecard.delivery.ledger_file import ADD_RECORD, GAP_SECONDS, LedgerFile, as_json, as_record
from cuecard.delivery.synopses import BLOCK, IN_BLOCK
from cuecard.errors import CuecardError
from cuecard.index import background
from cuecard.results import Record
from cuecard.system import database
from cuecard.system.classes import dataclass

_NUMBERED = "WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number"


@dataclass(frozen=True, slots=True)
class Found:
    """The records that may have one of some names. A search for no other names need only go on from here."""

    names: frozenset[str] = frozenset()
    numbers: tuple[int, ...] = ()
    last_block: int = 0  # which was still filling


class Log:
    def __init__(self, file: LedgerFile) -> None:
        self._file = file
        self._indexing = threading.Lock()

    def scan(self, events: Collection[str] = ()) -> Iterator[Record]:
        """Yield every record, or those of some events, oldest first. No lock is held in between."""
        wanted = f"WHERE {IN_BLOCK} AND (?2 = '[]' OR event IN (SELECT value FROM json_each(?2))) ORDER BY number"
        for block in self._blocks():
            yield from self._file.select(wanted, block, as_json([*events]))

    def records(self, session: str) -> list[Record]:
        return self._file.select("WHERE session = ? ORDER BY number", session)

    def numbers(self, session: str) -> list[int]:
        return [number for (number,) in self._file.rows("SELECT number FROM records WHERE session = ?", session)]

    def numbered(self, numbers: Iterable[int]) -> Iterator[Record]:
        for batch in _batches(numbers):
            yield from self._file.select(_NUMBERED, as_json(batch))

    def naming(self, names: Collection[str]) -> Iterator[Record]:
        """Yield the records that have a decision with one of these ids, titles or revisions, oldest first."""
        for record in self.numbered(self.find(names).numbers):
            if any(each.id in names or each.title in names or each.revision in names for each in record.decisions):
                yield record

    def find(self, names: Collection[str], earlier: Found | None = None) -> Found:
        """Search for these ids, titles and revisions, going on from an `earlier` search if that had them all."""
        [(last_block,)] = self._file.rows(f"SELECT ifnull(max(number), 0) / {BLOCK} FROM records")
        if earlier is None or not earlier.names.issuperset(names) or earlier.last_block > last_block:
            earlier = Found()
        # Each is a pass over all that is read, and `scope:id` ends as the id does.
        quoted = {as_json(name).encode()[1:] for name in names}
        endings = [each for each in quoted if not any(map(each.endswith, quoted - {each}))]
        rows = self._unless_ruled_out("CAST(ifnull(decisions, '') AS BLOB)", zip(names), earlier.last_block)
        found = (number for number, stored in rows if any(map(stored.__contains__, endings)))
        return Found(frozenset(names), tuple(sorted({*earlier.numbers, *found})), last_block)

    def find_prompts(self, terms: Collection[Iterable[str]], fits: Callable[[str], bool]) -> list[int]:
        """The numbers of the records whose prompt `fits`. Such a prompt must have all of one group of `terms`."""
        rows = self._unless_ruled_out("ifnull(prompt, '') || ''", terms) if terms else ()
        return [number for number, prompt in rows if fits(prompt)]

    def totals(self, sessions: Collection[str] | None = None) -> Iterator[totals.Totals]:
        """Yield the totals of these sessions, or of all. A session has one for each block that it is in."""
        among = f"SELECT DISTINCT number / {BLOCK} FROM records WHERE session IN (SELECT value FROM json_each(?))"
        blocks = self._blocks() if sessions is None else sorted(b for (b,) in self._file.rows(among, as_json(sessions)))
        for block in blocks:
            found = self._file.run(partial(synopses.totals_of, block=block))
            yield from (each for each in found if sessions is None or each.activity.session in sessions)

    def sessions(self, most: int | None = None, since: str = "") -> list[str]:
        """The sessions that have a record from `since` on, the last active first. An import adds older records last."""
        times, last = self._file.run(synopses.latest_times), dict[str, tuple[str, int]]()
        for block in self._blocks(set(times)):
            times[block] = self._file.rows(f"SELECT ifnull(max(at), '') FROM records WHERE {IN_BLOCK}", block)[0][0]
        select = f"SELECT session, at, number FROM records WHERE {IN_BLOCK} AND +session != '' AND at >= ?2"
        for block in sorted(times, key=lambda block: (times[block], block), reverse=True):
            is_enough = most and len(last) >= most and heapq.nlargest(most, last.values())[-1][0] > times[block]
            if is_enough or times[block] < since:
                break
            for session, at, number in self._file.rows(select, block, since):
                last[session] = max(last.get(session, ("", 0)), (at, number))
        return sorted(last, key=last.__getitem__, reverse=True)[:most]

    def latest(self, most: int, events: Collection[str]) -> list[Record]:
        """The last records of these events, the latest first."""
        wanted = "event IN (SELECT value FROM json_each(?))"
        return self._file.select(f"WHERE {wanted} ORDER BY number DESC LIMIT ?", as_json([*events]), most)

    def restore(self, records: Iterable[Record]) -> None:
        """Add records from an export."""

        def work(connection: sqlite3.Connection) -> None:
            with database.transaction(connection):
                for each in records:
                    row = (each.at, each.session, each.agent, each.event, each.prompt, each.tokens)
                    rest = (as_json(each.decisions), each.reason, as_json(each.notices), each.milliseconds)
                    connection.execute(ADD_RECORD, row + rest)

        self._file.change(work, create=True)
        self.index()

    def rewrite(self, numbers: Iterable[int], edit: Callable[[Record], Record]) -> None:
        """Change the prompt, decisions and reason of the records with these numbers.

        Each few are a transaction, with the edits made before it begins, so that hooks get their turns.
        """
        update = "UPDATE records SET prompt = ?, decisions = ?, reason = ? WHERE number = ?"

        def work(numbers: list[int], connection: sqlite3.Connection) -> None:
            def changes(rows: list[tuple[Any, ...]]) -> list[tuple[str, str, str, int]]:
                edited = ((row[0], old, edit(old)) for row in rows for old in [as_record(row)])
                return [
                    (new.prompt, as_json(new.decisions), new.reason, at) for at, old, new in edited if new is not old
                ]

            select = partial(connection.execute, f"SELECT * FROM records {_NUMBERED}", (as_json(numbers),))
            if planned := changes(read := select().fetchall()):
                with database.transaction(connection):
                    connection.executemany(update, planned if (now := select().fetchall()) == read else changes(now))

        for batch in _batches(numbers):
            self._file.change(partial(work, batch))
            time.sleep(GAP_SECONDS)

    def empty_journal(self) -> None:
        """Leave no byte of what was erased."""
        self._file.change(database.empty_journal)

    def index(self) -> None:
        """Write the synopses that are missing, standing aside for hooks. Searches only take longer without them."""
        if not self._indexing.acquire(blocking=False):
            return
        try:
            with suppress(CuecardError):
                for block in self._blocks(self._file.run(synopses.written)):
                    self._file.change(partial(synopses.write, block=block))
                    background.give_way()
        finally:
            self._indexing.release()

    def _unless_ruled_out(self, column: str, wanted: Iterable[Iterable[str]], first: int = 0) -> Iterator[Any]:
        """Yield each record's number and one column, in the blocks from `first` on that may hold a `wanted` group."""
        groups = [*wanted]  # as the work is done again after damage
        for block in self._blocks(self._file.run(partial(synopses.ruled_out, wanted=groups, first=first)), first):
            yield from self._file.rows(f"SELECT number, {column} FROM records WHERE {IN_BLOCK}", block)
            background.stand_aside()

    def _blocks(self, skipped: Collection[int] = (), first: int = 0) -> Iterator[int]:
        while (block := self._file.run(partial(synopses.next_block, first=first, skipped=skipped))) is not None:
            yield block
            first = block + 1


def _batches(numbers: Iterable[int]) -> Iterator[list[int]]:
    left = iter(numbers)
    while batch := list(islice(left, BLOCK)):
        yield batch
        background.stand_aside()
