"""Answer one hook: its host parses the payload, `Knowledge` handles each event, and the host renders the reply."""

import hashlib
import logging
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from cuecard import hosts
from cuecard.delivery import guard_notes, lapses, session_guards
from cuecard.delivery.hook import Hook
from cuecard.doors import projects
from cuecard.errors import CuecardError
from cuecard.events import AfterTool, BeforeTool, Caller, Event, Prompt, Response, takes_text
from cuecard.hosts.host import Agent
from cuecard.hosts.kit import gate
from cuecard.knowledge import Knowledge
from cuecard.system import guard_marks, logs
from cuecard.system.project import Project
from cuecard.workspace import Workspace

_logger = logging.getLogger(__name__)
_MOST_OPENED = 4  # other projects that are kept open for their guards; those of any more are read from the files
_LEAST_ROOM = 500  # bytes, without which a further delivery is not tried
_TWIN_SECONDS = 2  # within which a host runs the second of two hooks, unless the first meets a cold start
_ways_lock = threading.Lock()

Request = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Dispatch:
    request: Request
    hook: Hook
    open: Callable[[Path], AbstractContextManager[Workspace]]
    capture: Callable[[Workspace, Caller, Event], None]

    def answer(self) -> bytes:
        """Return the reply for the host. A fault is logged, and the reply is empty unless a guard went unchecked."""
        host = None
        try:
            if (host := _sender(self.request)) is None:
                return b""
            if _came_another_way(host, self.request):  # a refusal is repeated, in case it is a new call after all
                return guards_alone(self.request) if host.is_before_tool(self.request["payload"]) else b""
            report = host.parse(self.request["payload"], self.hook.variables)
            caller = report.caller
            if gate.PASSED in self.hook.variables:
                caller = replace(caller, audience=replace(caller.audience, may_lack_tools=True))
            responses = [self._handle(caller, event) for event in report.events]
            return host.render(report, Response.joined(responses))
        except Exception as error:  # noqa: BLE001  a hook never breaks its host
            return _after_fault(host, self.request, error)

    def record(self) -> None:
        """Only capture the events, for a hook that has given up on its answer."""
        if (host := _sender(self.request)) is None:
            return
        report = host.parse(self.request["payload"], self.hook.variables)
        for reported in report.events:
            project, event = projects.located(report.caller, reported, self.request["folder"], self.request["environ"])
            with self.open(project.root) as workspace:
                self.capture(workspace, report.caller, event)

    def _handle(self, caller: Caller, event: Event) -> Response:
        project, event = projects.located(caller, event, self.request["folder"], self.request["environ"])
        if (
            isinstance(event, BeforeTool)
            and not event.has_run
            and (block := self._block_elsewhere(project, caller, event))
        ):
            return block
        try:
            with self.open(project.root) as workspace:
                response = Response()
                try:
                    with session_guards.keeping(caller.context_id.session):
                        response = Knowledge(workspace).handle(caller, event, self.hook)
                finally:
                    if not (isinstance(event, BeforeTool) and response.blocked):  # or it never runs
                        self.capture(workspace, caller, event)
        except Exception as error:
            if not isinstance(event, BeforeTool) and not isinstance(error, CuecardError):
                raise
            _logger.error("the %s hook: %s", self.request["host"], error)
            if isinstance(event, BeforeTool) and not event.has_run:
                return _block_from_files([project], self.request, caller, event) or Response()
            return Response(remarks=(lapses.line(caller, event, project.root, [str(error)]),))
        return response if response.blocked else Response.joined((response, self._visit(project, caller, event)))

    def _visit(self, own: Project, caller: Caller, event: Event) -> Response:
        """Deliver the notes of another project that the agent has gone into, beside those of the session's own."""
        if not isinstance(event, Prompt | BeforeTool | AfterTool) or not takes_text(event):
            return Response()
        visited = projects.visited(own, caller.folder if isinstance(event, Prompt) else event.call.folder)
        if visited is None or self.hook.room < _LEAST_ROOM:
            return Response()
        try:
            with self.open(visited.root) as workspace, session_guards.keeping(caller.context_id.session):
                return Knowledge(workspace).handle(caller, event, self.hook, is_visit=True)
        except CuecardError as error:
            return Response(remarks=(lapses.line(caller, event, visited.root, [str(error)]),))

    def _block_elsewhere(self, own: Project, caller: Caller, event: BeforeTool) -> Response | None:
        """Check the call against the guards of the other projects that it reaches, and return the first block."""
        others = projects.reached(own, caller, event.call)
        unopened, check = others[_MOST_OPENED:], replace(event, can_tell=False)
        for project in others[:_MOST_OPENED]:
            try:
                with self.open(project.root) as workspace:
                    if (response := Knowledge(workspace).handle(caller, check, self.hook, is_visit=True)).blocked:
                        return response
            except CuecardError:
                unopened.append(project)
        return _block_from_files([*unopened, *projects.emptied(own, caller, event.call)], self.request, caller, event)


