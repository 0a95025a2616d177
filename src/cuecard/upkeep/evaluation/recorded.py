"""What happened in recorded sessions, as moments that can be played again.

The ledger has every prompt, and an outline of each tool call that brought something. The observations add the other
edits and commands, and their text. A read that brought nothing is in neither.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from cuecard import hosts
from cuecard.delivery.moments import Moment
from cuecard.delivery.view import View
from cuecard.errors import CuecardError, NotFoundError
from cuecard.memory import changes
from cuecard.memory.observation import COMMAND, EDIT, FAILURE, PROMPT
from cuecard.memory.store import Step
from cuecard.results import Record
from cuecard.system.files import printable

STARTS = ("start", "compact", "clear")
EVENTS = (*STARTS, "prompt", "tool")
RECENT = 100  # moments that a remedy is tried on

_SEARCHED = 500  # records, for the moment that a command is about
_MAX_TYPED = 4000
_MOST_STEPS = 2000  # of one session, the latest
_HOOK_SECONDS = 2  # by which a call's record may follow its sighting


@dataclass(frozen=True, slots=True)
class Seen:
    session: str
    at: str
    moment: Moment | None  # None if it was not kept, or was erased
    record: Record | None = None  # None for a call that brought nothing
    held: frozenset[str] = frozenset()  # the notes whose text its context had been given by then


def of_session(view: View, records: Sequence[Record]) -> list[Seen]:
    """The moments of one session, from the first of these records on, in order."""
    seen = [Seen(each.session, each.at, _moment(each), each) for each in records if each.event in EVENTS]
    if not seen:
        return []
    steps: list[Step] = []
    with suppress(CuecardError):  # the ledger's moments can be corrected, whatever ails the observations
        where = f"session = ? AND at >= ? AND source IN ('{PROMPT}', '{EDIT}', '{COMMAND}', '{FAILURE}')"
        since = _seconds(seen[0].at) - _HOOK_SECONDS
        steps = view.past.store.steps(where, seen[0].session, since, order="at DESC", limit=_MOST_STEPS)[::-1]
    quiet, matched, ahead = [], set[int](), 0
    for step in steps:
        if step.draft.source == PROMPT or (call := _call(step)).is_start:
            continue
        while ahead < len(seen) and _seconds(seen[ahead].at) <= step.sighting.at + _HOOK_SECONDS:
            ahead += 1
        near = (at for at in range(max(ahead - 20, 0), ahead) if at not in matched)
        if (own := next((at for at in near if _outlines(seen[at], call)), None)) is None:
            time = datetime.fromtimestamp(step.sighting.at, UTC).isoformat(timespec="microseconds")
            quiet.append(Seen(seen[0].session, time, call))
        else:
            matched.add(own)
            seen[own] = replace(seen[own], moment=call)
    host = next((step.sighting.host for step in steps if step.sighting.host in hosts.agents()), "")
    every = sorted((*seen, *quiet), key=lambda each: _seconds(each.at))
    return list(_with_held(replace(each, moment=each.moment and replace(each.moment, host=host)) for each in every))


def recent(view: View) -> list[list[Seen]]:
    """The latest moments, in a list for each context."""
    sessions = dict[str, list[Record]]()
    for record in reversed(view.ledger.log.latest(RECENT, EVENTS)):
        sessions.setdefault(record.session, []).append(record)
    every = (each for records in sessions.values() for each in of_session(view, records) if each.moment)
    return _by_context(sorted(every, key=lambda each: _seconds(each.at))[-RECENT:])


def last(view: View, session: str | None, note: str | None) -> Seen:
    """The latest prompt or, with a note's id, the latest moment that brought it. Of one session, or of any."""
    latest = view.ledger.records(session)[::-1] if session else view.ledger.log.latest(_SEARCHED, EVENTS)
    for record in latest:
        came = any(each.id == note and each.outcome != "withheld" for each in record.decisions)
        if record.event in EVENTS and (came if note else record.event == "prompt"):
            return next(each for each in of_session(view, view.ledger.records(record.session)) if each.record == record)
    lack = f"{note} has not come" if note else "No prompt is recorded"
    where = f"in session {session}" if session else "lately"
    raise NotFoundError(f"{lack} {where}. Give a PROMPT, or --file, --edit or --command.")


def typed(view: View, moment: Moment) -> Moment | None:
    """A moment that the user describes, masked as a recorded one is. None if it is empty."""
    if len(moment.text) > _MAX_TYPED:
        raise CuecardError(f"That is over {_MAX_TYPED:,} characters. Give only the part that matters.")
    prompt, command = (view.capture.clean(printable(each)).strip() for each in (moment.prompt, moment.command))
    reads, edits = (
        tuple(view.capture.clean(printable(name)) for name in each) for each in (moment.reads, moment.edits)
    )
    cleaned = Moment(prompt, reads, edits, command, host=moment.host)
    return None if cleaned.is_start else cleaned


def _with_held(moments: Iterable[Seen]) -> Iterator[Seen]:
    held = dict[str, frozenset[str]]()  # by agent
    for each in moments:
        agent, record = each.record.agent if each.record else "", each.record
        own = frozenset() if record and record.event in ("compact", "clear") else held.get(agent, frozenset())
        yield replace(each, held=own)
        held[agent] = own.union(d.id for d in (record.decisions if record else ()) if d.outcome in ("note", "excerpt"))


def _by_context(moments: Iterable[Seen]) -> list[list[Seen]]:
    contexts, current = list[list[Seen]](), dict[tuple[str, str], list[Seen]]()
    for each in moments:
        who = (each.session, each.record.agent if each.record else "")
        if who not in current or (each.record and each.record.event in ("compact", "clear")):
            contexts.append([])
            current[who] = contexts[-1]
        current[who].append(each)
    return contexts


def _moment(record: Record) -> Moment | None:
    if record.event == "tool":
        return Moment.of_outline(record.prompt)
    return Moment(record.prompt) if record.prompt or record.event in STARTS else None


def _call(step: Step) -> Moment:
    if step.draft.source != EDIT:
        return Moment(command=step.draft.command)
    added, _ = changes.added_and_removed(step.draft.text.split("\n"))
    return Moment(edits=step.draft.files, added="\n".join(added))


def _outlines(seen: Seen, call: Moment) -> bool:
    """Whether this is the ledger's outline of the captured call."""
    if not (seen.moment and seen.record and seen.record.event == "tool"):
        return False
    if call.command:
        names = seen.moment.command.replace(";", " ").replace("'", " ").split()
        return bool(names) and all(name in call.command for name in names)
    return not set(call.edits).isdisjoint(seen.moment.edits)


def _seconds(at: str) -> float:
    with suppress(ValueError):  # an import may hold anything
        return datetime.fromisoformat(at).timestamp()
    return 0
