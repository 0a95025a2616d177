"""Small cache files in which a session's hooks leave facts for one another. They need no ledger, which may fail."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from cuecard.system import places
from cuecard.system.files import write_atomically

_KEPT_SECONDS = 30 * 86_400


def path_of(kind: str, session: str, *about: str) -> Path:
    key = " ".join((session, *about))
    return Path(places.cache_dir(), kind, hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32])


def store(path: Path, value: object) -> None:
    """Write the value as JSON, if the disk allows. A new file clears away the old ones of its kind."""
    with suppress(OSError):
        places.make_private(path.parent)
        for old in () if os.path.exists(path) else path.parent.iterdir():
            with suppress(FileNotFoundError):  # another hook has just replaced it
                if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    old.unlink()
        write_atomically(path, json.dumps(value).encode())
