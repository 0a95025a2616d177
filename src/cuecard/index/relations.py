"""How notes stand to each other: what a link leads to, what links back, and which note corrects which."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from cuecard.index.entry import Entry
from cuecard.index.names import Names
from cuecard.index.parts import Parts
from cuecard.notes import retirement
from cuecard.notes.frontmatter import ENFORCED_KEYS, listed
from cuecard.notes.handoffs import is_handoff
from cuecard.notes.links import Link
from cuecard.notes.note import SUFFIXES, fold, instant, strip_suffix
from cuecard.results import Note
from cuecard.system.files import printable
from cuecard.system.project import Mount

CORRECTIONS = ("supersedes", "superseded_by")
DOCUMENTATION = "documentation, not a rule"


class Relations:
    """The links and corrections between notes. Links resolve on demand, so one works as soon as its note is written."""

    def __init__(self, names: Names, project_root: Path) -> None:
        self.names = names
        self.retired: set[Entry] = set()  # those that say that they no longer hold
        self.excluded: set[Entry] = set()  # by Obsidian's settings
        self.conflicted: set[Entry] = set()
        self.handoffs: set[Entry] = set()
        self.typed: defaultdict[str, set[Entry]] = defaultdict(set)  # by folded `type`
        self.parts = Parts()
        self.decay: Callable[[Entry], list[str]] = expiry_warnings  # a workspace puts in one that knows git too
        self._project_root = project_root
        self._mentions: defaultdict[str, set[Entry]] = defaultdict(set)  # by the last part of a link's target
        self._correcting: set[Entry] = set()
        self._successors: dict[Entry, Entry] | None = None

    def add(self, entry: Entry) -> None:
        self._successors = None
        self.parts.add(entry)
        self.typed[fold(entry.content.type)].add(entry)
        if entry.content.ended:
            self.retired.add(entry)
        if entry.content.excluded:
            self.excluded.add(entry)
        if entry.content.conflicted:
            self.conflicted.add(entry)
        if is_handoff(entry.content, entry.name) and not entry.content.why_withheld:
            self.handoffs.add(entry)
        for link in entry.content.links:
            for key in last_parts(link.target):
                self._mentions[key].add(entry)
        if any(_corrections(entry)):
            self._correcting.add(entry)

    def remove(self, entry: Entry) -> None:
        self._successors = None
        self.parts.remove(entry)
        self.typed[fold(entry.content.type)].discard(entry)
        self.retired.discard(entry)
        self.excluded.discard(entry)
        self.conflicted.discard(entry)
        self.handoffs.discard(entry)
        self._correcting.discard(entry)
        for key in {key for link in entry.content.links for key in last_parts(link.target)}:
            self._mentions[key].discard(entry)
            if not self._mentions[key]:
                del self._mentions[key]

    def target(self, mount: Mount, folder: str, link: Link) -> Entry | None:
        """The note that a link in that folder leads to."""
        if not link.is_path:
            return self.names.meant_by(mount, folder, link.target)
        for path in self.places(mount, folder, link):
            if entry := next(filter(None, map(self.names.at, with_endings(path))), None):
                return entry
            if os.path.lexists(path):
                return None
        # Obsidian writes Markdown links by file name alone, too.
        found = None if "/" in link.target else self.names.meant_by(mount, folder, link.target)
        return found if found and found.mount == mount and last_parts(link.target) & last_parts(found.name) else None

    def places(self, mount: Mount, folder: str, link: Link) -> list[str]:
        """Where a path may lead: from the note's folder, or from the top of the vault or the project."""
        bases = [mount.root, self._project_root] if link.target.startswith("/") else [mount.root / folder, mount.root]
        return [os.path.normpath(base / link.target.lstrip("/").replace("\0", "")) for base in bases]

    def links(self, entry: Entry) -> Iterator[tuple[Link, Entry | None]]:
        return ((link, self.target(entry.mount, entry.folder, link)) for link in entry.content.links)

    def backlinks(self, entry: Entry) -> list[tuple[Entry, Link]]:
        keys = keys_of(entry)
        return [
            (other, link)
            for other in self.mentioning(keys)
            for link in other.content.links
            if other is not entry and may_name(link, keys) and self.target(other.mount, other.folder, link) is entry
        ]

    def mentioning(self, keys: set[str]) -> list[Entry]:
        """The notes with a link whose target ends in one of these keys."""
        return sorted({other for key in keys for other in self._mentions.get(key, ())}, key=lambda other: other.order)

    @property
    def successors(self) -> dict[Entry, Entry]:
        """Each superseded note, with the last in its line of corrections. Notes in a circle stay current."""
        if self._successors is None:
            following: dict[Entry, Entry] = {}
            for entry in sorted(self._correcting, key=lambda entry: entry.order):
                for link in _corrections(entry):
                    if other := self.target(entry.mount, entry.folder, link):
                        old, new = (other, entry) if link.kind == "supersedes" else (entry, other)
                        if old is not new and (old is entry or _may_supersede(new.mount, old.mount)):
                            following[old] = new
            self._successors = {}
            for old, new in following.items():
                passed = {old}
                while new in following and new not in passed:
                    passed.add(new)
                    new = following[new]
                if new not in passed:
                    self._successors[old] = new
        return self._successors

    def successors_if(self, gone: Collection[Entry], new: Collection[Entry]) -> dict[Entry, Entry]:
        """The `successors`, if those notes were gone and these were there. Any name may then mean another note."""
        supposed = Relations(self.names, self._project_root)
        supposed._correcting = {entry for entry in (*self._correcting, *new) if entry not in gone}
        with self.names.supposing(gone, new):
            return supposed.successors

    def how_ended(self, entry: Entry) -> str:
        """The word by which a note no longer holds, or "". A note is superseded even if its successor is not here."""
        own = entry.content
        if own.ended:
            return own.ended.word
        if own.conflicted or not retirement.names_a_successor(own.fields, "superseded_by"):
            return ""
        named = (link for link in own.links if link.kind == "superseded_by")
        return "" if any(self.target(entry.mount, entry.folder, link) for link in named) else "superseded"

    def warnings(self, entry: Entry) -> tuple[str, ...]:
        found = [DOCUMENTATION] if entry.mount.is_reference else []
        if successor := self.successors.get(entry):
            found.append(f"superseded by {self.names.id_of(successor)}")
        if (word := self.how_ended(entry)) and not (successor and word == "superseded"):
            found.append(word)
        if entry.content.conflicted:
            found.append("unfinished merge: neither side is a rule yet")
        return (*found, *self.decay(entry))

    def note(self, entry: Entry) -> Note:
        """The note as the API gives it. Its id and warnings depend on the other notes."""
        own, successor = entry.content, self.successors.get(entry)
        return Note(
            id=self.names.id_of(entry),
            title=own.title,
            description=own.description,
            tags=own.tags,
            type=own.type,
            category=own.category,
            scope=entry.scope,
            path=Path(entry.path),
            body=own.body if own.written is None else own.written,
            revision=entry.revision,
            status=own.status or (own.ended.word if own.ended else ""),
            stale_after=own.stale_after,
            superseded_by=self.names.id_of(successor) if successor else "",
            warnings=self.warnings(entry),
            repository=entry.repository,
            commit=entry.commit,
        )


