"""The user's own vault as a git repository: commit, pull and push. Merges happen away from its files.

Edits to different parts of a note are joined. Where they clash, both versions are kept, as two notes.
"""

import os
import posixpath
import re
import tempfile
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.notes.listings import ATTRIBUTES_FILE, INDEX, LOG
from cuecard.notes.shared import addresses
from cuecard.system import places, record, transaction, veto
from cuecard.system.classes import dataclass
from cuecard.system.git import Blob, GitError, Repository
from cuecard.system.patterns import regex

_COPY_MARK = regex(r"-conflict-[0-9a-f]{7}(?=(?:\.[^./]*)?$)")

_ATTEMPTS = 3
_ANONYMOUS = ("user.name=cuecard", "user.email=cuecard@localhost")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")


def merge(repository: Repository, ours: str, theirs: str) -> str:
    """Merge two commits without touching the working files, and return the merged commit."""
    common = repository.ask("merge-base", ours, theirs)
    if common in (ours, theirs):
        return theirs if common == ours else ours
    base, mine, other = (repository.files(each) if each else {} for each in (common, ours, theirs))
    merged: dict[str, Blob] = {}
    with tempfile.TemporaryDirectory(dir=repository.text("rev-parse", "--absolute-git-dir")) as scratch:
        for name in sorted(mine.keys() | other.keys()):
            was, one, two = base.get(name), mine.get(name), other.get(name)
            if one == was or two in (was, one):
                kept = two if one == was else one
            elif one is None or two is None:  # an edit outlasts a deletion
                kept = one or two
            elif (kept := _joined(repository, Path(scratch), name, (one, was, two))) is None:
                kept, merged[_beside(name, two)] = one, two
            if kept is not None:
                merged[name] = kept
        folders = {parent.as_posix() for name in merged for parent in Path(name).parents}
        for name in merged.keys() & folders:  # a file on one side, and a folder on the other
            file = merged.pop(name)
            merged[_beside(name, file)] = file
        index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
        rows = "".join(f"{blob.mode} {blob.id}\t{name}\0" for name, blob in merged.items())
        repository.run("update-index", "-z", "--index-info", stdin=os.fsencode(rows), variables=index)
        tree = repository.text("write-tree", variables=index)
    return repository.text("commit-tree", tree, "-p", ours, "-p", theirs, "-m", "Merge notes")


def unjoined(folder: Path) -> dict[str, str]:
    """Each file that still has another version beside it, and that version's name."""
    copies = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*-conflict-*"))
    pairs = ((_COPY_MARK.sub("", copy), copy) for copy in copies)
    return {name: copy for name, copy in pairs if name != copy and (folder / name).exists()}


def _joined(repository: Repository, scratch: Path, name: str, versions: tuple[Blob, Blob | None, Blob]) -> Blob | None:
    paths = [scratch / side for side in ("ours", "base", "theirs")]
    is_listing = posixpath.basename(name) in (INDEX, LOG, ATTRIBUTES_FILE)
    try:
        for path, blob in zip(paths, versions, strict=True):
            path.write_bytes(repository.run("cat-file", "blob", blob.id) if blob else b"")
        data = repository.run("merge-file", "--stdout", *(["--union"] if is_listing else []), *map(str, paths))
    except GitError:
        return None
    return Blob(versions[0].mode, repository.text("hash-object", "-w", "--stdin", stdin=data))


def _beside(name: str, blob: Blob) -> str:
    stem, suffix = posixpath.splitext(name)
    return f"{stem}-conflict-{blob.id[:7]}{suffix}"


@dataclass(slots=True)
class Synced:
    remote: str
    pulled: bool = False
    pushed: bool = False


def folder() -> Path:
    return Path(places.data_dir()).resolve() / "notes"


def remote_url() -> str:
    """The URL of the vault's remote, without credentials. Empty if it has none."""
    if not (folder() / ".git").exists():
        return ""
    repository = Repository(folder())
    return addresses.public(repository.ask("remote", "get-url", "--", _remote(repository)))


def set_remote(typed: str) -> None:
    path = os.path.abspath(os.path.expanduser(typed))
    url = Path(path).as_uri() if typed and os.path.isdir(path) else typed
    addresses.check_url(url)
    veto.check(reads=(each for each in folder().rglob("*") if ".git" not in each.parts[len(folder().parts) :]))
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
    """Fetch the remote's branch for these notes. Returns the branch, and its commit if it has one yet."""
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
        merged = merge(repository, ours, theirs) if ours and theirs else ours or theirs
        if veto.guards.get()():
            _check_exchange(repository, ours, theirs, merged)
        if merged != ours:
            repository.run("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", merged)
            synced.pulled = True
    if merged != theirs:
        repository.run("push", "--quiet", "--set-upstream", "--", _remote(repository), f"HEAD:{branch}")
        synced.pushed = True


def _check_exchange(repository: Repository, ours: str, theirs: str, merged: str) -> None:
    """Hold an agent's sync to the guards. It reads the files of each commit that it pushes, and writes the pulled."""
    if merged != theirs:
        commits = (merged, *(["--not", theirs] if theirs else []))
        pushed = os.fsdecode(repository.run("log", "-z", "--name-only", "--format=", "--no-renames", *commits, "--"))
        veto.check(reads=[folder() / name for name in set(pushed.split("\0")) if name])
    old, new = (repository.files(each) if each else {} for each in (ours, merged))
    pulled = {name: new.get(name) for name in old.keys() | new.keys() if old.get(name) != new.get(name)}
    contents = ((name, repository.run("cat-file", "blob", blob.id) if blob else None) for name, blob in pulled.items())
    veto.check_change({folder() / name: data for name, data in contents})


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
