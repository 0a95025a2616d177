"""Lets a door put the user's guards over all that a command does to their files. Until one does, all is allowed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from cuecard.system.project import Mount


class Guards(Protocol):
    def check(self, *, reads: Iterable[Path], writes: Iterable[Path]) -> None: ...

    def check_change(
        self, files: Mapping[Path, bytes | None], unmounted: Sequence[Path], mounted: Sequence["Mount"]
    ) -> None: ...

    def check_unguarded(self, deed: str) -> None: ...

    def unreadable(self, paths: Sequence[Path]) -> set[Path]: ...


guards: ContextVar[Callable[[], Guards | None]] = ContextVar("guards", default=lambda: None)
# Where the command is run. That project's guards hold even if the command is pointed at a folder elsewhere.
folder: ContextVar[Path | None] = ContextVar("folder", default=None)


def check(*, reads: Iterable[Path] = (), writes: Iterable[Path] = ()) -> None:
    """Raise the guard's refusal if one of `reads` may not be shown or copied, or one of `writes` changed."""
    if found := guards.get()():
        found.check(reads=reads, writes=writes)


def check_change(
    files: Mapping[Path, bytes | None] = {}, *, unmounted: Sequence[Path] = (), mounted: Sequence["Mount"] = ()
) -> None:
    """Refuse to write these files, or to swap these vaults, if a guard forbids it or a guard or check would loosen."""
    if found := guards.get()():
        found.check(reads=(), writes=files)
        found.check_change(files, unmounted, mounted)


def check_unguarded(deed: str) -> None:
    """Refuse what would get round every guard and check, if there is one. `deed` says how, and what to do instead."""
    if found := guards.get()():
        found.check_unguarded(deed)


def unreadable(paths: Iterable[Path]) -> set[Path]:
    return found.unreadable(list(paths)) if (found := guards.get()()) else set()
