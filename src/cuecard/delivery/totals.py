"""What some records add up to, by session. A synopsis keeps this for its block, so statistics read few records."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import msgspec

from cuecard.delivery.checks import events
from cuecard.results import Decision, Record
from cuecard.system.phrases import shortened

REFUSALS = ("block", "pause")  # events
_PROMPT_CHARACTERS = 200
_DECISIONS = msgspec.json.Decoder(tuple[Decision, ...])

Ruling = tuple[str, int, str, str]  # a guard's or a check's record: its time, number, event and decisions


class _Decided(msgspec.Struct, gc=False):
    """A decision without its reasons and features, which are most of a ledger's bytes."""

    id: str
    title: str
    outcome: str
    tokens: int = 0
    revision: str = ""


_DECIDED = msgspec.json.Decoder(list[_Decided])


class Row(NamedTuple):
    number: int
    at: str
    session: str
    agent: str
    event: str
    prompt: str
    tokens: int
    milliseconds: float
    stored: str  # its decisions, as JSON
    decided: list[_Decided]


class Activity(msgspec.Struct, array_like=True, gc=False):
    """What a session did and spent. Times decide what was first, since an import adds older records last."""

    session: str
    last: tuple[str, int] = ("", 0)  # the latest record's time and number
    first_prompt: tuple[str, int, str] | None = None  # its time, number and text
    firsts: dict[str, tuple[str, int, bool]] = {}  # by agent: its first record's time and number, and if it restarts
    restarts: list[str] = []  # the times of compactions and clearings
    prompts: int = 0
    blocks: int = 0
    tokens: int = 0
    delivered: int = 0  # of those tokens

    @property
    def starts(self) -> list[str]:
        """When each of its contexts began."""
        return [*self.restarts, *(at for at, _, is_restart in self.firsts.values() if not is_restart)]

    def add(self, other: "Activity") -> None:
        self.last = max(self.last, other.last)
        self.first_prompt = min(filter(None, (self.first_prompt, other.first_prompt)), default=None)
        for agent, first in other.firsts.items():
            self.firsts[agent] = min(first, self.firsts.get(agent, first))
        self.restarts += other.restarts
        self.prompts += other.prompts
        self.blocks += other.blocks
        self.tokens += other.tokens
        self.delivered += other.delivered


class Given(msgspec.Struct, array_like=True, gc=False):
    """The deliveries of one note's text."""

    times: int = 0
    tokens: int = 0
    latest: tuple[str, str] = ("", "")  # the time, and its title then

    def add(self, other: "Given") -> None:
        self.times += other.times
        self.tokens += other.tokens
        self.latest = max(self.latest, other.latest)


class Totals(msgspec.Struct, array_like=True, gc=False):
    """Of some of one session's records."""

    activity: Activity
    given: dict[str, Given] = {}  # by note
    milliseconds: dict[str, list[float]] = {}  # that hooks took, by event
    rulings: list[Ruling] = []


def rows(connection: sqlite3.Connection, where: str, *values: object) -> list[Row]:
    columns = "number, at, session, agent, event, prompt, tokens, milliseconds, decisions"
    found = connection.execute(f"SELECT {columns} FROM records WHERE {where}", values).fetchall()
    return [Row._make((*row, _DECIDED.decode(row[-1]))) for row in found]


def of(rows: Iterable[Row]) -> list[Totals]:
    """The totals of each session. A search that found nothing belongs to none."""
    sessions = dict[str, Totals]()
    for row in sorted(rows, key=lambda row: (row.at, row.number)):
        if row.session:
            _add(sessions.get(row.session) or sessions.setdefault(row.session, Totals(Activity(row.session))), row)
    return list(sessions.values())


def records(rulings: Mapping[str, list[Ruling]], wanted: Collection[str]) -> Iterator[Record]:
    """Each session's rulings of the `wanted` events, in order, as records that have no prompt."""
    for session, own in rulings.items():
        for at, _, event, stored in sorted(own):
            if event in wanted:
                yield Record(at, session, "", event, "", 0, _DECISIONS.decode(stored), "", ())


def _add(totals: Totals, row: Row) -> None:
    """Count a record that is later than those before it."""
    activity, is_restart = totals.activity, row.event in ("compact", "clear")
    activity.last = row.at, row.number
    activity.firsts.setdefault(row.agent, (row.at, row.number, is_restart))
    if is_restart:
        activity.restarts.append(row.at)
    if row.event == "prompt":
        activity.prompts += 1
        if row.prompt and not activity.first_prompt:
            activity.first_prompt = row.at, row.number, shortened(row.prompt, _PROMPT_CHARACTERS)
    activity.blocks += row.event == "block"
    activity.tokens += row.tokens
    for each in row.decided:
        activity.delivered += each.tokens
        if each.tokens and row.event != "block" and each.outcome in ("note", "excerpt"):
            totals.given.setdefault(each.id, Given()).add(Given(1, each.tokens, (row.at, each.title)))
    if row.milliseconds:
        totals.milliseconds.setdefault(row.event, []).append(row.milliseconds)
    if row.event in REFUSALS or row.event in events.EVENTS:
        totals.rulings.append((row.at, row.number, row.event, row.stored))
