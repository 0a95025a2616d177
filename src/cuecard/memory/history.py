"""One project's observations: the store, its index, and the threads that do what no hook should wait for."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice

from cuecard.errors import CuecardError
from cuecard.index import background
from cuecard.index.embedder import Loader
from cuecard.memory import mapped, retention, unkept
from cuecard.memory.index import Index, keep_terms, labelled
from cuecard.memory.observation import Draft, Sighting
from cuecard.memory.rank import Ranking
from cuecard.memory.store import Step, Store
from cuecard.system import database
from cuecard.system.config import Settings

_logger = logging.getLogger(__name__)
_EMBEDDED_AT_A_TIME = 2
_AGE_EVERY_SECONDS = 3600


class History:
    def __init__(self, store: Store, model: Loader) -> None:
        self.store = store
        self.model = model
        self._index = Index(store)
        self._jobs: deque[Callable[[], object]] = deque()
        self._changed = threading.Condition()
        self._worker: threading.Thread | None = None
        self._embedding: threading.Thread | None = None
        self._more_to_embed = False
        self._aged_at = 0.0
        self._closed = False

    @property
    def writing(self) -> bool:
        return bool(self._jobs)

    @property
    def busy(self) -> bool:
        return self._worker is not None or self._embedding is not None

    @property
    def is_empty(self) -> bool:
        with self.indexed() as index:
            return not len(index)

    @property
    def is_just_hushed(self) -> bool:
        """Whether a turn that asked to forget something may still be under way."""
        with suppress(CuecardError):  # a store that cannot be read must not stop a search
            return self.store.was_just_hushed()
        return False

    def add(self, draft: Draft, sighting: Sighting, settings: Settings) -> bool:
        """Store a sighting, index its terms, and keep the store under its cap. Returns whether the sighting is new."""
        with self.store.writing():
            if new := self.store.add(draft, sighting):
                keep_terms(self.store, draft.id)
                retention.cap(self.store, settings.max_observations)
        return new

    def rewrite(self, step: Step) -> None:
        """Replace a step's text, verdict and key, and leave no byte of the old ones."""
        with self.store.writing() as connection:
            for (uses,) in self.store.rows("SELECT uses FROM observations WHERE id = ?", step.draft.id):
                connection.execute("DELETE FROM vectors WHERE id = ?", (step.draft.id,))
                connection.execute("UPDATE sightings SET key = ? WHERE step = ?", (step.sighting.key, step.number))
                self.store.put(step.draft, uses)
                keep_terms(self.store, step.draft.id)
        with self.store.lock:
            database.empty_journal(connection)

    def looked_up(self, names: Sequence[str]) -> None:
        """Record that a search showed these memories, so that forgetting one can follow it into the session."""
        if names and self.store.path.exists():
            self.later(partial(self.store.add_lookups, names, time.time()))

    @contextmanager
    def indexed(self) -> Iterator[Index]:
        with self.store.lock:
            self.store.read(lambda: self._index.sync(self.model.embedder))
            yield self._index

    @contextmanager
    def ranked(self, query: str) -> Iterator[Ranking]:
        with self.indexed() as index:
            mapped.turn_to(index)
            yield Ranking.of(index, query, self.model.embedder, time.time())

    def embed(self) -> bool:
        """Embed a few observations that have no vector, the newest first. Returns whether there were any."""
        if (embedder := self.model.embedder) is None:
            return False
        with self.indexed() as index:
            ids = list(islice(reversed(index.unembedded), _EMBEDDED_AT_A_TIME))
        select = """SELECT number, source, text, (SELECT vector FROM vectors WHERE id = ?1 AND model = ?2)
            FROM observations WHERE id = ?1"""
        for own_id in ids:
            for number, source, text, stored in self.store.rows(select, own_id, embedder.identity):
                vector = stored or embedder.passage(labelled(source, text)).tobytes()
                with self.store.writing() as connection:
                    # By number, as it may have been forgotten or rewritten meanwhile.
                    keep = "REPLACE INTO vectors SELECT id, ?, ? FROM observations WHERE number = ?"
                    if connection.execute(keep, (embedder.identity, vector, number)).rowcount:
                        self._index.set_vector(own_id, vector)
        return bool(ids)

    def embed_for(self, loading: float | None, downloading: float | None, seconds: float) -> None:
        """Wait for the model within these limits, then embed for `seconds`, and leave the rest to the background."""
        self.model.start()
        self.model.wait(loading, downloading)
        until = time.monotonic() + seconds
        while self.embed():
            if time.monotonic() > until:
                self.embed_later()
                return

    def embed_later(self) -> None:
        """Embed on a separate thread: the next event waits for capture's thread, which must not run at low priority."""
        with self._changed:
            self._more_to_embed = True
            if self._embedding is None and self.model.embedder is not None:
                self._embedding = background.start("embedding", self._embed_all)

    def age(self, settings: Settings) -> None:
        self._aged_at = time.time()
        before = self._aged_at - 3600 * settings.compress_after_hours
        while not self._closed and retention.compress(self.store, before):
            background.give_way()
        unkept.expire(self.store, self._aged_at)
        retention.thin_sightings(self.store, before)
        retention.cap(self.store, settings.max_observations)

    def age_if_due(self, settings: Settings) -> None:
        if time.time() - self._aged_at > _AGE_EVERY_SECONDS:
            self.age(settings)

    def later(self, job: Callable[[], object]) -> None:
        """Run a job in the background, after those before it. New observations are then embedded."""
        with self._changed:
            self._jobs.append(job)
            if self._worker is None:
                self._worker = threading.Thread(target=self._work, name="capture", daemon=True)
                self._worker.start()

    def catch_up(self, seconds: float | None) -> None:
        """Wait for the background jobs, so that a session's next event sees the one before it."""
        if self._jobs:
            with self._changed:
                self._changed.wait_for(lambda: not self._jobs, seconds)

    def close(self) -> None:
        self._closed = True
        if (worker := self._worker) is not None:
            worker.join()
        if (embedding := self._embedding) is not None:
            embedding.join()
        self.store.close()

    def _work(self) -> None:
        while True:
            _attempt(self._jobs[0])
            with self._changed:
                self._jobs.popleft()
                self._changed.notify_all()
                if not self._jobs:
                    self.embed_later()
                    self._worker = None
                    return

    def _embed_all(self) -> None:
        while True:
            background.give_way()
            self._more_to_embed = False
            if self._closed or not _attempt(self.embed):
                with self._changed:
                    if self._closed or not self._more_to_embed:
                        self._embedding = None
                        return


def _attempt(job: Callable[[], object]) -> object:
    try:
        return job()
    except CuecardError as error:
        _logger.warning("%s", error)
    except Exception:  # one bad event never stops the rest
        _logger.exception("capture failed")
    return None
