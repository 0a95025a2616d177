"""Small JSON files that cuecard keeps for itself, and the locks around them.

Each has a `format` number. A file from a newer cuecard is refused and never overwritten.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from cuecard.errors import CuecardError
from cuecard.system import places
from cuecard.system.files import decode, write_atomically

_Shape = TypeVar("_Shape")


class DamagedError(CuecardError):
    """The file cannot be read, or does not have the expected shape."""


def read(path: Path, shape: type[_Shape], newest: int, fix: str = "Delete it.") -> _Shape | None:
    """The record, or None if there is no file. `fix` is the advice for a damaged one."""
    try:
        stored = json.loads(decode(path.read_bytes()).text)
        refuse_newer(path, stored["format"], newest)  # first, since a newer one may have another shape
        return msgspec.convert(stored, shape)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise DamagedError(f"{path}: cannot be read ({error}). {fix}") from error


def read_if_sound(path: Path, shape: type[_Shape], newest: int) -> _Shape | None:
    """Read a record that can be done without: a damaged one counts as missing."""
    try:
        return read(path, shape, newest)
    except DamagedError:
        return None


def refuse_newer(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise CuecardError(f"{path}: was written by a newer cuecard and is left as it is. Upgrade cuecard.")


def write(path: Path, value: object) -> None:
    places.make_private(path.parent)
    write_atomically(path, msgspec.json.encode(value, order="deterministic"))


@contextmanager
def locked(lock_file: Path, seconds: float = -1) -> Iterator[None]:
    """Hold a lock among this user's processes. By default it is waited for without limit."""
    from filelock import FileLock, Timeout  # slow to import, and most hooks take no lock

    places.make_private(lock_file.parent)
    try:
        held = FileLock(lock_file, mode=0o600).acquire(timeout=seconds, poll_interval=0.004)
    except Timeout as error:
        raise CuecardError(f"{lock_file}: another cuecard process is holding it. Wait for it, or end it.") from error
    with held:
        yield
