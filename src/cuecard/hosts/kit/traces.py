"""What `init` must remember to undo itself exactly. No user's settings go in: they may hold keys."""

from pathlib import Path

import msgspec

from cuecard import record
from cuecard.hosts.kit.json_file import Blanks

FILE_NAME = "install.json"

_FORMAT = 1


class Trace(msgspec.Struct):
    """One file that init changed."""

    blanks: Blanks = msgspec.field(default_factory=lambda: Blanks(None, {}))
    kept: list[str] = []  # entries like ours that the user had written already


class Record(msgspec.Struct):
    """Paths are relative to the main checkout where they can be, so the record survives a move."""

    format: int = _FORMAT
    root: str = ""  # the main checkout at the last init
    files: dict[str, Trace] = {}
    folders: set[str] = set()  # those that init created


def load(path: Path) -> Record:
    """A missing or damaged record is an empty one: our entries can be recognised without it."""
    return record.read_if_sound(path, Record, _FORMAT) or Record()


def dump(recorded: Record) -> bytes | None:
    return msgspec.json.encode(recorded, order="sorted") if recorded.files else None
