"""The ledger's SQLite file: its format, and going on through damage and a full disk."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from cuecard.delivery import mutes, synopses
from cuecard.errors import CuecardError
from cuecard.results import Decision, Record
from cuecard.system import database

FORMAT_VERSION = 4
FILE_NAME = "ledger.sqlite"
ADD_RECORD = "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
ADD_GIVEN = "INSERT INTO given VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
GAP_SECONDS = 0.001  # between transactions: locks are not fair, and a hook may be waiting

_logger = logging.getLogger(__name__)
_FIRST_SCHEMA = (
    """CREATE TABLE records (number INTEGER PRIMARY KEY, at TEXT, session TEXT, agent TEXT, event TEXT,
       prompt TEXT, tokens INTEGER, decisions TEXT, reason TEXT, notices TEXT, milliseconds REAL)""",
    "CREATE INDEX records_by_session ON records (session, agent)",
    # Keyed by the note's revision: a renamed note is not news, an edited one is.
    "CREATE TABLE given (session TEXT, agent TEXT, revision TEXT, start INTEGER, stop INTEGER)",
    "CREATE INDEX given_by_session ON given (session, agent)",
    "CREATE TABLE muted (note TEXT PRIMARY KEY)",
)
_TO_VERSION_2 = (
    "ALTER TABLE given ADD COLUMN at TEXT DEFAULT ''",
    "ALTER TABLE given ADD COLUMN marks TEXT DEFAULT ''",
    "ALTER TABLE given ADD COLUMN position INTEGER",
    "ALTER TABLE given ADD COLUMN hook INTEGER DEFAULT 0",
    "CREATE INDEX given_by_marks ON given (marks) WHERE marks != ''",
    "CREATE INDEX given_by_hook ON given (hook) WHERE hook",
)
_UPGRADES = (_TO_VERSION_2, synopses.SCHEMA, synopses.WITH_TOTALS)  # a hook may run them, so none reads the records
_SCHEMA = (*_FIRST_SCHEMA, *chain(*_UPGRADES))
_DECISIONS = msgspec.json.Decoder(tuple[Decision, ...])
_Result = TypeVar("_Result")


class LedgerFile:
    def __init__(self, path: Path, prepare_folder: Callable[[], object]) -> None:
        self.path = path
        self.fault = ""  # why it is kept in memory, if it is
        self._prepare_folder = prepare_folder
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._last_stored = 0  # the number of the last record before the fault

    def rows(self, select: str, *values: object) -> list[Any]:
        return self.run(lambda connection: connection.execute(select, values).fetchall())

    def select(self, clause: str, *values: object) -> list[Record]:
        select = f"SELECT * FROM records {clause}"
        return self.run(lambda connection: [as_record(row) for row in connection.execute(select, values).fetchall()])

    def run(self, work: Callable[[sqlite3.Connection], _Result], *, create: bool = False) -> _Result:
        with self._lock:
            self.recover()
            try:
                return work(self._open(create))
            except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
                self.close()
                if (
                    database.is_damage(error)
                    or isinstance(error, msgspec.DecodeError)
                    or "Could not decode" in str(error)
                ):
                    cause = database.cause(error)
                    self._save_readable_mutes()
                    database.discard(self.path, keep_as=f".damaged-{time.time_ns()}")
                    _logger.warning("%s: damaged (%s), so it was set aside and a new one begun", self.path, cause)
                    with suppress(sqlite3.Error, OSError):
                        return work(self._open(create))
                if database.is_busy(error):
                    raise CuecardError(f"{self.path}: is locked by another process. Try again.") from error
                self.fault = f"{self.path}: cannot be written ({error}), so notes may repeat. Check the free space."
                _logger.warning("%s", self.fault)
                return work(self._copy_to_memory())

    def change(self, work: Callable[[sqlite3.Connection], object], *, create: bool = False) -> None:
        """Run a change that the user asked for. Raises if the ledger is only in memory, where it would not last."""

        def in_file(connection: sqlite3.Connection) -> None:
            if self.fault:
                raise CuecardError(self.fault)
            work(connection)

        self.run(in_file, create=create)

    def recover(self) -> None:
        """Store what was kept in memory, if the disk now allows it."""
        if self.fault:
            with self._lock, suppress(sqlite3.Error, OSError):
                self._return_to_file()

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
            self._connection = None

    def _save_readable_mutes(self) -> None:
        """Copy the mutes out of a damaged ledger, if they can be read and no copy was made before."""
        with suppress(sqlite3.Error, OSError, UnicodeDecodeError, TypeError):
            with closing(database.open_unwritable(self.path, FORMAT_VERSION)) as damaged:
                muted = muted_in(damaged)
            if muted and not mutes.saved(self.path):
                mutes.save(self.path, muted)

    def _copy_to_memory(self) -> sqlite3.Connection:
        """Move to a ledger in memory. It starts with what can be read of the file, so that mutes still count."""
        self.close()
        memory, self._last_stored = self._connect(None), 0
        with suppress(sqlite3.Error, OSError), closing(database.open_unwritable(self.path, FORMAT_VERSION)) as file:
            self._last_stored = file.execute("SELECT ifnull(max(number), 0) FROM records").fetchone()[0]
            file.backup(memory)
            for statement in chain(*_UPGRADES[database.version(memory) - 1 :]):
                memory.execute(statement)
        return memory

    def _return_to_file(self) -> None:
        if not self.fault:  # another thread was first
            return
        memory = self._connection or self._copy_to_memory()
        records = memory.execute("SELECT * FROM records WHERE number > ?", (self._last_stored,)).fetchall()
        self._prepare_folder()
        file = database.open_versioned(self.path, 0.1, _SCHEMA, FORMAT_VERSION, _UPGRADES)
        with closing(file), database.transaction(file):
            file.execute(f"PRAGMA user_version = {FORMAT_VERSION}")  # a write, even with nothing to store
            file.executemany(ADD_RECORD, [row[1:] for row in records])
            for who in {row[2:4] for row in records}:
                file.execute("DELETE FROM given WHERE session = ? AND agent = ?", who)
                given = memory.execute("SELECT * FROM given WHERE session = ? AND agent = ?", who)
                file.executemany(ADD_GIVEN, given)
        self.close()
        self.fault = ""

    def _open(self, create: bool) -> sqlite3.Connection:
        """The file's connection, made anew if the file was replaced. Reading never creates the file."""
        inode = self.path.stat().st_ino if self.path.exists() else 0
        if self._connection is not None and (self.fault or (inode == self._inode and (inode or not create))):
            return self._connection
        self.close()
        if create:
            self._prepare_folder()
        return self._connect(self.path if inode or create else None)

    def _connect(self, path: Path | None) -> sqlite3.Connection:
        if path is None:
            connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            database.create_tables(connection, _SCHEMA, FORMAT_VERSION)
        else:
            connection = database.open_versioned(path, 2, _SCHEMA, FORMAT_VERSION, _UPGRADES)
        self._connection, self._inode = connection, path.stat().st_ino if path else 0
        muted, saved = muted_in(connection), mutes.saved(self.path)
        if muted and not saved:  # version 1 kept no copy
            with suppress(OSError):
                mutes.save(self.path, muted)
        elif not muted:  # it may replace a damaged ledger
            connection.executemany("INSERT OR IGNORE INTO muted VALUES (?)", zip(saved))
        return connection


def muted_in(connection: sqlite3.Connection) -> set[str]:
    return {note for (note,) in connection.execute("SELECT note FROM muted")}


def as_json(value: str | Iterable[object]) -> str:
    return msgspec.json.encode(value).decode()


def as_record(row: tuple[Any, ...]) -> Record:
    _, at, session, agent, event, prompt, tokens, decisions, reason, notices, milliseconds = row
    decided, noticed = _DECISIONS.decode(decisions), tuple(msgspec.json.decode(notices))
    return Record(at, session, agent, event, prompt, tokens, decided, reason, noticed, milliseconds)
