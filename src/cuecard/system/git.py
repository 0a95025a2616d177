"""All use of git: reading its files, asking it questions offline, and running it with the network.

The first group of functions only reads files in `.git`. Hooks use those, since starting git would double their cost.
"""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Protocol

from cuecard.errors import CuecardError
from cuecard.system.classes import dataclass
from cuecard.system.files import path_of
from cuecard.system.patterns import regex

_HOOK_SECONDS = 1.5
_NETWORK_SECONDS = 600
_PROTOCOLS = "https:http:ssh:git:file"
# A repository's `core.fsmonitor` and hooks name programs, which git would run.
_OFFLINE_SETTINGS = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}")
_NETWORK_SETTINGS = (
    *("core.autocrlf=false", "core.fsmonitor=false", "gc.autoDetach=false", "safe.bareRepository=all"),
    *("http.lowSpeedLimit=1", "http.lowSpeedTime=30"),
)
# In a git hook these name the repository that the hook is for.
_LOCAL = regex(r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|SHALLOW_FILE|.*OBJECT_DIRECTOR.*)")
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class GitError(CuecardError):
    """Git failed. The message is git's own, without any credentials."""


class _Project(Protocol):
    @property
    def root(self) -> Path: ...

    @property
    def git_dir(self) -> Path | None: ...


def checkout(folder: Path) -> Path | None:
    """The top of the checkout that holds this folder."""
    if os.path.exists(f"{folder}/.git"):  # as it mostly is, and every call asks several times
        return folder
    return next((parent for parent in folder.parents if os.path.exists(f"{parent}/.git")), None)


def downwards(folder: Path) -> list[Path]:
    """The folders from the top of the checkout down to this one; without git, this one alone."""
    top = checkout(folder) or folder
    return [each for each in (*reversed(folder.parents), folder) if each.is_relative_to(top)]


def own_dir(top: Path) -> Path:
    """A checkout's git folder. In a worktree or submodule, `.git` is a file that names it."""
    link = path_of(top, ".git")
    return top / _line(link).removeprefix("gitdir:").strip() if link.is_file() else link


def common_dir(top: Path) -> Path | None:
    """The git folder that all worktrees share. None if the checkout is broken."""
    try:
        folder = own_dir(top)
        if os.path.isfile(f"{folder}/commondir"):
            folder /= _line(folder / "commondir")
        return path_of(os.path.realpath(folder)) if os.path.isfile(f"{folder}/HEAD") else None
    except (OSError, ValueError):
        return None


def branch(top: Path) -> str:
    """The branch that is checked out, or being rebased. Empty without one."""
    for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
        with suppress(OSError, ValueError):
            found = (own_dir(top) / name).read_text(encoding="utf-8").partition("refs/heads/")[2].strip()
            if found not in ("", ".invalid"):
                return found
    return ""


def main_checkout(project: _Project) -> Path:
    """The folder that all worktrees stem from, which may be a bare repository; without git, the project."""
    here = checkout(project.root)
    if here is None or project.git_dir is None:
        return project.root
    if project.git_dir.name == ".git":
        return project.git_dir.parent
    return project.git_dir if own_dir(here).parent.name == "worktrees" and (here / ".git").is_file() else here


def checkouts(project: _Project) -> list[Path]:
    """The main checkout, and every linked worktree."""
    found = [main_checkout(project)]
    for link in project.git_dir.glob("worktrees/*/gitdir") if project.git_dir else ():
        with suppress(OSError, ValueError):
            found.append((link.parent / _line(link)).resolve().parent)
    return found


def head_stamp(top: Path) -> tuple[object, ...]:
    """A value that changes whenever HEAD or the history behind it does."""
    try:
        own = own_dir(top)
        stamp: list[object] = [head := _line(path_of(own, "HEAD"))]
    except (OSError, ValueError):
        return ()
    common = common_dir(top) or own
    for path in (head.removeprefix("ref: "), "packed-refs", "shallow", "reftable", path_of(own, "reftable")):
        with suppress(OSError, ValueError):
            status = path_of(common, path).stat()
            stamp.append((status.st_mtime_ns, status.st_ino, status.st_size))
    return tuple(stamp)


