"""Forget a memory or an observation in every store that it reached."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from cuecard.cues.ledger import Ledger
from cuecard.memory import forgetting
from cuecard.memory.forgetting import Erasure, Fact
from cuecard.memory.observation import PROMPT
from cuecard.notes.frontmatter import listed
from cuecard.notes.note import instant
from cuecard.results import Observation, Record
from cuecard.search import memories
from cuecard.search.entry import Entry
from cuecard.workspace import Workspace

_NOT_AGENTS = ("cuecard/", "human:")  # authors
_HOOK_SECONDS = 10  # within which a prompt's record follows its sighting


@dataclass(frozen=True, slots=True)
class Plan:
    """What forgetting one thing takes from one project."""

    fact: Fact
    names: tuple[str, ...]  # by which the ledger knows it
    erasure: Erasure
    ledger: Ledger

    def observations(self) -> list[Observation]:
        """All that would go, the oldest first."""
        store, ids = self.erasure.store, self.erasure.ids
        found = (each for own in ids | store.fixes_quoting(ids) for each in store.observations("id = ?", own))
        return sorted(found, key=lambda each: (each.at, each.source != PROMPT, each.id))

    def apply(self) -> list[str]:
        """Gives the ids of the observations that went."""
        store, going = self.erasure.store, self.observations()
        prompts = {" ".join(each.text.split()) for each in going if each.source == PROMPT}
        records = [each for turn in self.erasure.turns for each in self._records_of(turn)]

        def is_forgotten(record: Record) -> bool:
            is_same = " ".join(record.prompt.split()) in prompts or self.fact.is_quoted_in(record.prompt)
            is_search_for_it = record.event == "miss" and any(value in record.prompt for value in self.fact.values)
            return record in records or is_same or is_search_for_it

        gone = self.erasure.apply()
        self.ledger.forget(is_forgotten, self.names)

        def is_kept(word: str) -> bool:
            return bool(store.rows("SELECT 1 FROM observations WHERE instr(text, ?) LIMIT 1", word))

        texts = [self.fact.text, *(each.text for each in going), *(each.prompt for each in records)]
        forgetting.blank_in_set_aside(store.path.parent, texts, is_kept)
        return gone

    def _records_of(self, turn: forgetting.Turn) -> Iterator[Record]:
        """Its prompt's record, and those of the calls that were blocked in it."""
        prompts = 0
        for record in self.ledger.records(turn.session):
            at = _seconds(record) + 0.001  # a record's time is cut to milliseconds
            if at >= turn.start:
                prompts += record.event == "prompt"
                if prompts > 1 or (record.event == "prompt" and at > turn.start + _HOOK_SECONDS):
                    return
                if record.event in ("prompt", "block") and at <= max(turn.end, turn.start + _HOOK_SECONDS):
                    yield record


def of_observation(workspace: Workspace, observation: Observation) -> Plan:
    """A prompt takes its turn with it. Anything else goes alone, but for the fixes that quote it."""
    view, fact = workspace.view, Fact(observation.text)
    erasure = Erasure(view.past.store, {observation.id})
    if observation.source == PROMPT:
        for step in view.past.store.steps("id = ?", observation.id):
            erasure.add_turn(step, fact)
            erasure.add_echoes(fact, step.sighting.session, step.sighting.at, by_words=False)
        _add_deliveries(erasure, fact, view.ledger, (observation.id,), by_words=False)
    return Plan(fact, (observation.id,), erasure, view.ledger)


@contextmanager
def of_memory(workspace: Workspace, entry: Entry) -> Iterator[list[Plan]]:
    """A plan for each project that has had the memory."""
    fact, names = Fact(entry.content.body), (entry.content.id, entry.key)
    by_agent = any(not author.startswith(_NOT_AGENTS) for author in listed(entry.content.fields, "author"))
    with workspace.stores(every_project=entry.mount.scope == "user") as stores:
        plans = []
        for past, ledger in stores:
            past.catch_up(None)
            erasure = Erasure(past.store)
            for moment in _saved_at(entry):
                erasure.add_source(fact, moment, by_agent=by_agent)
            erasure.add_quotations(fact)
            _add_deliveries(erasure, fact, ledger, names, by_words=True)
            plans.append(Plan(fact, names, erasure, ledger))
        yield plans


def _add_deliveries(erasure: Erasure, fact: Fact, ledger: Ledger, names: tuple[str, ...], *, by_words: bool) -> None:
    first = {record.session: record for record in reversed(ledger.deliveries_of(names))}
    for session, record in first.items():
        erasure.add_echoes(fact, session, _seconds(record), by_words=by_words)


def _saved_at(entry: Entry) -> Iterator[float]:
    """When it was made and last renewed. Frontmatter has whole seconds, and the file's own time may have more."""
    written = os.stat(entry.path).st_mtime
    for key in memories.TIME_KEYS:
        for seconds in filter(None, map(instant, listed(entry.content.fields, key))):
            # A file's time comes from a coarser clock than a hook's.
            yield written + 0.01 if -0.01 < written - seconds < 2 else seconds + 1


def _seconds(record: Record) -> float:
    return datetime.fromisoformat(record.at).timestamp()
