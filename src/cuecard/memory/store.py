"""The private SQLite file of a project's observations. Nothing unmasked is ever given to it."""

import hashlib
import json
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from cuecard.errors import CuecardError
from cuecard.memory.observation import ANSWER, FIX, PROMPT, UNSCREENED, WITHDRAWN, Draft, Sighting
from cuecard.results import Observation
from cuecard.system import database
from cuecard.system.classes import dataclass

FORMAT_VERSION = 2
FILE_NAME = "observations.sqlite"

_logger = logging.getLogger(__name__)
_NEW_TABLES = (
    # Apart from the text, so that a row that 0.1.0 wrote, or whose verdict is lost to damage, counts as unscreened.
    "TABLE verdicts (number INTEGER PRIMARY KEY, verdict TEXT, checkout TEXT)",
    # For forgetting: when a search showed a memory, and the sessions whose current turn is not to be stored.
    "TABLE lookups (name TEXT, at REAL)",
    "TABLE hushed (session TEXT PRIMARY KEY, at REAL)",
    # What `unkept.py` knows of the output that a session saw.
    "TABLE unkept (session TEXT, kind TEXT, at REAL, digests BLOB, PRIMARY KEY (session, kind, at))",
)
_VERSION_2 = (
    *(f"CREATE {table}" for table in _NEW_TABLES),
    "CREATE TRIGGER unjudge AFTER DELETE ON observations BEGIN DELETE FROM verdicts WHERE number = old.number; END",
)
_SCHEMA = (
    # A changed text gets a new number, which is how an index learns of it.
    """CREATE TABLE observations (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, source TEXT, text TEXT,
       files TEXT, causes TEXT, parts TEXT, uses INTEGER DEFAULT 0, compressed INTEGER DEFAULT 0)""",
    f"CREATE INDEX fixes ON observations (causes) WHERE source = '{FIX}'",
    """CREATE TABLE sightings (step INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, at REAL, session TEXT, host TEXT,
       branch TEXT, key TEXT, untold INTEGER, UNIQUE (id, session, at))""",
    "CREATE INDEX sightings_by_session ON sightings (session, at)",
    "CREATE INDEX sightings_by_time ON sightings (at)",
    "CREATE INDEX unsettled ON sightings (key) WHERE key != ''",
    "CREATE INDEX untold ON sightings (session) WHERE untold",
    # Derived, and kept here so that they are erased with their text.
    "CREATE TABLE terms (number INTEGER PRIMARY KEY, version INTEGER, terms BLOB)",
    "CREATE TABLE vectors (id TEXT PRIMARY KEY, model TEXT, vector BLOB)",
    "CREATE TRIGGER tidy AFTER DELETE ON observations BEGIN DELETE FROM terms WHERE number = old.number; END",
    *_VERSION_2,
)
_DURABLE = {"observations": "number", "sightings": "step", "verdicts": "number"}
_ROWS = {
    "observations": tuple[int, str, str, str, str, str, str, int, int],
    "sightings": tuple[int, str, float, str, str, str, str, int],
    "verdicts": tuple[int, str, str],
}
_SIGHT_THE_UNSIGHTED = """INSERT INTO sightings SELECT NULL, id, ifnull((SELECT at FROM observations seen
    JOIN sightings USING (id) WHERE seen.number < lost.number ORDER BY seen.number DESC LIMIT 1), ?),
    '', '', '', '', 0 FROM observations lost WHERE id NOT IN (SELECT id FROM sightings)"""
_TURN_STEPS = 200
_BATCH = 2000  # rows
_FEW_WORDS = 8
_MOST_LOOKUPS = 20_000
_HUSH_SECONDS = 24 * 3600
_JUST_HUSHED_SECONDS = 300
_FAULTS = (sqlite3.Error, OSError, ValueError, TypeError, OverflowError)  # the last three from a garbled value
_Result = TypeVar("_Result")


class LockedError(CuecardError):
    """Another process is writing, for longer than this one would wait."""


class _RepairedError(CuecardError):
    pass


@dataclass(frozen=True, slots=True)
class Step:
    """An observation at one of its sightings."""

    number: int
    draft: Draft
    sighting: Sighting


