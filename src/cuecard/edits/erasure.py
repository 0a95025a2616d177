"""Forget a memory or an observation in every store that it reached.

A plan is plain data, and carrying it out again changes nothing more. So one process can finish what another began.
Both steps use connections of their own, since hooks in this process would wait for the locks of the shared ones.
"""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from cuecard.delivery import ledger_file
from cuecard.delivery.ledger import Ledger
from cuecard.delivery.ledger_log import Found
from cuecard.delivery.reasons import Why
from cuecard.edits import ledger_erasure, question_erasure
from cuecard.edits.ledger_erasure import Traces
from cuecard.edits.writer import Writer
from cuecard.errors import CuecardError
from cuecard.index import background, cache, memories, terms
from cuecard.index.entry import Entry
from cuecard.memory import provenance
from cuecard.memory.fact import Fact, piece_counter
from cuecard.memory.observation import PROMPT
from cuecard.memory.provenance import Erasure
from cuecard.memory.store import FILE_NAME, Store
from cuecard.notes.frontmatter import listed
from cuecard.notes.note import instant
from cuecard.results import Change, Forgotten, Note, Observation, Record
from cuecard.system.classes import dataclass
from cuecard.workspace import WITHOUT_MODEL, Workspace

_NOT_AGENTS = ("cuecard/", "human:")  # authors
_HOOK_SECONDS = 10  # within which a prompt's record follows its sighting


@dataclass(frozen=True, slots=True)
class _Part:
    """What goes from one project."""

    folder: Path
    last_step: int  # of its store, before that was read
    observations: tuple[Observation, ...]  # the oldest first
    removal: provenance.Removal
    records: tuple[Record, ...]  # of the turns that go
    naming: Found


@dataclass(frozen=True, slots=True)
class Plan:
    id: str
    fact: Fact
    memory: tuple[Note, Traces] | None
    parts: tuple[_Part, ...]  # the current project's first
    notices: tuple[str, ...]

    @property
    def going(self) -> Forgotten:
        """What would go with it, and which notes would still hold some of it."""
        others = (each for part in self.parts for each in part.observations if each.id != self.id)
        return Forgotten(others, self.notices)

    def is_outdated(self, workspace: Workspace) -> bool:
        """Whether anything has been captured since it was made, or the memory has changed."""
        if self.memory:
            with workspace.current(WITHOUT_MODEL) as view:
                entry = view.index.names.at(self.memory[0].path)
            if entry is None or entry.revision != self.memory[0].revision:
                return True
        workspace.view.past.catch_up(None)
        for part in self.parts:
            with _stores(part.folder) as (store, _):
                if _last_step(store) != part.last_step:
                    return True
        return False

    def carry_out(self, workspace: Workspace, writer: Writer, *, is_begun: bool) -> Change:
        """Erase it all. If that `is_begun`, the memory's file may be gone already."""
        workspace.view.ledger.recover()
        if fault := workspace.view.ledger.fault:  # records in memory would be stored afterwards
            raise CuecardError(fault)
        change, traces = Change(self.id, "local", self.parts[0].folder / FILE_NAME, "", (), ()), None
        if self.memory:  # first, since a guard may refuse it
            note, traces = self.memory
            if is_begun and not _is_there(workspace, note):
                cache.erase(traces.cache_keys)
                change = Change(note.id, note.scope, note.path, "", (), ())
            else:
                change, traces = writer.purge_files(note.id)
        for part in self.parts:
            with _stores(part.folder) as (store, ledger):
                self._erase(part, traces, store, ledger)
        gone = sorted(each.id for each in self.going)
        return replace(change, also_changed=(*change.also_changed, *gone), notices=(*change.notices, *self.notices))

    def _erase(self, part: _Part, traces: Traces | None, store: Store, ledger: Ledger) -> None:
        fact, erased = self.fact, (*(each.text for each in part.observations), *(each.prompt for each in part.records))
        prompts = {" ".join(each.text.split()) for each in part.observations if each.source == PROMPT}
        known = {_identity(each) for each in part.records}

        def is_copy(prompt: str) -> bool:
            return (bool(prompts) and " ".join(prompt.split()) in prompts) or fact.is_quoted_in(prompt)

        def is_forgotten(record: Record) -> bool:
            is_miss = record.event == "miss" and fact.is_marked_in(record.prompt)
            return is_miss or _identity(record) in known or is_copy(record.prompt)

        def is_kept(word: str) -> bool:
            return bool(store.rows("SELECT 1 FROM observations WHERE instr(text, ?) LIMIT 1", word))

        def stays(text: str) -> bool:
            holders = {id for (id,) in store.rows("SELECT id FROM observations WHERE instr(text, ?)", text)}
            return bool(holders - {each.id for each in part.observations})

        question_erasure.forget(part.folder, fact, erased, stays)
        part.removal.apply(store)
        # Before any record is changed, which takes its block out of the index.
        copied = [*prompts, fact.text] if fact.can_be_quoted else prompts
        suspects = ledger.log.find_prompts([*map(terms.terms, copied)], is_copy)
        for session in {"", *(each.session for each in part.records)}:  # a search that found nothing has none
            suspects += ledger.log.numbers(session)
        if traces:
            ledger_erasure.erase_note(ledger, traces, with_prompts=False, earlier=part.naming)
        else:
            ledger_erasure.erase_observation(ledger, self.id, part.naming)
        ledger_erasure.empty_records(ledger, suspects, is_forgotten)
        ledger.log.empty_journal()
        provenance.blank_in_set_aside(part.folder, [fact.text, *erased], is_kept)


