"""What the user has put right: each case as a question for `eval`, with any private cue or mute that mends it.

Questions hold prompts, so they are kept beside the ledger and never in the repository.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec

from cuecard.delivery.moments import Moment
from cuecard.delivery.steers import Steer, Trigger
from cuecard.errors import CuecardError
from cuecard.results import Outcome
from cuecard.system import record
from cuecard.system.classes import dataclass

FORMAT_VERSION = 1
FILE_NAME = "corrections.json"


@dataclass(frozen=True, slots=True)
class Correction:
    id: str
    at: str
    note: str  # its key
    expect: Outcome  # the least that must come of it, or `withheld` if nothing may
    moment: Moment | None = None  # without one, as when it was forgotten, there is no question
    trigger: Trigger | None = None  # of a private cue or, if nothing may come, of a narrow mute

    @property
    def is_wanted(self) -> bool:
        return self.expect != "withheld"


class _Stored(msgspec.Struct):
    corrections: list[Correction]


def read(folder: Path) -> list[Correction]:
    """The corrections in a project's private folder, oldest first."""
    stored = record.read(folder / FILE_NAME, _Stored, FORMAT_VERSION, "Repair it, or delete it to drop them all.")
    return stored.corrections if stored else []


def change(folder: Path, edit: Callable[[list[Correction]], Iterable[Correction]]) -> None:
    """Store what `edit` makes of the corrections. One that has neither a question nor a trigger is dropped."""
    with record.locked(folder / "corrections.lock"):
        before = read(folder)
        if (after := [each for each in edit(before) if each.moment or each.trigger]) != before:
            record.write(folder / FILE_NAME, {"format": FORMAT_VERSION, "corrections": after})


def follow(folder: Path, note: str, to: str | None) -> None:
    """Follow a note to its new key, or drop the corrections of one that is purged."""
    if any(each.note == note for each in _readable(folder)):
        change(
            folder,
            lambda old: [replace(e, note=to) if to and e.note == note else e for e in old if to or e.note != note],
        )


def steers_of(corrections: Iterable[Correction]) -> tuple[Steer, ...]:
    return tuple(Steer(each.note, each.is_wanted, each.trigger, each.id) for each in corrections if each.trigger)


def in_force(folder: Path) -> tuple[Steer, ...]:
    """The cues and mutes, quickly enough for every hook. A file that cannot be read has none."""
    try:
        status = (folder / FILE_NAME).stat()
    except OSError:
        return ()
    return _in_force(folder, status.st_ino, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=32)
def _in_force(folder: Path, *_: int) -> tuple[Steer, ...]:
    return steers_of(_readable(folder))


def _readable(folder: Path) -> list[Correction]:
    try:
        return read(folder)
    except CuecardError as error:  # which `doctor` shows, and `eval` fails on
        logging.getLogger(__name__).warning("%s", error)
        return []
