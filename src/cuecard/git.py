"""What is asked of git itself, and where a repository's checkouts are."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cuecard.project import Project
from cuecard.project.plumbing import run as run

_HOOK_SECONDS = 1.5


def checkout(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if os.path.exists(parent / ".git")), None)


def main_checkout(project: Project) -> Path:
    """The folder that all worktrees stem from, which may be a bare repository; without git, the project."""
    here = checkout(project.root)
    if here is None or project.git_dir is None:
        return project.root
    if project.git_dir.name == ".git":
        return project.git_dir.parent
    link = here / ".git"
    is_worktree = link.is_file() and Path(os.fsdecode(link.read_bytes()).strip()).parent.name == "worktrees"
    return project.git_dir if is_worktree else here


def checkouts(project: Project) -> list[Path]:
    """The main one, and every linked worktree."""
    found = [main_checkout(project)]
    for link in project.git_dir.glob("worktrees/*/gitdir") if project.git_dir else ():
        with suppress(OSError, ValueError):
            found.append((link.parent / os.fsdecode(link.read_bytes()).strip()).resolve().parent)
    return found


def is_tracked(root: Path, path: Path) -> bool:
    return _status(root, "--literal-pathspecs", "ls-files", "--error-unmatch", "--", str(path)) == 0


def may_be_tracked(path: Path) -> bool:
    """False only if the file is in no repository, or git says in time that it is not tracked."""
    path = Path(os.path.realpath(path))
    if (top := checkout(path.parent)) is None:
        return False
    # In any case, as the disk may not tell `.OpenCode` from `.opencode`.
    name = f":(icase,literal){path.relative_to(top).as_posix()}"
    return _status(top, "ls-files", "--error-unmatch", "--", name, seconds=_HOOK_SECONDS) != 1


def is_ignored(root: Path, path: Path) -> bool:
    return _status(root, "check-ignore", "--quiet", "--", str(path)) == 0


def head_stamp(top: Path) -> tuple[object, ...]:
    """Changes whenever HEAD or the history behind it does. Starts no process, so every hook can ask."""
    try:
        own = top / ".git"
        if own.is_file():
            own = top / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
        common = own / os.fsdecode((own / "commondir").read_bytes()).strip() if (own / "commondir").is_file() else own
        stamp: list[object] = [head := os.fsdecode((own / "HEAD").read_bytes()).strip()]
    except (OSError, ValueError):
        return ()
    for path in (head.removeprefix("ref: "), "packed-refs", "shallow", "reftable", own / "reftable"):
        with suppress(OSError, ValueError):
            status = (common / path).stat()
            stamp.append((status.st_mtime_ns, status.st_ino, status.st_size))
    return tuple(stamp)


def output(root: Path, *arguments: str, given: bytes = b"", seconds: float = 60) -> bytes | None:
    """What a plumbing command prints, or None if it fails. Status 1 is no failure: it means nothing was found."""
    finished = run(root, arguments, given=given, seconds=seconds)
    return finished.stdout if finished and finished.returncode in (0, 1) else None


def blobs(root: Path, ids: Sequence[str]) -> dict[str, bytes]:
    """The contents of those that the repository has."""
    data = output(root, "cat-file", "--batch", given="".join(f"{each}\n" for each in ids).encode()) if ids else b""
    found, at = {}, 0
    while data and (end := data.find(b"\n", at)) >= 0:
        name, *_, size = data[at:end].decode().split()
        at = end + 1
        if size.isdigit():
            found[name] = data[at : at + int(size)]
            at += int(size) + 1
    return found


def _status(root: Path, *arguments: str, seconds: float = 30) -> int | None:
    finished = run(root, arguments, seconds=seconds)
    return finished.returncode if finished else None
