"""What delivery is told of the skills in hosts' folders, and the one place where they are read."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from cuecard.delivery.host_files import Place
from cuecard.notes.skill import Skill
from cuecard.results import Problem
from cuecard.system.classes import dataclass

if TYPE_CHECKING:  # a command that only asks whether a host runs it is spared the index, and numpy
    from cuecard.index.entry import Entry
    from cuecard.index.skills import SkillIndex

_MANUAL = "only the user may invoke this skill: do not follow it unless they ask for it"


@dataclass(frozen=True, slots=True)
class Sighting:
    """Where one host finds a skill."""

    host: str
    path: Path
    top: Path | None  # the project's folder that has it. None for the user's own


@dataclass(frozen=True, slots=True)
class SkillFile:
    """One real SKILL.md."""

    name: str  # the first path that leads to it, from the project's top or the home folder, or else in full
    sightings: tuple[Sighting, ...]

    @property
    def top(self) -> Path | None:
        return self.sightings[0].top


@dataclass(frozen=True, slots=True)
class Found:
    files: tuple[SkillFile, ...]  # those of the deepest folder first, and the user's last
    problems: tuple[Problem, ...]


@dataclass(frozen=True, slots=True)
class Copy:
    file: SkillFile
    entry: "Entry"

    @property
    def skill(self) -> Skill:
        from cuecard.index.skills import analysis_of

        return analysis_of(self.entry).skill


class SkillSurvey(Protocol):
    def found(self, folders: Iterable[Path], *, may_be_old: bool = False) -> Found:
        """The skills of the project and the user, and of each folder down to these."""

    def forget(self) -> None:
        """Ask the hosts afresh."""

    def invocation(self, place: Place, copy: Copy, *, is_touched: bool) -> str:
        """What tells this host's agent to invoke the skill. Empty if it cannot. One of its `paths` `is_touched`."""

    def is_reserved(self, place: Place, copy: Copy) -> bool:
        """Whether the skill says in any host's way that only the user may invoke it, or this host has it off."""

    def typed(self, place: Place, prompt: str) -> list[str]:
        """The names by which a prompt may invoke skills."""


class Skills:
    """The skills that hold in some folders. Each is a list of its copies, which have one folder name."""

    def __init__(self, index: "SkillIndex", survey: SkillSurvey | None) -> None:
        self.index, self.survey = index, survey  # a lone vault has no survey
        self._held = Found((), ())
        self._grouped: tuple[object, list[list[Copy]]] = (None, [])
        index.relations.decay = self._warnings

    def read(
        self,
        prepare: Callable[["SkillIndex", float], None],
        folders: Iterable[Path] = (),
        seconds: float = math.inf,
        *,
        may_be_old: bool = False,
    ) -> list[list[Copy]]:
        """Bring the index up to date. With `may_be_old`, files that were read before are not looked at again."""
        found = self.survey.found(folders, may_be_old=may_be_old) if self.survey else self._held
        if is_new := found is not self._held:
            self._held = found
            for mount in self.index.mounts:
                names = (each.name for each in found.files if bool(each.top) == bool(mount.boundary))
                self.index.hold_only(mount, frozenset(names))
        if (found.files or len(self.index)) and (is_new or not may_be_old):
            prepare(self.index, seconds)
        with self.index.lock:
            if (state := (found, list(self.index))) != self._grouped[0]:
                groups: dict[str, list[Copy]] = {}
                for copy in self._copies(found.files):
                    groups.setdefault(copy.skill.folder_name.casefold(), []).append(copy)
                self._grouped = state, list(groups.values())
            return self._grouped[1]

    def problems(self) -> list[Problem]:
        """What is wrong with the skills that were last read."""
        with self.index.lock:
            return [*self._held.problems, *self.index.problems()]

    def _warnings(self, entry: "Entry") -> list[str]:
        copies = (each for own in self._grouped[1] if any(one.entry is entry for one in own) for each in own)
        place = Place("", "", self.index.project_root)
        return [_MANUAL] if any(self.survey and self.survey.is_reserved(place, each) for each in copies) else []

    def _copies(self, files: Sequence[SkillFile]) -> Iterator[Copy]:
        projects, users = self.index.mounts
        pairs = ((each, self.index.named(projects if each.top else users, each.name)) for each in files)
        return (
            Copy(file, entry) for file, entry in pairs if entry and (entry.content.description or entry.content.body)
        )
