"""Notes of the team scope among names and links. A space is a vault: inside it, names mean what they do on disk.

A note is `team:SPACE/ID`, and that is also how one space links to another. Given the local names and relations,
these stand for both, so that one delivery or load can hold notes of either kind.
"""

import posixpath
from pathlib import Path

from cuecard.errors import NotFoundError
from cuecard.index.entry import Entry
from cuecard.index.names import Names
from cuecard.index.relations import CORRECTIONS, Relations
from cuecard.notes.links import Link
from cuecard.system.project import Mount, Scope

PREFIX = "team:"


class TeamEntry(Entry):
    @property
    def scope(self) -> Scope:
        return "team"

    @property
    def space(self) -> str:
        return self.mount.root.name

    @property
    def key(self) -> str:
        return f"{PREFIX}{self.space}/{self.content.id}"


def mount_of(space: str, scope: Scope = "project") -> Mount:
    """A space as a vault. On the server it ranks as a project's own does; to a client it is of the team scope."""
    return Mount(scope, Path(PREFIX, space), None)


def is_team(name: str) -> bool:
    return name.strip().startswith(PREFIX)


def split(name: str) -> tuple[str, str]:
    """Split a team id or path into what would be its space, and the rest."""
    space, _, rest = name.strip().removeprefix(PREFIX).replace("\\", "/").lstrip("/ ").partition("/")
    return space, rest


def origin(repository: str, commit: str) -> str:
    return f"from {repository} at {commit[:12]}"


class TeamNames(Names):
    reaches_team = True

    def __init__(self, local: Names | None = None, absence: str = "") -> None:
        """Start with no team notes. `absence` says why the server's notes could not be fetched, if that is so."""
        super().__init__(Path())
        self._local, self._absence = local, absence
        self._spaces: dict[str, Names] = {}

    def fetch(self, space: str | None, name: str) -> None:
        """Let a subclass add notes on demand. It is called before a name is looked up in one space or in all."""

    def add(self, entry: Entry) -> None:
        super().add(entry)
        self._spaces.setdefault(entry.mount.root.name, Names(Path())).add(entry)

    def id_of(self, entry: Entry) -> str:
        if not isinstance(entry, TeamEntry):
            assert self._local is not None
            return self._local.id_of(entry)
        unique = self._spaces[entry.space].id_of(entry) == entry.content.id
        return entry.key if unique else Path(entry.path).as_posix()

    def resolve(self, name: str) -> Entry:
        if self._absence and is_team(name):
            raise NotFoundError(self._absence)
        return super().resolve(name)

    def candidates(self, name: str) -> list[Entry]:
        if self._local is not None and not is_team(name):
            return self._local.candidates(name)
        space, rest = split(name)
        if rest and (found := self._within(space, rest, by_path=name.strip().startswith(f"{PREFIX}/"))):
            return found
        bare = name.strip().removeprefix(PREFIX)
        self.fetch(None, bare)
        return [entry for space in sorted(self._spaces) for entry in self._spaces[space].candidates(bare)]

    def meant_by(self, mount: Mount, folder: str, name: str) -> Entry | None:
        if self._local is not None and mount.scope != "team":
            return self._local.meant_by(mount, folder, name)
        if is_team(name):
            return next(iter(self._within(*split(name))), None)
        self.fetch(mount.root.name, name)
        return self._spaces[mount.root.name].meant_by(mount, folder, name)

    def at(self, path: str | Path) -> Entry | None:
        return next(iter(self._within(*split(str(path)), by_path=True)), None)

    def _within(self, space: str, name: str, *, by_path: bool = False) -> list[Entry]:
        self.fetch(space, name)
        if (names := self._spaces.get(space)) is None:
            return []
        if by_path:
            return [entry] if (entry := names.at(mount_of(space).root / name)) else []
        return names.candidates(name)

    def near(self, name: str) -> list[str]:
        if self._local is not None and not is_team(name):
            return self._local.near(name)
        return super().near(name.removeprefix(PREFIX))


class TeamRelations(Relations):
    def __init__(self, names: TeamNames, local: Relations | None = None) -> None:
        super().__init__(names, Path())
        self._local = local

    def target(self, mount: Mount, folder: str, link: Link) -> Entry | None:
        found = super().target(mount, folder, link)
        # The right to push to one space gives no say over another's notes.
        return None if found and link.kind in CORRECTIONS and found.mount != mount else found

    def places(self, mount: Mount, folder: str, link: Link) -> list[str]:
        """The paths that a link may lead to. None is outside the space, so a link cannot probe this machine's disk."""
        paths = (posixpath.normpath(posixpath.join("/", base, link.target)) for base in (folder, ""))
        return [str(mount.root / path.lstrip("/").replace("\0", "").replace("\\", "_")) for path in paths]

    @property
    def successors(self) -> dict[Entry, Entry]:
        own = super().successors
        return own if self._local is None else self._local.successors | own

    def warnings(self, entry: Entry) -> tuple[str, ...]:
        if self._local is not None and not isinstance(entry, TeamEntry):
            return self._local.warnings(entry)
        return super().warnings(entry)
