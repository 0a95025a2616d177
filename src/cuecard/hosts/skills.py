"""Which skills lie in the hosts' folders, and what each host makes of them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import field
from pathlib import Path

from cuecard import hosts
from cuecard.delivery.host_files import Place
from cuecard.delivery.skill_files import Copy, Found, Sighting, SkillFile
from cuecard.hosts.kit.skills import SkillRules
from cuecard.hosts.kit.startup import real
from cuecard.hosts.survey import Signature, is_within, signature
from cuecard.notes.note import SUFFIXES
from cuecard.notes.skill import FILE_NAME
from cuecard.notes.vault import is_skipped_folder
from cuecard.results import Problem
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.project import Project

_MOST_FOLDERS = 2000  # that are looked into, below one of a host's
_MOST_TOPS = 64  # of one event
_MOST_KEPT = 64


@dataclass(slots=True)
class _Scan:
    sightings: dict[Path, list[Sighting]] = field(default_factory=dict)  # by real file
    problems: dict[Path, Problem] = field(default_factory=dict)
    depends_on: dict[str, None] = field(default_factory=dict)

    def add(self, folder: Path, depths: dict[str, int], top: Path | None, boundary: Path | None) -> None:
        """Add the skills in a folder, for each host that looks deep enough."""
        waiting, visited = [(folder, 0)], set[Path]()
        for each, depth in waiting:
            path = each / FILE_NAME
            self.depends_on[str(each)] = None
            if not os.path.isdir(each) or not self._may_follow(each, boundary):
                continue
            if depth and os.path.lexists(path):
                self.depends_on |= dict.fromkeys([str(path)] if os.path.islink(path) else [])
                if self._may_follow(path, boundary):
                    found = (Sighting(host, path, top) for host, deepest in depths.items() if depth <= deepest)
                    self.sightings.setdefault(real(path), []).extend(found)
            elif depth < max(depths.values()) and real(each) not in visited:
                visited.add(real(each))
                waiting += [(below, depth + 1) for below in self._inside(each)][: _MOST_FOLDERS - len(waiting)]

    def _inside(self, folder: Path) -> list[Path]:
        try:
            return sorted(folder / name for name in os.listdir(folder) if not is_skipped_folder(name))
        except OSError as error:
            self.problems[folder] = Problem(folder, None, f"cannot be listed ({error.strerror}). Check its permissions")
            return []

    def _may_follow(self, path: Path, boundary: Path | None) -> bool:
        """A clone must not have a file outside it read out, nor one of the user's secrets within it."""
        if boundary is None:
            return True
        if not is_within(target := real(path), boundary):
            message = f"links outside {boundary} and is skipped. Copy it in, or keep it among your own skills"
        elif path.name == FILE_NAME and not target.name.lower().endswith(SUFFIXES):
            message = "links to a file that is not Markdown and is skipped. Copy the text in"
        else:
            return True
        self.problems[path] = Problem(path, None, message)
        return False


@dataclass(frozen=True, slots=True)
class _Known:
    found: Found
    depends_on: tuple[str, ...]
    signature: Signature


class SkillSurvey:
    """An answer is kept until a folder behind it changes, or a session starts and so may have other plugins."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.forget()

    def forget(self) -> None:
        self._known: dict[tuple[Path, ...], _Known] = {}
        self._names: set[str] | None = None

    def found(self, folders: Iterable[Path], *, may_be_old: bool = False) -> Found:
        root = self.project.root
        below = (each for folder in folders if folder.is_relative_to(root) for each in (folder, *folder.parents))
        inner = [each for each in dict.fromkeys(below) if len(each.parts) > len(root.parts)][:_MOST_TOPS]
        tops = tuple(sorted(filter(self._has_skills, inner), reverse=True))
        known = self._known.get(tops)
        if known is None or not (may_be_old or known.signature == signature(known.depends_on)):
            if len(self._known) >= _MOST_KEPT:
                self.forget()
            known = self._known[tops] = self._scanned(tops)
        return known.found

    def invocation(self, place: Place, copy: Copy, *, is_touched: bool) -> str:
        rules = _rules(place.host)
        for name, path in names_in(place, copy):
            if is_touched or rules.is_listed(copy.skill, path):
                return rules.invocation(name, path)
        return ""

    def is_reserved(self, place: Place, copy: Copy) -> bool:
        path = Path(copy.entry.path)
        if copy.skill.is_manual or any(host.skills.is_manual(copy.skill, path) for host in hosts.agents().values()):
            return True
        named = list(names_in(place, copy)) or [(copy.skill.name, path)]
        return any(_rules(place.host).is_off(self.project, *each) for each in named)

    def typed(self, place: Place, prompt: str) -> list[str]:
        return [name.rstrip(".:").rpartition(":")[2] for name in _rules(place.host).command.findall(prompt)]

    def _has_skills(self, top: Path) -> bool:
        if (names := self._names) is None:
            root = self.project.root
            every = (folder for host in hosts.agents().values() for folder in host.skill_folders(root))
            names = self._names = {str(each.relative_to(root)) for each in every if each.is_relative_to(root)}
        return any(os.path.isdir(f"{top}/{name}") for name in names)

    def _scanned(self, inner: tuple[Path, ...]) -> _Known:
        root, home, scan = self.project.root, Path.home(), _Scan()
        # The home folder may be a checkout, or the project. Its skills are the user's all the same.
        tops = [top for top in (*inner, *reversed(git.downwards(root))) if not real(home).is_relative_to(top)]
        folders: dict[tuple[Path | None, Path], dict[str, int]] = {}
        for top in (*tops, None):
            for name, host in hosts.agents().items():
                for folder in host.skill_folders(top or root):
                    is_projects = bool(tops) and folder.is_relative_to(top or tops[-1])
                    if is_projects == bool(top):
                        folders.setdefault((top, folder), {})[name] = host.skills.depth
        for (top, folder), depths in folders.items():
            scan.add(folder, depths, top, top and (root if top in inner and root not in tops else tops[-1]))
        files = (SkillFile(_name(each[0], root), tuple(each)) for each in scan.sightings.values())
        depends_on = tuple(scan.depends_on)
        return _Known(Found(tuple(files), tuple(scan.problems.values())), depends_on, signature(depends_on))


def names_in(place: Place, copy: Copy) -> Iterator[tuple[str, Path]]:
    """Each name and path by which a host that began in this place has the skill."""
    rules = _rules(place.host)
    for each in copy.file.sightings:
        is_near = each.top in (None, place.start) or (rules.looks_above and each.top in place.start.parents)
        if each.host == place.host and is_near and (name := rules.name(copy.skill, each.path, place.edition)):
            yield name, each.path


def _rules(host: str) -> SkillRules:
    return hosts.agents()[host].skills if host else SkillRules()


def _name(first: Sighting, root: Path) -> str:
    with suppress(ValueError):
        return first.path.relative_to(root if first.top else Path.home()).as_posix()
    return first.path.as_posix()
