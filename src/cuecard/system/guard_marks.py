"""A marker file for each project that has guards, by which a hook that times out decides whether to block the call."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cuecard.system import places


def mark(root: Path, *, guarded: bool) -> None:
    path = _mark_of(root)
    with suppress(OSError):
        if not guarded:
            path.unlink(missing_ok=True)
        elif not path.exists():
            places.make_private(path.parent)
            path.touch()


def is_marked(folders: Iterable[Path]) -> bool:
    """Whether a project that contains one of these folders had guards when it was last checked."""
    return any(os.path.exists(_mark_of(root)) for folder in folders for root in (folder, *folder.parents))


def is_any_marked() -> bool:
    return any(_mark_of(Path()).parent.glob("*"))


def _mark_of(root: Path) -> Path:
    return Path(places.cache_dir(), "guarded", hashlib.sha256(os.fsencode(root)).hexdigest()[:32])