class _YieldingStore(Store):
    """For long reading, which would slow the hooks that this process answers."""

    def rows(self, select: str, *values: object) -> list[Any]:
        background.stand_aside()
        return super().rows(select, *values)


def of_observation(workspace: Workspace, observation: Observation) -> Plan:
    """The plan to forget an observation. A prompt takes its copies along; anything else, only fixes that quote it."""

    def trace(erasure: Erasure, ledger: Ledger) -> Found:
        erasure.add_observation(observation.id)
        found = ledger.log.find([observation.id])
        _add_deliveries(erasure, ledger.log.numbered(found.numbers), (observation.id,), "")
        if observation.source == PROMPT:
            erasure.add_echoes()
        return found

    return _planned(workspace, observation.id, observation.text, None, trace)


def of_memory(workspace: Workspace, entry: Entry, note: Note) -> Plan:
    """The plan to forget a memory, in each project that has had it."""
    traces = Traces.of(entry.mount.scope, entry.content.id, entry.name, [Path(entry.path).read_bytes()])
    by_agent = any(not author.startswith(_NOT_AGENTS) for author in listed(entry.content.fields, "author"))

    def trace(erasure: Erasure, ledger: Ledger) -> Found:
        for earliest, latest in _saved_at(entry):
            erasure.add_saving(earliest, latest, by_agent=by_agent)
        erasure.add_quotations()
        found = ledger.log.find(traces.names)
        _add_deliveries(erasure, ledger.log.numbered(found.numbers), (entry.content.id, entry.key), entry.revision)
        erasure.add_echoes()
        return found

    return _planned(workspace, note.id, entry.content.body, (note, traces), trace)


def _planned(
    workspace: Workspace,
    id: str,
    text: str,
    memory: tuple[Note, Traces] | None,
    trace: Callable[[Erasure, Ledger], Found],
) -> Plan:
    fact, parts, turns = Fact(text, piece_counter(workspace.view.past.model, text)), [], []
    workspace.view.past.catch_up(None)
    for folder in workspace.private_folders(every_project=memory is not None and memory[0].scope == "user"):
        with _stores(folder, _YieldingStore) as (store, ledger):
            is_own = folder == workspace.view.past.store.path.parent
            last_step, erasure = _last_step(store), Erasure(store, fact, workspace.project.root if is_own else None)
            naming = trace(erasure, ledger)
            ids = erasure.ids | store.fixes_quoting(erasure.ids)
            going = [each for own in ids for each in store.observations("id = ?", own)]
            going.sort(key=lambda each: (each.at, each.source != PROMPT, each.id))
            records = tuple(each for turn in erasure.turns for each in _records_of(ledger, turn, fact))
            parts.append(_Part(folder, last_step, tuple(going), erasure.removal(), records, naming))
        turns += erasure.turns
    notices = _copies_in_notes(workspace, fact, turns, str(memory[0].path) if memory else "")
    return Plan(id, fact, memory, tuple(parts), tuple(notices))


