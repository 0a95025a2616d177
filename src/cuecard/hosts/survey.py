"""Which instruction files hold where an agent works, and which of them its host loads by itself."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from cuecard import hosts
from cuecard.delivery.host_files import HostFile, Place
from cuecard.hosts.host import Agent
from cuecard.hosts.kit.startup import Loaded, Startup, real
from cuecard.notes import frontmatter, obsidian
from cuecard.notes.note import SUFFIXES
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.files import plain_lines
from cuecard.system.phrases import path_from
from cuecard.system.project import RULES, Mount, Project

_MOST_FOLDERS = 64  # of one event
_MOST_KEPT = 4 * _MOST_FOLDERS  # answers, of which a folder has one for each place and one for all
_MOST_RULES = 500  # in one folder of rules

Signature = tuple[tuple[int, int, int] | None, ...]


@dataclass(frozen=True, slots=True)
class _Known:
    files: tuple[HostFile, ...]
    depends_on: tuple[str, ...]
    signature: Signature


class Survey:
    """Asks every host what it would load. An answer is kept until one of the files behind it changes."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.forget()

    def forget(self) -> None:
        """Ask afresh, as a host does when a session starts."""
        self._known: dict[tuple[Place | None, Path], _Known] = {}  # the most recently used last
        self._memories: tuple[tuple[str, ...], Signature, dict[Path, str]] | None = None

    def loader(self, host: str) -> Agent:
        return hosts.agents()[host]

    def files(self, place: Place, touched: Iterable[Path]) -> list[HostFile]:
        """The files of the project's top and the user, then of each folder down to those that are `touched`."""
        root = self.project.root
        below = (folder for each in touched if each.is_relative_to(root) for folder in (each, *each.parents))
        folders = [each for each in dict.fromkeys(below) if len(each.parts) > len(root.parts)][:_MOST_FOLDERS]
        found = {each.path: each for each in self._of(place, root)}
        for folder in sorted(filter(_may_have_files, folders)):  # each also reports the files of those above it
            found |= {each.path: each for each in self._of(place, folder) if each.path not in found}
        return list(found.values())

    def memories(self) -> list[Mount]:
        """The folders in which hosts keep their own memory of the project."""
        known = self._memories
        if known is None or known[1] != signature(known[0]):
            agents = hosts.agents().values()
            paths = tuple(dict.fromkeys(str(path) for host in agents for path in host.memory_settings(self.project)))
            named = ((host.memory_folder(self.project), host.name) for host in agents)
            known = self._memories = paths, signature(paths), {folder: name for folder, name in named if folder}
        folders = {real(folder): name for folder, name in known[2].items() if os.path.isdir(folder)}
        return [Mount("local", folder, None, "memory", name) for folder, name in folders.items()]

    def without_hosts_files(self, mount: Mount) -> Mount:
        """A folder that was not made for notes alone, without its instruction files. They come their own way.

        That is the project's documentation, an Obsidian vault or a whole project. The last two lose their skills too.
        """
        root = self.project.root
        is_whole = mount.root == root or os.path.isdir(mount.root / obsidian.FOLDER)
        if is_whole or (mount.is_reference and mount.root.is_relative_to(root)):
            mount = replace(mount, hosts_files=_names())
        if not is_whole:
            return mount
        folders = {real(folder) for host in hosts.agents().values() for folder in host.skill_folders(root)}
        # Hidden folders are not read anyway, but hosts' skills are often links to a folder that Obsidian shows.
        skills = {real(file).parent for each in folders if os.path.isdir(each) for file in each.glob("*/SKILL.md")}
        inner = sorted(path_from(mount.root, each) for each in skills if mount.root in each.parents)
        patterns = (f"{glob.escape(name)}/SKILL.md" for name in inner)
        return replace(mount, exclude=(*mount.exclude, *((mount.root, each) for each in patterns)))

    def _of(self, place: Place, folder: Path) -> Sequence[HostFile]:
        return self._kept((place, folder), partial(self._asked, place, folder)).files

    def _kept(self, key: tuple[Place | None, Path], ask: Callable[[], _Known]) -> _Known:
        known = self._known.pop(key, None)
        if known is None or known.signature != signature(known.depends_on):
            known = ask()
            kept = dict(list(self._known.items())[1 - _MOST_KEPT :])
            # Every folder reports the files above it, and one copy of their text will do.
            texts = {file.sent: file.sent for each in kept.values() for file in each.files}
            files = tuple(replace(each, sent=texts.get(each.sent, each.sent)) for each in known.files)
            self._known, known = kept, replace(known, files=files)
        self._known[key] = known
        return known

    def _written(self, folder: Path) -> _Known:
        """What any host would load for a folder, and others may be given."""
        root, found = self.project.root, dict[Path, HostFile]()
        depends_on = {folder / name for name in _names()}
        for host in hosts.agents().values():
            startup = self._started(Place(host.name, "", root), folder)
            depends_on |= startup.depends_on
            for file in (*startup.files, *startup.later):
                if may_pass_on(file, host, root):
                    found.setdefault(file.real, _described(file, folder))
        for path in _rules_in(folder) if folder != root else ():
            depends_on |= {path, path.parent}
            if is_within(real(path), root) and real(path).name.lower().endswith(SUFFIXES):
                found.setdefault(real(path), HostFile(real(path), path, folder))
        paths = tuple(map(str, depends_on))
        return _Known(tuple(found.values()), paths, signature(paths))

    def _asked(self, place: Place, folder: Path) -> _Known:
        written = self._kept((None, folder), partial(self._written, folder))
        found, more = {each.path: each for each in written.files}, tuple[str, ...]()
        if place.host:
            own, allowed = self._started(place, folder), set(found)
            more = tuple({*map(str, own.depends_on)}.difference(written.depends_on))
            for path in map(real, own.declined):
                found.pop(path, None)
            for file in (*own.later, *own.files):
                if file.owner != "memory":
                    is_left = file.is_cut and file.real in found
                    loaded = _as_loaded(file, folder)
                    found[file.real] = replace(loaded, is_loaded=not is_left, may_pass_on=file.real in allowed)
        elif folder == self.project.root:  # with no host to ask, they count as loaded: some host does load each
            found = {path: replace(each, is_loaded=True) for path, each in found.items()}
        return _Known(tuple(found.values()), written.depends_on + more, written.signature + signature(more))

    def _started(self, place: Place, folder: Path) -> Startup:
        """What a host loads once it has worked in `folder`."""
        start = place.start
        is_below = folder != start and folder != self.project.root and folder.is_relative_to(start)
        startup = Startup(self.project, start, edition=place.edition, reported=place.reported)
        hosts.agents()[place.host].load(startup, [folder] if is_below else ())
        return startup


