"""Change several files so that a crash or a full disk leaves each whole, and the change done or not begun.

New contents are first written beside their targets, which is the only step that needs space. A journal in
the private folder then marks the change as decided, and renames carry it out. Whoever next takes the lock
finishes a decided change, or clears away an undecided one.
"""

import errno
import json
import os
import secrets
import signal
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.system import places, record, veto
from cuecard.system.classes import dataclass
from cuecard.system.files import exchange, path_of, read_if_present, replace, revision_of, write_atomically

FORMAT_VERSION = 1
_LOCK_SECONDS = 120
_OPEN_FILE_SECONDS = 0.5


class DisturbedError(Exception):
    """A file was changed by someone without the lock, a person in an editor say. Nothing was written."""


@dataclass(frozen=True, slots=True)
class _Step:
    path: str
    staged: str | None  # the file that becomes `path`; None to remove `path`
    expected: str | None  # the revision that `path` has now; None if it must not exist
    moves: bool = False  # `staged` is the user's own file


@dataclass(frozen=True, slots=True)
class _Journal:
    format: int
    steps: list[_Step]
    folders: tuple[str, ...] = ()  # made for this change


class Transaction:
    """Collects changes, and shows them to later reads, until `commit`."""

    def __init__(self, read: Callable[[Path], bytes | None] = read_if_present) -> None:
        self._read = read
        self._before: dict[Path, bytes | None] = {}
        self._after: dict[Path, bytes | None] = {}
        self._moved_from: dict[Path, Path] = {}

    @property
    def changed(self) -> dict[Path, bytes | None]:
        return {path: data for path, data in self._after.items() if data != self._before[path]}

    @property
    def new_folders(self) -> list[Path]:
        """The folders that `commit` will make, each after its parent."""
        written = (path for path, data in self.changed.items() if data is not None)
        return sorted(folder for folder in {each for path in written for each in path.parents} if not folder.exists())

    def read(self, path: Path) -> bytes | None:
        if path not in self._before:
            self._before[path] = self._read(path)
        return self._after.get(path, self._before[path])

    def original(self, path: Path) -> bytes | None:
        self.read(path)
        return self._before[path]

    def exists(self, path: Path) -> bool:
        return self._after[path] is not None if path in self._after else os.path.lexists(path)

    def write(self, path: Path, data: bytes | None) -> None:
        self.read(path)
        self._after[path] = data

    def move(self, old: Path, new: Path) -> None:
        self._before[new] = None  # where case is ignored, `new` may be `old`
        self._after[new], self._moved_from[new] = self.read(old), old
        self._after[old] = None

    def commit(self) -> list[Path]:
        """Write the changes. Return any files that were left alone because someone changed them in the last instant."""
        journal = _journal()
        steps, contents = self._steps()
        if not steps:
            return []
        veto.check_change(self.changed)
        for folder in {path.parent for path, data in self.changed.items() if data is None}:
            if not os.access(folder, os.W_OK):  # a removal stages nothing, so would fail only once decided
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))
        undecided = journal.with_suffix(".undecided")
        missing = self.new_folders
        recorded = asdict(_Journal(FORMAT_VERSION, steps, tuple(map(str, missing))))
        try:
            places.make_private(journal.parent)
            _write(undecided, json.dumps(recorded).encode(), 0o600)
            for folder in missing:
                _make_folder(folder)
            for staged, (data, like) in contents.items():
                _write(staged, data, stat.S_IMODE(like.stat().st_mode) if like.exists() else None)
            for path in self.changed:
                if read_if_present(path) != self._before[path] and not _same(path, self._moved_from.get(path)):
                    raise DisturbedError(path)
            replace(undecided, journal)
        except BaseException:
            _abandon(steps)
            undecided.unlink(missing_ok=True)
            remove_empty(missing)
            raise
        _sync(journal.parent)
        missed = _carry_out(steps)
        journal.unlink()
        if missed and missed[0] is steps[0]:
            raise DisturbedError(steps[0].path)
        return [Path(step.path) for step in missed]

    def commit_once(self) -> list[Path]:
        """Commit a change that cannot be planned again, so that a disturbance is an error for the user."""
        try:
            return self.commit()
        except DisturbedError as error:
            raise CuecardError(
                f"{error}: another program just changed it, so nothing was changed. Try again."
            ) from None

    def _steps(self) -> tuple[list[_Step], dict[Path, tuple[bytes, Path]]]:
        """Plan the steps and the contents to stage. Additions come before removals, so a note is never missing."""
        changed, renames, writes = self.changed, [], []
        contents: dict[Path, tuple[bytes, Path]] = {}
        for path, data in list(changed.items()):
            if data is None:
                continue
            before, like = self._before[path], self._moved_from.get(path, path)
            if like != path and _device(like) == _device(path):
                renames.append(_Step(str(path), str(like), None, moves=True))
                before = self._before[like]
                del changed[like]
            if data != before:
                staged = path.with_name(f".cuecard-{secrets.token_hex(6)}.tmp")
                contents[staged] = data, like
                writes.append(_Step(str(path), str(staged), _revision(before)))
        removals = [
            _Step(str(path), None, _revision(self._before[path])) for path, data in changed.items() if data is None
        ]
        return [*renames, *writes, *removals], contents


