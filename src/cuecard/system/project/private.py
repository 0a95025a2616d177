"""Which private folders a checkout uses.

Each checkout has a folder of its own, named in `.git/cuecard-id` so that it survives a move. A new clone of a known
repository keeps its knowledge in the folder of the earlier one. Nothing is ever moved or merged.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from cuecard.errors import CuecardError, NotFoundError
from cuecard.system import places, record
from cuecard.system.files import path_of, write_atomically
from cuecard.system.project import identity

_FORMAT = 1
_FILE = "checkout.json"
_ID_FILE = "cuecard-id"
_ADOPTED_FILE = "adopted"
_NAME = r"[0-9a-f]{20}"
# A folder with none of these can be given up for an earlier clone's.
_KEPT = ("notes", "observations.sqlite", "trash", "capture-off.json")


class Folders(NamedTuple):
    own: Path
    shared: Path


class Checkout(msgspec.Struct):
    """What was last seen of a checkout. It is stored in that checkout's own folder."""

    format: int = _FORMAT
    place: bytes = b""  # its git folder, or without git the project's; bytes, as a path need not be UTF-8
    uses: Annotated[str, msgspec.Meta(pattern=rf"^(?:{_NAME})?$")] = ""  # the folder with its knowledge, if another
    is_git: bool = False
    stamp: list[int] = []
    remote: str = ""
    shallow: bool = False
    began_here: bool = False  # its first commit was made in it
    history: identity.History = msgspec.field(default_factory=identity.History)
    recent: list[str] = []
    born: int = 0  # of a folder without git, as are its `files`
    files: list[str] = []

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.place))


def settle(root: Path, git_dir: Path | None, *, create: bool = False) -> Folders:
    """Find a checkout's private folders. Git is started only if it is new, or its place, remote or depth changed."""
    own = _own_folder(root, git_dir)
    seen = load(own) or Checkout()
    place, stamp = os.fsencode(git_dir or root), identity.stamp(git_dir) if git_dir else _plain_stamp(root)
    if create:
        places.make_private(own)
    if (seen.place, seen.stamp) != (place, stamp) and (
        os.path.exists(own) or (git_dir and any(_candidates(git_dir, own)))
    ):
        if git_dir is None:
            seen = Checkout(place=place, uses=seen.uses, stamp=stamp, born=stamp[0], files=identity.files(root))
        else:
            own, seen = _look_again(git_dir, own, seen, stamp)
        with suppress(OSError):  # a full disk must not stop a search
            _save(own, seen, git_dir)
    if create:
        places.make_private(_shared(own, seen))
    return Folders(own, _shared(own, seen))


def attach(root: Path, git_dir: Path | None, name: str) -> Path:
    """Make this checkout use the knowledge in another private folder. The one that it used stays as it is."""
    folder = _projects() / name
    if not re.fullmatch(_NAME, name) or not folder.is_dir():
        raise NotFoundError(f"{name}: is not a private folder's name. `cuecard doctor` lists them.")
    own = settle(root, git_dir, create=True).own
    _save(own, msgspec.structs.replace(load(own) or Checkout(), uses=name if folder != own else ""), git_dir)
    return folder


def unused() -> list[Path]:
    """The folders whose knowledge no checkout is known to use."""
    used = {_shared(own, seen) for own, seen in checkouts() if is_live(own, seen)}
    return sorted(folder for folder in _projects().glob("*/") if folder not in used)


def checkouts() -> Iterator[tuple[Path, Checkout]]:
    for path in sorted(_projects().glob(f"*/{_FILE}")):
        with suppress(CuecardError):
            if seen := load(path.parent):
                yield path.parent, seen


def is_live(own: Path, seen: Checkout) -> bool:
    """Whether the checkout is still where it was last seen."""
    return os.path.isdir(seen.path) and _own_folder(seen.path, seen.path if seen.is_git else None) == own


def load(own: Path) -> Checkout | None:
    """Read a checkout's record. None if it is missing or damaged: the checkout's next use writes it again."""
    return record.read_if_sound(path_of(own, _FILE), Checkout, _FORMAT)


def _look_again(git_dir: Path, own: Path, old: Checkout, stamp: list[int]) -> tuple[Path, Checkout]:
    new = Checkout(
        place=os.fsencode(git_dir),
        uses=old.uses,
        is_git=True,
        stamp=stamp,
        remote=identity.remote(git_dir),
        shallow=os.path.exists(git_dir / "shallow"),
        began_here=identity.first_action(git_dir) == "commit (initial)",
        history=old.history,
        recent=identity.recent_commits(git_dir),
    )
    if old.history.commits and (old.place, old.remote, old.shallow) == (new.place, new.remote, new.shallow):
        return own, new
    new.history = identity.history(git_dir)
    if old.is_git and is_live(own, old) and not old.path.samefile(git_dir):  # a copy, which brought the id along
        new.uses, own = _shared(own, old).name, _by_fingerprint(git_dir)
    if new.uses and old.remote and new.remote != old.remote:
        # As a project begun from a template does, it has parted from the checkouts that it shared with.
        others = [
            identity.remote(seen.path)
            for folder, seen in checkouts()
            if folder != own and _shared(folder, seen).name == new.uses and is_live(folder, seen)
        ]
        if others and new.remote not in others:
            new.uses = ""
    if not new.uses and not _keeps_something(own) and (earlier := _earlier_folder(git_dir, own, new)) != own:
        new.uses = earlier.name
    return own, new


