"""A second copy of the ledger's mutes. They are the user's own choices, and must outlive damage to it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from cuecard.system import record

FORMAT_VERSION = 1


class _Copy(msgspec.Struct):
    muted: list[str]


def save(ledger: Path, muted: Iterable[str]) -> None:
    record.write(_beside(ledger), {"format": FORMAT_VERSION, "muted": sorted(muted)})


def saved(ledger: Path) -> list[str]:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_beside(ledger).read_bytes(), type=_Copy).muted
    return []


def _beside(ledger: Path) -> Path:
    return ledger.with_name("muted.json")
