"""What delivering notes has cost, from the ledger, against what `split` took out. Tokens are estimates."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from cuecard.delivery import totals, wording
from cuecard.delivery.checks.events import EVENTS
from cuecard.hosts import agents
from cuecard.index import parts
from cuecard.results import Decision, Record
from cuecard.upkeep import tallies
from cuecard.upkeep.startup import splits
from cuecard.upkeep.startup.share import is_connected
from cuecard.workspace import WITHOUT_MODEL, Workspace

TOP_NOTES = 10


class Baseline:
    def __init__(self, workspace: Workspace) -> None:
        with workspace.current(WITHOUT_MODEL) as view:
            self._project, self._store = view.project, view.past.store
            bodies = (each.content.body for each in view.index if parts.KEY in each.content.fields)
            self._most = sum(map(wording.tokens, bodies))  # a note that was deleted is no saving of cuecard's
        self._moved = {host: splits.moved_from_start(self._project, host) for host in agents() if self._most}

    def tokens(self, session: str, at: str) -> int:
        """The tokens that `split` saved a context that began at `at`. For an unknown host, the least is taken."""
        if not self._moved:
            return 0
        began = datetime.fromisoformat(at).timestamp()
        hosts = [self._hosts[session]] if session in self._hosts else self._likely_hosts
        moved = (sum(tokens for split_at, tokens in self._moved[host] if split_at <= began) for host in hosts)
        return max(min(min(moved, default=0), self._most), 0)

    @cached_property
    def _hosts(self) -> dict[str, str]:
        """The host of each session. Only captured observations name it."""
        seen = self._store.rows("SELECT DISTINCT session, host FROM sightings")
        return {session: host for session, host in seen if host in agents()}

    @cached_property
    def _likely_hosts(self) -> list[str]:
        connected = [host for host in agents() if is_connected(host, self._project)]
        return [*connected, *set(self._hosts.values())] if connected else list(agents())


@dataclass(frozen=True, slots=True)
class Cost:
    delivered: int  # notes, excerpts, pointers and recalled observations
    overhead: int  # the map, the text around deliveries, and the tools
    spent: int  # those two together
    everything: int  # what the contexts would have been given at start-up, but for `split`
    saved: int  # negative when cuecard cost more

    @classmethod
    def of(cls, delivered: int, overhead: int, everything: int) -> "Cost":
        return cls(delivered, overhead, delivered + overhead, everything, everything - delivered - overhead)

    @property
    def share(self) -> str:
        """The saving or the extra cost as a percentage of `everything`. A saving is never rounded up."""
        return f"{abs(100 * self.saved // self.everything):,}%" if self.everything else ""


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    began: str
    ended: str
    first_prompt: str
    prompts: int
    contexts: int  # one, and another for each subagent, compaction and clearing
    blocks: int
    tokens: Cost


@dataclass(frozen=True, slots=True)
class TopNote:
    id: str
    title: str
    deliveries: int
    tokens: int


@dataclass(frozen=True, slots=True)
class GuardBlocks:
    id: str
    title: str
    blocks: int
    last: str
    reason: str  # of the last
    pauses: int = 0


@dataclass(frozen=True, slots=True)
class Latency:
    event: str
    count: int
    median_ms: float
    p95_ms: float


@dataclass(frozen=True, slots=True)
class Stats:
    notes: int
    note_tokens: int  # of them all, as they are now
    tool_tokens: int  # the MCP tools' definitions and instructions
    total: Cost
    per_session: Cost  # the mean
    sessions: tuple[Session, ...]  # the latest first
    top_notes: tuple[TopNote, ...]
    guard_blocks: tuple[GuardBlocks, ...]
    checks: tuple[tallies.Tally, ...]
    hook_latency: tuple[Latency, ...]
    caveats: tuple[str, ...]


def measure(workspace: Workspace, tool_tokens: int, days: int | None = None) -> Stats:
    """Add up costs and savings. With `days`, only sessions that were active in that time count, each in whole."""
    sizes = _note_sizes(workspace)
    baseline = Baseline(workspace)
    since = (datetime.now(UTC) - timedelta(days)).isoformat() if days else ""
    log, activities = workspace.configure().ledger.log, dict[str, totals.Activity]()
    given, times = defaultdict[str, totals.Given](totals.Given), defaultdict[str, list[float]](list)
    rulings = defaultdict[str, list[totals.Ruling]](list)  # by session
    for part in log.totals({*log.sessions(since=since)} if days else None):
        _add_activity(activities, part)
        for id, each in part.given.items():
            given[id].add(each)
        for event, milliseconds in part.milliseconds.items():
            times[event] += milliseconds
        if part.rulings:
            rulings[part.activity.session] += part.rulings
    found = _sessions(activities, baseline, tool_tokens)
    costs = [session.tokens for session in found]
    sums = (sum(c.delivered for c in costs), sum(c.overhead for c in costs), sum(c.everything for c in costs))
    return Stats(
        notes=len(sizes),
        note_tokens=sum(sizes),
        tool_tokens=tool_tokens,
        total=Cost.of(*sums),
        per_session=Cost.of(*(round(each / max(len(found), 1)) for each in sums)),
        sessions=tuple(found),
        top_notes=_top_notes(given),
        guard_blocks=_guard_blocks(totals.records(rulings, totals.REFUSALS)),
        checks=tallies.by_note(totals.records(rulings, EVENTS)),
        hook_latency=_latencies(times),
        caveats=tuple(_caveats(sums[2])),
    )


def sessions(workspace: Workspace, tool_tokens: int, ids: Iterable[str]) -> list[Session]:
    """These sessions, the last active first."""
    activities = dict[str, totals.Activity]()
    for part in workspace.configure().ledger.log.totals({*ids}):
        _add_activity(activities, part)
    return _sessions(activities, Baseline(workspace), tool_tokens)


def _note_sizes(workspace: Workspace) -> list[int]:
    """The tokens of each note's body, handoffs aside."""
    with workspace.current(WITHOUT_MODEL) as view:
        return [wording.tokens(each.content.body) for each in view.index if each not in view.index.relations.handoffs]


