"""Give every passage its vector: from the cache where that text was embedded before, else from the model.

A text is claimed in the cache before it is embedded, so processes that need the same ones share the work.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np

from cuecard.index.cache import Cache, key_of
from cuecard.index.embedder import Array, Embedder
from cuecard.index.entry import Entry
from cuecard.system.classes import dataclass
from cuecard.system.project import Mount

OWN, ADDED, REFERENCE = TIERS = range(3)  # the order in which vaults are read and embedded

_FORMAT_VERSION = 1
_LOOKUP_NOTES = 200
_STEP_SECONDS = 0.1
_OFFERED, _CLAIMED = 96, 24  # texts in one step. Other processes may have some of those that are offered
_POLL_SECONDS = 0.02
_SECONDS_PER_PASSAGE = 0.012  # on a slow core


def tier(mount: Mount) -> int:
    return REFERENCE if mount.is_reference else ADDED if mount.is_added else OWN


def of_texts(embedder: Embedder, texts: Sequence[str]) -> Array:
    """The vectors of texts that are not private, from the cache where it has them."""
    cache, keys = _cache(embedder), [key_of(text.encode()) for text in texts]
    found = cache.get(keys)
    while missing := [(key, text) for key, text in zip(keys, texts, strict=True) if key not in found]:
        found |= _embed_some(embedder, {key: partial(str, text) for key, text in missing[:_OFFERED]})
    return np.frombuffer(b"".join(found[key] for key in keys), np.int8).reshape(len(keys), -1)


def _embed_some(embedder: Embedder, wanted: Mapping[bytes, Callable[[], str]]) -> dict[bytes, bytes]:
    """The vectors that others have made by now, and those of the first free texts that fit in one step."""
    cache, made = _cache(embedder), dict[bytes, bytes]()
    found, claimed = cache.claim(list(wanted), _CLAIMED)
    until = time.monotonic() + _STEP_SECONDS
    try:
        for key in claimed:
            made[key] = embedder.passage(wanted[key]()).tobytes()
            if time.monotonic() > until:
                break
    finally:
        cache.update(made, claimed[len(made) :])
    if not (found or made):
        time.sleep(_POLL_SECONDS)
    return found | made


def _cache(embedder: Embedder) -> Cache:
    return Cache.named("vectors", embedder.identity.encode(), _FORMAT_VERSION)


@dataclass(slots=True)
class _Job:
    keys: list[bytes]
    found: dict[bytes, bytes]
    missing: dict[bytes, int]  # by key, a passage that has it


class VectorQueue:
    """Notes that await vectors. Any thread may work on it.

    Rules do not wait for mounted pages. Within a tier the newest are first, so an edit does not wait for a first index.
    """

    def __init__(self, lock: threading.RLock, finish: Callable[[Entry, Array], None]) -> None:
        self._lock = lock  # the index's: held to change the queue, never while embedding
        self._working = threading.Lock()
        self._finish = finish
        self._unchecked: dict[Entry, None] = {}
        self._jobs: list[dict[Entry, _Job]] = [{} for _ in TIERS]

    def add(self, entry: Entry) -> None:
        self.remove(entry)
        self._unchecked[entry] = None

    def remove(self, entry: Entry) -> None:
        self._unchecked.pop(entry, None)
        self._jobs[tier(entry.mount)].pop(entry, None)

    @property
    def notes_left(self) -> int:
        return len(self._unchecked) + sum(map(len, self._jobs))

    @property
    def has_lookups(self) -> bool:
        """Whether the next step only reads the cache."""
        return bool(self._unchecked)

    @property
    def texts_left(self) -> int:
        with self._lock:
            unchecked = sum(len(set(entry.analysis.keys)) for entry in self._unchecked)
            return unchecked + sum(len(job.missing) for jobs in self._jobs for job in jobs.values())

    def has_any(self, before: int) -> bool:
        """Whether notes of a tier before this one are left."""
        with self._lock:
            return any(self._jobs[:before]) or any(tier(entry.mount) < before for entry in self._unchecked)

    def worth_waiting(self, seconds: float, before: int = len(TIERS)) -> bool:
        """Whether the next step only reads the cache, or the first tier that has work left could be done in time."""
        if seconds <= 0 or not self.notes_left:
            return False
        affordable = seconds / _SECONDS_PER_PASSAGE
        with self._lock:
            jobs = next(filter(None, self._jobs[:before]), {})
            return self.has_lookups or (
                0 < len(jobs) < affordable and sum(len(job.missing) for job in jobs.values()) < affordable
            )

    def step(self, embedder: Embedder) -> None:
        """Do about a tenth of a second's work."""
        with self._working:
            if self._unchecked:
                self._look_up(_cache(embedder))
            else:
                self._embed(embedder)

    def _look_up(self, cache: Cache) -> None:
        with self._lock:
            entries = list(self._unchecked)[-_LOOKUP_NOTES:]
        keys = {entry: entry.analysis.keys for entry in entries}
        found = cache.get(list({key for own in keys.values() for key in own}))
        with self._lock:
            for entry in sorted(entries, key=lambda entry: -len(keys[entry])):
                if entry in self._unchecked:
                    own = keys[entry]
                    job = self._jobs[tier(entry.mount)][entry] = _Job(own, {}, {key: at for at, key in enumerate(own)})
                    del self._unchecked[entry]
                    self._take(entry, job, found)

    def _embed(self, embedder: Embedder) -> None:
        with self._lock:
            offered = list(islice(self._missing(), _OFFERED))
        found = _embed_some(embedder, {key: partial(_text, entry, job.missing[key]) for entry, job, key in offered})
        with self._lock:
            for entry, job in {entry: job for entry, job, _ in offered}.items():
                if self._jobs[tier(entry.mount)].get(entry) is job:
                    self._take(entry, job, found)

    def _missing(self) -> Iterator[tuple[Entry, _Job, bytes]]:
        """What is to be embedded in the first tier that has anything, so that no step holds a rule back for a page."""
        for entry, job in reversed(next(filter(None, self._jobs), {}).items()):
            yield from ((entry, job, key) for key in job.missing)

    def _take(self, entry: Entry, job: _Job, found: Mapping[bytes, bytes]) -> None:
        for key in job.missing.keys() & found.keys():
            job.found[key] = found[key]
            del job.missing[key]
        if not job.missing:
            vectors = np.frombuffer(b"".join(job.found[key] for key in job.keys), np.int8)
            self._finish(entry, vectors.reshape(len(job.keys), -1))
            self.remove(entry)


def _text(entry: Entry, passage: int) -> str:
    return entry.analysis.meaning(entry.analysis.passages[passage])
