"""Which note a name means, and the shortest name that means a given note."""

import difflib
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from cuecard.errors import NotFoundError
from cuecard.index.entry import Entry
from cuecard.notes.frontmatter import listed
from cuecard.notes.note import SUFFIXES, fold, strip_suffix
from cuecard.notes.vault import is_left_out
from cuecard.system.files import printable
from cuecard.system.project import SCOPES, Mount

_ID, _PATH, _OTHER = range(3)  # a name is tried as each, in this order
_FILE = 3  # by itself, as hundreds of notes may share a file name
_MAX_NAME = 1024
_PREFIXES = ("[[", *(f"{scope}:" for scope in SCOPES))  # which mean something else in a name

_NOT_HERE = "would be a team note. Reading one needs `cuecard team login URL`. To change one, edit its repository."


class Names:
    reaches_team = False

    def __init__(self, project_root: Path, mounts: Sequence[Mount] = ()) -> None:
        self._project_root, self._mounts = project_root, mounts
        self._entries: defaultdict[tuple[int, str], set[Entry]] = defaultdict(set)

    def add(self, entry: Entry) -> None:
        for key in _keys(entry):
            self._entries[key].add(entry)

    def remove(self, entry: Entry) -> None:
        for key in set(_keys(entry)):
            self._entries[key].discard(entry)
            if not self._entries[key]:
                del self._entries[key]

    @contextmanager
    def supposing(self, gone: Collection[Entry], new: Collection[Entry]) -> Iterator[None]:
        """Resolve names as they will be once some notes have gone and others have come."""

        def swap(out: Collection[Entry], back: Collection[Entry]) -> None:
            for entry in out:
                self.remove(entry)
            for entry in back:
                self.add(entry)

        swap(gone, new)
        try:
            yield
        finally:
            swap(new, gone)

    def id_of(self, entry: Entry) -> str:
        """The note's id; with its scope, or else its path, when that id alone could mean another note."""
        own = entry.content.id
        namesakes = (other for other in self._entries.get((_ID, own), ()) if other is not entry)
        rivals = [other for other in namesakes if not _gives_way(other, entry)]
        typable = own == own.strip() and not own.startswith(_PREFIXES)
        if typable and not rivals:
            return own
        for prefix in filter(None, (entry.mount.scope, entry.mount.name)):
            if typable and not any(_is_in(rival, prefix) for rival in rivals):
                return f"{prefix}:{own}"
        path = Path(entry.path)
        inside = path.is_relative_to(self._project_root)
        return printable(f"./{path.relative_to(self._project_root).as_posix()}" if inside else str(path))

    def resolve(self, name: str) -> Entry:
        found = self.candidates(name)
        if len(found) == 1:
            return found[0]
        if found:
            listed = ", ".join(self.id_of(entry) for entry in found[:10])
            raise NotFoundError(f'"{printable(name)}" fits {len(found)} notes. Name one of: {listed}.')
        if name.strip().startswith("team:") and not self.reaches_team:
            raise NotFoundError(f"{printable(name)[:200]} {_NOT_HERE}")
        if self._is_left_out(name.strip()):
            raise NotFoundError(f'"{printable(name)}" is left out by the setting `exclude`. Change that to read it.')
        near = self.near(name)
        advice = f"Did you mean: {', '.join(near)}?" if near else "Search for it to get its id."
        raise NotFoundError(f'No note is called "{printable(name)[:200]}". {advice}')

    def _is_left_out(self, name: str) -> bool:
        """Whether the name is the id or the path of a file that the setting `exclude` leaves out."""
        file = f"{strip_suffix(name.partition(':')[2] or name)}.md"
        places = ((mount, top / file) for mount in self._mounts for top in (mount.root, self._project_root))
        return any(
            os.path.isfile(path) and is_left_out(mount, path.relative_to(mount.root).as_posix())
            for mount, path in places
            if ".." not in path.parts and path.is_relative_to(mount.root)
        )

    def candidates(self, name: str) -> list[Entry]:
        """The notes that fit the name best: by id, by path, or else by file name, title or alias."""
        name = name.strip()
        scope, colon, rest = name.partition(":")
        if colon and scope and (found := self._lookup(rest.strip(), scope)):
            return found
        return self._lookup(name, None)

    def called(self, text: str) -> set[Entry]:
        """The notes whose file name, title or alias is exactly this text."""
        return self._entries.get((_OTHER, fold(text)), set())

    def meant_by(self, mount: Mount, folder: str, name: str) -> Entry | None:
        """The note that a name means in that folder. Ties go by own vault, own folder, then alphabet, as in Foam."""
        nearby = posixpath.normpath(posixpath.join(folder, name))
        tries = (nearby,) if name.startswith(("./", "../")) else (name, nearby)
        in_vault = (self._lookup(each, mount.name or mount.scope) for each in tries)
        found = next(filter(None, in_vault), None) or self.candidates(name)
        return min(found, key=lambda e: (e.mount != mount, e.folder != folder, e.order), default=None)

    def at(self, path: str | Path) -> Entry | None:
        """The note stored in this file."""
        path = self._project_root / path
        with suppress(ValueError):  # it has a character that no file name can have
            for locate in (os.path.normpath, os.path.realpath):
                located = locate(path)
                if found := self._entries.get((_FILE, printable(located))):  # as `id_of` gives a name that is not UTF-8
                    return min(found, key=lambda entry: entry.path != located)
        return None

    def near(self, name: str) -> list[str]:
        """The ids of up to three notes whose names are like this one."""
        wanted = _stem(printable(name)[:100].replace("\\", "/"))
        known = sorted(key for kind, key in self._entries if kind == _OTHER)
        containing = sorted((key for key in known if len(wanted) > 2 and wanted in key), key=len)
        keys = [*difflib.get_close_matches(wanted, known, n=3, cutoff=0.65), *containing[:3]]
        ids = [own for key in keys for own in sorted(map(self.id_of, self._entries[_OTHER, key]))]
        return list(dict.fromkeys(ids))[:3]

    def _lookup(self, name: str, scope: str | None) -> list[Entry]:
        if len(name) > _MAX_NAME or "\0" in name:
            return []
        if name.startswith(("./", "~/")) or os.path.isabs(name):
            entry = self.at(os.path.expanduser(name))
            if entry is not None and _is_in(entry, scope):
                return [entry]
        name = printable(name)
        if link := re.fullmatch(r"\[\[([^|#\]]+).*\]\]", name):
            name = link[1]
        bare = strip_suffix(name.replace("\\", "/").removeprefix("./").lstrip("/"))
        for key in (
            (_ID, name),
            (_ID, bare),
            (_PATH, fold(bare)),
            (_OTHER, fold(name)),
            (_OTHER, fold(bare)),
        ):
            found = [entry for entry in self._entries.get(key, ()) if _is_in(entry, scope)]
            found = [entry for entry in found if not entry.mount.is_reference] or found
            if found and key[0] != _OTHER:
                nearest = min((entry.mount.scope for entry in found), key=SCOPES.index)
                found = [entry for entry in found if entry.mount.scope == nearest]
            if found:
                return _own_first(found)
        ending = (entry for entry in self.called(_stem(bare)) if _is_in(entry, scope))
        if found := [entry for entry in ending if fold(strip_suffix(entry.name)).endswith(f"/{fold(bare)}")]:
            return _own_first(found)
        paths = (name, *(bare + suffix for suffix in SUFFIXES))
        return [entry for path in paths if (entry := self.at(path)) and _is_in(entry, scope)][:1]