def _add_activity(activities: dict[str, totals.Activity], part: totals.Totals) -> None:
    if (known := activities.setdefault(part.activity.session, part.activity)) is not part.activity:
        known.add(part.activity)


def _sessions(activities: dict[str, totals.Activity], baseline: Baseline, tool_tokens: int) -> list[Session]:
    latest_first = sorted(activities.values(), key=lambda each: each.last, reverse=True)
    return [_session(each, baseline, tool_tokens) for each in latest_first]


def _session(activity: totals.Activity, baseline: Baseline, tool_tokens: int) -> Session:
    """Add up one session's cost. Each context pays for the tools again, as it would for the start-up files."""
    starts = activity.starts
    everything = sum(baseline.tokens(activity.session, at) for at in starts)
    overhead = activity.tokens - activity.delivered + len(starts) * tool_tokens
    return Session(
        id=activity.session,
        began=min(starts),
        ended=activity.last[0],
        first_prompt=activity.first_prompt[2] if activity.first_prompt else "",
        prompts=activity.prompts,
        contexts=len(starts),
        blocks=activity.blocks,
        tokens=Cost.of(activity.delivered, overhead, everything),
    )


def _top_notes(given: dict[str, totals.Given]) -> tuple[TopNote, ...]:
    notes = (TopNote(id, each.latest[1], each.times, each.tokens) for id, each in given.items())
    return tuple(sorted(notes, key=lambda note: (-note.deliveries, -note.tokens, note.id))[:TOP_NOTES])


def _guard_blocks(refusals: Iterable[Record]) -> tuple[GuardBlocks, ...]:
    counts, latest = Counter[tuple[str, str]](), dict[str, tuple[str, Decision]]()
    for record in refusals:
        for each in record.decisions:
            counts[each.id, record.event] += 1
            if each.id not in latest or record.at >= latest[each.id][0]:
                latest[each.id] = record.at, each
    found = (
        GuardBlocks(id, last.title, counts[id, "block"], at, last.reason, counts[id, "pause"])
        for id, (at, last) in latest.items()
    )
    return tuple(sorted(found, key=lambda each: (-each.blocks, each.id)))


def _latencies(timed: dict[str, list[float]]) -> tuple[Latency, ...]:
    return tuple(
        Latency(event, len(times), round(statistics.median(times), 1), sorted(times)[math.ceil(0.95 * len(times)) - 1])
        for event, times in sorted(timed.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    )


def _caveats(everything: int) -> Iterator[str]:
    yield "Tokens are estimates, at 4 bytes each."
    if everything:
        yield "Only what `cuecard split` took out of the files that a session's host loads at start-up is a gain."
    else:
        yield "`cuecard split` had taken nothing out of these sessions' start-up files, so there is only a cost."
    yield "Not counted: the agent's own tool calls, and files that it reads by itself."
