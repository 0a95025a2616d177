"""One run of a hook: check the guards of every project that it reaches, follow the conversation, then deliver."""

import logging
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from cuecard import unchecked
from cuecard.actions.action import Action
from cuecard.cues import guarding, wording
from cuecard.cues.events import AfterTool, BeforeTool, Event, Prompt, Start
from cuecard.cues.guarding import Block
from cuecard.cues.holdings import Receipt
from cuecard.cues.ledger import Ledger
from cuecard.cues.opening import OPENED
from cuecard.cues.prompting import Prompter
from cuecard.errors import CuecardError
from cuecard.hosts import blocking, lapses, opencode, projects, respond
from cuecard.hosts.registry import HOSTS
from cuecard.hosts.respond import Caller, Respond, Response
from cuecard.local import context as local_context
from cuecard.local.placeholders import Variables
from cuecard.project import Project
from cuecard.remote.team import Team
from cuecard.workspace import View, Workspace

_logger = logging.getLogger(__name__)
_MOST_OPENED = 4  # other projects that are kept open for their guards; those of any more are read from the files
_LEAST_ROOM = 500  # bytes, without which a further delivery is not tried

Request = dict[str, Any]


@dataclass(slots=True)
class Run:
    request: Request
    open: Callable[[Path], AbstractContextManager[Workspace]]
    record: Callable[[Workspace, Caller, Event], None]
    variables: Variables
    resident: bool
    ledgers: list[Ledger] = field(default_factory=list)  # those that may wait to hear that the host has the answer
    room: int = wording.HOOK_BYTES

    def answer(self) -> bytes:
        return answered(self.request, self._respond, self.variables)

    def settle(self, *, received: bool) -> None:
        """Tell the ledgers whether the host got the answer."""
        for ledger in self.ledgers:
            with suppress(CuecardError):
                ledger.settle(self.request.get("process", 0), received=received)

    def _respond(self, caller: Caller, event: Event) -> Response:
        project, event = located(caller, event, self.request)
        action = event.call.action() if isinstance(event, BeforeTool | AfterTool) else Action()
        block = self._block_elsewhere(project, caller, event, action) if isinstance(event, BeforeTool) else None
        try:
            with self.open(project.root) as workspace:
                try:
                    response = self._in_own_project(workspace, caller, event, action, block)
                finally:
                    self.record(workspace, caller, event)
        except Exception as error:
            if not isinstance(event, BeforeTool) and not isinstance(error, CuecardError):
                raise
            _logger.error("the %s hook: %s", self.request["host"], error)
            if not isinstance(event, BeforeTool):
                return _lapsed(project, caller, event, [str(error)])
            block = block or _block_from_files([project], self.request, caller, action)
            return respond.blocked(block) if block else Response()
        return (
            response if response.blocked else Response.joined((response, self._visit(project, caller, event, action)))
        )

    def _in_own_project(
        self, workspace: Workspace, caller: Caller, event: Event, action: Action, block: Block | None
    ) -> Response:
        if not (respond.takes_text(event) or isinstance(event, BeforeTool)):
            return Response()
        missed, receipt = self._follow(workspace.view.ledger, caller, event)
        events, problems = list[Event](), list[str]()
        for each in (*missed, event):  # before the index is locked: this may ask the hook for its variables
            if isinstance(each, Start) and not each.standing:  # a host with standing text has a block for it
                each, problems = self._with_local_context(each, caller, workspace.project)
            events.append(each)
        with_model = self.resident and any(isinstance(each, Start | Prompt) for each in events)
        with respond.in_time(workspace, event, self._deadline, with_model=with_model) as view:
            prompter = self._prompter(view, caller, receipt)
            if isinstance(event, BeforeTool) and (
                block := blocking.by_index(view.index, action, view.project.root, caller.audience) or block
            ):
                respond.record_block(view, prompter, caller.listener, event.call, block)
                self._await_receipt(view.ledger)
                return respond.blocked(block)
            said = []
            for each in events:
                is_late = each is not event and isinstance(each, Prompt)
                team = workspace.team if isinstance(each, Prompt) else None
                said.append(self._say(view, replace(prompter, is_late=is_late), caller, each, action, team))
            if isinstance(event, Start):
                unchecked.mark(view.project.root, guarded=bool(guarding.guarded_notes(view.index)))
            if isinstance(event, Start | Prompt):
                said.append(_lapsed(view.project, caller, event, [*view.warnings, *map(str, view.index.lapses())]))
        return Response.joined((*said, Response(remarks=tuple(problems))))

    def _visit(self, own: Project, caller: Caller, event: Event, action: Action) -> Response:
        """The notes of the project that the agent has gone into, beside those of the session's own."""
        if not isinstance(event, Prompt | BeforeTool | AfterTool) or not respond.takes_text(event):
            return Response()
        folder = caller.folder if isinstance(event, Prompt) else event.call.folder
        if folder == str(own.root) or not os.path.isdir(folder):
            return Response()
        visited = Project.around(Path(folder))
        if visited.root == own.root or not visited.has_notes or self.room < _LEAST_ROOM:
            return Response()
        try:
            with self.open(visited.root) as workspace:
                _, receipt = self._follow(workspace.view.ledger, caller, event)
                with_model = self.resident and isinstance(event, Prompt)
                with respond.in_time(workspace, event, self._deadline, with_model=with_model) as view:
                    prompter = replace(self._prompter(view, caller, receipt), is_visit=True)
                    return self._say(view, prompter, caller, event, action, None)
        except CuecardError as error:
            return _lapsed(visited, caller, event, [str(error)])

    def _say(
        self, view: View, prompter: Prompter, caller: Caller, event: Event, action: Action, team: Team | None
    ) -> Response:
        response = respond.respond(view, replace(prompter, most_bytes=self.room), caller, event, action, team)
        if response.for_model:
            self.room = max(self.room - wording.size(response.for_model) - 1, 0)
            self._await_receipt(view.ledger)
        return response

    def _follow(self, ledger: Ledger, caller: Caller, event: Event) -> tuple[list[Event], Receipt]:
        """Bring the ledger into line with the conversation. Gives the events whose answers it turns out to lack."""
        process = self.request.get("process", 0)
        if not respond.takes_text(event):
            return [], Receipt(process)
        conversation = caller.conversation(self.request.get("host_process", ""))
        receipt = Receipt(process, conversation.position if conversation else 0)
        missed: list[Event] = []
        try:
            if self.request.get("again") and ledger not in self.ledgers:
                ledger.settle(process, received=False)
            emptied = isinstance(event, Start) and event.cause != "start"
            rewound = ledger.follow(
                caller.listener,
                None if emptied else conversation,
                between_turns=isinstance(event, Start | Prompt),
                may_inherit=isinstance(event, Start) or bool(conversation and conversation.is_exact),
            )
            if isinstance(event, Prompt) and ledger.has_lost(caller.listener, OPENED):
                missed.append(Start("start"))
        except CuecardError as error:  # which delivering will meet too, after the guards
            _logger.warning("%s", error)
            return [], receipt
        if rewound and conversation and conversation.prompt and isinstance(event, BeforeTool | AfterTool):
            missed.append(Prompt(conversation.prompt))
        return missed, receipt

    def _block_elsewhere(self, own: Project, caller: Caller, event: BeforeTool, action: Action) -> Block | None:
        others = [each for each in _reached(self.request, caller, event, action) if each.root != own.root]
        unopened = others[_MOST_OPENED:]
        for project in others[:_MOST_OPENED]:
            try:
                with (
                    self.open(project.root) as workspace,
                    respond.in_time(workspace, event, self._deadline, with_model=False) as view,
                ):
                    if block := blocking.by_index(view.index, action, project.root, caller.audience):
                        return block
            except CuecardError:
                unopened.append(project)
        return _block_from_files(unopened, self.request, caller, action)

    def _prompter(self, view: View, caller: Caller, receipt: Receipt) -> Prompter:
        timing = {"began": self.request["began"], "deadline": self._deadline}
        return replace(view.prompter, audience=caller.audience, receipt=receipt, **timing)

    def _await_receipt(self, ledger: Ledger) -> None:
        if ledger not in self.ledgers:
            self.ledgers.append(ledger)

    def _with_local_context(self, start: Start, caller: Caller, project: Project) -> tuple[Start, list[str]]:
        """Also gives what the user must be told about it."""
        session = "" if caller.listener.session == "unknown" else caller.listener.session
        folder = Path(caller.folder) if os.path.isdir(caller.folder) else project.root
        folder = folder if Project.around(folder).root == project.root else project.root
        reader = local_context.Reader(folder, session, caller.audience.agent, afresh=start.cause == "clear")
        local = local_context.gather(reader, self.variables, wording.LOCAL_CONTEXT_BYTES)
        text = "\n\n".join(filter(None, (local.general, local.for_agent)))
        return replace(start, local_context=text), list(local.problems)

    @property
    def _deadline(self) -> float:
        return float(self.request["deadline"]) - 0.1


