"""Deleted notes, kept in the private data folder until they are purged."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from cuecard.edits.repairs import Removed, Unlinked
from cuecard.errors import NotFoundError
from cuecard.notes.note import fold, strip_suffix
from cuecard.system import places, record
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.project import Mount, Project, Scope
from cuecard.system.transaction import Transaction

FORMAT_VERSION = 1


class Repair(msgspec.Struct):
    """What was taken out of another note, so that a restore can put it back."""

    note: str  # as scope:id
    hunks: list[tuple[str, str]]  # the text as it became, and as it was
    items: dict[str, list[str]]  # by frontmatter key
    links: list[Unlinked] = []
    lines: list[Removed] = []


class Listing(msgspec.Struct):
    """The note's lines in an index of its vault."""

    name: bytes
    lines: list[Removed]


class Slip(msgspec.Struct):
    """Stored as JSON beside the note's own bytes."""

    format: int
    id: str
    title: str
    scope: Scope
    vault: bytes  # from the project's root, so that it holds in another worktree and after a move
    name: bytes
    deleted: str
    repairs: list[Repair]
    listings: list[Listing] = []


@dataclass(frozen=True, slots=True)
class Item:
    slip: Slip
    slip_file: Path

    @property
    def note_file(self) -> Path:
        return self.slip_file.with_suffix(".md")

    @property
    def name(self) -> str:
        return os.fsdecode(self.slip.name)


class Trash:
    def __init__(self, project: Project) -> None:
        self._project = project

    def vault_name(self, mount: Mount) -> bytes:
        if mount.root.is_relative_to(Path(places.data_dir()).resolve()):
            return b""  # the scope says where that is, on any machine
        root = self._project.root
        return os.fsencode(mount.root.relative_to(root).as_posix() if mount.root.is_relative_to(root) else mount.root)

    def put(self, files: Transaction, slip: Slip, data: bytes) -> None:
        home = Path(places.data_dir()) if slip.scope == "user" else self._project.make_data_dir()
        item = Item(slip, home / "trash" / f"{time.time_ns()}-{secrets.token_hex(3)}.json")
        files.write(item.note_file, data)
        files.write(item.slip_file, msgspec.json.encode(slip))

    def items(self) -> list[Item]:
        """The deleted notes of this project and of the user scope, the last deleted first."""
        found = []
        for path in self._slip_files():
            with suppress(msgspec.DecodeError, OSError):  # the note beside it can still be copied by hand
                found.append(Item(msgspec.json.decode(path.read_bytes(), type=Slip), path))
        return sorted(found, key=lambda item: item.slip_file.name, reverse=True)

    def named(self, name: str) -> list[Item]:
        """Every deleted version of the one note that this id, path, file name or title means."""
        items, wanted = self.items(), fold(strip_suffix(printable(name)))
        by_id = [i for i in items if wanted in map(fold, (i.slip.id, f"{i.slip.scope}:{i.slip.id}", _bare(i)))]
        found = by_id or [i for i in items if wanted in (fold(i.slip.title), fold(_bare(i).rpartition("/")[2]))]
        distinct = list(dict.fromkeys(f"{item.slip.scope}:{item.slip.id}" for item in found))
        if len(distinct) > 1:
            raise NotFoundError(f'"{name}" fits several notes in the trash. Name one of: {", ".join(distinct)}.')
        # A newer slip may not be readable at all, so it could be this note's.
        for path in [item.slip_file for item in found] or self._slip_files():
            record.read_if_sound(path, Slip, FORMAT_VERSION)
        return found

    def _slip_files(self) -> list[Path]:
        return [
            path for home in (self._project.data_dir, Path(places.data_dir())) for path in home.glob("trash/*.json")
        ]


def _bare(item: Item) -> str:
    return strip_suffix(printable(item.name))
