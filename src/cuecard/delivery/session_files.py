"""Small cache files in which a session's hooks leave facts for one another. They need no ledger, which may fail."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from cuecard.system import places
from cuecard.system.files import replace

_KEPT_SECONDS = 30 * 86_400
_LOCK_SECONDS = 1


def path_of(kind: str, session: str, *about: str) -> Path:
    key = " ".join((session, *about))
    return Path(places.cache_dir(), kind, hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32])


def store(path: Path, value: object) -> None:
    """Write the value as JSON, if the disk allows. A new file clears away the old ones of its kind.

    Writers take turns with one draft, so that a kill leaves none to pile up. A hook does not wait for the disk.
    """
    from filelock import FileLock

    with suppress(OSError):
        places.make_private(path.parent)
        with FileLock(path.parent.with_suffix(".lock"), timeout=_LOCK_SECONDS, mode=0o600):
            for old in () if os.path.exists(path) else path.parent.iterdir():
                with suppress(FileNotFoundError):  # another hook has just removed it
                    if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                        old.unlink()
            (draft := path.with_name("draft")).write_bytes(json.dumps(value).encode())
            replace(draft, path)