class Store:
    def __init__(self, path: Path, prepare_folder: Callable[[], object]) -> None:
        self.path = path
        self._timeout = 10.0  # seconds to wait for another process
        self.lock = threading.RLock()
        self._prepare_folder = prepare_folder
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._opened = 0
        self._depth = 0  # of blocks that are using the connection
        self._unwritable = False  # the connection is good for one use

    def rows(self, select: str, *values: object) -> list[Any]:
        """Run a query and return its rows. Reading never creates the file."""
        with suppress(_RepairedError):
            return self._rows(select, values)
        return self._rows(select, values)

    def read(self, work: Callable[[], _Result]) -> _Result:
        """Run work that reads and interprets rows. If it meets damage, run it again on what could be saved."""
        with suppress(_RepairedError), self._connected(create=False):
            return work()
        with self._connected(create=False):
            return work()

    def check(self) -> None:
        """Read every row, and save what can be saved if one is damaged."""
        with suppress(_RepairedError), self._connected(create=False):
            if self._is_garbled():
                raise sqlite3.DatabaseError("a check found damage")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which an inner block joins."""
        with self._connected(create=True) as connection:
            assert connection is not None
            if connection.in_transaction:
                yield connection
            else:
                with database.transaction(connection):
                    yield connection

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Have the block's queries see one state of the store. Writers do not wait for it."""
        with self._connected(create=False) as connection:
            self.rows("SAVEPOINT snapshot")
            try:
                yield
            finally:
                if connection and connection.in_transaction:
                    connection.execute("RELEASE snapshot")

    @contextmanager
    def impatient(self, seconds: float) -> Iterator[None]:
        with self.lock:
            self.close()
            usual, self._timeout = self._timeout, seconds
            try:
                yield
            finally:
                self.close()
                self._timeout = usual

    def state(self) -> tuple[int, ...]:
        """A value that changes with any write by any process. Its first item changes if the file was replaced."""
        with self._connected(create=False) as connection:
            if connection is None:
                return (0,)
            return self._opened, connection.total_changes, connection.execute("PRAGMA data_version").fetchone()[0]

    def add(self, draft: Draft, sighting: Sighting) -> bool:
        """Store a sighting, and return whether it is new. A repeat's text replaces that of earlier ones."""
        own_id = draft.id
        with self.writing() as connection:
            if draft.source == PROMPT:
                self.end_hush(sighting)
            if self.rows("SELECT 1 FROM hushed WHERE session = ?", sighting.session):
                return False
            insert = "INSERT OR IGNORE INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
            if not connection.execute(insert, (own_id, *astuple(sighting))).rowcount:
                return False
            old = connection.execute("SELECT text, uses FROM observations WHERE id = ?", (own_id,)).fetchone()
            later = "SELECT 1 FROM sightings WHERE id = ? AND at > ?"
            if old is not None and self.rows(later, own_id, sighting.at):
                return True
            if old is not None and old[0] == draft.text:
                self._judge(own_id, draft.verdict, draft.checkout)
            else:
                connection.execute("DELETE FROM vectors WHERE id = ?", (own_id,))
                self.put(draft, uses=old[1] if old else 0)
        return True

    def put(self, draft: Draft, uses: int, *, compressed: bool = False) -> None:
        lists = (json.dumps(each, ensure_ascii=False) for each in (draft.files, draft.causes, draft.parts))
        with self.writing() as connection:
            connection.execute("DELETE FROM observations WHERE id = ?", (draft.id,))
            row = (draft.id, draft.source, draft.text, *lists, uses, compressed)
            connection.execute("INSERT INTO observations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            self._judge(draft.id, draft.verdict, draft.checkout)

    def withdraw(self, steps: Sequence[Step]) -> None:
        """Stop delivering these steps unasked, and remove the fixes that were made of them."""
        if not steps:
            return
        with self.writing():
            for step in steps:
                self._judge(step.draft.id, WITHDRAWN, step.draft.checkout)
            # The same command may be part of an older fix, which stands.
            since, made = min(step.sighting.at for step in steps), "SELECT 1 FROM sightings WHERE id = ? AND at >= ?"
            quoting = self.fixes_quoting({step.draft.id for step in steps})
            self.remove([fix for fix in quoting if self.rows(made, fix, since)])

    def settle(self, steps: Iterable[Step]) -> None:
        with self.writing() as connection:
            update = "UPDATE sightings SET key = '', untold = 0 WHERE step = ?"
            connection.executemany(update, [(step.number,) for step in steps])

    def mark_told(self, session: str, delivered: Iterable[str]) -> None:
        with self.writing() as connection:
            connection.execute("UPDATE sightings SET untold = 0 WHERE untold AND session = ?", (session,))
            connection.executemany("UPDATE observations SET uses = uses + 1 WHERE id = ?", [(i,) for i in delivered])

    def remove(self, ids: Iterable[str]) -> None:
        rows = [(each,) for each in ids]
        with self.writing() as connection:
            for table in ("observations", "sightings", "vectors"):
                connection.executemany(f"DELETE FROM {table} WHERE id = ?", rows)

    def erase(self, ids: Iterable[str]) -> list[str]:
        """Remove observations and the fixes that quote them, down to the last byte. Returns the ids of all removed."""
        if not (gone := set(ids)):
            return []
        with self.writing() as connection:
            gone |= self.fixes_quoting(gone)
            self.remove(gone)
        with self.lock:
            database.empty_journal(connection)
        return sorted(gone)

    def hush(self, sessions: Collection[str]) -> None:
        """Store nothing of these sessions until their next prompts."""
        if sessions:
            with self.writing() as connection:
                connection.execute("DELETE FROM hushed WHERE at < ?", (time.time() - _HUSH_SECONDS,))
                connection.executemany("REPLACE INTO hushed VALUES (?, ?)", [(each, time.time()) for each in sessions])

    def end_hush(self, prompt: Sighting) -> None:
        earlier, values = "FROM hushed WHERE session = ? AND at < ?", (prompt.session, prompt.at)
        if self.rows(f"SELECT 1 {earlier}", *values):
            with self.writing() as connection:
                connection.execute(f"DELETE {earlier}", values)

    def was_just_hushed(self) -> bool:
        return bool(self.rows("SELECT 1 FROM hushed WHERE at > ?", time.time() - _JUST_HUSHED_SECONDS))

    def add_lookups(self, names: Sequence[str], at: float) -> None:
        with self.writing() as connection:
            connection.executemany("INSERT INTO lookups VALUES (?, ?)", [(_digest(name), at) for name in names])
            oldest = "DELETE FROM lookups WHERE rowid <= (SELECT max(rowid) FROM lookups) - ?"
            connection.execute(oldest, (_MOST_LOOKUPS,))

    def lookups(self, names: Sequence[str]) -> list[float]:
        return [at for name in names for (at,) in self.rows("SELECT at FROM lookups WHERE name = ?", _digest(name))]

    def count(self) -> int:
        return next((int(count) for (count,) in self.rows("SELECT count(*) FROM observations")), 0)

    def steps(self, where: str, *values: object, order: str = "at, step", limit: int = -1) -> list[Step]:
        columns = "step, source, text, files, causes, parts, id, at, session, host, branch, key, untold"
        select = f"""SELECT {columns}, verdict, checkout FROM sightings JOIN observations USING (id)
            LEFT JOIN verdicts USING (number) WHERE {where} ORDER BY {order} LIMIT ?"""
        return self.read(lambda: [_step(*row) for row in self.rows(select, *values, limit)])

    def holding(self, words: Collection[str]) -> Iterator[tuple[str, str]]:
        """Yield the id and text of each observation that holds one of these case-folded words, even inside another."""
        # SQLite is quicker for a few words, but knows the case of ASCII only.
        patterns = [f"%{word[:100]}%" for word in words] if len(words) <= _FEW_WORDS else ["%"]
        may_hold = " OR ".join(["length(text) != length(CAST(text AS BLOB))", *["text LIKE ?"] * len(patterns)])
        select = f"SELECT number, id, text || '' FROM observations WHERE number > ? AND ({may_hold}) ORDER BY number"
        for rows in self.batches(select, 0, *patterns) if words else ():
            texts = [text.casefold() for _, _, text in rows]
            held = {at for word in words for at, text in enumerate(texts) if word in text}
            yield from (rows[at][1:] for at in sorted(held))

    def batches(self, select: str, after: int, *values: object) -> Iterator[list[Any]]:
        """Yield a query's rows a few at a time. It is ordered by its first column, and takes that from `after` on."""
        while rows := self.rows(f"{select} LIMIT {_BATCH}", after, *values):
            after = rows[-1][0]
            yield rows

    def turn_before(self, moment: Sighting) -> list[Step]:
        """The steps of a session between its last prompt or answer and this moment, the latest first."""
        steps = self.steps("session = ? AND at < ?", moment.session, moment.at, order="at DESC", limit=_TURN_STEPS)
        return list(takewhile(lambda step: step.draft.source not in (PROMPT, ANSWER), steps)) if moment.session else []

    def latest(self, ids: list[str], within: tuple[float, float]) -> list[tuple[str, str, str, float, str]]:
        """Each observation's id, source, text, time and session at its last sighting, preferring those `within`."""
        select = """SELECT o.id, source, text, at, session FROM json_each(?1) wanted JOIN observations o ON o.id = value
            JOIN sightings ON step = (SELECT step FROM sightings WHERE id = o.id
                ORDER BY at BETWEEN ?2 AND ?3 DESC, at DESC LIMIT 1) ORDER BY wanted.key"""
        return self.rows(select, json.dumps(ids), *within)

    def observations(self, where: str = "1", *values: object, limit: int = -1) -> list[Observation]:
        """The observations that fit `where`, newest first, each as of its latest sighting that fits."""
        select = f"""SELECT id, source, text, max(at), session, host, branch, files, count(*),
            json_group_array(DISTINCT session) FROM sightings JOIN observations USING (id)
            WHERE {where} GROUP BY id ORDER BY max(at) DESC, number DESC LIMIT ?"""
        return self.read(lambda: [_observation(*row) for row in self.rows(select, *values, limit)])

    def close(self) -> None:
        with self.lock:
            if self._connection is not None:
                self._connection.close()
            self._connection = None

    def _judge(self, own_id: str, verdict: str, checkout: str) -> None:
        with self.writing() as connection:
            judge = "REPLACE INTO verdicts SELECT number, ?, ? FROM observations WHERE id = ?"
            connection.execute(judge, (verdict, checkout, own_id))

    def fixes_quoting(self, ids: set[str]) -> set[str]:
        fixes = self.rows(f"SELECT id, parts FROM observations WHERE source = '{FIX}'")
        return {fix for fix, parts in fixes if not ids.isdisjoint(json.loads(parts))}

    def _rows(self, select: str, values: tuple[object, ...]) -> list[Any]:
        with self._connected(create=False) as connection:
            return connection.execute(select, values).fetchall() if connection else []

    @contextmanager
    def _connected(self, *, create: bool) -> Iterator[sqlite3.Connection | None]:
        with self.lock:
            self._depth += 1
            try:
                yield self._connection if self._depth > 1 else self._open(create)
            except _FAULTS as error:
                if self._depth > 1:
                    raise  # to the block that began the transaction
                damaged = database.is_damage(error) or (not database.is_refusal(error) and self._is_garbled())
                self.close()
                if database.is_busy(error):
                    raise LockedError(f"{self.path}: is locked by another process. Try again.") from error
                if not damaged and not isinstance(error, sqlite3.Error | OSError):
                    raise
                if not damaged or self._unwritable:
                    raise self._unusable(error) from error
                self._salvage(error)
                raise _RepairedError(f"{self.path}: was damaged, and has been repaired. Try again.") from error
            finally:
                self._depth -= 1

    def _open(self, create: bool) -> sqlite3.Connection | None:
        """The file's connection, made anew if the file was replaced."""
        try:
            inode = self.path.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            inode = 0
        if self._connection is None or inode != self._inode or self._unwritable:
            self.close()
            if not inode and not create:
                return None
            self._inode, self._unwritable = inode, False
            self._prepare_folder()
            try:
                self._connect()
            except sqlite3.Error as error:
                if database.is_damage(error):
                    self._salvage(error)
                elif create or database.is_busy(error):
                    raise
                elif self.path.stat().st_size:
                    self._connection = database.open_unwritable(self.path, FORMAT_VERSION)
                    self._unwritable, self._opened = True, self._opened + 1
                    if database.version(self._connection) == 1:  # it cannot be upgraded here
                        tables = "".join(f"CREATE TEMP {table};" for table in _NEW_TABLES)
                        self._connection.executescript(f"PRAGMA temp_store = MEMORY; {tables}")
        return self._connection

    def _connect(self) -> sqlite3.Connection:
        self._connection = database.open_versioned(self.path, self._timeout, _SCHEMA, FORMAT_VERSION, [_VERSION_2])
        self._inode, self._opened = self.path.stat().st_ino, self._opened + 1
        return self._connection

    def _is_garbled(self) -> bool:
        """Whether the file is damaged. SQLite keeps no checksums, so each row is checked for senseless values too."""
        if (connection := self._connection) is None:
            return False
        derived = """SELECT 1 FROM terms WHERE typeof(terms) != 'blob' OR length(terms) % 4 UNION ALL
            SELECT 1 FROM vectors GROUP BY model
            HAVING min(length(vector)) != max(length(vector)) OR max(typeof(vector) != 'blob')"""
        try:
            return (
                connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",)
                or connection.execute(derived).fetchone() is not None
                or not all(
                    _is_sound(name, row) for name in _ROWS for row in connection.execute(f"SELECT * FROM {name}")
                )
            )
        except (sqlite3.Error, UnicodeDecodeError):
            return True

    def _unusable(self, error: Exception) -> CuecardError:
        return CuecardError(f"{self.path}: cannot be used ({error}). Check its permissions and the free space.")

    def _salvage(self, error: Exception) -> None:
        """Copy every row that can still be read to a new file, and only then set the old one aside for it."""
        from filelock import FileLock

        suffix, saved = f".damaged-{time.time_ns()}", self.path.with_suffix(".saved")
        try:
            with FileLock(f"{self.path}.lock", timeout=self._timeout, mode=0o600):
                if self.path.stat().st_ino == self._inode:  # or another process was first
                    count = _copy_sound_rows(self.path, saved)
                    database.replace(self.path, saved, keep_as=suffix)
                    message = "%s: damaged (%s), so it was set aside as *%s, and %d observations were saved from it"
                    _logger.warning(message, self.path, database.cause(error), suffix, count)
                self._connect()
        except (sqlite3.Error, OSError) as obstacle:
            raise self._unusable(obstacle) from error


def _copy_sound_rows(damaged: Path, path: Path) -> int:
    database.discard(path)  # left by an attempt that was cut short
    with closing(database.open_versioned(path, 0, _SCHEMA, FORMAT_VERSION)) as new:
        with database.transaction(new):
            for table, key in _DURABLE.items():
                for row in database.readable_rows(damaged, table, key):
                    if _is_sound(table, row):
                        new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
            # The number of a lost row may be given out again.
            new.execute("DELETE FROM verdicts WHERE number NOT IN (SELECT number FROM observations)")
            # One whose sightings were all lost would never be listed. It takes the time of the one before it.
            new.execute(_SIGHT_THE_UNSIGHTED, (time.time(),))
        database.empty_journal(new)
        return int(new.execute("SELECT count(*) FROM observations").fetchone()[0])


def _is_sound(table: str, row: tuple[Any, ...]) -> bool:
    with suppress(msgspec.DecodeError, ValueError, OverflowError, OSError):
        msgspec.convert(row, _ROWS[table])
        if table == "sightings":
            timestamp(row[2])
        for names in row[4:7] if table == "observations" else ():
            msgspec.json.decode(names, type=list[str])
        return True
    return False


def _digest(name: str) -> str:
    """Hash a memory's name, since that is made of its words, which must not outlast it."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _step(number: int, source: str, text: str, *rest: Any) -> Step:
    files, causes, parts = (tuple(json.loads(each)) for each in rest[:3])
    at, session, host, branch, key, untold, verdict, checkout = rest[4:]
    draft = Draft(source, text, files, "", causes, parts, rest[3], verdict or UNSCREENED, checkout or "")
    return Step(number, draft, Sighting(at, session, host, branch, key, bool(untold)))


def _observation(own_id: str, source: str, text: str, at: float, *rest: Any) -> Observation:
    session, host, branch, files, count, sessions = rest
    lists = tuple(json.loads(files)), tuple(json.loads(sessions))
    return Observation(own_id, source, text, timestamp(at), session, host, branch, *lists, count)
