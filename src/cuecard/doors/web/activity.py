"""The pages on what agents were told: the sessions, each one's timeline, a trial prompt, and what it all cost."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from starlette.requests import Request
from starlette.responses import Response

from cuecard.delivery.policy import POLICY
from cuecard.delivery.reasons import Why
from cuecard.doors.mcp.size import tool_tokens
from cuecard.doors.web import chart, trial
from cuecard.doors.web.site import MOST_ITEMS, Site, number, paged
from cuecard.doors.web.template_filters import moment
from cuecard.errors import CuecardError, NotFoundError
from cuecard.hosts import agents
from cuecard.knowledge import Knowledge
from cuecard.memory import observation
from cuecard.results import Decision, Record
from cuecard.upkeep import stats, tallies
from cuecard.upkeep.evaluation import recorded
from cuecard.upkeep.evaluation.recorded import Seen
from cuecard.upkeep.startup import share
from cuecard.workspace import Workspace

_SESSIONS = 30
_EVENTS = 200


@dataclass(frozen=True)
class Activity:
    site: Site
    workspace: Workspace

    def sessions(self, request: Request) -> Response:
        prompt, file = (request.query_params.get(name, "").strip() for name in ("q", "file"))
        host = chosen if (chosen := request.query_params.get("host", "")) in agents() else self._usual_host
        values = {
            "prompt": prompt,
            "file": file,
            "host": host,
            "hosts": {name: each.title for name, each in agents().items()},
        }
        try:
            tried = trial.run(self.workspace, host, prompt, file) if prompt or file else None
        except CuecardError as error:
            tried, request.state.refusal = None, str(error)
        if tried:
            steps = filter(None, (tried.start, tried.prompt, tried.file))
            recalled = self._recalled(each for step in steps for each in step.observations)
            return self.site.page(request, "sessions.html", **values, trial=tried, recalled=recalled, is_near=_is_near)
        most = number(request, "limit", _SESSIONS, MOST_ITEMS) + 1  # the last tells that there are more
        latest = self.workspace.configure().ledger.log.sessions(most)
        sessions, more = paged(request, stats.sessions(self.workspace, tool_tokens(), latest), _SESSIONS)
        return self.site.page(request, "sessions.html", **values, sessions=sessions, more=more)

    def timeline(self, request: Request) -> Response:
        id = request.query_params.get("id", "")
        if not id or not (records := Knowledge(self.workspace).ledger(id)):
            raise NotFoundError(f'No session "{id[:80]}" is recorded in this project.')
        [session] = stats.sessions(self.workspace, tool_tokens(), [records[0].session])
        seen = recorded.of_session(self.workspace.view, records)
        records, more = paged(request, list(tallies.without_quiet(records)), _EVENTS)
        recalled = self._recalled(each for record in records for each in record.decisions)
        values = {"session": session, "records": records, "more": more, "recalled": recalled}
        values |= {"moments": {each.at: each for each in seen}, "quiet": _quiet_calls(seen), "days": _days(records)}
        return self.site.page(request, "timeline.html", **values, verdict=tallies.verdict, is_near=_is_near)

    def usage(self, request: Request) -> Response:
        days = number(request, "days", 0, 36500)
        found = stats.measure(self.workspace, tool_tokens(), days)
        values = {"days": days, "stats": found, "most_notes": stats.TOP_NOTES}
        return self.site.page(request, "usage.html", **values, chart=chart.of(found.sessions))

    @cached_property
    def _usual_host(self) -> str:
        return share.usual_host(self.workspace.project)

    def _recalled(self, decisions: Iterable[Decision]) -> dict[str, str]:
        """The text of each observation that is still kept. The ledger has only its id, so that it can be forgotten."""
        texts = {}
        for id in filter(observation.is_id, {each.id for each in decisions if each.outcome == "observation"}):
            with suppress(NotFoundError):
                texts[id] = Knowledge(self.workspace).observation(id).text
        return texts


def _is_near(decision: Decision) -> bool:
    """Whether a note that was held back is a real near miss. The ledger also keeps the closest few, however far."""
    measured, causes = decision.features, set(decision.causes)
    if Why.RULE_UNDER.label in causes:
        return measured.get("margin", 0) >= -POLICY.rules.near_margin
    if Why.UNDER_BAR.label in causes and "bar" in measured:
        return measured.get("evidence", 0) >= POLICY.bars.near_miss * measured["bar"]
    return causes.isdisjoint(why.label for why in (Why.RULE_OUT, Why.NO_SUBJECT, Why.WEAK_KEYWORDS))


def _quiet_calls(seen: Iterable[Seen]) -> dict[str, list[Seen]]:
    """The tool calls that brought nothing, by the time of the record that they followed. A repeat is left out."""
    calls, last = dict[str, dict[str, Seen]](), ""
    for each in seen:
        if each.record:
            last = each.at
        else:
            calls.setdefault(last, {}).setdefault(str(each.moment), each)
    return {at: list(own.values()) for at, own in calls.items()}


def _days(records: Sequence[Record]) -> set[int]:
    """The places of the records that open a day. None, if the session has only one."""
    dates = [moment(each.at, "%F").striptags() for each in records]
    return {at for at, date in enumerate(dates) if dates[at - 1 : at] != [date]} if len(set(dates)) > 1 else set()
