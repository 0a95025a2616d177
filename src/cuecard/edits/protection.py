"""Apply the user's guards to what cuecard itself does for an agent, and let it loosen no guard or check."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from cuecard.delivery import guard_notes
from cuecard.delivery.guard_notes import Block, Guarded
from cuecard.edits import in_force
from cuecard.edits.in_force import Difference
from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.notes import shared
from cuecard.notes.note import Content
from cuecard.results import Problem
from cuecard.shell.action import Action
from cuecard.system import config, veto
from cuecard.system.classes import dataclass
from cuecard.system.project import Mount, Project
from cuecard.workspace import WITHOUT_MODEL, View, Workspace


class BlockedError(CuecardError):
    """A guard forbids the call. Nothing was changed."""

    def __init__(self, block: Block) -> None:
        super().__init__(block.reason)
        self.block = block


@dataclass(frozen=True, slots=True)
class Protection:
    """Guard notes, by the folder that their patterns start from. With no arguments, as for a person, all is allowed."""

    notes: Sequence[tuple[Path, Sequence[Guarded]]] = ()
    is_agents: bool = False
    workspace: Workspace | None = None

    @classmethod
    def of(cls, workspace: Workspace, index: Index) -> Self:
        """The guards of a workspace. A vault that is served by itself is also under those of the projects around it."""
        notes = [(workspace.project.root, guard_notes.guarded_notes(index))]
        notes += [(each.root, guard_notes.notes_in_files(each, workspace.environ)) for each in _around(workspace)]
        notes = [(top, found + guard_notes.kept(top)) for top, found in notes]
        return cls([(top, found) for top, found in notes if found], is_agents=True, workspace=workspace)

    def block(self, *, reads: Iterable[Path] = (), writes: Iterable[Path] = ()) -> Block | None:
        action = Action(reads=tuple(reads), writes=tuple(writes))
        blocks = (guard_notes.block_for(notes, action, root, None) for root, notes in self.notes)
        return next(filter(None, blocks), None)

    def check(self, *, reads: Iterable[Path] = (), writes: Iterable[Path] = ()) -> None:
        if block := self.block(reads=reads, writes=writes):
            raise BlockedError(block)

    def unreadable(self, paths: Sequence[Path]) -> set[Path]:
        return {path for root, notes in self.notes for path in guard_notes.unreadable(notes, paths, root)}

    def check_rules_stay(self, index: Index, changed: Mapping[tuple[Mount, str], Content | None]) -> None:
        """Refuse a change that removes or loosens a guard or a check. `changed` has each note's content, or None."""
        if self.is_agents:
            self._compare(index, Difference.of_notes(index, changed))

    def check_change(
        self,
        files: Mapping[Path, bytes | None],
        unmounted: Sequence[Path] = (),
        mounted: Sequence[Mount] = (),
        *,
        only_around: bool = False,
    ) -> None:
        """Refuse new contents of any files, or other vaults, with which a guard or a check would hold less."""
        compare = partial(self.check_change_in, files=files, unmounted=unmounted, mounted=mounted)
        self._in_each_project(compare, only_around=only_around)

    def check_change_in(
        self,
        view: View,
        environ: Mapping[str, str],
        files: Mapping[Path, bytes | None],
        unmounted: Sequence[Path] = (),
        mounted: Sequence[Mount] = (),
    ) -> None:
        if in_force.enforcing(index := view.index):
            dropped, added = _remounted(view.project, environ, files)
            dropped, added = [*dropped, *unmounted], [*added, *mounted]
            mounts = [*(each for each in index.mounts if each.root not in dropped), *added]
            difference = Difference.of_vaults(index, mounts) if dropped or added else Difference()
            difference.write(index, mounts, files)
            self._compare(index, difference)

    def check_unguarded(self, deed: str) -> None:
        def refusal(name: str, what: str) -> CuecardError:
            return CuecardError(f"Refused, as an agent runs this and the user's note {name} has {what}: {deed}")

        def refuse(view: View, _: Mapping[str, str]) -> None:
            if rule := next(in_force.rules(in_force.enforcing(view.index), view.project.root), None):
                raise refusal(view.index.names.id_of(rule.entry), "checks" if rule.check else "guards")
            for each in guard_notes.kept(view.project.root):
                raise refusal(each.id, "guards")

        self._in_each_project(refuse)

    def _in_each_project(self, test: Callable[[View, Mapping[str, str]], None], *, only_around: bool = False) -> None:
        if own := self.workspace:
            if not only_around:
                with own.current(WITHOUT_MODEL) as view:
                    test(view, own.environ)
            for project in _around(own):
                other = Workspace(project.root, own.environ, lone_vault=False, offline=True)
                with closing(other), other.current(WITHOUT_MODEL) as view:
                    test(view, own.environ)

    def _compare(self, index: Index, difference: Difference) -> None:
        if lost := in_force.first_lost(index, difference):
            self.check(reads=[Path(lost.entry.path)])  # the refusal quotes the note
            fault = f"this would remove or loosen its {'checks' if lost.check else 'guards'}, as only the user may"
            raise BlockedError(Block(_guarded(index, lost.entry), fault))


def without_unreadable(problems: list[Problem]) -> list[Problem]:
    """The problems, less the words of those in a file that may not be read, since a message may quote it."""
    hidden, message = veto.unreadable({each.path for each in problems}), "a guard forbids reading it; ask the user"
    return [replace(each, message=message) if each.path in hidden else each for each in problems]


def _around(workspace: Workspace) -> list[Project]:
    """For a lone vault, the project that holds it and the one in which the command is run."""
    folders = (workspace.project.root, veto.folder.get()) if workspace.lone_vault else ()
    return list(dict.fromkeys(Project.around(each) for each in folders if each and os.path.isdir(each)))


def _remounted(
    project: Project, environ: Mapping[str, str], files: Mapping[Path, bytes | None]
) -> tuple[list[Path], list[Mount]]:
    """If the files change the settings, the vaults that those name now, and those that they would name."""
    now, then = config.load_vaults(project.root, environ), config.vaults_if(files, project.root, environ)
    before, after = ([] if now == then else shared.mounts(project, each, environ)[0] for each in (now, then))
    return [mount.root for mount in before], after


def _guarded(index: Index, entry: Entry) -> Guarded:
    return Guarded(index.names.id_of(entry), entry.revision, entry.content, index.cued[entry], entry.mount)
