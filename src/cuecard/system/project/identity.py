"""What tells one repository from another: its remote and its history. Without git, its birth and its files.

Only `history` and `holds` start git. The rest reads git's files, so every hook can afford it.
"""

import ctypes
import hashlib
import os
import re
import struct
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

import msgspec

from cuecard.system import git
from cuecard.system.files import decode
from cuecard.system.patterns import regex

_REMOTE = regex(r'^\s*\[remote "([^"\n]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+)', re.MULTILINE)
# What forges put in only one of a repository's two addresses: GitHub, GitLab, Azure DevOps and Bitbucket.
_PROTOCOLS_OWN = regex(r"^(?:ssh|altssh|www)\.|/(?:v3|_git|scm)(?=/)")
_LOGGED_COMMIT = re.compile(rb"^[0-9a-f]{40,64} ([0-9a-f]{40,64}) ", re.MULTILINE)
_LOG_TAIL_BYTES = 4096
_MOST_IDS = 200
_MOST_FILES, _MOST_FOLDERS, _FILE_BYTES = 32, 16, 4096
_AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80  # from Linux's <linux/stat.h>
_WALK_SECONDS, _LOOKUP_SECONDS = 2, 10


class History(msgspec.Struct):
    commits: list[str] = []  # the roots, and one tip
    entries: list[str] = []  # the ids of what that tip's top folder holds
    cut: bool = False  # a shallow clone, which lacks its root


def remotes(git_dir: Path) -> dict[str, str]:
    """Each remote's address as `host/owner/name`, with no credential."""
    found = {}
    with suppress(OSError):
        for name, url in _REMOTE.findall(decode((git_dir / "config").read_bytes()).text):
            bare = re.sub(r"^(?:[\w+]+://)?(?:.*@)?|[?#].*", "", url.strip())
            host, path = re.split(r":\d+/|:|/|$", bare, maxsplit=1)
            found[name] = re.sub(r"(?:/?\.git)?/*$", "", f"{host.lower()}/{path.lstrip('/')}")
    return found


def remote(git_dir: Path) -> str:
    """A digest of the origin's address, or else the first remote's. Empty without one."""
    found = remotes(git_dir)
    address = found.get("origin") or next(iter(found.values()), "")
    return digest(_PROTOCOLS_OWN.sub("", address.lower())) if address else ""


def stamp(git_dir: Path) -> list[int]:
    """File times and sizes that change when the remotes, the clone's depth or HEAD do."""
    times = []
    for name in ("config", "shallow", "logs/HEAD", "refs/heads", "reftable"):
        with suppress(OSError):
            status = os.stat(os.path.join(git_dir, name))
            times += [status.st_mtime_ns, status.st_size]
    return times


def first_action(git_dir: Path) -> str:
    """How the checkout began, in the reflog's words: `clone` or `commit (initial)`, say."""
    with suppress(OSError), (git_dir / "logs/HEAD").open("rb") as log:
        return log.readline().partition(b"\t")[2].partition(b":")[0].decode(errors="replace")
    return ""


def recent_commits(git_dir: Path) -> list[str]:
    """The commits that HEAD was lately at. A shallow clone or a rewritten history has these, but not the old root."""
    with suppress(OSError), (git_dir / "logs/HEAD").open("rb") as log:
        log.seek(max(log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES, 0))
        return sorted({commit.decode() for commit in _LOGGED_COMMIT.findall(log.read())})
    return []


def history(git_dir: Path) -> History:
    if not (tip := _lines(git_dir, "rev-list", "-1", "HEAD", "--")):
        return History()
    # In a history too long to walk in time, the tip has to do.
    roots = _lines(git_dir, "rev-list", "--max-parents=0", "HEAD", "--", seconds=_WALK_SECONDS)[-_MOST_IDS:]
    listed = [line.split() for line in _lines(git_dir, "ls-tree", "--full-tree", "--long", "HEAD")[:_MOST_IDS]]
    # Git also calls a clone shallow if its depth reached the root.
    cut = (git_dir / "shallow").exists() and any(
        line.startswith("parent ") for line in _lines(git_dir, "cat-file", "--batch", given=roots)
    )
    return History(sorted({*tip, *roots}), [name for _, _, name, size, *_ in listed if size != "0"], cut)


def holds(git_dir: Path, ids: Sequence[str]) -> set[str]:
    """The object ids, among `ids`, that the repository has."""
    return set(ids).intersection(_lines(git_dir, "cat-file", "--batch-check=%(objectname)", given=ids) if ids else ())


def birth(folder: Path) -> int:
    """When a folder was made, in nanoseconds. Zero where the file system does not record that."""
    if sys.platform != "linux":
        with suppress(OSError):
            status = folder.stat()
            return int(1e9 * getattr(status, "st_birthtime", status.st_ctime if os.name == "nt" else 0))
        return 0
    found = ctypes.create_string_buffer(_STATX_BYTES)  # Python's `stat` leaves it out on Linux
    statx = getattr(_libc(), "statx", None)
    if statx is None or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, found):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds) if struct.unpack_from("I", found)[0] & _STATX_BTIME else 0


def files(folder: Path) -> list[str]:
    """Digests of the name, time and start of a folder's topmost files. A restored backup has the same."""
    folders, found = [folder], list[str]()
    for each in islice(folders, _MOST_FOLDERS):
        with suppress(OSError):
            for path in sorted(islice(each.iterdir(), 1000)):
                if path.name.startswith(".") or path.is_symlink():
                    continue
                if path.is_dir():
                    folders.append(path)
                elif len(found) < _MOST_FILES and path.is_file() and (status := path.stat()).st_size:
                    with path.open("rb") as file:
                        found.append(digest((path.name, int(status.st_mtime), file.read(_FILE_BYTES))))
    return found


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def digest(name: object) -> str:
    return hashlib.sha256(os.fsencode(str(name))).hexdigest()[:20]


def _lines(git_dir: Path, *arguments: str, given: Sequence[str] = (), seconds: float = _LOOKUP_SECONDS) -> list[str]:
    asked = "".join(f"{each}\n" for each in given).encode()
    finished = git.run(git_dir, ["--git-dir=.", *arguments], given=asked, seconds=seconds)
    return finished.stdout.decode("ascii", "replace").splitlines() if finished and finished.returncode == 0 else []
