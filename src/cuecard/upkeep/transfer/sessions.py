"""Replay a past session through the capture that live ones go through."""

from dataclasses import replace
from itertools import pairwise

from cuecard.events import AfterTool, Answer, Compacted, Prompt
from cuecard.hosts.kit.history import Moment, Session
from cuecard.memory.observation import Sighting
from cuecard.upkeep.transfer.job import BEFORE, EXCLUDED, Job

_TICK = 1e-4  # seconds between events that have the same time, whose order a fix depends on


def replay(job: Job, session: Session) -> None:
    moments, read_until = _in_order(session), job.imported.sessions.get(session.id, 0)
    later = job.past.store.rows("SELECT at FROM sightings WHERE session = ? AND at > ?", session.id, read_until)
    # Only an import, such as one that was interrupted, leaves the transcript's own times.
    if {at for (at,) in later} - {moment.at for moment in moments}:
        return job.skip("in a session that hooks captured", len(moments))
    if job.capture_off:
        return job.skip(f"capture is {job.capture_off}", len(moments))
    capture, kept = job.capture(session.root), False
    for moment in moments:
        if moment.at <= read_until:
            job.skip(BEFORE)
        elif moment.event and capture.record(
            moment.event, Sighting(moment.at, session.id, session.host, moment.branch)
        ):
            kept = True
        else:
            excluded = isinstance(moment.event, AfterTool) and capture.excludes(moment.event.call)
            job.skip(EXCLUDED if excluded else "not worth keeping, such as reads and small talk")
    if moments:
        job.imported.sessions[session.id] = max(read_until, moments[-1].at)
    if kept:
        job.report.added["sessions"] += 1
    return None


def _in_order(session: Session) -> list[Moment]:
    """A session's events in time order, with only each turn's last answer and only the tool calls of subagents."""
    end = Moment(0, Prompt(""))
    own = [
        moment
        for moment, following in pairwise((*session.moments, end))
        if not isinstance(moment.event, Answer) or isinstance(following.event, Prompt | Compacted)
    ]
    calls = [moment for moment in session.delegated if isinstance(moment.event, AfterTool)]
    moments: list[Moment] = []
    for moment in sorted((*own, *calls), key=lambda each: each.at):
        moments.append(replace(moment, at=max(moment.at, moments[-1].at + _TICK)) if moments else moment)
    return moments