def run(
    root: Path, arguments: Sequence[str], *, given: bytes = b"", seconds: float, variables: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[bytes] | None:
    """Run git without the network or the repository's programs. A question neither writes nor locks the index.

    None if git cannot start, or does not end in time.
    """
    # A daemon started from a git hook has variables that name that one repository.
    kept = {name: value for name, value in os.environ.items() if name.startswith("GIT_CONFIG") or name[:4] != "GIT_"}
    # A partial clone would fetch what it lacks, with a program that its settings may name.
    kept |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0", **variables}
    named = (word for before, word in pairwise(("", *arguments)) if before not in ("-c", "-C") and word[:1] != "-")
    try:
        with ExitStack() as stack:
            settings = [*_OFFLINE_SETTINGS]
            if next(named, "") == "diff":
                try:
                    kept["GIT_INDEX_FILE"] = stack.enter_context(_index_copy(root, kept.get("GIT_INDEX_FILE")))
                except OSError:  # then a file that was only touched counts as changed
                    settings.append("diff.autoRefreshIndex=false")
            return _execute(root, settings, arguments, kept, given, seconds)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None


@contextmanager
def _index_copy(root: Path, index: str | None) -> Iterator[str]:
    """A copy of the index for `git diff`, which rewrites it after a file was touched, even without optional locks."""
    import shutil  # few hooks need these
    import tempfile

    with tempfile.TemporaryDirectory(prefix="cuecard-", ignore_cleanup_errors=True) as folder:
        Path(folder, "index.lock").touch()  # so that git spends no time on the copy, and writes no shared index
        # Git compares the files' times with the index's own, so that is copied too.
        yield shutil.copy2(root / (index or own_dir(checkout(root) or root) / "index"), os.path.join(folder, "index"))


def output(
    root: Path, *arguments: str, given: bytes = b"", seconds: float = 60, variables: Mapping[str, str] = {}
) -> bytes | None:
    """Return a plumbing command's output, or None if it fails. Status 1 is no failure: it means nothing was found."""
    finished = run(root, arguments, given=given, seconds=seconds, variables=variables)
    return finished.stdout if finished and finished.returncode in (0, 1) else None


def text(root: Path, *arguments: str, seconds: float = 600, variables: Mapping[str, str] = {}) -> str:
    """Return a command's output. A failure raises GitError, so that it cannot look like an empty answer."""
    if (finished := run(root, arguments, seconds=seconds, variables=variables)) is None:
        raise GitError(f"{root}: git could not be run here, or did not end. Check that `git status` works.")
    if finished.returncode:  # git's own words say best what to do, as about a folder's owner in CI
        said = os.fsdecode(finished.stderr).strip().removeprefix("fatal: ")
        raise GitError(f"{root}: git {arguments[0]} failed: {said}")
    return os.fsdecode(finished.stdout).rstrip("\n")


def is_tracked(root: Path, path: Path) -> bool:
    return _status(root, "--literal-pathspecs", "ls-files", "--error-unmatch", "--", str(path)) == 0


def may_be_tracked(path: Path) -> bool:
    """Whether git may track a file. False only if it is in no repository, or git says in time that it does not."""
    path = Path(os.path.realpath(path))
    if (top := checkout(path.parent)) is None:
        return False
    # In any case, as the disk may not tell `.OpenCode` from `.opencode`.
    name = f":(icase,literal){path.relative_to(top).as_posix()}"
    return _status(top, "ls-files", "--error-unmatch", "--", name, seconds=_HOOK_SECONDS) != 1


def is_ignored(root: Path, path: Path) -> bool:
    return _status(root, "check-ignore", "--quiet", "--", str(path)) == 0


def blobs(root: Path, ids: Sequence[str]) -> dict[str, bytes]:
    """The contents of each of these objects that the repository has."""
    data = output(root, "cat-file", "--batch", given="".join(f"{each}\n" for each in ids).encode()) if ids else b""
    found, at = {}, 0
    while data and (end := data.find(b"\n", at)) >= 0:
        name, *_, size = data[at:end].decode().split()
        at = end + 1
        if size.isdigit():
            found[name] = data[at : at + int(size)]
            at += int(size) + 1
    return found


class Blob(NamedTuple):
    mode: str
    id: str


@dataclass(frozen=True, slots=True)
class Repository:
    """Runs git with the network. With no terminal it cannot prompt, and it never waits for ever."""

    folder: Path
    settings: tuple[str, ...] = ()

    def run(self, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] = {}) -> bytes:
        attended = sys.stdin is not None and sys.stdin.isatty()
        environ = {name: value for name, value in os.environ.items() if not _LOCAL.fullmatch(name)}
        environ |= {"GIT_ALLOW_PROTOCOL": _PROTOCOLS, **variables} | ({} if attended else _NO_PROMPTS)
        settings = (*_NETWORK_SETTINGS, *self.settings)
        try:
            finished = _execute(self.folder, settings, arguments, environ, stdin, _NETWORK_SECONDS, detach=not attended)
        except FileNotFoundError as error:
            raise CuecardError("git is not installed, or not on the PATH. Install it.") from error
        except subprocess.TimeoutExpired as error:
            raise GitError(f"git {arguments[0]} did not end in {_NETWORK_SECONDS} s") from error
        if finished.returncode:
            raise GitError(_cause(finished.stderr) or f"git {arguments[0]} failed")
        return finished.stdout

    def text(self, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] = {}) -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin, variables=variables)).strip()

    def ask(self, *arguments: str) -> str:
        """Return a command's output, or an empty string if git fails."""
        try:
            return self.text(*arguments)
        except GitError:
            return ""

    def commit_of(self, ref: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")

    def files(self, commit: str) -> dict[str, Blob]:
        rows = (row.split("\t", 1) for row in os.fsdecode(self.run("ls-tree", "-r", "-z", commit)).split("\0") if row)
        return {name: Blob(facts.split()[0], facts.split()[2]) for facts, name in rows}


def _execute(
    folder: Path,
    settings: Sequence[str],
    arguments: Sequence[str],
    environ: Mapping[str, str],
    given: bytes,
    seconds: float,
    *,
    detach: bool = False,
) -> subprocess.CompletedProcess[bytes]:
    """Run git and collect its output. With `detach` it has its own session: ssh cannot prompt, and dies with git."""
    command, pipe = ["git", *(word for each in settings for word in ("-c", each)), *arguments], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, env=environ, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=detach
    ) as process:
        try:
            printed, errors = process.communicate(given, timeout=seconds)
        except BaseException:
            with suppress(OSError):
                if sys.platform != "win32" and detach:
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()
            raise
    return subprocess.CompletedProcess(command, process.returncode, printed, errors)


def _status(root: Path, *arguments: str, seconds: float = 30) -> int | None:
    finished = run(root, arguments, seconds=seconds)
    return finished.returncode if finished else None


def _line(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).strip()


def _cause(errors: bytes) -> str:
    from cuecard.system import redaction  # its patterns are slow to compile

    said = errors.decode(errors="replace").partition("fatal: Could not read from remote")[0]  # then comes stock advice
    lines = [line for line in said.splitlines() if not line.startswith("hint:")]
    text = re.sub(r"^(?:fatal|error): ", "", " ".join(" ".join(lines[:4]).split()))
    text = re.sub(r"(?<=://)[^/\s]*@|(?<=\S)\?[^\s']*", "", text)
    return redaction.mask(text).text[:400].rstrip(".")
