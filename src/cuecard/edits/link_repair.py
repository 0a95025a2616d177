"""Keep links working when a note moves or is retitled, each in the style that it was written in."""

import os
import posixpath
import re
from dataclasses import replace
from pathlib import Path

from cuecard.edits import bundle, definitions, filenames, keys
from cuecard.edits.draft import Draft
from cuecard.edits.filenames import shown
from cuecard.edits.source import Source, Splice
from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.index.relations import is_private, keys_of, may_name, with_endings
from cuecard.notes import links, note
from cuecard.notes.frontmatter import listed
from cuecard.notes.links import LIST_KEYS, Link, Placed
from cuecard.notes.listings import INDEX, LOG
from cuecard.notes.note import SUFFIXES, fold, strip_suffix
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.project import Mount


@dataclass(frozen=True, slots=True)
class Location:
    """Where a file is, or will be."""

    mount: Mount
    name: str

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.name)

    @property
    def path(self) -> Path:
        return self.mount.root / self.name


def listings(draft: Draft, mount: Mount) -> list[Location]:
    """OKF's index and log files, which hold links without being notes."""
    names = {entry.name for entry in draft.index if entry.mount == mount}
    folders = {
        parent.as_posix() for folder in set(map(posixpath.dirname, names)) for parent in Path(folder, INDEX).parents
    }
    locations = (
        Location(mount, posixpath.normpath(f"{folder}/{base}")) for folder in sorted(folders) for base in (INDEX, LOG)
    )
    real = (location for location in locations if location.name not in names and location.path.is_file())
    return [location for location in real if os.path.realpath(location.path) == str(location.path)]