def _add_deliveries(erasure: Erasure, records: Iterator[Record], names: tuple[str, ...], revision: str) -> None:
    """Follow a thing into the sessions that were given it. A memory has a `revision`, and may have had others."""
    for record in records:
        own, at = [each for each in record.decisions if each.id in names], _seconds(record) + 0.001
        if any(each.outcome != "withheld" for each in own):
            if revision and any(each.revision != revision for each in own):
                erasure.add_answers_from_earlier_wording(record.session, at, for_prompt=record.event == "prompt")
            erasure.add_delivery(record.session, at, at_start=record.event == "start")
        elif any(why.label in each.causes for each in own for why in (Why.ALREADY_GIVEN, Why.ALREADY_NAMED)):
            erasure.add_match(record.session, at)
    for at in erasure.store.lookups(names):
        erasure.add_delivery("", at)
    erasure.add_requests()


def _records_of(ledger: Ledger, turn: provenance.Turn, fact: Fact) -> Iterator[Record]:
    """The ledger's record of a turn's prompt, and those of the turn's blocked calls that hold the fact."""
    prompts = 0
    for record in ledger.records(turn.session):
        at = _seconds(record) + 0.001  # a record's time is cut to milliseconds
        if at >= turn.start:
            prompts += record.event == "prompt"
            if prompts > 1 or (record.event == "prompt" and at > turn.start + _HOOK_SECONDS):
                return
            is_blocked = record.event in ("block", "pause") and at <= max(turn.end, turn.start + _HOOK_SECONDS)
            if record.event == "prompt" or (is_blocked and fact.is_partly_in(record.prompt)):
                yield record


def _copies_in_notes(workspace: Workspace, fact: Fact, turns: list[provenance.Turn], own_path: str) -> Iterator[str]:
    """A notice for each other note that holds the fact. Someone chose to keep it, and it may hold more."""

    def is_copy(entry: Entry) -> bool:
        background.stand_aside()
        text = f"{entry.content.title}\n{entry.content.body}"
        with suppress(OSError):
            moments = [at for bounds in _saved_at(entry) for at in bounds]
            if any(turn.was_open_at(at) for at in moments for turn in turns) and fact.is_partly_in(text):
                return True
        # A host writes its memory at moments that no ledger sees.
        return fact.has_phrase_in(text) or (entry.mount.layout == "memory" and fact.is_mostly_in(text))

    with workspace.current(WITHOUT_MODEL) as view:
        own = (entry for entry in view.index if not entry.mount.read_only or entry.mount.layout == "memory")
        named = [(entry, view.index.names.id_of(entry)) for entry in own if entry.path != own_path]
    for entry, name in ((entry, name) for entry, name in named if is_copy(entry)):
        if entry.mount.read_only:
            yield f"{entry.mount.name}'s own memory holds some of it too, and is kept. Take it out of {entry.path}"
            continue
        command = "forget" if memories.is_memory(entry) else "rm --purge"
        yield f"{name} holds some of it too, and is kept. To erase it: cuecard {command} {shlex.quote(name)}"


@contextmanager
def _stores(folder: Path, kind: type[Store] = Store) -> Iterator[tuple[Store, Ledger]]:
    store, ledger = kind(folder / FILE_NAME, lambda: None), Ledger(folder / ledger_file.FILE_NAME, lambda: None)
    with closing(store), closing(ledger):
        yield store, ledger


def _is_there(workspace: Workspace, note: Note) -> bool:
    with workspace.current(WITHOUT_MODEL) as view:  # which finishes a write that was cut short
        return view.index.names.at(note.path) is not None


def _last_step(store: Store) -> int:
    return next((int(step) for (step,) in store.rows("SELECT ifnull(max(step), 0) FROM sightings")), 0)


def _identity(record: Record) -> tuple[str, ...]:
    return record.at, record.session, record.agent, record.event


def _saved_at(entry: Entry) -> Iterator[tuple[float, float]]:
    """Bound each time when a memory was made or renewed. Frontmatter has whole seconds; the file's may be finer."""
    written = os.stat(entry.path).st_mtime
    for key in memories.TIME_KEYS:
        for seconds in filter(None, map(instant, listed(entry.content.fields, key))):
            # A file's time comes from a coarser clock than a hook's.
            yield (written, written + 0.01) if -0.01 < written - seconds < 2 else (seconds, seconds + 1)


def _seconds(record: Record) -> float:
    return datetime.fromisoformat(record.at).timestamp()
