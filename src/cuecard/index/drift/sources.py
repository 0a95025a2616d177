"""A note's `sources` and `verified` stamps, and which sources have changed since."""

import os
import re
from collections.abc import Iterator
from dataclasses import field
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote

from cuecard.index.drift import disk
from cuecard.index.drift.commits import Commit
from cuecard.index.drift.history import History
from cuecard.index.entry import Entry
from cuecard.notes.frontmatter import Value, split_list
from cuecard.notes.note import instant
from cuecard.system.classes import dataclass

GONE = "gone"
_DAY = 86_400

_COPY_SECONDS = 60  # files that were copied or unpacked together differ in time by less


@dataclass(frozen=True, slots=True)
class Stamp:
    """One `verified` entry of a note. cuecard adds `seen`: each source's digest, and the names known to be gone.

    Times alone cannot tell an edit that was verified and then committed from one made after the check.
    """

    at: str
    time: float
    seen: dict[str, str] = field(default_factory=dict)


def latest(fields: dict[str, Value]) -> Stamp | None:
    found = []
    for item in _mappings(fields.get("verified"), "at"):
        if (time := moment(item.get("at"))) is not None:
            whole_day = _DAY - 1 if len(item["at"]) <= len("2027-01-31") else 0
            found.append(
                Stamp(item["at"], time + whole_day, seen if isinstance(seen := item.get("seen"), dict) else {})
            )
    return max(reversed(found), key=lambda stamp: stamp.time, default=None)


def sources(fields: dict[str, Value]) -> dict[str, str]:
    """Map each resource in a note's `sources` to its `last_modified`, or to ""."""
    listed = _mappings(fields.get("sources"), "resource")
    return {each["resource"]: str(each.get("last_modified", "")) for each in listed if _is_text(each.get("resource"))}


def written(fields: dict[str, Value]) -> list[float]:
    """The times at which the note says that it already existed."""
    stated = (
        fields.get("created"),
        fields.get("timestamp"),
        *(e.get("at") for e in _mappings(fields.get("generated"), "at")),
    )
    return [time for each in stated if (time := moment(each)) is not None]


def moment(value: Value) -> float | None:
    return instant(value) if _is_text(value) else None


def _is_text(value: Value) -> bool:
    return isinstance(value, str) and bool(value)


def _mappings(value: Value, main_key: str) -> list[dict[str, Value]]:
    """Read a value as a list of mappings. A lone mapping is a list of one, and plain text is `main_key`'s value."""
    items = split_list(value) if isinstance(value, str) else value if isinstance(value, list) else [value]
    return [item if isinstance(item, dict) else {main_key: item} for item in items if item]


@dataclass(frozen=True, slots=True)
class Sources:
    entry: Entry
    root: Path  # the project's
    top: Path | None  # the checkout's
    history: History | None

    def seen(self) -> dict[str, str]:
        """Map each source that is a file to its digest, and each that git shows to be gone to `GONE`."""
        found = {}
        for resource in sources(self.entry.content.fields):
            if (path := self._file(resource)) and (digests := disk.digests(path)):
                found[resource] = digests[0]
            elif path is None and self._loss(resource, None, was_there=False):
                found[resource] = GONE
        return found

    def changed(self, stamp: Stamp | None) -> Iterator[tuple[str, str]]:
        """Yield each source that changed since the stamp, or else the note's last edit, with what happened to it."""
        for resource, stated in sources(self.entry.content.fields).items():
            if stamp and (moment(stated) or 0) > stamp.time:
                yield resource, f"changed on {stated[:10]}, by its `last_modified`"
            elif what := self._change(resource, stamp):
                yield resource, what

    def _change(self, resource: str, stamp: Stamp | None) -> str:
        seen = stamp.seen.get(resource) if stamp else None
        if (path := self._file(resource)) is None:
            return "" if seen == GONE else self._loss(resource, stamp, was_there=bool(seen))
        commit, digests = self._last_commit(path), disk.digests(path)
        is_edited = bool(digests) and self._blob(path) not in digests
        committed = f"changed in {described(commit)}" if commit else ""
        saved = disk.saved(path)
        on_disk = f"changed on {day(saved)}"
        if seen and digests:
            return "" if seen == digests[0] else (not is_edited and committed) or on_disk
        if commit and self._is_later(commit, stamp):
            return committed
        since = stamp.time + 1 if stamp else disk.saved(Path(self.entry.path))
        if not self._blob(path):
            since = max(since, disk.saved(Path(self.entry.path)) + _COPY_SECONDS)
        return on_disk if is_edited and saved > since and (self.history or not self.top) else ""

    def _loss(self, resource: str, stamp: Stamp | None, *, was_there: bool) -> str:
        for place in self._places(resource):
            gone = self.history.paths.get(self._name(place)) if self.history else None
            if gone and (was_there or not stamp or gone.commit.time >= stamp.time):
                return f"was {gone.fate} in {described(gone.commit)}"
        return "is gone" if was_there else ""

    def _is_later(self, commit: Commit, stamp: Stamp | None) -> bool:
        assert self.history
        own, age = self._name(Path(self.entry.path)), self.history.age
        if stamp:
            return commit.time >= stamp.time
        if own not in self.history.tree.blobs:
            return commit.time > disk.saved(Path(self.entry.path))
        last, digests = self.history.changed.get(own), disk.digests(Path(self.entry.path))
        return self.history.tree.blobs[own] in digests and (last is None or age[commit.id] < age[last.id])

    def _last_commit(self, path: Path) -> Commit | None:
        """The last commit to edit the path. Adding it is no edit: that may be an import or a shallow clone's edge."""
        if (history := self.history) is None:
            return None
        name = self._name(path)
        inside = (
            [each for each in history.changed if each.startswith(f"{name}/")] if name in history.tree.folders else []
        )
        edits = [
            commit
            for each in (name, *inside)
            if (commit := history.changed.get(each)) and commit is not history.born.get(each)
        ]
        return min(edits, key=lambda commit: history.age[commit.id], default=None)

    def _file(self, resource: str) -> Path | None:
        inside = self.top or self.root
        for place in self._places(resource):
            real = Path(os.path.realpath(place))
            if os.path.exists(real) and (self.entry.mount.boundary is None or real.is_relative_to(inside)):
                return real
        return None

    def _places(self, resource: str) -> list[Path]:
        if re.match(r"[A-Za-z][\w+.-]+:|//|\\\\", resource):
            return []
        name = re.sub(r"#.*|:\d+(?:-\d+)?$|\0", "", unquote(resource)).replace("\\", "/").lstrip("/")
        mount = self.entry.mount
        bases = (
            Path(self.entry.path).parent,
            mount.root,
            *([self.root] if mount.scope in ("project", "local") else []),
        )
        return [Path(os.path.normpath(base / name)) for base in bases if name]

    def _name(self, path: Path) -> str:
        return path.relative_to(self.top).as_posix() if self.top and path.is_relative_to(self.top) else ""

    def _blob(self, path: Path) -> str:
        return self.history.tree.blobs.get(self._name(path), "") if self.history else ""


def described(commit: Commit) -> str:
    return f"commit {commit.id[:7]} of {day(commit.time)}"


def day(time: float) -> str:
    return datetime.fromtimestamp(min(max(time, 0), 2**32), UTC).date().isoformat()