def may_pass_on(file: Loaded, host: Agent, root: Path) -> bool:
    """Whether others may be given what a host loads. A clone must not have a secret or an outside file read out."""
    is_itself = file.kind != "import" and file.real.name == file.path.name
    if host.is_extensions(file.path) or not (is_itself or file.real.name.lower().endswith(SUFFIXES)):
        return False
    if file.owner == "outside":
        return (top := git.checkout(root)) is not None and is_within(file.real, top)
    return file.owner in ("project", "local", "user")


def is_within(path: Path, top: Path) -> bool:
    return path.is_relative_to(top) and ".git" not in map(str.lower, path.relative_to(top).parts)


def _described(file: Loaded, folder: Path) -> HostFile:
    return HostFile(file.real, file.path, folder, is_private=file.owner in ("user", "local"))


def _as_loaded(file: Loaded, folder: Path) -> HostFile:
    described = _described(file, folder)
    cues = described.cues(frontmatter.parse(plain_lines(file.text)).fields) if file.when else None
    return replace(described, sent=file.sent, is_later=bool(file.when), waits_for=cues)


@cache
def _names() -> frozenset[str]:
    named = ((*host.instruction_files, *host.further_files) for host in hosts.agents().values())
    return frozenset(name for names in (*named, RULES.values()) for name in names)


def _may_have_files(folder: Path) -> bool:
    return any(os.path.exists(f"{folder}/{name}") for name in _names())


def _rules_in(folder: Path) -> Iterator[Path]:
    for name in RULES.values():
        yield folder / name
        yield from sorted(path for _, path in zip(range(_MOST_RULES), (folder / name).rglob("*"), strict=False))


def signature(paths: Iterable[str]) -> Signature:
    return tuple(map(_status, paths))


def _status(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino
