"""A past session, as read from a host's own records."""

from pathlib import Path
from typing import Protocol

from cuecard.events import Event
from cuecard.system.classes import dataclass


@dataclass(frozen=True, slots=True)
class Moment:
    at: float
    event: Event | None  # None for a tool call that the host's hooks would not report
    branch: str = ""


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    host: str
    root: Path
    moments: list[Moment]
    delegated: list[Moment]  # its subagents'


class Importer(Protocol):
    """The import that asks for the sessions, and is told what could not be read."""

    @property
    def roots(self) -> list[Path]:
        """The project's top in each worktree."""

    def root_of(self, folder: str) -> Path | None:
        """The one of `roots` that holds this folder, if any does."""

    def skip(self, reason: str, count: int = 1) -> None: ...

    def unreadable(self, notice: str) -> None: ...

    def damaged(self, path: Path, lines: list[int]) -> None: ...
