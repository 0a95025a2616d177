"""Ask git which files may have changed, and what they held. Files are named from the project's top."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from cuecard.delivery.checks.lines import Version
from cuecard.notes.vault import is_skipped_folder
from cuecard.system import git
from cuecard.system.classes import dataclass

MAX_FILES = 2000  # that differ from the last commit, or that a folder without git has

_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
_FIELDS = {"1": 8, "u": 10, "?": 1}  # before the name, by the kind of row
_SECONDS = 1


@dataclass(frozen=True, slots=True)
class Listing:
    head: str  # the commit that is checked out, if there is one
    names: list[str]  # of the files that differ from it


def listing(root: Path, seconds: float) -> Listing | None:
    """The files that are not as the last commit has them; without git, all. None if they cannot be told in time."""
    if (top := git.checkout(root)) is None:
        names = list(islice(walked(root), MAX_FILES + 1))
        return Listing("", names) if len(names) <= MAX_FILES else None
    printed = git.output(root, "--no-optional-locks", *_STATUS, "--ignore-submodules", "--", ".", seconds=seconds)
    if printed is None:
        return None
    rows = _rows(printed)
    head = next((row.split()[-1] for row in rows if row.startswith("# branch.oid") and "(" not in row), "")
    prefix = "" if root == top else f"{root.relative_to(top).as_posix()}/"
    named = (row.split(" ", _FIELDS[row[0]])[-1] for row in rows if row[0] in _FIELDS)
    return Listing(head, [name.removeprefix(prefix) for name in named if not name.endswith("/")])


def committed(root: Path, earlier: str, later: str) -> list[str]:
    """The files in which two commits differ."""
    arguments = ("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--relative", "--root")
    return _rows(git.output(root, *arguments, *filter(None, (earlier, later)), seconds=_SECONDS))


def on_branch(root: Path) -> list[str]:
    """The files that this branch's commits add or change, since it left the main one. None on that one itself."""
    mains = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master")
    listed = git.output(root, "for-each-ref", "--format=%(refname) %(symref)", *mains, seconds=_SECONDS)
    found = sorted((row.split()[-1] for row in os.fsdecode(listed or b"").splitlines()), key=lambda ref: ref in mains)
    if not found or git.branch(git.checkout(root) or root) in {ref.rpartition("/")[2] for ref in found}:
        return []
    arguments = ("diff", "-z", "--name-only", "--no-renames", "--diff-filter=AM", "--relative", f"{found[0]}...HEAD")
    return _rows(git.output(root, *arguments, "--", seconds=_SECONDS))


def versions(
    root: Path, commit: str, names: Sequence[str], seconds: float = _SECONDS, variables: Mapping[str, str] = {}
) -> dict[str, Version] | None:
    """The files as a commit has them. None if git did not say."""
    asked = [name for name in names if "\n" not in name] if commit else []
    given = b"".join(os.fsencode(f"{commit}:./{name}\n") for name in asked)
    data = git.output(root, "cat-file", "--batch", given=given, seconds=seconds, variables=variables) if asked else b""
    if data is None:
        return None
    found, at = dict.fromkeys(names, Version.of(None)), 0
    for name in asked:
        end = data.find(b"\n", at)
        size, at = data[at:end].rpartition(b" ")[2], end + 1
        if size.isdigit():
            found[name] = Version.of(data[at : at + int(size)])
            at += int(size) + 1
    return found


def ignored(root: Path, names: Iterable[str]) -> set[str]:
    given = b"".join(os.fsencode(f"./{name}\0") for name in names)
    if not given or git.checkout(root) is None:
        return set()
    printed = git.output(root, "check-ignore", "-z", "--stdin", given=given, seconds=_SECONDS)
    return {name.removeprefix("./") for name in _rows(printed)}


def name_of(path: Path, root: Path) -> str:
    """A file's name from the project's top. Empty for a folder, and for a file of git's or of another checkout."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root) or os.path.isdir(real) or git.checkout(real.parent) != git.checkout(root):
        return ""
    return "" if ".git" in real.relative_to(root).parts else real.relative_to(root).as_posix()


def _rows(printed: bytes | None) -> list[str]:
    return [row for row in os.fsdecode(printed or b"").split("\0") if row]


def walked(root: Path) -> Iterable[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not is_skipped_folder(name)]
        yield from (Path(folder, name).relative_to(root).as_posix() for name in names)
