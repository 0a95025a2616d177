"""The notes of some vaults, kept in step with their files.

The files are checked before every answer, and what is stored on disk is only a cache of the analysis of
given bytes. So no process can serve another's stale index, and none has to coordinate with another.
"""

import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from cuecard.index import background, digests, smalltalk
from cuecard.index.cache import Cache
from cuecard.index.corpus import Corpus
from cuecard.index.drift import dead_rules
from cuecard.index.embedder import Array, Embedder, Loader
from cuecard.index.entry import FORMAT_VERSION, Analysis, Entry, analyse, cache_key
from cuecard.index.names import Names
from cuecard.index.relations import Relations
from cuecard.index.rules import everyday, kinds
from cuecard.index.rules.rulebook import Rulebook
from cuecard.index.rules.shelves import Shelf, Shelves
from cuecard.index.vectors import OWN, REFERENCE, VectorQueue, tier
from cuecard.notes.cue_keys import Cues, cues_of
from cuecard.notes.frontmatter import GUARD_KEYS, Value
from cuecard.notes.note import fold
from cuecard.notes.vault import Vault
from cuecard.results import Problem
from cuecard.system.config import NO_MODEL
from cuecard.system.files import printable, revision_of
from cuecard.system.project import RULES, Mount

_logger = logging.getLogger(__name__)
_SPARE_PASSAGES = 128
_ANALYSED_AT_A_TIME = 5
_AHEAD_SECONDS = 15  # the most embedding, by a cautious estimate, for which reading a later tier is put off
_DECODER = msgspec.msgpack.Decoder(Analysis)

Progress = Callable[[int, int], None]