def guards_alone(request: Request) -> bytes | None:
    """Only a block, if one is due. It waits for no daemon, index, lock or store. None for any other event."""

    def check(caller: Caller, event: Event) -> Response:
        project, event = located(caller, event, request)
        assert isinstance(event, BeforeTool)
        action = event.call.action()
        reached = dict.fromkeys((project, *_reached(request, caller, event, action)))
        block = _block_from_files(list(reached), request, caller, action)
        return respond.blocked(block) if block else Response()

    if not unchecked.is_before_tool(request["payload"]):
        return None
    if request.get("too_large"):
        return _unchecked(request, "it is over 16 MB. Do it in smaller steps.")
    _has_guards(request)  # so that the marks are right, should the check itself run out of time
    return answered(request, check, lambda _: {})


def answered(request: Request, respond_to: Respond, variables: Variables) -> bytes:
    """The host's reply to the payload. A fault is logged, and gives nothing unless a guard went unchecked."""
    hosts = HOSTS | {"opencode": partial(opencode.answer, variables=variables)}
    if request["host"] not in hosts:
        _logger.error("`cuecard hook` knows no host %s. Use one of: %s.", request["host"], ", ".join(hosts))
        return b""
    try:
        return hosts[request["host"]](request["payload"], respond_to)
    except CuecardError as error:
        _logger.error("the %s hook: %s", request["host"], error)
    except Exception:  # a hook never breaks its host
        _logger.exception("the %s hook failed", request["host"])
    if unchecked.is_before_tool(request["payload"]):
        return _unchecked(request, "it could not be read. `cuecard doctor` shows why.")
    return b""


