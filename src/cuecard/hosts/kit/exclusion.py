"""Keeps private files out of git, through the ignore file that is never committed."""

import os
import re
from pathlib import Path

from cuecard.hosts.kit import marked_lines
from cuecard.hosts.kit.plan import Plan
from cuecard.system import git

_LOCAL_CONTEXT = [
    f"{folder}/{name}" for folder in (".cuecard", ".opencode") for name in ("context.local.md", "context.*.local.md")
]


def add(plan: Plan, path: Path, root: Path) -> None:
    if (pattern := _pattern(path, root)) and not is_excluded(plan, path, root):
        _add(plan, pattern)


def remove(plan: Plan, path: Path, root: Path) -> None:
    """Take a file's line out of the ignore file, unless another worktree needs it: they all share that file."""
    exclude, here = _file(plan), git.checkout(root)
    if exclude is None or here is None:
        return
    name = Path(os.path.realpath(path)).relative_to(here)
    others = [top for top in git.checkouts(plan.project) if top != here and (top / name).is_file()]
    if not any(plan.mentions(top / name, "cuecard") and not git.is_tracked(top, top / name) for top in others):
        marked_lines.remove(plan, exclude, re.escape(_pattern(path, root)))


def is_excluded(plan: Plan, path: Path, root: Path) -> bool:
    return _is_listed(plan, _pattern(path, root)) or git.is_ignored(root, path.resolve())


def add_local_context(plan: Plan) -> None:
    if patterns := [f"**/{name}" for name in _LOCAL_CONTEXT if not _is_listed(plan, f"**/{name}")]:
        _add(plan, "\n".join(patterns))


def remove_local_context(plan: Plan) -> None:
    """Stop ignoring local context files, as the last step of an uninstall, unless the user still has one."""
    if (exclude := _file(plan)) is None:
        return
    roots = (plan.project.root, *git.checkouts(plan.project))
    if not any(any(root.glob(name)) for root in roots for name in _LOCAL_CONTEXT):
        line = "|".join(re.escape(f"**/{name}") for name in _LOCAL_CONTEXT)
        marked_lines.remove(plan, exclude, rf"(?:{line})(?:{marked_lines.NEWLINE}(?:{line}))*")
    plan.forget(exclude)


def _file(plan: Plan) -> Path | None:
    return plan.project.git_dir / "info/exclude" if plan.project.git_dir else None


def _is_listed(plan: Plan, pattern: str) -> bool:
    exclude = _file(plan)
    return bool(exclude and pattern and os.fsencode(pattern) in (plan.read(exclude) or b"").splitlines())


def _add(plan: Plan, lines: str) -> None:
    if exclude := _file(plan):
        marked_lines.add(plan, exclude, lines)


def _pattern(path: Path, root: Path) -> str:
    if (checkout := git.checkout(root)) is None:
        return ""
    name = Path(os.path.realpath(path)).relative_to(checkout).as_posix()
    return "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", name)
