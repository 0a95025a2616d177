"""What the user agreed to read, and what has been fetched: privately, for one project or for the user.

A source that is not in the record is neither read nor fetched, whatever a project's settings say.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from cuecard.system import places, record
from cuecard.system.classes import dataclass
from cuecard.system.project import Project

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
    sources: dict[str, Source]


@dataclass(frozen=True, slots=True)
class Record:
    project: Project
    for_user: bool

    @property
    def folder(self) -> Path:
        return (Path(places.data_dir()) if self.for_user else self.project.clone_dir).resolve() / "shared"

    def store(self, url: str) -> Path:
        """The folder that holds a repository's objects, and a folder of notes for each commit in use."""
        return self.folder / hashlib.sha256(url.encode()).hexdigest()[:12]

    def tree(self, url: str, commit: str) -> Path:
        return self.store(url) / commit[:12]

    def read(self) -> dict[str, Source]:
        """The agreed sources, by URL or by a folder's real path."""
        stored = record.read(self.folder / "sources.json", _Stored, _FORMAT, "Delete it, and run `cuecard vault sync`.")
        return stored.sources if stored else {}

    def write(self, sources: dict[str, Source]) -> None:
        """Save the sources. Readers go from the old copies to the new ones in this one step."""
        record.write(self.folder / "sources.json", _Stored(_FORMAT, sources))

    @contextmanager
    def locked(self) -> Iterator[dict[str, Source]]:
        if not self.for_user:
            self.project.make_data_dir()
        with record.locked(self.folder / "lock", _LOCK_SECONDS):
            yield self.read()
