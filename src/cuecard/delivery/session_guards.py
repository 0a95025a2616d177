"""Follow a project's guards through a session, so that none goes in silence.

Only the user may loosen a guard. So one that goes while the agent's own git command moves the checkout is kept for the
session. Any other loss is the user's doing, and counts at once. Either way the user is told, once.
"""

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import field, replace
from itertools import islice
from pathlib import Path

from cuecard.delivery import guard_notes, session_files
from cuecard.delivery.guard_notes import Guarded, SessionRule
from cuecard.events import AfterTool, BeforeTool, Event, Prompt, ToolCall
from cuecard.index.index import Index
from cuecard.notes import submodules
from cuecard.shell.guards import covers
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.phrases import shortened
from cuecard.system.project import Project

_GIT = ("git", "gh")
_NAMES_CHARACTERS = 200
_MOST_TRIED = 16  # new patterns, in place of one that has gone
_SAVING_SECONDS = 0.3  # an editor empties a file, or moves it aside, before it writes the new text
_KEPT = "Git took away guards of {}. They hold for the rest of this session."
_GONE = "Guards of {} were removed or loosened, and no longer hold as they did."


@dataclass(slots=True)
class _State:
    seen: list[SessionRule] = field(default_factory=list)  # in the files, at the last look
    kept: list[SessionRule] = field(default_factory=list)
    git_stamp: str = ""  # at the last look
    untold: list[str] = field(default_factory=list)


class SessionGuards:
    def __init__(self, session: str, root: Path) -> None:
        self._session, self.root = session, root
        self._roots_file = session_files.path_of("guards", session)
        self._file = session_files.path_of("guards", session, str(root))
        # It is there from the hook before a git command until a result or a prompt.
        self._git_runs = self._file.with_suffix(".git")
        self._state = _State()
        with suppress(OSError, ValueError, TypeError):
            seen, kept, stamp, untold = json.loads(self._file.read_bytes())
            self._state = _State(
                [SessionRule(*each) for each in seen], [SessionRule(*each) for each in kept], stamp, [*untold]
            )

    def look(self, index: Index, event: Event) -> list[Guarded]:
        """The notes with guards, and stand-ins for those that git took away."""
        notes = guard_notes.guarded_notes(index)
        if _lacking(self._state.seen, seen := _rules(notes, self.root)):
            time.sleep(_SAVING_SECONDS)
            index.refresh(time.monotonic() + _SAVING_SECONDS)
            notes = guard_notes.guarded_notes(index)
            seen = _rules(notes, self.root)
        self._compare(seen, event)
        for other in self.emptied():
            other._compare([], event)
        return notes + self.kept()

    def emptied(self) -> list["SessionGuards"]:
        """Those of the session's other projects that have lost all their notes, so that no hook opens them any more."""
        others = (root for root in map(Path, self._roots()) if root != self.root and os.path.isdir(root))
        return [SessionGuards(self._session, root) for root in others if not _has_notes(root)]

    def _compare(self, seen: list[SessionRule], event: Event) -> None:
        """Keep or report each guard that has gone since the last look."""
        old = self._state
        if not (seen or old.seen or old.kept):
            return
        new = replace(old, seen=seen, git_stamp=_git_stamp(self.root))
        if seen != old.seen:
            lost = _lacking([*old.kept, *old.seen], seen)
            if new.git_stamp != old.git_stamp and self.follows_git(event):
                new.kept = [rule for rule in lost if not rule.pause]  # a pause has no use without its note
            else:
                edited = {rule.note for rule in (*_lacking(old.seen, seen), *_lacking(seen, old.seen))}
                new.kept = [rule for rule in _lacking(old.kept, seen) if rule.note not in edited]
            taken, gone = _lacking(new.kept, old.kept), _lacking(lost, new.kept)
            gone = [rule for rule in gone if not _is_widened(rule, _lacking(seen, old.seen))]
            new.untold = [*old.untold, *_lines(_KEPT, taken), *_lines(_GONE, gone)]
            if str(self.root) not in (roots := self._roots()):
                session_files.store(self._roots_file, [*roots, str(self.root)])
        self._store(new)
        if isinstance(event, Prompt):
            guard_notes.take_back(self.root, self._session)
        elif isinstance(event, AfterTool) or (isinstance(event, BeforeTool) and event.has_run):
            guard_notes.take_back(self.root, self._session, event.call.command)
        if not isinstance(event, BeforeTool):
            with suppress(OSError):
                self._git_runs.unlink()

    def kept(self) -> list[Guarded]:
        return [rule.stand_in() for rule in self._state.kept]

    def expect(self, call: ToolCall) -> None:
        """Take note of a call that is about to run, as another's hook may come before its own result."""
        with suppress(OSError):
            if self._state.seen and _runs(call, *_GIT):
                self._git_runs.touch()
        at_risk = self._state.seen if self._state.seen and _runs(call, *_GIT) else []
        if (rules := [*self._state.kept, *(rule for rule in at_risk if not rule.pause)]) and _runs(call, "cuecard"):
            guard_notes.lend(rules, self.root, self._session, call.command)

    def news(self) -> list[str]:
        """What the user is yet to be told. It counts as told from now on."""
        untold = []
        for each in (self, *self.emptied()):
            untold += each._state.untold
            each._store(replace(each._state, untold=[]))
        return list(dict.fromkeys(untold))

    def _roots(self) -> list[str]:
        """The projects whose guards the session has had."""
        with suppress(OSError, ValueError, TypeError):
            return list(map(str, json.loads(self._roots_file.read_bytes())))
        return []

    def follows_git(self, event: Event) -> bool:
        """Whether the agent's git command has just run, or may still be running."""
        if not isinstance(event, BeforeTool | AfterTool):
            return False
        has_run = isinstance(event, AfterTool) or event.has_run
        return (has_run and _runs(event.call, *_GIT)) or os.path.exists(self._git_runs)

    def _store(self, state: _State) -> None:
        if state != self._state:
            self._state = state
            session_files.store(self._file, [state.seen, state.kept, state.git_stamp, state.untold])