def guards_alone(request: Request) -> bytes:
    """Answer a hook before a tool with only a block, if one is due. Waits for no daemon, index, lock or store."""
    logs.keep()
    if (host := _sender(request)) is None:
        return b""
    if request.get("too_large"):
        return _refusal(host, request, "it is over 16 MB. Do it in smaller steps.")
    try:
        _has_guards(host, request)  # so that the marks are right, should the check itself run out of time
        report, response = host.parse(request["payload"], request["environ"]), None
        for event in report.events:
            project, located = projects.located(report.caller, event, request["folder"], request["environ"])
            if isinstance(located, BeforeTool):
                reached = [project, *projects.reached(project, report.caller, located.call)]
                reached += projects.emptied(project, report.caller, located.call)
                response = response or _block_from_files(reached, request, report.caller, located)
        return host.render(report, response or Response())
    except Exception as error:  # noqa: BLE001
        return _after_fault(host, request, error)


def _sender(request: Request) -> Agent | None:
    return hosts.sender(request["host"], request["payload"], request["environ"])


def _came_another_way(sender: Agent, request: Request) -> bool:
    """Whether this event has just come by another hook: the team's beside the user's, or two that it borrows.

    A payload that comes again by the same hook is a new event.
    """
    way, began = (request["host"], request.get("launcher", "")), request["began"]
    with _ways_lock:
        arrivals = _arrivals(sender.name, sender.name == request["host"], hashlib.sha256(request["payload"]).digest())
        if arrivals and began - arrivals[-1][0] > _TWIN_SECONDS:
            arrivals.clear()
        counts = Counter(each for _, each in arrivals)
        arrivals.append((began, way))
    return counts[way] < max(counts.values(), default=0)


@lru_cache(maxsize=256)
def _arrivals(_sender: str, _by_its_own: bool, _digest: bytes) -> list[tuple[float, object]]:
    """When a recent payload has come, and by which hook."""
    return []


def _after_fault(host: Agent | None, request: Request, error: Exception) -> bytes:
    if isinstance(error, CuecardError):
        _logger.error("the %s hook: %s", request["host"], error)
    else:
        _logger.error("the %s hook failed", request["host"], exc_info=error)
    if host and host.is_before_tool(request["payload"]):
        return _refusal(host, request, "it could not be read. `cuecard doctor` shows why.")
    return b""


def _block_from_files(reached: list[Project], request: Request, caller: Caller, event: BeforeTool) -> Response | None:
    for project in reached:
        kept = session_guards.SessionGuards(caller.context_id.session, project.root).kept()
        notes = guard_notes.notes_in_files(project, request["environ"]) + kept
        if block := guard_notes.by_notes(notes, event.call.action(), project.root, caller.audience):
            return block.response
    return None


def _has_guards(host: Agent, request: Request) -> bool:
    """Whether any project around the agent has guards. Also updates each project's guard mark."""
    folders, found = host.folders(request["payload"], request["environ"], request["folder"]), False
    for project in dict.fromkeys((*map(Project.around, folders), *projects.around(folders))):
        guarded = guard_notes.can_block(guard_notes.notes_in_files(project, request["environ"]))
        guard_marks.mark(project.root, guarded=guarded)
        found = found or guarded
    return found


def _refusal(host: Agent, request: Request, cause: str) -> bytes:
    """Refuse a call that could not be checked, if there are guards."""
    try:
        guarded = _has_guards(host, request)
    except Exception:  # a hook never breaks its host
        _logger.exception("the guards could not be read")
        guarded = guard_marks.is_marked(host.folders(request["payload"], request["environ"], request["folder"]))
    return host.refuse(cause) if guarded else b""