def _corrections(entry: Entry) -> Iterator[Link]:
    """The note's links that supersede one note with another.

    That turns off its guards and checks, so an unfinished merge has none, and prose counts only without them.
    """
    own = entry.content
    if not own.conflicted:
        yield from (link for link in own.links if link.kind in CORRECTIONS)
    if own.ended and own.ended.successor and own.fields.keys().isdisjoint(ENFORCED_KEYS):
        yield own.ended.successor


def expiry_warnings(entry: Entry) -> list[str]:
    expiry = entry.content.stale_after
    is_past = expiry and (moment := instant(expiry)) is not None and moment <= time.time()
    return [f"stale since {expiry[:10]}"] if is_past else []


def is_private(mount: Mount) -> bool:
    return mount.scope in ("local", "user") or mount.for_user


def _may_supersede(new: Mount, old: Mount) -> bool:
    """Whether `new` may supersede notes of `old`: a shared vault only its own, a clone none that the user chose."""
    if new.read_only:
        return (old.name, old.for_user) == (new.name, new.for_user)
    return is_private(new) or not is_private(old)


def with_endings(path: str) -> list[str]:
    """The files that a path may mean: itself and, unless it has one, itself with each ending of a note."""
    return [path] if path.lower().endswith(SUFFIXES) else [path, *(path + suffix for suffix in SUFFIXES)]


def keys_of(entry: Entry) -> set[str]:
    """The last parts of all the note's names. Any link to the note ends in one of them."""
    own = entry.content
    names = (printable(entry.name), own.id, own.title, *own.aliases, *listed(own.fields, "permalink"))
    return {key for name in names for key in last_parts(name)}


def may_name(link: Link, keys: set[str]) -> bool:
    return not keys.isdisjoint(last_parts(link.target))


def last_parts(name: str) -> set[str]:
    """The folded last part of a name or path, both with and without what may be a scope in front."""
    last = fold(strip_suffix(name.replace("\\", "/").rpartition("/")[2]))
    return {last, last.partition(":")[2].strip() or last}