class Index:
    """The searchable notes of some vaults. Hold `lock` to read it, but not to call `refresh`, `embed` or `close`."""

    _batch = 200  # of changed files. A caller waits for fewer than this, and not for more

    def __init__(self, mounts: Sequence[Mount], project_root: Path, model: Loader) -> None:
        self.mounts = mounts
        self.model = model
        self.project_root = project_root
        self.lock = threading.RLock()
        self.corpus = Corpus()
        self.names = Names(project_root, mounts)
        self.relations = Relations(self.names, project_root)
        self.numbered: list[Entry | None] = []  # by number in the corpus
        self.tagged: defaultdict[str, set[Entry]] = defaultdict(set)  # by folded tag
        self.cued: dict[Entry, Cues] = {}
        self.by_revision: dict[str, Entry] = {}
        self.mount_numbers: list[int] = []  # each note's place in `mounts`, by number
        self._vaults: Sequence[Vault] = [self._vault(mount) for mount in sorted(mounts, key=tier)]
        self._caches = {mount: self._cache(mount) for mount in mounts}
        self._shelves = Shelves(project_root)
        self._entries: dict[tuple[Mount, str], Entry] = {}
        self._unreadable: dict[tuple[Mount, str], Problem] = {}
        self._vectors = VectorQueue(self.lock, self._set_vectors)
        self._reading: Iterator[bool] | None = None
        self._reading_tier, self.reading_since = OWN, 0.0
        self.interrupted = False  # as by Ctrl-C: changes were reported but never taken in, so it must be replaced
        self._swept = False
        self._worker: threading.Thread | None = None
        self._closed = False

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries.values())

    @property
    def busy(self) -> bool:
        return self._worker is not None

    @property
    def reading(self) -> bool:
        """Whether some changes to the files have yet to be taken in."""
        return self._reading is not None

    @property
    def unembedded(self) -> int:
        return self._vectors.notes_left

    @property
    def has_notes_unread(self) -> bool:
        """Whether anything but reference pages has yet to be read."""
        return self.reading and self._reading_tier < REFERENCE

    @property
    def has_rules_left(self) -> bool:
        """Whether anything but reference pages has yet to be read or embedded."""
        return self.has_notes_unread or self._vectors.has_any(before=REFERENCE)

    @property
    def embedder(self) -> Embedder | None:
        return self.model.embedder

    def rulebooks(self) -> dict[Shelf, Rulebook]:
        return self._shelves.rulebooks(self.corpus, self.embedder)

    @contextmanager
    def supposing(self, entry: Entry, fields: dict[str, Value]) -> Iterator[None]:
        """Answer for a while as if a note had the cues in these fields. Hold `lock` for all that time."""

        def become(analysis: Analysis) -> None:
            self._shelves.remove(entry)
            entry.analysis = analysis
            self._shelves.add(entry)
            if cues := cues_of(entry.content.fields, entry.mount.layout):
                self.cued[entry] = cues
            else:
                self.cued.pop(entry, None)

        own = entry.analysis
        become(replace(own, content=replace(own.content, fields=fields)))
        try:
            yield
        finally:
            become(own)

    def gone_paths(self, entry: Entry) -> tuple[str, ...]:
        """The paths that another editor's always-on rule names, if all are gone."""
        is_forced = entry.mount.layout in RULES and (cues := self.cued.get(entry)) and cues.always
        return dead_rules.gone_paths(entry, self.project_root) if is_forced else ()

    def problems(self) -> list[Problem]:
        return self._with_skipped(fault.at(Path(entry.path)) for entry in self for fault in entry.content.faults)

    def lapses(self) -> list[Problem]:
        """The problems that keep a note from being read or delivered, or a cue or guard from holding."""
        # Of an excluded note, such as a template, only the guards were ever on.
        active = (entry for entry in self if not entry.content.excluded or entry.content.fields.keys() & GUARD_KEYS)
        lapses = (fault.at(Path(entry.path)) for entry in active for fault in entry.content.faults if fault.is_lapse)
        return self._with_skipped(lapses)

    def _with_skipped(self, problems: Iterable[Problem]) -> list[Problem]:
        skipped = [problem for vault in self._vaults if not vault.mount.is_reference for problem in vault.problems]
        skipped += [problem for (mount, _), problem in self._unreadable.items() if not mount.is_reference]
        skipped += [dead_rules.problem(entry, gone) for entry in self.cued if (gone := self.gone_paths(entry))]
        return sorted((*skipped, *problems), key=lambda problem: (problem.path, problem.line or 0))

    def shortfall(self) -> str:
        """A notice of why answers are incomplete for now. Empty if they are not."""
        if self._reading is not None:
            return f"Notes are still being read: {len(self):,} so far."
        if not self.unembedded or self.model.name == NO_MODEL:
            return ""
        if self.model.failure:
            return f"Searching by keyword only: {self.model.failure}."
        if self.model.loading:
            return f"Searching by keyword only while the model {'downloads' if self.model.downloading else 'loads'}."
        if self.embedder is None:
            return "Searching by keyword only: the daemon, which holds the model, is not running."
        return (
            f"{self.unembedded:,} of {len(self):,} notes are matched by keyword only until they are embedded. "
            "`cuecard index` waits for that."
        )

    def refresh(self, until: float | None = None) -> None:
        """Take in every change to the files, or as many as fit before the monotonic time `until`."""
        with self.lock:
            behind = self._reading is not None
        if behind and until is not None and self.busy:
            # A long read holds up only the callers of its first moments.
            until -= time.monotonic() - self.reading_since
            if time.monotonic() > until:
                return
        # A read that began earlier may have passed a file that has changed since, so it is followed by a new one.
        for _ in range(1 + behind):
            with self.lock:
                self._reading = self._reading or self._read_changes()
                more = self._advance()
            while more:
                if until is not None and time.monotonic() > until:
                    return
                more = self._advance()

    def embed(self, until: float) -> None:
        """Embed what is left if that fits before `until`, and leave the rest to a background thread."""
        while self.embedder and self._vectors.worth_waiting(until - time.monotonic()):
            self._vectors.step(self.embedder)
        with self.lock:
            if self._worker is None and self._has_work():
                self._worker = background.start("index", self._catch_up)

    def embed_all(self, progress: Progress | None) -> None:
        self.model.start(retry=True)
        if (embedder := self.model.wait()) is None:
            return
        total = self._vectors.texts_left
        while self.unembedded:
            self._vectors.step(embedder)
            if progress is not None:
                progress(max(total - self._vectors.texts_left, 0), total)
        with self.lock:
            self.rulebooks()  # so that no hook waits for what they embed

    def close(self) -> None:
        self._closed = True
        if (worker := self._worker) is not None:
            worker.join()
        with self.lock:
            for vault in self._vaults:
                vault.close()

    def _vault(self, mount: Mount) -> Vault:
        return Vault(mount, [other.root for other in self.mounts])

    def _cache(self, mount: Mount) -> Cache:
        return Cache.named("index", os.fsencode(mount.root), FORMAT_VERSION)

    def _analysed(self, data: bytes, name: str) -> Analysis:
        return analyse(data, name)

    def _placed(self, mount: Mount, name: str, analysis: Analysis) -> Analysis:
        return _as_hosts(mount, name, analysis)

    def _advance(self) -> bool:
        with self.lock:
            try:
                if self._reading is not None and (self._closed or not next(self._reading, False)):
                    self._reading = None
            except BaseException:
                self.interrupted = True
                raise
            return self._reading is not None

    def _has_work(self) -> bool:
        expects_model = self.embedder is not None or self.model.loading
        return not self._closed and (self._reading is not None or (self.unembedded > 0 and expects_model))

    def _catch_up(self) -> None:
        is_ready = False
        try:
            while self._has_work():
                embedder = self.embedder
                if embedder and not is_ready and not self.has_rules_left:
                    self._get_ready(embedder)
                    is_ready = True
                elif embedder and (not self.reading or self._vectors.worth_waiting(_AHEAD_SECONDS, self._reading_tier)):
                    self._vectors.step(embedder)
                elif self.reading:
                    self._advance()
                else:
                    time.sleep(0.05)
                background.give_way()
        finally:
            self._worker = None

    def _get_ready(self, embedder: Embedder) -> None:
        """Embed the examples that prompts and rules are compared with, so that no hook waits for them."""
        for examples in (kinds.centres, everyday.examples, smalltalk.examples):
            examples(embedder)

    def _read_changes(self) -> Iterator[bool]:
        self.reading_since = time.monotonic()
        for vault in self._vaults:
            cache, self._reading_tier = self._caches[vault.mount], tier(vault.mount)
            changes = vault.changes()
            while batch := list(islice(changes, self._batch)):
                yield from self._apply(vault, batch, cache)
                if len(batch) == self._batch:
                    yield True
            if not self._swept:
                # Drop what was deleted while nothing was watching, so that its text does not linger.
                cache.update({}, cache.keys() - {entry.cache_key for entry in self})
        self._swept = True
        # By passages, since each edit of a long note leaves all of its old ones behind.
        if len(self.corpus.live) > 2 * np.count_nonzero(self.corpus.live) + _SPARE_PASSAGES:
            self._start_afresh()

    def _apply(self, vault: Vault, changes: list[tuple[str, bytes | None]], cache: Cache) -> Iterator[bool]:
        """Take in a batch of changed files. A full one, or one of pages, yields so that no caller waits for it all."""
        mount = vault.mount
        keys = {name: cache_key(name, data) for name, data in changes if data is not None}
        cached = cache.get(list(keys.values()))
        fresh, outdated, added = {}, [], []
        for name, data in changes:
            self._unreadable.pop((mount, name), None)
            if data is None:
                continue
            key, analysis = keys[name], None
            with suppress(KeyError, msgspec.DecodeError):
                analysis = _DECODER.decode(cached[key])
            try:
                if analysis is None:
                    analysis = self._analysed(data, name)
                    fresh[key] = msgspec.msgpack.encode(analysis)
            except Exception as error:  # one bad file never stops the rest
                _logger.exception("%s: could not be read", mount.root / name)
                message = f"could not be read ({type(error).__name__}). Simplify it, and please report this"
                self._unreadable[mount, name] = Problem(mount.root / name, None, message)
            else:
                if (content := vault.in_place(name, data, analysis.content)) is not analysis.content:
                    analysis = replace(analysis, content=content)
                if mount.is_reference:
                    analysis = digests.of_page(analysis, key)
                added.append(Entry(mount, name, revision_of(data), key, self._placed(mount, name, analysis)))
            is_long = len(changes) == self._batch or mount.is_reference
            if is_long and key in fresh and len(fresh) % _ANALYSED_AT_A_TIME == 0:
                yield True
        for name, _ in changes:
            if old := self._entries.get((mount, name)):
                self._remove(old)
                if old.cache_key != keys.get(name):
                    outdated.append(old.cache_key)
        for entry in added:
            self._entries[mount, entry.name] = entry
            self.by_revision[entry.revision] = entry
            self.names.add(entry)
            self.relations.add(entry)
            self._shelves.add(entry)
            if cues := cues_of(entry.content.fields, mount.layout):
                self.cued[entry] = cues
            for tag in () if entry.content.excluded else entry.content.tags:
                self.tagged[fold(tag)].add(entry)
        self._number(added)
        cache.update(fresh, outdated)

    def _number(self, entries: list[Entry]) -> None:
        self.corpus.add([entry.analysis.bag for entry in entries])
        for entry in entries:
            entry.number = len(self.numbered)
            self.numbered.append(entry)
            self.mount_numbers.append(self.mounts.index(entry.mount))
            self._vectors.add(entry)

    def _remove(self, entry: Entry) -> None:
        del self._entries[entry.mount, entry.name]
        if self.by_revision.get(entry.revision) is entry:
            del self.by_revision[entry.revision]
        self.names.remove(entry)
        self.relations.remove(entry)
        self._shelves.remove(entry)
        self.cued.pop(entry, None)
        for tag in map(fold, entry.content.tags):
            self.tagged[tag].discard(entry)
            if not self.tagged[tag]:
                del self.tagged[tag]
        self.corpus.remove(entry.number, entry.analysis.bag)
        self.numbered[entry.number] = None
        self._vectors.remove(entry)

    def _start_afresh(self) -> None:
        """Rebuild the corpus, which gives back the memory of removed notes."""
        old, entries = self.corpus, list(self)
        vectors = [old.vectors_of(entry.number) for entry in entries]
        self.corpus, self.numbered, self.mount_numbers = Corpus(), [], []
        self._number(entries)
        for entry, own in zip(entries, vectors, strict=True):
            if own is not None:
                self._vectors.remove(entry)
                self._set_vectors(entry, own)

    def _set_vectors(self, entry: Entry, vectors: Array) -> None:
        fluency = entry.fluency(self.embedder, vectors)
        self.corpus.set_vectors(entry.number, vectors, fluency, is_rough=entry.mount.is_reference)
        self._shelves.got_vectors(entry)


def _as_hosts(mount: Mount, name: str, analysis: Analysis) -> Analysis:
    """Name a host's file by where it lies, so that it never takes the id of a note.

    Its YAML faults are dropped too, since Cursor's frontmatter is not meant to be YAML.
    """
    if not mount.is_for_hosts:
        return analysis
    own = analysis.content
    if mount.layout in RULES:
        own = replace(own, id=f"{RULES[mount.layout]}/{own.id}")
    elif mount.layout == "memory":
        own = replace(own, id=f"{mount.name}/memory/{own.id}")
    else:
        path = printable(name if mount.boundary or os.path.isabs(name) else f"~/{name}")
        own = replace(own, id=path, title=path if own.title == Path(path).stem else own.title)
    return replace(analysis, content=replace(own, faults=tuple(each for each in own.faults if each.kind != "yaml")))
