"""What `init` must remember to undo itself exactly. No user's settings go in: they may hold keys."""

from pathlib import Path

import msgspec

from cuecard.errors import CuecardError
from cuecard.setup.json_file import Blanks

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
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=_Header).format > _FORMAT:
            raise CuecardError(f"{path}: was written by a newer cuecard. Upgrade, or delete that file.")
        return msgspec.json.decode(data, type=Record)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return Record()


def dump(record: Record) -> bytes | None:
    return msgspec.json.encode(record, order="sorted") if record.files else None


class _Header(msgspec.Struct):
    format: int
