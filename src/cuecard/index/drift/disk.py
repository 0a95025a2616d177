"""A file as it is on disk, in the terms in which git and a stamp know it. No git command reads the working tree,
since that could run a filter that the repository's settings name."""

import hashlib
import stat
from functools import lru_cache
from pathlib import Path

from cuecard.system.files import revision_of

_LARGEST_BYTES = 4 << 20  # a larger file is judged by its commits alone, since a hook may be waiting


def saved(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


def digests(path: Path) -> tuple[str, ...]:
    """The digest that a stamp records, then each id that git may have for the file. Empty if large or unreadable."""
    try:
        status = path.stat()
        is_small = stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_BYTES
        return _hashed(path, (status.st_mtime_ns, status.st_ctime_ns, status.st_size)) if is_small else ()
    except OSError:
        return ()


@lru_cache(maxsize=4096)
def _hashed(path: Path, _signature: object) -> tuple[str, ...]:
    data = path.read_bytes()
    plain = data.replace(b"\r\n", b"\n")  # a checkout on Windows is no change
    blobs = [b"blob %d\0%b" % (len(each), each) for each in {data, plain}]
    return revision_of(plain), *(hashlib.new(name, blob).hexdigest() for name in ("sha1", "sha256") for blob in blobs)
