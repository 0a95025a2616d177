"""What one session's agents have changed in a checkout, apart from what anyone else has.

Files are looked at before and after each call. What differs afterwards is the agent's, and what differs before the
next is somebody else's. Only the lines' digests are kept, in a cache: without it, checks start again from there.
"""

import hashlib
import os
import sqlite3
import time
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec

from cuecard.delivery.checks import lines, tree
from cuecard.delivery.checks.lines import Digests, Version
from cuecard.system import database, places
from cuecard.system.classes import dataclass

_FORMAT_VERSION = 1
_SCHEMA = (
    "CREATE TABLE sessions (session TEXT PRIMARY KEY, at REAL, state BLOB)",
    """CREATE TABLE files (session TEXT, name BLOB, stamp TEXT, step INTEGER, is_changed INTEGER, is_new INTEGER,
       former INTEGER, former_step INTEGER, before BLOB, seen BLOB, PRIMARY KEY (session, name))""",
    "CREATE INDEX files_by_stamp ON files (stamp)",
)
_KEPT_SECONDS = 7 * 86_400
_LOCK_SECONDS = 1
_REST_SECONDS = 120


class Standing(msgspec.Struct):
    """A breach that the agent has been told of."""

    rule: str
    name: bytes = b""  # the file with the lines
    told: list[int] = []  # the lines' digests
    sent_back: list[int] = []


class State(msgspec.Struct):
    """Times are steps: the number of the session's hooks so far."""

    step: int = 0
    turn: int = 0  # when the user last spoke
    finished: int = 0  # when the agent last did
    looked: int = 0  # when it was last told of the lines that it added
    was_held: bool = False  # at the end of this turn
    has_main: bool = False  # the main agent works in this checkout, and so answers for what its subagents do there
    running: int = 0  # commands that have begun, and not ended
    head: str = ""
    is_listed: bool = False  # the last listing was whole, so a file that is not known was as `head` has it
    unlisted_until: float = 0  # a moment, not a step
    settled: dict[str, int] = {}  # by rule: when its command passed
    sent_back: dict[str, int] = {}  # by rule
    standing: list[Standing] = []
    tried: set[str] = set()  # the notes whose checks have applied in this turn


@dataclass(frozen=True, slots=True)
class File:
    name: str
    stamp: str
    step: int  # when the agent last changed it
    is_changed: bool  # by the agent, and not changed back
    is_new: bool
    former: int = 0  # a digest of what it held before that change
    former_step: int = 0


