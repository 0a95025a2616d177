"""What became of recorded edits: whether a later edit undid them, and whether the work tree still holds them."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from cuecard.memory.observation import EDIT, UNSCREENED, Draft, Sighting
from cuecard.memory.store import Step
from cuecard.system import git, redaction
from cuecard.system.files import decode
from cuecard.system.project import Project

_GIT_SECONDS = 0.5
_FILE_BYTES = 2_000_000
_MOST_FILES = 100
_LAYOUT = str.maketrans("", "", " \t\r\"',;…")  # what a formatter may change


def added_and_removed(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    return [line[2:] for line in lines if line[:2] == "+ "], [line[2:] for line in lines if line[:2] == "- "]


def undoes(later: Draft, edit: Draft) -> bool:
    if edit.source != EDIT or later.source != EDIT or set(edit.files).isdisjoint(later.files):
        return False
    (added, removed), (put_back, taken_out) = _net([edit]), _net([later])
    # Where lines were only added, replacing them refines the edit.
    return bool(added or removed) and added <= taken_out and removed <= put_back and bool(removed or not put_back)


def lasting(steps: Iterable[Step]) -> list[Step]:
    """Drop each edit that a later step undid, and that later step too if it did nothing else."""
    kept: list[Step] = []
    for step in steps:
        undone = next((each for each in kept[:-50:-1] if undoes(step.draft, each.draft)), None)
        if undone is not None:
            kept.remove(undone)
        if undone is None or any(_net([undone.draft, step.draft])):
            kept.append(step)
    return kept


def was_made(edit: Draft, root: Path, when: Sighting) -> bool:
    """Whether the edit was made in this work tree. Only then does its absence show that it was taken back."""
    with suppress(OSError, ValueError):
        rewritten = max((root / name).stat().st_mtime for name in edit.files) > when.at
        return rewritten or not _is_undone(*_net([edit]), _content(root, edit.files))
    return False


def undone_files(edits: Iterable[Step], root: Path | None = None) -> set[str]:
    """The files that no longer hold what these edits, taken together, made of them."""
    by_files = defaultdict(list)
    for checkout, steps in _by_checkout(edits, root).items():
        for step in steps:
            by_files[checkout, step.draft.files].append(step.draft)
    return {
        name
        for (checkout, files), drafts in list(by_files.items())[-_MOST_FILES:]
        if _is_undone(*_net(drafts), _content(checkout, files))
        for name in files
    }


def is_reverted_in_git(edits: Sequence[Step]) -> bool:
    """Whether a tracked file has lost one of the edits. An untracked one may just be missing, as in a new checkout."""
    return any(
        git.output(checkout, "--literal-pathspecs", "ls-files", "--", *names, seconds=_GIT_SECONDS)
        for checkout, steps in _by_checkout(edits, None).items()
        if (names := undone_files(steps))
    )


def uncommitted_files(edits: Sequence[Step], root: Path, committed_at: float) -> set[str]:
    """The edited files that git shows as uncommitted. Where git cannot tell, those edited after `committed_at`."""
    found = {name for step in edits if step.sighting.at > committed_at for name in step.draft.files}
    for checkout, steps in _by_checkout(edits, root).items():
        names = {name for step in steps for name in step.draft.files if not Path(name).is_absolute()}
        status = ("--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "-z", "-uall", "--no-renames")
        if names and (listed := git.output(checkout, *status, "--", *names, seconds=_GIT_SECONDS)) is not None:
            changed = [f"/{line[3:]}" for line in listed.decode(errors="replace").split("\0") if line]
            found = (found - names) | {name for name in names if any(each.endswith(f"/{name}") for each in changed)}
    return found


def last_commit_at(root: Path) -> float:
    return float(git.output(root, "log", "-1", "--no-show-signature", "--format=%ct", seconds=_GIT_SECONDS) or 0)


def _by_checkout(edits: Iterable[Step], root: Path | None) -> dict[Path, list[Step]]:
    """Group edits by work tree, if it still exists on their branch. `root` stands in where 0.1.0 recorded none."""
    found = defaultdict(list)
    for step in edits:
        draft = step.draft
        unrecorded = root and draft.verdict == UNSCREENED and all(os.path.exists(root / name) for name in draft.files)
        if draft.source == EDIT and (checkout := draft.checkout or (root if unrecorded else None)):
            found[Path(checkout)].append(step)
    branches = {checkout: Project.around(checkout).branch for checkout in found if checkout.is_dir()}
    return {at: [step for step in found[at] if step.sighting.branch == branch] for at, branch in branches.items()}


def _net(edits: Iterable[Draft]) -> tuple[set[str], set[str]]:
    """The lines that the edits add and remove in all, as far as their texts show them."""
    added, removed = set[str](), set[str]()
    for edit in edits:
        plus, minus = (
            {line.partition(redaction.MASK)[0].translate(_LAYOUT) for line in lines} - {""}
            for lines in added_and_removed(edit.text.split("\n"))
        )
        plus, minus = plus - minus, minus - plus
        added, removed = (added - minus) | (plus - removed), (removed - plus) | (minus - added)
    return added, removed


def _is_undone(added: set[str], removed: set[str], content: str | None) -> bool:
    """Whether the content has lost a change, by its longest lines (short ones recur). One built on is not undone."""
    if content is None:
        return bool(added)
    if not added:
        return bool(removed) and all(line in content.split("\n") for line in removed)
    content = content.replace("\n", "")
    new, old = (max(sorted(lines), key=len, default="") for lines in (added, removed))
    return old in content and (new not in content or (new in old and content.count(new) == content.count(old)))


def _content(root: Path, files: Sequence[str]) -> str | None:
    """The files' text, without what a formatter may change. None if they are all gone."""
    texts = []
    for path in (root / name for name in files):
        with suppress(OSError, ValueError):
            if path.is_file():
                with path.open("rb") as file:
                    texts.append(decode(file.read(_FILE_BYTES)).text.translate(_LAYOUT))
    return "\n".join(texts) if texts else None