@contextmanager
def locked(shared_folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the write lock: among this user's processes, and where possible among all users of the folder."""
    with record.locked(Path(places.data_dir(), "write.lock"), _LOCK_SECONDS if wait else 0), ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # not every file system locks folders
                stack.callback(os.close, folder := os.open(shared_folder, os.O_RDONLY))
                fcntl.flock(folder, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        _recover(_journal())
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and the like, so that a large change is not left for the next command to finish."""
    received: list[int] = []
    handlers = {}
    with suppress(ValueError):  # only the main thread hears signals
        for number in (getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)):
            handlers[number] = signal.signal(number, lambda number, _frame: received.append(number))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received[:1]:
            signal.raise_signal(number)


def finish_interrupted(shared_folder: Path) -> None:
    """Finish or clear away an interrupted change, so that readers do not see half of it. Never waits for the lock."""
    journal = _journal()
    if os.path.exists(journal) or os.path.exists(journal.with_suffix(".undecided")):
        with suppress(CuecardError, OSError), locked(shared_folder, wait=False):
            pass


def remove_empty(folders: Iterable[str | Path]) -> None:
    """Remove those of the folders that hold nothing, or only each other."""
    for folder in sorted(map(str, folders), reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


def _journal() -> Path:
    return path_of(places.data_dir(), "journal.json")


def _recover(journal: Path) -> None:
    for file, settle in ((journal.with_suffix(".undecided"), _abandon), (journal, _carry_out)):
        if read_if_present(file) is None:
            continue
        # A journal that cannot be read was cut short before anything was staged.
        if recorded := record.read_if_sound(file, _Journal, FORMAT_VERSION):
            settle(recorded.steps)
            remove_empty(recorded.folders)
        file.unlink()


def _carry_out(steps: list[_Step]) -> list[_Step]:
    """Apply the steps, and return those missed, as when someone changed the file meanwhile. Safe to repeat."""
    missed: list[_Step] = []
    for step in steps:
        path = Path(step.path)
        if step.staged is not None and not os.path.lexists(step.staged):
            continue
        # If the first step is missed nothing has happened yet, and a removal needs its copy to have been made.
        called_off = bool(missed) and (missed[0] is steps[0] or step.staged is None)
        with suppress(OSError):  # or this journal would stand in the way of every later write
            if not called_off and _apply(step, path):
                continue
        missed.append(step)
    _abandon(steps)
    for folder in {Path(step.path).parent for step in steps}:
        _sync(folder)
    return missed


def _apply(step: _Step, path: Path) -> bool:
    if step.staged is not None and step.expected is None:
        if os.path.lexists(path) and not (step.moves and _same(path, Path(step.staged))):
            return False
        replace(step.staged, path)
        return True
    try:
        old = path.open("rb", buffering=0)
    except FileNotFoundError:
        return step.staged is None
    with old:
        _await_writers(old.fileno())
        checked = old.readall()
        if revision_of(checked) != step.expected or not os.path.samestat(os.fstat(old.fileno()), path.stat()):
            # A process that was killed just after the exchange has left the old file under the staged name.
            return step.staged is not None and _revision(read_if_present(Path(step.staged))) == step.expected
        if sys.platform == "win32":
            old.close()  # an open file cannot be replaced there
        if step.staged is None:
            path.unlink()
        elif not exchange(step.staged, path):
            replace(step.staged, path)
        elif not os.path.samestat(os.fstat(old.fileno()), os.stat(step.staged)):
            replace(step.staged, path)  # an editor has renamed its save into place since the check, so that goes back
            return False
        if old.closed:
            return True
        # Whoever opened the old file a moment ago is writing to one that no longer has a name.
        _await_writers(old.fileno())
        old.seek(0)
        late = old.readall()
    if late == checked:
        return True
    if step.staged is not None and late.startswith(checked):
        with path.open("ab") as new:
            new.write(late[len(checked) :])
        return True
    write_atomically(path, late)
    return False


def _await_writers(descriptor: int) -> None:
    """Give a program that has the file open for writing a moment to finish."""
    if sys.platform == "linux":
        import fcntl

        give_up = time.monotonic() + _OPEN_FILE_SECONDS
        while time.monotonic() < give_up:
            try:
                # A lease is refused while there is a writer. The signal that ends one is fatal by default.
                fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            except BlockingIOError:
                time.sleep(0.001)
            except OSError:  # another user's file, or a file system without leases
                break
            else:
                return
    time.sleep(0.001)  # there is no telling, but a `>>` is quick


def _abandon(steps: list[_Step]) -> None:
    for step in steps:
        if step.staged is not None and not step.moves:
            with suppress(OSError):
                os.unlink(step.staged)


def _write(path: Path, data: bytes, mode: int | None) -> None:
    try:
        with path.open("wb") as file:
            if mode is not None:
                path.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        error.filename = str(path.parent)  # a failed write names no file, and so not the disk that is full
        raise


def _make_folder(folder: Path) -> None:
    if folder.is_relative_to(Path(places.data_dir()).resolve()):
        places.make_private(folder)
    folder.mkdir(parents=True, exist_ok=True)


def _sync(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder, and needs no such step
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _revision(data: bytes | None) -> str | None:
    return None if data is None else revision_of(data)


def _device(path: Path) -> int:
    return next(each.stat().st_dev for each in path.parents if each.exists())


def _same(one: Path, other: Path | None) -> bool:
    return other is not None and one.exists() and other.exists() and one.samefile(other)