def keeping(session: str) -> AbstractContextManager[None]:
    """In this block, deliveries and cuecard's own tools also obey the guards that the session keeps."""
    return guard_notes.keeping(lambda root: SessionGuards(session, root).kept() if session else [])


def _rules(notes: Sequence[Guarded], root: Path) -> list[SessionRule]:
    return [
        SessionRule(each.id, top, guard.kind, pattern, guard.pause, [*guard.exempt], [*each.cues.agents])
        for each in notes
        for top in [str(submodules.top_for(each.mount, root))]
        for guard in each.cues.guards
        for pattern in guard.patterns
    ]


def _lacking(rules: Iterable[SessionRule], among: Iterable[SessionRule]) -> list[SessionRule]:
    """The rules that none of the others includes, whichever note has it."""
    alike: dict[tuple[str, str, str], list[SessionRule]] = {}
    for rule in among:
        alike.setdefault((rule.top, rule.kind, rule.pattern), []).append(rule)
    return [
        rule
        for rule in rules
        if not any(other.reach.includes(rule.reach) for other in alike.get((rule.top, rule.kind, rule.pattern), ()))
    ]


def _is_widened(rule: SessionRule, new: Iterable[SessionRule]) -> bool:
    alike = (
        other for other in new if (other.top, other.kind) == (rule.top, rule.kind) and other.reach.includes(rule.reach)
    )
    return any(covers(rule.kind, other.pattern, rule.pattern, Path(rule.top)) for other in islice(alike, _MOST_TRIED))


def _lines(template: str, rules: Sequence[SessionRule]) -> list[str]:
    names = ", ".join(dict.fromkeys(rule.note for rule in rules))
    return [template.format(shortened(names, _NAMES_CHARACTERS))] if rules else []


def _has_notes(root: Path) -> bool:
    project = Project.around(root)
    return project.root == root and project.has_notes


def _runs(call: ToolCall, *programs: str) -> bool:
    return any(command.program in programs for command in call.action().with_aside.commands)


def _git_stamp(root: Path) -> str:
    """A value that changes when git moves the checkout: to another commit, through a stash, or to a sparse part."""
    if (top := git.checkout(root)) is None or not (stamp := [*git.head_stamp(top)]):
        return ""
    own = git.own_dir(top)
    for path in ((git.common_dir(top) or own) / "logs/refs/stash", own / "info/sparse-checkout", own / "logs/HEAD"):
        with suppress(OSError):
            stamp.append(path.stat().st_mtime_ns)
    return str(stamp)
