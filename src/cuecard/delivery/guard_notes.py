"""Find the note, if any, that forbids a tool call, and those that pause it."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from cuecard.delivery import session_files, wording
from cuecard.events import Audience, Response
from cuecard.index.index import Index
from cuecard.index.names import Names
from cuecard.notes import note, shared, submodules
from cuecard.notes.cue_keys import Cues, cues_of
from cuecard.notes.note import Content
from cuecard.notes.vault import Vault
from cuecard.shell import guards
from cuecard.shell.action import Action
from cuecard.system import config, git, guard_marks, places
from cuecard.system.classes import dataclass
from cuecard.system.files import revision_of
from cuecard.system.project import Mount, Project

_REASON_CHARACTERS = 2000
_WHOLE_PAUSE_BYTES = 8000  # a pause is there to have its note read, so it cuts only a longer one
_MAY_GUARD = re.compile(rb"guard|(?:command|read|write)s?:")  # the key itself may be misspelt
# The note's own text is not stored, so that forgetting the note leaves no copy.
_REASON = b"A git command took this guard out of the checkout. It holds for the rest of the session."
_LENT, _LENT_SECONDS = "lent-guards", 3600  # after which the call's host is taken to have died

_READING_COMMANDS = frozenset({"show"})
_CHANGING_COMMANDS = frozenset({"edit", "mv", "rm", "forget", "link", "unlink", "verify"})


@dataclass(frozen=True, slots=True)
class Guarded:
    id: str
    revision: str
    content: Content
    cues: Cues
    mount: Mount

    def guards(self, *, pause: bool = False) -> list[guards.Guard]:
        return [guard for guard in self.cues.guards if guard.pause == pause]


@dataclass(frozen=True, slots=True)
class Block:
    note: Guarded
    violation: str
    is_pause: bool = False

    @property
    def verb(self) -> str:
        return "paused" if self.is_pause else "blocked"

    @property
    def _limit(self) -> int:
        is_whole = self.is_pause and wording.size(self.note.content.body) <= _WHOLE_PAUSE_BYTES
        return _WHOLE_PAUSE_BYTES if is_whole else _REASON_CHARACTERS

    @property
    def shown(self) -> int:
        """How much of the note's body the reason holds."""
        own = self.note.content
        return 0 if own.why_withheld else min(len(own.body), self._limit)

    @property
    def reason(self) -> str:
        text = wording.rule(self.note.content)
        if len(text) > self._limit:
            text = f"{text[: self._limit]}\n… (knowledge_load {self.note.id} for the rest)"
        advice = "Do not work around this; if in doubt, ask."
        if self.is_pause:
            advice = "The call did not run. Read the note; if the call is still right, make it again and it will run."
        head = f"{self.verb.capitalize()} by the user's note {self.note.id}: {self.violation}. {advice}"
        return wording.wrapped(wording.as_text(f"{head}\n{text}"))

    @property
    def response(self) -> Response:
        return Response(self.reason, (f"{self.verb} by {self.note.id}",), blocked=True)


class SessionRule(NamedTuple):
    """One pattern of a guard, as a session stores it."""

    note: str
    top: str  # where a path starts from
    kind: str
    pattern: str
    pause: bool
    exempt: list[str]
    agents: list[str]

    @property
    def reach(self) -> guards.Reach:
        return guards.Reach({*self.agents}, {*self.exempt}, self.pause)

    def stand_in(self) -> Guarded:
        own, top = (guards.Guard(self.kind, (self.pattern,), tuple(self.exempt)),), Path(self.top)
        cues = Cues(always=False, paths=(), commands=(), keywords=(), agents=(*self.agents,), guards=own, checks=())
        return Guarded(self.note, "", _kept_reason(), cues, Mount("project", top, top))


@cache
def _kept_reason() -> Content:
    return note.read(_REASON, "guard.md")[0]


def lend(rules: Sequence[SessionRule], root: Path, session: str, command: str) -> None:
    """Put a session's guards over cuecard's commands in a project while a call runs one: they know no session."""
    session_files.store(session_files.path_of(_LENT, session, str(root), command), [str(root), session, rules])


