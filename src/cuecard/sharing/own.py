"""The user's own vault as a git repository: commit, pull and push."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from cuecard import places, record, transaction
from cuecard.errors import CuecardError
from cuecard.git import GitError, Repository
from cuecard.sharing import addresses, merging

_ATTEMPTS = 3
_ANONYMOUS = ("user.name=cuecard", "user.email=cuecard@localhost")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")


@dataclass(slots=True)
class Synced:
    remote: str
    pulled: bool = False
    pushed: bool = False


def folder() -> Path:
    return Path(places.data_dir()).resolve() / "notes"


def remote_url() -> str:
    """Empty if it has none."""
    if not (folder() / ".git").exists():
        return ""
    repository = Repository(folder())
    return addresses.public(repository.ask("remote", "get-url", "--", _remote(repository)))


def set_remote(typed: str) -> None:
    path = os.path.abspath(os.path.expanduser(typed))
    url = Path(path).as_uri() if typed and os.path.isdir(path) else typed
    addresses.check_url(url)
    places.make_private(folder())
    repository = Repository(folder())
    try:
        repository.run("ls-remote", "--heads", "--", url)
    except GitError as error:
        raise CuecardError(f"{addresses.public(url)}: {error}. Create the repository, or check your access.") from error
    if not (folder() / ".git").exists():
        repository.run("init", "--quiet", "--initial-branch=main")
    name = _remote(repository)
    repository.run("remote", "set-url" if name else "add", "--", name or "origin", url)


def sync() -> Synced:
    repository = Repository(folder())
    if not repository.ask("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"):
        repository = Repository(folder(), _ANONYMOUS)
    git_dir = Path(repository.text("rev-parse", "--absolute-git-dir"))
    if not _branch(repository) or any((git_dir / name).exists() for name in _UNFINISHED):
        raise CuecardError(f"{folder()}: is in the middle of a merge or rebase, or on no branch. Finish that with git.")
    synced = Synced(remote_url())
    with record.locked(git_dir / "cuecard-sync"):
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                with transaction.locked(folder()):
                    _commit(repository)
                branch, theirs = _fetch(repository)
                try:
                    _exchange(repository, branch, theirs, synced)
                    break
                except GitError:  # another machine may have pushed meanwhile, or an editor saved
                    if not attempts_left:
                        raise
            except GitError as error:
                raise CuecardError(
                    f"Your notes are safe in {folder()}, but were not synced with {synced.remote}: {error}. Try again."
                ) from error
    return synced


def _fetch(repository: Repository) -> tuple[str, str]:
    """The remote's branch for these notes, and its commit if it has one yet."""
    remote, own = _remote(repository), _branch(repository)
    listing = repository.text("ls-remote", "--symref", "--", remote)
    branches = re.findall(r"\t(refs/heads/.+)", listing)
    default = [each for each in re.findall(r"ref: (\S+)\tHEAD", listing) if each in branches]
    only = branches if len(branches) == 1 else []
    branch = repository.ask("config", f"branch.{own}.merge") or (*default, *only, f"refs/heads/{own}")[0]
    if branch not in branches:
        return branch, ""
    repository.run("fetch", "--quiet", "--no-recurse-submodules", "--", remote, branch)
    return branch, repository.commit_of("FETCH_HEAD")


def _exchange(repository: Repository, branch: str, theirs: str, synced: Synced) -> None:
    with transaction.locked(folder()):  # never held while waiting for the network
        ours = _commit(repository)
        merged = merging.merge(repository, ours, theirs) if ours and theirs else ours or theirs
        if merged != ours:
            repository.run("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", merged)
            synced.pulled = True
    if merged != theirs:
        repository.run("push", "--quiet", "--set-upstream", "--", _remote(repository), f"HEAD:{branch}")
        synced.pushed = True


def _commit(repository: Repository) -> str:
    repository.run("add", "--all", "--", ".", ":(exclude,glob)**/.cuecard-*.tmp", ":(exclude,glob)**/.DS_Store")
    if repository.run("diff", "--cached", "--name-only"):
        repository.run("commit", "--quiet", "-m", "Update notes")
    return repository.commit_of("HEAD")


def _branch(repository: Repository) -> str:
    return repository.ask("symbolic-ref", "--quiet", "--short", "HEAD")


def _remote(repository: Repository) -> str:
    names = repository.ask("remote").split()
    preferred = (repository.ask("config", f"branch.{_branch(repository)}.remote"), "origin", *names)
    return next((name for name in preferred if name in names), "")