def located(caller: Caller, event: Event, request: Request) -> tuple[Project, Event]:
    """The session's project, and the event with a folder for its call if the host gave none."""
    started_in = request["started_in"]
    named = (caller.folder, started_in, request["folder"])
    folder = next((each for each in named if os.path.isabs(each) and os.path.isdir(each)), None)
    if folder is None:
        raise CuecardError(f"{caller.folder or 'The current folder'}: is not a folder. Start again in one that exists.")
    if isinstance(event, BeforeTool | AfterTool) and not os.path.isabs(event.call.folder):
        event = replace(event, call=replace(event.call, folder=folder))
    return projects.of_session(started_in, folder), event


def _reached(request: Request, caller: Caller, event: BeforeTool, action: Action) -> list[Project]:
    """The projects round the session's start, the agent and all that the call touches."""
    session = (Path(folder) for folder in (request["started_in"], caller.folder) if os.path.isabs(folder))
    return projects.around((*session, *projects.reached_by(action, Path(event.call.folder))))


def _block_from_files(reached: list[Project], request: Request, caller: Caller, action: Action) -> Block | None:
    for project in reached:
        notes = blocking.notes_in_files(project, request["environ"])
        if block := blocking.by_notes(notes, action, project.root, caller.audience):
            return block
    return None


def _has_guards(request: Request) -> bool:
    """Whether any project round the agent has guards. Each is marked accordingly."""
    folders, found = unchecked.folders(request), False
    for project in dict.fromkeys((*map(Project.around, folders), *projects.around(folders))):
        guarded = bool(blocking.notes_in_files(project, request["environ"]))
        unchecked.mark(project.root, guarded=guarded)
        found = found or guarded
    return found


def _unchecked(request: Request, cause: str) -> bytes:
    try:
        guarded = _has_guards(request)
    except Exception:  # a hook never breaks its host
        _logger.exception("the guards could not be read")
        guarded = unchecked.is_marked(request)
    return unchecked.refusal(request["host"], cause) if guarded else b""


def _lapsed(project: Project, caller: Caller, event: Event, faults: list[str]) -> Response:
    if caller.listener.agent or not isinstance(event, Start | Prompt):
        return Response()
    line = lapses.line(caller.listener.session, project.root, faults, at_start=isinstance(event, Start))
    return Response(remarks=(line,))
