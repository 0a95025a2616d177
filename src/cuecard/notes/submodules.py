"""Find a repository's notes from inside its submodules, since a submodule is part of the repository that holds it."""

import os
import re
from contextlib import suppress
from pathlib import Path

from cuecard.system import config, git
from cuecard.system.project import Mount, Project


def inherited_mounts(project: Project) -> list[Mount]:
    """The vaults of each repository that has this one as a submodule, the nearest first."""
    checkout = git.checkout(project.root) if project.git_dir else None
    outer = git.checkout(checkout.parent) if checkout else None
    if checkout is None or outer is None or outer == checkout or not _lists(outer, checkout):
        return []
    parent = Project.around(checkout.parent)
    parent = parent if parent.has_notes else Project.around(outer)
    mounts, _ = parent.mounts(config.of_other_project(parent.root), {})
    return [*(each for each in mounts if each.scope == "project" and each.root.is_dir()), *inherited_mounts(parent)]


def top_for(mount: Mount, root: Path) -> Path:
    """The folder that the path patterns of a mount's notes start from, seen from the project at `root`."""
    is_inherited = mount.scope == "project" and mount.boundary != root and mount.boundary in root.parents
    return mount.boundary if mount.boundary and is_inherited else root


def missing_around(folder: Path, root: Path) -> Path | None:
    """The submodule that would hold this folder of a project, if it is not checked out."""
    inside = (each for each in (folder, *folder.parents) if root in each.parents)
    empty = [each for each in inside if os.path.isdir(each) and not any(each.glob("*"))]
    outer = git.checkout(root) if empty else None
    return next((each for each in empty if outer and _lists(outer, each)), None)


def _lists(outer: Path, checkout: Path) -> bool:
    with suppress(OSError):
        listed = re.findall(rb"(?m)^\s*path\s*=\s*\"?(.*?)/?\"?\s*$", (outer / ".gitmodules").read_bytes())
        return checkout.relative_to(outer).as_posix().encode(errors="replace") in listed
    return False