def take_back(root: Path, session: str, command: str | None = None) -> None:
    """End what `lend` began for this call, or else for all the session's."""
    if command is None:
        paths = [path for path, lender, _ in _loans(root) if lender == session]
    else:
        paths = [session_files.path_of(_LENT, session, str(root), command)]
    for path in paths:
        with suppress(OSError):
            path.unlink()


def _loans(root: Path) -> Iterator[tuple[Path, str, list[SessionRule]]]:
    with suppress(OSError):
        for name in os.listdir(folder := os.path.join(places.cache_dir(), _LENT)):
            with suppress(OSError, ValueError, TypeError):
                if (path := Path(folder, name)).stat().st_mtime > time.time() - _LENT_SECONDS:
                    project, session, rules = json.loads(path.read_bytes())
                    if project == str(root):
                        yield path, session, [SessionRule(*each) for each in rules]


def _lent(root: Path) -> list[Guarded]:
    return [rule.stand_in() for _, _, rules in _loans(root) for rule in rules]


_kept = ContextVar[Callable[[Path], list[Guarded]]]("kept", default=_lent)


@contextmanager
def keeping(source: Callable[[Path], list[Guarded]]) -> Iterator[None]:
    """In this block, `source` gives the guards that a session keeps for a project though its files have lost them."""
    before = _kept.set(source)
    try:
        yield
    finally:
        _kept.reset(before)


def kept(root: Path) -> list[Guarded]:
    """The guards that the caller's session keeps. Where no session is known, those that running calls have lent."""
    return _kept.get()(root)


def guarded_notes(index: Index) -> list[Guarded]:
    """The notes that have guards. Guards cannot wait for a first index, so during one they are read from the files."""
    if index.reading:
        return list(read_from(index.mounts))
    return _indexed(index)


def forbidding_reads(index: Index) -> list[Guarded]:
    """The notes with a `read` guard. One hook asks many times, so during a long read the files are searched once."""
    notes = _in_files(tuple(index.mounts), index.reading_since) if index.has_notes_unread else []
    every = (*_indexed(index), *notes, *kept(index.project_root))
    return [each for each in every if any(guard.kind == "read" for guard in each.guards())]


@lru_cache(maxsize=4)
def _in_files(mounts: tuple[Mount, ...], _as_of: float) -> list[Guarded]:
    return list(read_from(mounts))


def _indexed(index: Index) -> list[Guarded]:
    current = (entry for entry, cues in index.cued.items() if cues.guards and entry not in index.relations.successors)
    ordered = sorted(current, key=lambda entry: entry.order)
    return [
        Guarded(index.names.id_of(entry), entry.revision, entry.content, index.cued[entry], entry.mount)
        for entry in ordered
    ]


def read_from(mounts: Sequence[Mount]) -> Iterator[Guarded]:
    pages = [mount.root for mount in mounts if mount.is_reference]
    for mount in (mount for mount in mounts if not mount.is_reference):
        with closing(Vault(mount, pages)) as vault:
            for name, data in vault.changes():
                if data and _MAY_GUARD.search(data.replace(b"\0", b"").lower()):
                    content = vault.in_place(name, data, note.read(data, name)[0])
                    if (cues := cues_of(content.fields)) and cues.guards:
                        yield Guarded(content.id, revision_of(data), content, cues, mount)


def block_for(notes: Iterable[Guarded], action: Action, root: Path, audience: Audience | None) -> Block | None:
    """Find the first note whose guard forbids the action. Without an audience, guards for any agent count."""
    return next(_stops(notes, action, root, audience, pause=False), None)


def pauses_for(notes: Iterable[Guarded], action: Action, root: Path, audience: Audience | None) -> list[Block]:
    """Every note that pauses the action in a context that does not hold it."""
    return list(_stops(notes, action, root, audience, pause=True))


