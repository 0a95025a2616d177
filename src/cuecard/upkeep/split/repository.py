"""What a split asks of git. Outside a repository, files are listed from the disk and the other answers are empty."""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from cuecard.notes.vault import is_skipped_folder
from cuecard.system import git
from cuecard.system.project import Project

_MAX_FILES = 50_000  # of a folder without git, where nothing says what is ignored


def files(project: Project) -> list[str]:
    """List the project's files, as paths from its top with `/`."""
    if (listed := _git(project, "ls-files", "-z", "--cached", "--others", "--exclude-standard")) is not None:
        return sorted(set(filter(None, listed.split("\0"))))
    found: list[str] = []
    for folder, folders, names in os.walk(project.root):
        kept = (name for name in folders if name not in (".git", ".venv") and not is_skipped_folder(name.lstrip(".")))
        folders[:] = sorted(kept) if len(found) < _MAX_FILES else []
        found += [Path(folder, name).relative_to(project.root).as_posix() for name in sorted(names)]
    return found


def ignored(project: Project, paths: Iterable[Path]) -> set[Path]:
    names = [str(path) for path in paths if path.is_relative_to(project.root)]
    found = _git(project, "check-ignore", "-z", "--stdin", given="\0".join(names)) if names else ""
    return {Path(name) for name in (found or "").split("\0") if name}


def tag(project: Project) -> str:
    """Tag the current commit, if there is one, and give the tag's name."""
    stem = time.strftime("before-split-%Y%m%d-%H%M%S")
    taken = (_git(project, "tag", "--list", f"{stem}*") or "").split()
    name = f"{stem}-{len(taken) + 1}" if taken else stem
    return name if _git(project, "update-ref", f"refs/tags/{name}", "HEAD", "") is not None else ""


def untag(project: Project, name: str) -> None:
    if name:
        _git(project, "update-ref", "-d", f"refs/tags/{name}")


def _git(project: Project, *arguments: str, given: str = "") -> str | None:
    printed = git.output(project.root, *arguments, given=os.fsencode(given)) if project.git_dir else None
    return None if printed is None else os.fsdecode(printed)
