"""Compare the guards and checks that are in force with those that would be after a change."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import field, replace
from functools import cache
from pathlib import Path
from typing import Self

from cuecard.index.entry import Analysis, Entry, analyse
from cuecard.index.index import Index
from cuecard.notes import note, obsidian, submodules
from cuecard.notes.cue_keys import Cues, cues_of
from cuecard.notes.note import Content
from cuecard.notes.vault import MAX_NOTE_BYTES, Vault, is_left_out, is_skipped_folder
from cuecard.shell.checks import Check
from cuecard.shell.guards import Reach
from cuecard.system.classes import dataclass
from cuecard.system.project import Mount

_NOTES = object()  # what a check without paths of its own lets pass, besides its `except`


@dataclass(frozen=True, slots=True)
class Rule:
    """One pattern of a guard or a check, with what decides where it holds."""

    entry: Entry
    identity: tuple[object, ...]
    reach: Reach
    check: Check | None = None


@dataclass(slots=True)
class Difference:
    """The notes that an index would lose and gain. An edited note is in both."""

    gone: set[Entry] = field(default_factory=set)
    new: list[Entry] = field(default_factory=list)

    @classmethod
    def of_notes(cls, index: Index, changed: Mapping[tuple[Mount, str], Content | None]) -> Self:
        gone = filter(None, (index.names.at(mount.root / name) for mount, name in changed))
        return cls(set(gone), [_entry(mount, name, content) for (mount, name), content in changed.items() if content])

    @classmethod
    def of_vaults(cls, index: Index, mounts: Sequence[Mount]) -> Self:
        """With these vaults in place of the index's own."""
        new = []
        for mount in (mount for mount in mounts if not mount.is_reference):
            with closing(Vault(mount, [each.root for each in mounts])) as vault:
                new += [_entry(mount, name, _content(name, data)) for name, data in vault.changes() if data]
        return cls({entry for entry in index if not entry.mount.is_reference}, new)

    def write(self, index: Index, mounts: Sequence[Mount], files: Mapping[Path, bytes | None]) -> None:
        """Take in files as they would be written, or removed."""
        written = {Path(os.path.realpath(path)): data for path, data in files.items()}
        linked = {Path(os.path.realpath(each.path)): each for each in enforcing(index)}
        self.new = [entry for entry in self.new if Path(entry.path) not in written]
        for path, data in written.items():
            old = linked.get(path) or index.names.at(path)
            self.gone.update(filter(None, [old]))
            if data and (place := _place(Path(old.path) if old else path, mounts)):
                self.new.append(_entry(*place, _content(place[1], data)))


def enforcing(index: Index) -> list[Entry]:
    """The notes whose guards or checks are in force."""
    superseded = index.relations.successors
    return [entry for entry, cues in index.cued.items() if (cues.guards or cues.checks) and entry not in superseded]


def first_lost(index: Index, difference: Difference) -> Rule | None:
    """A guard or a check that would hold in fewer places. The caller holds the index's lock."""
    if not (before := enforcing(index)):
        return None
    superseded = index.relations.successors_if(difference.gone, difference.new)
    after = {each for each in (*index.cued, *difference.new) if each not in difference.gone and each not in superseded}
    holding = cache(lambda: list(rules(after, index.project_root)))
    at_risk = rules((entry for entry in before if entry not in after), index.project_root)

    def stays(rule: Rule) -> bool:
        return any(other.identity == rule.identity and other.reach.includes(rule.reach) for other in holding())

    return next((rule for rule in at_risk if not stays(rule)), None)


def rules(entries: Iterable[Entry], root: Path) -> Iterator[Rule]:
    for entry in entries:
        if cues := cues_of(entry.content.fields, entry.mount.layout):
            yield from _rules(entry, cues, submodules.top_for(entry.mount, root))


def _rules(entry: Entry, cues: Cues, top: Path) -> Iterator[Rule]:
    mount, content = entry.mount, entry.content
    successors = [link.target for link in content.links if link.kind == "superseded_by"]
    standing, agents = (mount.scope, mount.for_user, top, successors), {*cues.agents}
    for guard in cues.guards:
        reach = Reach(agents, {*guard.exempt}, guard.pause)
        yield from (Rule(entry, (standing, guard.kind, each), reach) for each in guard.patterns)
    if cues.checks and not (content.ended or _is_excluded(mount, entry.name)):
        for check in cues.checks:
            exempt = {*check.exempt, *([] if check.paths else [_NOTES])}
            reach = Reach(agents, exempt, paths={*(check.paths or cues.paths)})
            yield Rule(entry, (standing, check.kind, check.pattern), reach, check)


def _is_excluded(mount: Mount, name: str) -> bool:
    """Whether Obsidian's settings exclude a note of that name, which need not be written yet."""
    exclusions = obsidian.Exclusions()
    exclusions.update(mount.root, (mount.root / folder for folder in Path(name).parents))
    return exclusions.cover(str(mount.root), name)


def _place(path: Path, mounts: Sequence[Mount]) -> tuple[Mount, str] | None:
    """The vault that would read the file as a note, and its name there."""
    around = (mount for mount in mounts if path.is_relative_to(mount.root))
    mount = max(around, key=lambda each: len(each.root.parts), default=None)
    if mount is None or mount.is_reference or path.suffix.lower() not in note.SUFFIXES:
        return None
    name = path.relative_to(mount.root)
    is_unread = any(map(is_skipped_folder, name.parts[:-1])) or is_left_out(mount, name.as_posix())
    return None if is_unread or name.name in mount.hosts_files else (mount, name.as_posix())


def _content(name: str, data: bytes) -> Content:
    return note.read(data if len(data) <= MAX_NOTE_BYTES else b"", name)[0]


def _entry(mount: Mount, name: str, content: Content) -> Entry:
    return Entry(mount, name, "", b"", replace(_blank(), content=content))


@cache
def _blank() -> Analysis:
    return analyse(b"", "blank.md")
