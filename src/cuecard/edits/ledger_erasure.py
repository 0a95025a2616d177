"""Take a purged note, or a forgotten text, out of a ledger's records."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Self

from cuecard.delivery import corrections
from cuecard.delivery.checks.events import BREACH, HOLD
from cuecard.delivery.ledger import Ledger
from cuecard.delivery.ledger_log import Found
from cuecard.delivery.reasons import Why
from cuecard.index.entry import analyse, cache_key
from cuecard.results import Record
from cuecard.system.classes import dataclass
from cuecard.system.files import revision_of


@dataclass(frozen=True, slots=True)
class Traces:
    """What the ledgers and the caches know a note by."""

    scope: str
    id: str
    revisions: frozenset[str]
    titles: frozenset[str]
    cache_keys: tuple[bytes, ...]

    @classmethod
    def of(cls, scope: str, id: str, file_name: str, versions: Collection[bytes]) -> Self:
        analyses = [analyse(data, file_name) for data in versions]
        keys = (*(cache_key(file_name, data) for data in versions), *(key for each in analyses for key in each.keys))
        return cls(scope, id, frozenset(map(revision_of, versions)), frozenset(a.content.title for a in analyses), keys)

    @property
    def ids(self) -> tuple[str, str]:
        return self.id, f"{self.scope}:{self.id}"

    @property
    def names(self) -> set[str]:
        return {*self.ids, *self.titles, *self.revisions}


def erase_note(ledger: Ledger, note: Traces, *, with_prompts: bool, earlier: Found | None = None) -> None:
    """Erase a note. `with_prompts` also empties each record whose prompt fitted it, as that may quote it."""
    ids, titles, revisions = note.ids, note.titles, {*note.revisions}

    def edit(record: Record) -> Record:
        # By title too, since it may have been given under an earlier name.
        own = [d for d in record.decisions if d.id in ids or d.revision in revisions or d.title in titles]
        revisions.update(each.revision for each in own if each.revision)
        fitted = any(each.outcome != "withheld" or Why.WORDS.label in each.causes for each in own)
        # A check's record has no prompt, and holds the tallies of other notes.
        if with_prompts and fitted and record.event not in (BREACH, HOLD):
            return replace(record, prompt="", decisions=(), reason="Erased with a purged note.")
        rest = tuple(each for each in record.decisions if each not in own)
        return replace(record, decisions=rest, reason="") if own else record

    searched = set[str]()
    while names := {*ids, *titles, *revisions} - searched:  # an earlier revision may have had yet another name
        ledger.log.rewrite(ledger.log.find(names, earlier).numbers, edit)
        searched |= names
    ledger.drop(ids[1], revisions)
    ledger.log.empty_journal()
    corrections.follow(ledger.path.parent, ids[1], None)


def empty_records(ledger: Ledger, numbers: Iterable[int], is_forgotten: Callable[[Record], bool]) -> None:
    def edit(record: Record) -> Record:
        if (record.prompt or record.decisions) and is_forgotten(record):
            return replace(record, prompt="", decisions=(), reason="Erased on request.")
        return record

    ledger.log.rewrite(numbers, edit)


def erase_observation(ledger: Ledger, id: str, earlier: Found) -> None:
    def edit(record: Record) -> Record:
        rest = tuple(each for each in record.decisions if each.id != id)
        return replace(record, decisions=rest, reason="") if len(rest) < len(record.decisions) else record

    ledger.log.rewrite(ledger.log.find([id], earlier).numbers, edit)