class Relinker:
    """Repairs links for a moved or retitled note, trying each on the future names. `source` is its future text."""

    def __init__(self, draft: Draft, entry: Entry, new: Location, source: Source) -> None:
        self._draft, self._entry, self._new, self._source = draft, entry, new, source
        self._relations = draft.index.relations
        analysis = replace(entry.analysis, content=note.read(source.data, new.name)[0])
        self._changed = replace(entry, mount=new.mount, name=new.name, analysis=analysis)
        self._moves = new != Location(entry.mount, entry.name)
        self._keys = keys_of(entry) | keys_of(self._changed)  # a new name can also draw another note's links

    def repair_others(self) -> None:
        draft = self._draft
        for other in self._relations.mentioning(self._keys):
            location = Location(other.mount, other.name)
            try:
                if other is not self._entry and (not other.mount.read_only or self._links_here(other)):
                    draft.update(other, self._repaired(draft.source(other), location, location))
            except CuecardError as error:
                draft.notices.append(f"The links in {shown(other.content.id)} were not repaired: {error}")
        if is_private(self._new.mount) and not is_private(self._entry.mount):
            shared = (other for other, _ in self._relations.backlinks(self._entry) if not is_private(other.mount))
            if ids := ", ".join(dict.fromkeys(shown(other.content.id) for other in shared)):
                draft.notices.append(f"The note is private now, so for others these have a link to nothing: {ids}.")
        for location in listings(draft, self._entry.mount):
            path = filenames.inside(location.mount, location.name)
            draft.files.write(
                path, self._repaired(Source(path, draft.files.read(path) or b""), location, location).data
            )

    def _links_here(self, other: Entry) -> bool:
        return any(target is self._entry for _, target in self._relations.links(other))

    def repair_own(self) -> Source:
        return self._repaired(self._source, Location(self._entry.mount, self._entry.name), self._new)

    def _repaired(self, source: Source, was: Location, now: Location) -> Source:
        placed = links.placed(source.text, source.front)
        found = [(each.link, splice) for each in placed if (splice := self._splice(source, each, was, now))]
        renamed = {fold(link.target): splice.text for link, splice in found if link.kind == "wikilink"}
        source = definitions.relabelled(source.spliced(splice for _, splice in found), renamed)
        for key, kind in LIST_KEYS.items():
            for item in listed(source.front.fields, key):
                if not item.startswith("[[") and (name := self._name(Link(kind, item), was, now)):
                    source = keys.rename_item(source, key, item, name)
        return source

    def _splice(self, source: Source, placed: Placed, was: Location, now: Location) -> Splice | None:
        link = placed.link
        if was == now and not may_name(link, self._keys):
            return None
        if was.path.name == INDEX and bundle.lists(self._draft.files, self._entry, source, placed.start):
            return None  # the note's own line, which is written anew
        if not link.is_path:
            name = self._name(link, was, now)
            return Splice(placed.start, placed.end, name) if name else None
        target = self._relations.target(was.mount, was.folder, link)
        drawn_away = target not in (None, self._entry) and not self._will_lead(link, now, target)
        if not self._moves or (target is not self._entry and was == now and not drawn_away):
            return None
        relative, from_top = self._relations.places(was.mount, was.folder, link)
        is_relative = not link.target.startswith("/")
        if target is None:
            is_relative = is_relative and (os.path.lexists(relative) or not os.path.lexists(from_top))
            to = Location(was.mount, os.path.relpath(relative, was.mount.root))
        else:
            is_relative = drawn_away or (is_relative and target.path in with_endings(relative))
            to = self._new if target is self._entry else Location(target.mount, target.name)
        if to.mount.scope != now.mount.scope:
            return self._across_scopes(source, placed, to, target, now)
        if not is_relative and to.mount == now.mount == was.mount and target is not self._entry:
            return None
        if placed.is_import:
            path = links.way_to(to.path, now.path.parent)
            return Splice(placed.start, placed.end, path if path.startswith("../") else f"./{path}")
        if is_relative or to.mount != now.mount:
            path = links.way_to(to.path, now.path.parent) + ("/" if link.target.endswith("/") else "")
            path = ("./" if link.target.startswith("./") and not path.startswith(".") else "") + path
        else:
            path = ("/" if link.target.startswith("/") else "") + to.name
        path = path if link.target.lower().endswith(SUFFIXES) or target is None else strip_suffix(path)
        if target is not None and not self._will_lead(Link(link.kind, path), now, target):
            path = links.way_to(to.path, now.path.parent)
        if path == link.target:
            return None
        return Splice(placed.start, placed.end, path if placed.bracketed and " " in link.target else links.quoted(path))

    def _across_scopes(
        self, source: Source, placed: Placed, to: Location, target: Entry | None, now: Location
    ) -> Splice | None:
        """Turn a link by path into a wikilink, since no path leads from one scope to another on every machine."""
        is_listing = now != self._new and self._draft.names.at(now.path) is None  # which may hold only OKF's links
        if is_listing or target is None or placed.whole is None or any(mark in placed.words for mark in "[]|\n"):
            written = source.text[placed.start : placed.end]
            self._draft.notices.append(
                f"The link to {written} in {shown(now.name)} cannot reach another scope. Check it."
            )
            return None
        name = self._leading(Link("wikilink", strip_suffix(printable(to.name))), now, target)
        heading = re.match(r"(?:#[^\s()<>\[\]|]*)?", source.text[placed.end : placed.whole[1]])
        in_table = source.text.startswith("|", source.text.rfind("\n", 0, placed.start) + 1)
        bar = "\\|" if in_table else "|"
        return Splice(*placed.whole, f"[[{name}{heading[0] if heading else ''}{bar}{placed.words}]]")

    def _will_lead(self, link: Link, now: Location, target: Entry | None) -> bool:
        with self._draft.names.supposing([self._entry], [self._changed]):
            found = self._relations.target(now.mount, now.folder, link)
        return found is (self._changed if target is self._entry else target)

    def _leading(self, link: Link, now: Location, target: Entry) -> str:
        """The link's name if that will lead to the note, or else the plainest one that does."""
        to = self._changed if target is self._entry else target
        path = strip_suffix(printable(to.name))
        relative = links.way_to(to.mount.root / path, now.path.parent)
        names = (link.target, path, f"{to.mount.scope}:{path}", f"./{relative}")
        return next((name for name in names if self._will_lead(Link(link.kind, name), now, target)), path)

    def _name(self, link: Link, was: Location, now: Location) -> str | None:
        """The new spelling of a link by name, if it needs one."""
        if (target := self._relations.target(was.mount, was.folder, link)) is None:
            return None
        follows = self._moves and (target is self._entry or (was != now and link.target.startswith(("./", "../"))))
        name = self._following(link, now, target) if follows else link.target
        if not self._moves and target is self._entry and not self._will_lead(link, now, target):
            title = self._changed.content.title
            name = name if re.search(r"[\[\]|#\"':\\]", title) else title
        name = self._leading(Link(link.kind, name), now, target)
        return None if fold(name) == fold(link.target) else name

    def _following(self, link: Link, now: Location, target: Entry) -> str:
        """A link's name after a move. A name by file follows the file; one by id, title or alias stays."""
        to = self._new if target is self._entry else Location(target.mount, target.name)
        scope, _, typed = (
            link.target.rpartition(":") if link.target.startswith(f"{target.mount.scope}:") else ("", "", link.target)
        )
        bare, old, new = (
            fold(strip_suffix(typed)).lstrip("/"),
            fold(strip_suffix(target.name)),
            strip_suffix(printable(to.name)),
        )
        is_relative = typed.startswith(("./", "../"))
        by_file = is_relative or f"/{old}".endswith(f"/{bare}") or bare.endswith(f"/{old}")
        by_own_id = "id" in target.content.fields and bare == fold(target.content.id)
        stem = posixpath.basename(new)
        if (by_own_id and not (by_file and link.kind == "wikilink")) or not by_file:
            name = strip_suffix(typed)
        elif is_relative and to.mount == now.mount:
            name = posixpath.relpath(new, now.folder or ".")
            name = name if name.startswith("../") else f"./{name}"
        elif "/" in typed or (link.kind != "wikilink" and bare == old) or self._draft.names.called(stem) - {target}:
            name = ("/" if typed.startswith("/") else "") + new
        else:
            name = stem
        return (f"{to.mount.scope}:" if scope else "") + name + typed[len(strip_suffix(typed)) :]