def _is_in(entry: Entry, scope: str | None) -> bool:
    """Whether the note is in that scope, or in the shared vault of that name."""
    return scope in (None, entry.mount.scope, entry.mount.name)


def _own_first(found: list[Entry]) -> list[Entry]:
    """Keep only the user's own notes, if there are any, so that mounting a folder makes no name ambiguous."""
    found = [entry for entry in found if not entry.mount.read_only] or found
    return sorted([entry for entry in found if not entry.mount.is_added] or found, key=lambda entry: entry.path)


def _gives_way(other: Entry, entry: Entry) -> bool:
    """Whether `entry` keeps its plain id although `other` has the same, as `other` is only mounted beside it."""
    if other.mount.is_reference:
        return not entry.mount.is_reference
    return other.mount.is_further and not entry.mount.is_added and other.scope == entry.scope


def _keys(entry: Entry) -> Iterator[tuple[int, str]]:
    content, name = entry.content, printable(entry.name)
    yield _ID, content.id
    yield _FILE, printable(entry.path)
    yield _PATH, fold(content.id)
    yield _PATH, fold(strip_suffix(name))
    for permalink in listed(content.fields, "permalink"):  # basic-memory's
        yield _PATH, fold(permalink)
    for other in (_stem(name), content.title, *content.aliases):
        yield _OTHER, fold(other)


def _stem(name: str) -> str:
    return fold(strip_suffix(name.rpartition("/")[2]))
