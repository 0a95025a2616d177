"""Apply the user's `read` and `write` guards to what cuecard itself does for an agent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cuecard import config, sharing
from cuecard.actions.action import Action
from cuecard.cues import guarding
from cuecard.cues.guarding import Block, Guarded
from cuecard.errors import CuecardError
from cuecard.project import Project
from cuecard.search.index import Index
from cuecard.workspace import Workspace


class BlockedError(CuecardError):
    """A guard forbids the call. Nothing was changed."""

    def __init__(self, block: Block) -> None:
        super().__init__(block.reason)


@dataclass(frozen=True, slots=True)
class Protection:
    """Guard notes, by the folder that their patterns start from. With none, as for a person, all is allowed."""

    notes: Sequence[tuple[Path, Sequence[Guarded]]] = ()

    @classmethod
    def of(cls, workspace: Workspace, index: Index) -> Self:
        """A vault that is served by itself is also under the guards of the project around it."""
        root, environ = workspace.project.root, workspace.environ
        notes = [(root, guarding.guarded_notes(index))]
        if workspace.lone_vault:
            around = Project.around(root)
            mounts, _ = sharing.mounts(around, config.load_vaults(around.root, environ), environ)
            notes.append((around.root, list(guarding.read_from(mounts))))
        return cls([(top, found) for top, found in notes if found])

    def block(self, *, reads: Iterable[Path] = (), writes: Iterable[Path] = ()) -> Block | None:
        action = Action(reads=tuple(reads), writes=tuple(writes))
        blocks = (guarding.block_for(notes, action, root, None) for root, notes in self.notes)
        return next(filter(None, blocks), None)

    def check(self, *, reads: Iterable[Path] = (), writes: Iterable[Path] = ()) -> None:
        if block := self.block(reads=reads, writes=writes):
            raise BlockedError(block)

    def unreadable(self, paths: Sequence[Path]) -> set[Path]:
        """Asks about all at once and then by halves, since most guards cover few notes or none."""
        if not paths or not self.block(reads=paths):
            return set()
        half = len(paths) // 2
        return self.unreadable(paths[:half]) | self.unreadable(paths[half:]) if half else set(paths)
