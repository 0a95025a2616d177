"""Find the note, if any, that forbids a tool call."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from cuecard import git
from cuecard.actions import guards
from cuecard.actions.action import Action
from cuecard.cues import wording
from cuecard.cues.events import Audience, Response
from cuecard.files import revision_of
from cuecard.notes import note, submodules
from cuecard.notes.cueing import Cues, cues_of
from cuecard.notes.note import Content
from cuecard.notes.vault import Vault
from cuecard.project import Mount, Project
from cuecard.search.index import Index

_REASON_CHARACTERS = 2000
_MAY_GUARD = re.compile(rb"guard|(?:command|read|write)s?:")  # the key itself may be misspelt


@dataclass(frozen=True, slots=True)
class Guarded:
    id: str
    revision: str
    content: Content
    cues: Cues
    mount: Mount


@dataclass(frozen=True, slots=True)
class Block:
    note: Guarded
    violation: str

    @property
    def shown(self) -> int:
        """How much of the note's body the reason holds."""
        own = self.note.content
        return 0 if own.why_withheld else min(len(own.body), _REASON_CHARACTERS)

    @property
    def reason(self) -> str:
        text = wording.rule(self.note.content)
        if len(text) > _REASON_CHARACTERS:
            text = f"{text[:_REASON_CHARACTERS]}\n… (knowledge_load {self.note.id} for the rest)"
        head = (
            f"Blocked by the user's note {self.note.id}: {self.violation}. Do not work around this; if in doubt, ask."
        )
        return wording.wrapped(wording.as_text(f"{head}\n{text}"))

    @property
    def response(self) -> Response:
        return Response(self.reason, (f"blocked by {self.note.id}",), blocked=True)


def guarded_notes(index: Index) -> list[Guarded]:
    """Guards cannot wait for a first index, so while one runs they are read from the files."""
    if index.reading:
        return list(read_from(index.mounts))
    return _indexed(index)


def forbidding_reads(index: Index) -> list[Guarded]:
    """The notes with a `read` guard, of those that are indexed so far."""
    return [each for each in _indexed(index) if any(guard.kind == "read" for guard in each.cues.guards)]


def _indexed(index: Index) -> list[Guarded]:
    current = (entry for entry, cues in index.cued.items() if cues.guards and entry not in index.relations.successors)
    ordered = sorted(current, key=lambda entry: entry.order)
    return [
        Guarded(index.names.id_of(entry), entry.revision, entry.content, index.cued[entry], entry.mount)
        for entry in ordered
    ]


def read_from(mounts: Sequence[Mount]) -> Iterator[Guarded]:
    for mount in mounts:
        with closing(Vault(mount)) as vault:
            for name, data in vault.changes():
                if data and _MAY_GUARD.search(data.replace(b"\0", b"").lower()):
                    content = vault.in_place(name, data, note.read(data, name)[0])
                    if (cues := cues_of(content.fields)) and cues.guards:
                        yield Guarded(content.id, revision_of(data), content, cues, mount)


def block_for(notes: Iterable[Guarded], action: Action, root: Path, audience: Audience | None) -> Block | None:
    """Without an audience, guards for any agent count."""
    roots: list[Path] = []
    for each in notes:
        if audience is None or audience.is_among(each.cues.agents):
            roots = roots or [root, *_other_worktrees(root, action)]
            for top in roots if (own := submodules.top_for(each.mount, root)) == root else [own]:
                if violation := guards.violation(list(each.cues.guards), action, top):
                    return Block(each, violation)
    return None


def unreadable(notes: Sequence[Guarded], paths: Sequence[Path], root: Path) -> set[Path]:
    """The paths under a `read` guard. Asks about all at once and then by halves, since most guards cover few."""
    if not paths or not block_for(notes, Action(reads=tuple(paths)), root, None):
        return set()
    half = len(paths) // 2
    return unreadable(notes, paths[:half], root) | unreadable(notes, paths[half:], root) if half else set(paths)


def _other_worktrees(root: Path, action: Action) -> list[Path]:
    """The repository's other checkouts that the call reaches into. A path guard holds in each."""
    if not action.paths or not os.path.exists(root / ".git"):
        return []
    others = [checkout for checkout in git.checkouts(Project.around(root)) if checkout != root]
    return [top for top in others if any(path.is_relative_to(top) or top.is_relative_to(path) for path in action.paths)]
