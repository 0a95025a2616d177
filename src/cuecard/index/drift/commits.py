"""What each commit did to files, symbols and scripts. A commit is read once, and then comes from the cache.

Only git's plumbing is run, with no text conversion or outside diff, so a repository's settings start no program.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import field
from pathlib import Path

import msgspec

from cuecard.index.cache import Cache
from cuecard.index.drift import scripts, symbols
from cuecard.system import git
from cuecard.system.classes import dataclass

DEPTH = 2000  # commits of the main line; a merge counts as one
_FORMAT_VERSION = 2
_FIRST_BATCH, _LARGEST_BATCH = 10, 200
_MOST_FILES = 2000  # a commit that changes more is an import or a reformatting, and its patch is not read
_NOT_OURS = ("node_modules", "vendor", "third_party", "dist")
_RAW = re.compile(rb"([0-9a-f]{40,64})\0|:\d+ \d+ (\w+) (\w+) (?:R\d*\0([^\0]*)|([A-Z])\d*)\0([^\0]*)\0")
_DIFF = ("diff-tree", "--stdin", "-r", "--root", "--no-ext-diff", "--no-textconv", "--no-color")


@dataclass(slots=True)
class Commit:
    id: str
    time: int
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # that are gone, each with its new name or nothing
    symbols: dict[str, tuple[str, str]] = field(default_factory=dict)  # the same, each with its file first
    scripts: dict[str, tuple[str, str]] = field(default_factory=dict)


_DECODER = msgspec.msgpack.Decoder(Commit)


def cache_of(top: Path) -> Cache:
    return Cache.named("index", b"commits of " + os.fsencode(top), _FORMAT_VERSION)


def read(top: Path) -> Iterator[list[Commit]]:
    """Yield ever longer lists of the main line's commits, newest first. The last list has all, up to `DEPTH`."""
    listed = git.output(top, "rev-list", "--first-parent", "--timestamp", "--parents", f"-n{DEPTH}", "HEAD", "--")
    rows = [line.split() for line in (listed or b"").splitlines()]
    times = {b" ".join(row[1:3]): int(row[0]) for row in rows}  # with its parent, which a shallow clone may gain
    cache, keys = cache_of(top), list(times)
    known: dict[bytes, Commit] = {}
    for key, value in cache.get(keys).items():
        with suppress(msgspec.DecodeError):
            known[key] = _DECODER.decode(value)
    missing, size = [key for key in keys if key not in known], _FIRST_BATCH
    while missing:
        batch = {key: Commit(key.split()[0].decode(), times[key]) for key in missing[:size]}
        if _fill(top, batch):
            cache.update({key: msgspec.msgpack.encode(commit) for key, commit in batch.items()})
        known |= batch
        missing, size = missing[size:], min(4 * size, _LARGEST_BATCH)
        if missing:
            yield [known[key] for key in keys[: keys.index(missing[0])]]
    yield [known[key] for key in keys]


def text(name: bytes) -> str:
    return name.decode(errors="replace")


def _fill(top: Path, batch: dict[bytes, Commit]) -> bool:
    """Fill in what each commit changed. Returns False if git failed, so that the batch is read again another time."""
    given, by_id = b"".join(key + b"\n" for key in batch), {commit.id: commit for commit in batch.values()}
    raw = git.output(top, *_DIFF, "-z", "-M", "-l1000", given=given)
    if raw is None:  # a partial clone lacks old contents, but can still tell a file that moved unchanged
        raw = git.output(top, *_DIFF, "-z", "-M100%", given=given)
    manifests = []
    for named, before, after, origin, status, name in _RAW.findall(raw or b""):
        if named:
            commit = by_id[named.decode()]
            continue
        path = text(name)
        if origin or status == b"D":
            commit.files[text(origin or name)] = path if origin else ""
        if status == b"A":
            commit.added.append(path)
        elif status != b"D" and before != after:
            commit.changed.append(path)
        if status != b"A" and scripts.family(path) and not any(f"{folder}/" in path for folder in _NOT_OURS):
            manifests.append((commit, path, before.decode(), "" if status == b"D" else after.decode()))
    _fill_scripts(top, manifests)
    return raw is not None and _fill_symbols(top, batch)


def _fill_scripts(top: Path, manifests: list[tuple[Commit, str, str, str]]) -> None:
    contents = git.blobs(top, sorted({blob for _, _, *blobs in manifests for blob in blobs if blob}))
    for commit, path, *blobs in manifests:
        before, after = (scripts.defined(path, contents[blob]) if blob in contents else None for blob in blobs)
        if before and (after is not None or not blobs[1]):
            commit.scripts |= {name: (path, new) for name, new in scripts.removed(before, after or {}).items()}


def _fill_symbols(top: Path, batch: dict[bytes, Commit]) -> bool:
    wanted = {key: each for key, each in batch.items() if 0 < len(each.changed) + len(each.files) <= _MOST_FILES}
    if not wanted:
        return True
    settings = ("-c", "core.bigFileThreshold=512k", "-c", "core.quotePath=false")
    options = ("-p", "-U0", "-M", "-l1000", "--diff-filter=MDR")
    paths = (*(f"*.{suffix}" for suffix in symbols.SUFFIXES), *(f":(exclude,glob)**/{each}/**" for each in _NOT_OURS))
    patches = git.output(top, *settings, *_DIFF, *options, "--", *paths, given=b"".join(key + b"\n" for key in wanted))
    _, *parts = re.split(rb"^([0-9a-f]{40,64})\n", patches or b"", flags=re.MULTILINE)
    by_id = {commit.id: commit for commit in wanted.values()}
    for name, patch in zip(parts[::2], parts[1::2], strict=True):
        by_id[name.decode()].symbols = symbols.removed(text(patch))
    return patches is not None