def _candidates(git_dir: Path, own: Path) -> Iterator[tuple[Path, Checkout]]:
    """Checkouts with this remote, and lost ones that may have been pushed to it after they were last seen."""
    if not (remote := identity.remote(git_dir)):
        return
    for folder, seen in checkouts():
        if folder == own or not seen.is_git:
            continue
        if is_live(folder, seen):
            fits = identity.remote(seen.path) == remote
        elif seen.remote:
            fits = seen.remote == remote
        else:
            fits = seen.began_here and identity.first_action(git_dir) == "clone"
        if fits:
            yield folder, seen


def _earlier_folder(git_dir: Path, own: Path, new: Checkout) -> Path:
    """The folder that another clone of this repository uses, or else `own`."""
    candidates = list(_candidates(git_dir, own))
    held = identity.holds(git_dir, [each for _, seen in candidates for each in (*seen.history.commits, *seen.recent)])

    def is_related(seen: Checkout) -> bool:
        # A shallow clone may have no commit in common with an earlier one. Then their files have to tell.
        by_files = new.history.cut and bool(seen.remote) and not {*seen.history.entries}.isdisjoint(new.history.entries)
        return by_files or not held.isdisjoint((*seen.history.commits, *seen.recent))

    def preference(candidate: tuple[Path, Checkout]) -> tuple[object, ...]:
        folder, seen = candidate
        replaced = seen.place == new.place
        return _keeps_something(_shared(folder, seen)), replaced, not is_live(folder, seen), max(seen.stamp, default=0)

    related = [(folder, seen) for folder, seen in candidates if is_related(seen)]
    return _shared(*max(related, key=preference)) if related else own


def _save(own: Path, seen: Checkout, git_dir: Path | None) -> None:
    record.write(own / _FILE, seen)
    if git_dir is not None and _pinned(git_dir) != own.name:
        with suppress(OSError):  # a read-only checkout still has its fingerprint
            write_atomically(git_dir / _ID_FILE, f"{own.name}\n".encode())
            (own / _ADOPTED_FILE).touch()


def _shared(own: Path, seen: Checkout) -> Path:
    return own.with_name(seen.uses or own.name)


def _keeps_something(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _KEPT)


def _projects() -> Path:
    return path_of(places.data_dir(), "projects")


def _own_folder(root: Path, git_dir: Path | None) -> Path:
    if git_dir is None:
        return _by_birth(root)
    if pinned := _pinned(git_dir):
        return path_of(_projects(), pinned)
    before_git_init = _by_birth(root)
    if before_git_init.exists() and identity.first_action(git_dir) != "clone":
        return before_git_init
    return _by_fingerprint(git_dir)


def _pinned(git_dir: Path) -> str:
    with suppress(OSError, ValueError):
        if re.fullmatch(_NAME, name := path_of(git_dir, _ID_FILE).read_text(encoding="ascii").strip()):
            return name
    return ""


def _unadopted(key: object) -> Path:
    """The private folder for a path, skipping any that a repository has adopted, since those move with it."""
    name = identity.digest(key)
    while os.path.exists(path_of(_projects(), name, _ADOPTED_FILE)):
        name = identity.digest(name)
    return path_of(_projects(), name)


def _plain_stamp(root: Path) -> list[int]:
    with suppress(OSError):
        return [identity.birth(root), root.stat().st_mtime_ns]
    return [0]


def _by_birth(root: Path) -> Path:
    """The private folder for a folder without git, and for no later one at its path, unless that has its files."""
    by_path = _unadopted(root)
    if not (born := identity.birth(root)):
        return by_path
    if (later := _unadopted(f"{root}:{born}")).exists():
        return later
    seen = load(by_path) or Checkout()
    return by_path if seen.born in (0, born) or not {*seen.files}.isdisjoint(identity.files(root)) else later


def _by_fingerprint(git_dir: Path) -> Path:
    """The private folder for this repository and no later one at its path: `git init` writes `description` once."""
    try:
        created = path_of(git_dir, "description").stat().st_mtime_ns
    except OSError:  # its template had none, and a later repository may get the same inode
        return _unadopted(f"{git_dir}:{git_dir.stat().st_ino}")
    return path_of(_projects(), identity.digest(f"{git_dir}:{created}"))