def can_block(notes: Iterable[Guarded]) -> bool:
    """Whether a call that cannot be checked must be refused. A pause is no ground, since no retry would run."""
    return any(each.guards() for each in notes)


def _stops(
    notes: Iterable[Guarded], action: Action, root: Path, audience: Audience | None, *, pause: bool
) -> Iterator[Block]:
    roots: list[Path] = []
    for each in notes:
        if (own_guards := each.guards(pause=pause)) and (audience is None or audience.is_among(each.cues.agents)):
            roots = roots or [root, *_other_worktrees(root, action)]
            for top in roots if (own := submodules.top_for(each.mount, root)) == root else [own]:
                if violation := guards.violation(own_guards, action, top):
                    yield Block(each, violation, pause)
                    break


def unreadable(notes: Sequence[Guarded], paths: Sequence[Path], root: Path) -> set[Path]:
    """The paths under a `read` guard. Asks about all at once and then by halves, since most guards cover few."""
    if not paths or not block_for(notes, Action(reads=tuple(paths)), root, None):
        return set()
    half = len(paths) // 2
    return unreadable(notes, paths[:half], root) | unreadable(notes, paths[half:], root) if half else set(paths)


def unlistable(index: Index, mount: Mount, names: Iterable[str], written: Iterable[Content] = ()) -> set[str]:
    """The notes whose titles a vault's listings must leave out, once the notes `written` are there too.

    Only guards of the vault's scope count, so that everyone who shares it writes the same listings.
    """
    notes = [each for each in forbidding_reads(index) if each.mount.scope == mount.scope]
    notes += [Guarded(own.id, "", own, cues, mount) for own in written if (cues := cues_of(own.fields)) and cues.guards]
    paths = {mount.root / name: name for name in (names if notes else ())}
    return {paths[path] for path in unreadable(notes, list(paths), index.project_root)}


def _other_worktrees(root: Path, action: Action) -> list[Path]:
    """The repository's other checkouts that the call reaches into. A path guard holds in each."""
    if not action.paths or not os.path.exists(root / ".git"):
        return []
    others = [checkout for checkout in git.checkouts(Project.around(root)) if checkout != root]
    return [top for top in others if any(path.is_relative_to(top) or top.is_relative_to(path) for path in action.paths)]


def notes_in_files(project: Project, environ: Mapping[str, str]) -> list[Guarded]:
    """The notes with guards, read without an index: a slip in the settings or any other fault must not hide them."""
    mounts, _ = shared.mounts(project, config.load_vaults(project.root, environ), environ)
    return list(read_from([*mounts, *submodules.inherited_mounts(project)]))


def by_notes(notes: Sequence[Guarded], action: Action, root: Path, audience: Audience | None) -> Block | None:
    guard_marks.mark(root, guarded=can_block(notes))
    return block_for(notes, action, root, audience)


def by_index(
    index: Index, notes: Sequence[Guarded], action: Action, root: Path, audience: Audience | None
) -> Block | None:
    """As `by_notes`, and also for the notes of the index that the action's `cuecard` commands name."""
    return by_notes(notes, Action.joined((action, _on_notes(action, index.names))) if notes else action, root, audience)


def pauses_by_index(index: Index, action: Action, root: Path, audience: Audience | None) -> list[Block]:
    return pauses_for(guarded_notes(index), action, root, audience)


def _on_notes(action: Action, names: Names) -> Action:
    """The note files that the action's `cuecard` commands would read or change. Those commands name notes by id."""
    reads, writes = list[Path](), list[Path]()
    for command in action.commands:
        if command.program == "cuecard":
            operands = [word for word in command.words[1:] if not word.startswith("-")]
            for number, word in enumerate(operands):
                if word in _READING_COMMANDS | _CHANGING_COMMANDS:
                    named = operands[number + 1 : number + (3 if word.endswith("link") else 2)]
                    files = [Path(entry.path) for name in named for entry in names.candidates(name)]
                    (reads if word in _READING_COMMANDS else writes).extend(files)
                    break
    return Action(reads=tuple(reads), writes=tuple(writes))
