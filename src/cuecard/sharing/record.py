"""What the user agreed to read, and what has been fetched: privately, for one project or for the user.

A source that is not in the record is neither read nor fetched, whatever a project's settings say.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from cuecard import places
from cuecard.errors import CuecardError
from cuecard.files import write_atomically
from cuecard.project import Project

_FORMAT = 1
_LOCK_SECONDS = 600


class Copy(msgspec.Struct):
    commit: str = ""
    synced: str = ""
    failure: str = ""  # of the last attempt


class Source(msgspec.Struct):
    address: str = ""  # the URL as the user typed it, with any credentials
    copies: dict[str, Copy] = {}  # by ref


class _Stored(msgspec.Struct):
    format: int
    sources: msgspec.Raw


@dataclass(frozen=True, slots=True)
class Record:
    project: Project
    for_user: bool

    @property
    def folder(self) -> Path:
        return (Path(places.data_dir()) if self.for_user else self.project.clone_dir).resolve() / "shared"

    def store(self, url: str) -> Path:
        """Holds that repository's objects, and a folder of notes for each commit in use."""
        return self.folder / hashlib.sha256(url.encode()).hexdigest()[:12]

    def tree(self, url: str, commit: str) -> Path:
        return self.store(url) / commit[:12]

    def read(self) -> dict[str, Source]:
        """By URL, or by a folder's real path."""
        path = self.folder / "sources.json"
        try:
            stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
            if stored.format > _FORMAT:
                raise CuecardError(f"{path}: was written by a newer cuecard and is left as it is. Upgrade cuecard.")
            return msgspec.json.decode(stored.sources, type=dict[str, Source])
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise CuecardError(f"{path}: cannot be read ({error}). Delete it, and run `cuecard vault sync`.") from error

    def write(self, sources: dict[str, Source]) -> None:
        """Readers go from the old copies to the new ones in this one step."""
        write_atomically(self.folder / "sources.json", msgspec.json.encode({"format": _FORMAT, "sources": sources}))

    @contextmanager
    def locked(self) -> Iterator[dict[str, Source]]:
        from filelock import FileLock, Timeout

        if not self.for_user:
            self.project.make_data_dir()
        places.make_private(self.folder)
        try:
            with FileLock(self.folder / "lock", timeout=_LOCK_SECONDS, mode=0o600):
                yield self.read()
        except Timeout as error:
            raise CuecardError("Another `cuecard vault` command is still running. Let it end.") from error