class Work:
    def __init__(self, connection: sqlite3.Connection, root: Path, session: str) -> None:
        self._connection, self.root, self._session = connection, root, session
        row = connection.execute("SELECT state FROM sessions WHERE session = ?", (session,)).fetchone()
        self.state = msgspec.msgpack.decode(row[0], type=State) if row else State()
        self.state.step += 1
        rows = connection.execute(
            "SELECT name, stamp, step, is_changed, is_new, former, former_step FROM files WHERE session = ?", (session,)
        )
        self.files = {os.fsdecode(name): File(os.fsdecode(name), *rest) for name, *rest in rows}
        self.updated: set[str] = set()  # by this hook
        self.uncommitted: Collection[str] | None = None  # known once the files were listed
        if row is None:
            self._drop_old_sessions()

    @classmethod
    @contextmanager
    def of(cls, root: Path, session: str) -> Iterator["Work"]:
        """The session's work, locked against its other hooks. It is stored when the block ends."""
        path = Path(places.cache_dir(), "work", f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}.sqlite")
        path = path.with_suffix(f".{_FORMAT_VERSION}.sqlite")
        try:
            with closing(database.open_versioned(path, _LOCK_SECONDS, _SCHEMA, _FORMAT_VERSION)) as connection:
                connection.execute("PRAGMA synchronous=OFF")
                with database.transaction(connection):
                    yield (work := cls(connection, root, session))
                    row = (session, time.time(), msgspec.msgpack.encode(work.state))
                    connection.execute("REPLACE INTO sessions VALUES (?, ?, ?)", row)
        except (sqlite3.Error, msgspec.DecodeError) as error:
            if isinstance(error, msgspec.DecodeError) or database.is_damage(error):
                database.discard(path)
            raise

    def changed(self, after: int = 0) -> list[File]:
        """The files that the agent has changed, and last did after this step."""
        return [file for _, file in sorted(self.files.items()) if file.is_changed and file.step > after]

    def added(self, name: str) -> tuple[Version, lines.Added]:
        """A file as it is, and the lines of it that the agent added."""
        version, (before, seen) = Version.at(self.root / name), self._digests(name)
        before = before if version.digests == seen else lines.rebased(before, seen, version.digests)
        return version, lines.added(before, version.digests) if version.lines else {}

    def follow(self, names: Iterable[str], *, is_own: bool, earlier: Callable[[str], Digests] | None = None) -> None:
        """Look at the files that a call names. `earlier` says what one held, if it has not been looked at before."""
        stamps = {name: lines.stamp(self.root / name) for name in names}
        unknown = {name: earlier(name) for name in stamps if earlier and name not in self.files}
        self._update(stamps, unknown, is_own=is_own, until=None)

    def follow_all(self, matters: Callable[[str], bool], until: float, *, is_own: bool, commits: bool = False) -> None:
        """Look at every file that may have changed. Those that came with another commit are not the agent's."""
        state, listing = self.state, self._listing(until)
        names, earlier = [*self.files], None
        if listing:
            self.uncommitted, has_moved = set(listing.names), listing.head != state.head
            is_own = is_own and not (has_moved and state.is_listed and not commits)
            listed = listing.names + (
                tree.committed(self.root, state.head, listing.head) if is_own and has_moved else []
            )
            # A file that is gone may have been renamed to one that matters.
            new = [n for n in listed if n not in self.files and (matters(n) or not os.path.lexists(self.root / n))]
            listing = listing if len(new) <= tree.MAX_FILES else None
            if listing and is_own and state.is_listed:
                earlier = tree.versions(self.root, state.head, new)
            names += new if listing else []
        stamps = {name: lines.stamp(self.root / name) for name in names}
        held = {name: version.digests for name, version in (earlier or {}).items()}
        is_whole = self._update(stamps, held, is_own=is_own, until=until)
        state.is_listed, state.head = bool(listing and is_whole), listing.head if listing else ""

    def _listing(self, until: float) -> tree.Listing | None:
        """Ask git, unless it has lately been too slow: in a vast checkout, every command would wait in vain."""
        if (began := time.time()) < self.state.unlisted_until:
            return None
        if (listing := tree.listing(self.root, max(until - began, 0.05))) is None and time.time() - began > 1:
            self.state.unlisted_until = began + _REST_SECONDS
        return listing

    def _update(
        self, stamps: Mapping[str, str], earlier: Mapping[str, Digests], *, is_own: bool, until: float | None
    ) -> bool:
        """Record each file whose stamp is new. Returns whether there was time for all."""
        created: dict[str, Digests] = {}
        for name, stamp in stamps.items():
            if (known := self.files.get(name)) and known.stamp == stamp:
                continue
            if until and time.time() > until:
                return False
            now = Version.at(self.root / name).digests
            before, seen = self._digests(name) if known else (earlier.get(name, now),) * 2
            file = replace(known, stamp=stamp) if known else File(name, stamp, 0, False, False)
            if now != seen and is_own and not (until and self._is_anothers(name, stamp)):
                file = replace(self._stepped(file, seen, now), is_new=file.is_new or not before)
                created |= {name: now} if now and not seen and not before else {}
            elif now != seen:
                before = lines.rebased(before, seen, now)
            self._store(replace(file, is_changed=bool(now) if file.is_new else before != now), before, now)
        gone = {name: self._digests(name)[0] for name, file in self.files.items() if created and not file.stamp}
        for name, origin in lines.origins(created, gone).items():
            self._store(self.files[name], gone[origin], created[name])
        return True

    def _stepped(self, file: File, seen: Digests, now: Digests) -> File:
        """The file after a change of the agent's. Putting back what it just held, as `git stash pop` does, is none."""
        is_back = file.former == hash(tuple(now)) and file.step > max((self.state.turn, *self.state.settled.values()))
        step = max(file.former_step, 1) if is_back else self.state.step
        return replace(file, step=step, former=0 if is_back else hash(tuple(seen)), former_step=file.step)

    def _is_anothers(self, name: str, stamp: str) -> bool:
        """Whether another session, in the same checkout, is known to have left the file so."""
        select = "SELECT 1 FROM files WHERE stamp = ? AND stamp != '' AND name = ? AND session != ? AND step"
        return bool(self._connection.execute(select, (stamp, os.fsencode(name), self._session)).fetchone())

    def _digests(self, name: str) -> tuple[Digests, Digests]:
        """A file as it would be without the agent's changes, and as it was last seen."""
        select = "SELECT before, seen FROM files WHERE session = ? AND name = ?"
        before, seen = self._connection.execute(select, (self._session, os.fsencode(name))).fetchone()
        return array("Q", before).tolist(), array("Q", seen).tolist()

    def _store(self, file: File, before: Digests, seen: Digests) -> None:
        self.files[file.name] = file
        self.updated.add(file.name)
        facts = (
            os.fsencode(file.name),
            file.stamp,
            file.step,
            file.is_changed,
            file.is_new,
            file.former,
            file.former_step,
        )
        row = (self._session, *facts, array("Q", before).tobytes(), array("Q", seen).tobytes())
        self._connection.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def _drop_old_sessions(self) -> None:
        self._connection.execute("DELETE FROM sessions WHERE at < ?", (time.time() - _KEPT_SECONDS,))
        self._connection.execute("DELETE FROM files WHERE session NOT IN (SELECT session FROM sessions)")
