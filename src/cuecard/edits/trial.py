"""Try new checks on the latest edits and on the repository, and say what they match. No line is ever quoted."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import field
from itertools import islice
from pathlib import Path

from cuecard.delivery.checks import lines, proposals, tree
from cuecard.delivery.checks.lines import Added, Version
from cuecard.delivery.checks.rules import Rule
from cuecard.delivery.view import View
from cuecard.edits.protection import Protection
from cuecard.errors import CuecardError
from cuecard.memory import changes
from cuecard.memory.observation import EDIT
from cuecard.shell.code_patterns import Source
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.phrases import counted, shortened

_SECONDS = 2.0  # for the repository's files
_GIT_SECONDS = 2.0
_RECENT_SECONDS = 12 * 3600
_MOST_EDITS, _MOST_CHANGED_FILES, _MOST_FILES = 20, 200, 200_000
_SHOWN = 3


@dataclass(frozen=True, slots=True)
class _Edit:
    """What was lately added to a file. A recorded one has only those lines, without their indents."""

    name: str
    lines: list[str]
    added: Added
    is_recorded: bool = False
    is_trimmed: bool = False


@dataclass(slots=True)
class Verdict:
    rule: Rule
    edited: list[str] = field(default_factory=list)  # the files of the recent edits, the latest first
    caught: list[tuple[str, int | None]] = field(default_factory=list)  # with no line if it is no longer there
    matches: list[tuple[str, int]] = field(default_factory=list)  # in the files as they stand
    files: int = 0  # that the check is about
    companions: int = 0
    is_partial: bool = False
    saw_only_part: bool = False  # of an edit that is no longer in the work tree

    @property
    def older(self) -> list[tuple[str, int]]:
        caught = set(self.caught)
        return [each for each in self.matches if each not in caught]

    @property
    def is_doubtful(self) -> bool:
        """Whether anything suggests that the check is not what was meant."""
        if self.rule.check.is_on_lines:
            return not self.caught and bool(self.edited or not self.files)
        return not self.files or (self.rule.check.kind == "also_change" and not self.companions)

    def __str__(self) -> str:
        check = self.rule.check
        said = f"{self._on_edits()} {self._on_lines()}" if check.is_on_lines else self._on_files()
        partial = " The count is partial, as the repository is large." if self.is_partial else ""
        return f"The check `{shortened(check.pattern, 80)}` {said}{partial}"

    def _on_edits(self) -> str:
        if self.caught:
            places = [
                f"{name}:{at + 1}" if at is not None else f"{name} (not in the file now)" for name, at in self.caught
            ]
            return f"catches the recent edit: {_some(places)}."
        if not self.edited:
            return "had no recent edit to be tried on."
        why = "" if any(map(self.rule.covers, self.edited)) else ", which its paths leave out"
        why += ", as far as that was recorded" if self.saw_only_part else ""
        return f"does not catch the recent edit of {_some(self.edited)}{why}."

    def _on_lines(self) -> str:
        if not (self.files or self.is_partial):
            return "Its paths fit no file in the repository."
        found = f"In the repository it matches {counted(len(self.matches), 'line')}"
        if not (self.matches or self.caught) and self.rule.check.kind == "syntax":
            return f"{found}. `syntax` needs a whole expression or statement; for less than that, use `added`."
        if not (older := [f"{name}:{at + 1}" for name, at in self.older]):
            return f"{found}."
        which = "Old lines" if len(older) == len(self.matches) else f"The {len(older):,} from before"
        return f"{found}. {which} will not count: {_some(older)}."

    def _on_files(self) -> str:
        def existing(count: int) -> str:
            return counted(count, "existing file") if count else "no existing file"

        said = f"is asked for when one of {existing(self.files)} changes" if self.files else "is about no existing file"
        said += f". It names {existing(self.companions)}" if self.rule.check.kind == "also_change" else ""
        causes = [name for name in self.edited if self.rule.covers(name)]
        return f"{said}. The recent edit of {_some(causes)} calls for it." if causes else f"{said}."


def verdicts(rules: Sequence[Rule], view: View, protection: Protection) -> list[Verdict]:
    """What each check finds. Files under a `read` guard are left out."""
    root, found = view.project.root, [Verdict(rule) for rule in rules]
    vaults = [mount.root for mount in view.index.mounts if not mount.is_reference and mount.root != root]

    def is_work(name: str) -> bool:
        return any(rule.check.paths and rule.covers(name) for rule in rules) or not any(
            map((root / name).is_relative_to, vaults)
        )

    def hidden(names: set[str]) -> set[str]:
        unreadable = protection.unreadable([root / name for name in names])
        return {name for name in names if root / name in unreadable}

    edits = [edit for edit in (*_proposed(root), *_uncommitted(root), *_recorded(view)) if is_work(edit.name)]
    left_out = hidden({edit.name for edit in edits})
    edits = [edit for edit in edits if edit.name not in left_out]
    edited = list(dict.fromkeys(edit.name for edit in edits))
    in_tree = {edit.name for edit in edits if edit.added and not edit.is_recorded}
    _count(found, root, edited)
    left_out = hidden({name for verdict in found for name, _ in verdict.matches})
    for verdict in found:
        verdict.edited = edited
        verdict.matches = [each for each in verdict.matches if each[0] not in left_out]
        for edit in edits if verdict.rule.check.is_on_lines else ():
            if verdict.rule.covers(edit.name) and all(name != edit.name for name, _ in verdict.caught):
                verdict.caught += [(edit.name, at) for at in _caught(verdict, edit)]
                verdict.saw_only_part |= edit.is_trimmed and edit.name not in in_tree
    return found


def _proposed(root: Path) -> Iterator[_Edit]:
    """The edits that were never made, as when the user refused one."""
    for proposal in proposals.unmade(root):
        texts = "\n".join(new for _, new in proposal.edits).split("\n")
        old = {line for was, _ in proposal.edits for line in was.split("\n")} | {*Version.at(proposal.path).lines}
        if new := {at: False for at, line in enumerate(texts) if line not in old}:
            yield _Edit(proposal.path.relative_to(root).as_posix(), [*texts, ""], new, is_recorded=True)


def _uncommitted(root: Path) -> Iterator[_Edit]:
    """The recent changes that the work tree holds, whoever made them. The latest come first."""
    listing = tree.listing(root, _GIT_SECONDS) if git.checkout(root) else None
    if listing is None:
        return
    times = {}
    for name in listing.names:
        with suppress(OSError):
            times[name] = os.lstat(root / name).st_mtime
    recent = sorted((n for n in times if times[n] > time.time() - _RECENT_SECONDS), key=lambda n: -times[n])
    until = time.time() + _SECONDS
    for name, old in (tree.versions(root, listing.head, recent[:_MOST_CHANGED_FILES], _GIT_SECONDS) or {}).items():
        if time.time() < until and (new := Version.at(root / name)).lines:
            yield _Edit(name, new.lines, lines.added(old.digests, new.digests))


def _recorded(view: View) -> Iterator[_Edit]:
    """The latest edits that were captured, which may since have been undone or committed."""
    root, steps = view.project.root, []
    with suppress(CuecardError):  # the note is saved, whatever ails the observations
        view.past.catch_up(1)
        where = f"source = '{EDIT}' AND at > ? AND ifnull(checkout, '') IN ('', ?)"
        since = time.time() - _RECENT_SECONDS
        steps = view.past.store.steps(where, since, str(root), order="at DESC", limit=_MOST_EDITS)
    names = sorted({name for step in steps for name in step.draft.files if not os.path.isabs(name)})
    committed = tree.versions(root, "HEAD", names) or {}
    committed_at = changes.last_commit_at(root) if committed else 0
    for step in steps:
        added, removed = changes.added_and_removed(step.draft.text.split("\n"))
        for name in (name for name in step.draft.files if name in names):
            # A file that is written whole is recorded with its old lines.
            was = committed[name].lines if name in committed and committed_at < step.sighting.at else ()
            old = {*removed, *map(str.strip, was)}
            new = {at: False for at, line in enumerate(added) if line not in old}
            is_trimmed = len(step.draft.text) > view.settings.observation_characters // 3  # near its room
            # Go reads no statement that lacks its line end.
            yield _Edit(name, [*added, ""], new, is_recorded=True, is_trimmed=is_trimmed)


def _caught(verdict: Verdict, edit: _Edit) -> Sequence[int | None]:
    """Where an edit breaks the check."""
    rule = verdict.rule
    broken = rule.broken_lines(Source(edit.name, edit.lines), edit.added)
    if not edit.is_recorded:
        return broken
    broken += rule.broken_lines(Source(edit.name, [f"    {line}" for line in edit.lines]), edit.added)
    if not broken:
        return []
    texts, now = {edit.lines[at] for at in broken}, Version.at(rule.root / edit.name).lines
    standing = {at for at, line in enumerate(now) if line.strip() in texts}
    return [at for name, at in verdict.matches if name == edit.name and at in standing] if standing else [None]


def _count(found: Sequence[Verdict], root: Path, first: Sequence[str]) -> None:
    """Go through the project's files for as long as there is time, beginning with `first`."""
    until = time.time() + _SECONDS
    if git.checkout(root) is None:
        names = list(islice(tree.walked(root), _MOST_FILES + 1))
        is_partial = len(names) > _MOST_FILES
    else:
        listed = git.output(root, "ls-files", "-z", "-co", "--exclude-standard", seconds=_GIT_SECONDS)
        names, is_partial = os.fsdecode(listed or b"").split("\0")[:-1], listed is None
    for name in dict.fromkeys((*filter(set(names).__contains__, first), *names)):
        if time.time() > until:
            is_partial = True
            break
        source = None
        for verdict in found:
            verdict.companions += verdict.rule.is_companion(name)
            if verdict.rule.covers(name):
                verdict.files += 1
                if verdict.rule.check.is_on_lines:
                    source = source or Source(name, Version.at(root / name).lines)
                    every = dict.fromkeys(range(len(source.lines)), False)
                    verdict.matches += [(name, at) for at in verdict.rule.broken_lines(source, every)]
    for verdict in found:
        verdict.is_partial = is_partial


def _some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else ""
    return ", ".join(shortened(item, 200) for item in items[:_SHOWN]) + more
