"""Answer a client's request. The same code runs in the daemon and, when there is none, in the client."""

import logging
import os
import pickle
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from cuecard import hosts, results
from cuecard.delivery.hook import Hook
from cuecard.doors.daemon import capture_queue
from cuecard.doors.daemon.standby import Job, Standby
from cuecard.doors.dispatch import Dispatch, Request
from cuecard.doors.mcp.guarded import GuardedKnowledge, screened
from cuecard.errors import CuecardError
from cuecard.events import Caller, Event, Start
from cuecard.hosts.kit import variables
from cuecard.index import background, smalltalk
from cuecard.index.team.calls import ServerError
from cuecard.knowledge import Knowledge
from cuecard.system import logs, transport, veto
from cuecard.system.files import path_of
from cuecard.system.patterns import regex
from cuecard.system.project import Project
from cuecard.workspace import FOR_PEOPLE, Workspace, one_look

_MAX_WORKSPACES = 16
_CLIENT_SECONDS = 4
_REPLY_SECONDS = 0.1
_SETTING = regex(r"CUECARD_(?!(?:HOME|OFF|DAEMON)$).*|KNOWLEDGE_DIR")  # which a workspace reads, with hosts' own


class Workspaces:
    """The open workspaces, one for each project and set of variables."""

    def __init__(self, *, resident: bool) -> None:
        logs.keep()
        self._resident = resident
        self._standby = Standby() if resident else None
        self._lock = threading.Lock()
        self._workspaces: dict[object, Workspace] = {}  # the most recently used last
        self._in_use: list[Workspace] = []
        self._loading = threading.Lock()
        self._last_used = time.monotonic()

    @property
    def answering(self) -> bool:
        return bool(self._in_use) or any(each.view.past.writing for each in self._open())

    @property
    def indexing(self) -> bool:
        return any(workspace.busy for workspace in self._open())

    @property
    def idle_for(self) -> float:
        if self._loading.locked() or self.answering or self.indexing:
            return 0
        return time.monotonic() - self._last_used

    def tidy(self) -> None:
        """Do the work for idle moments: dismiss an unused standby, age observations if that is due, index ledgers."""
        if self._standby is not None:
            self._standby.dismiss_if_idle()
        for view in (workspace.view for workspace in self._open()):
            with suppress(CuecardError):
                view.past.age_if_due(view.settings)
            view.ledger.log.index()

    def serve(self, connection: socket.socket, request: Request) -> None:
        match request["kind"]:
            case "hook":
                self._serve_hook(connection, request)
            case "call":
                transport.send(connection, self._call(request))
            case "forget":
                # After an error the command goes on by itself, and reports it.
                with suppress(CuecardError), self._workspace(request, is_urgent=False) as workspace:
                    _forget(connection, _for_command(workspace, request), request)
            case "warm":
                with suppress(CuecardError), self._workspace(request) as workspace:
                    _warm(workspace)
            case "mcp":
                from cuecard.doors.mcp.connection import serve

                serve(connection, lambda layout: self._knowledge(request, layout), request, self._staying)

    def hook(self, request: Request) -> bytes:
        """Answer a hook in this process."""
        return self.dispatch(request).answer()

    def dispatch(self, request: Request, replied: threading.Event | None = None) -> Dispatch:
        def capture(workspace: Workspace, caller: Caller, event: Event) -> None:
            capture_queue.record(workspace, caller, event, request["began"], standby=self._standby, replied=replied)
            if self._resident and isinstance(event, Start):
                threading.Thread(target=_warm, args=(workspace,), daemon=True).start()

        hook = Hook(
            request["began"],
            request["deadline"] - _REPLY_SECONDS,
            request["environ"],
            request.get("process", 0),
            is_retry=request.get("again", False),
            has_model=self._resident,
        )
        return Dispatch(request, hook, lambda root: self._workspace(request | {"folder": root}), capture)

    def close(self) -> None:
        for workspace in self._open():
            workspace.close()
        if self._standby is not None:
            self._standby.dismiss()

    def _serve_hook(self, connection: socket.socket, request: Request) -> None:
        replied, received = threading.Event(), False
        run = self.dispatch(request, replied)
        try:
            with background.held_back():
                transport.send(connection, run.answer())
                if run.hook.ledgers:
                    connection.settimeout(_CLIENT_SECONDS)
                    received = connection.recv(1) == transport.RECEIVED
        finally:
            run.hook.settle(received=received)
            replied.set()

    @contextmanager
    def _staying(self) -> Iterator[None]:
        """Keep from being idle: the SDK takes seconds to load on a slow machine, and a request is waiting."""
        with self._loading:
            yield
            self._last_used = time.monotonic()

    def _open(self) -> list[Workspace]:
        with self._lock:
            return list(self._workspaces.values())

    def _call(self, request: Request) -> str | None:
        """Answer a command's question. After an error the command runs it itself, and reports it."""
        with suppress(CuecardError), self._workspace(request) as workspace, one_look():
            knowledge = _for_command(workspace, request)
            if request["method"] == "last_prompt":
                latest = workspace.configure().ledger.log.latest(1, ["prompt"])
                is_agents = isinstance(knowledge, GuardedKnowledge)
                return results.to_json(list(screened(workspace, latest)) if is_agents else latest)
            if request["method"] in ("context", "ledger", "recall", "why"):
                return results.to_json(getattr(knowledge, request["method"])(**request["arguments"]))
            try:
                hits = knowledge.search(**request["arguments"])
            except ServerError as error:  # or the command would wait for that server a second time
                return results.to_json({"failed": str(error)})
            return results.to_json((list(hits), hits.notices))
        return None

    @contextmanager
    def _knowledge(self, request: Request, layout: str = "") -> Iterator[Knowledge]:
        with self._workspace(request) as workspace:
            yield Knowledge(workspace, layout)

    @contextmanager
    def _workspace(self, request: Request, *, is_urgent: bool = True) -> Iterator[Workspace]:
        lone, named = bool(request["vault"]), request["vault"] or request["folder"]
        if not os.path.isdir(named):  # even if it is open: it may have been deleted since
            raise CuecardError(f"{named or 'The current folder'}: is not a folder. Start again in one that exists.")
        folder = Path(named).resolve() if lone else Project.around(path_of(named)).root
        of_hosts = frozenset() if lone else hosts.variables()
        given = request["environ"].items()
        environ = {name: value for name, value in given if name in of_hosts or _SETTING.fullmatch(name)}
        key = (folder, lone, frozenset(environ.items()))
        with self._lock:
            workspace = self._workspaces.pop(key, None) or Workspace(folder, environ, lone_vault=lone)
            self._workspaces[key] = workspace
            self._in_use.append(workspace)
            for old_key, old in list(self._workspaces.items())[:-_MAX_WORKSPACES]:
                if old not in self._in_use:
                    self._workspaces.pop(old_key).close()
        try:
            with background.held_back() if is_urgent else background.interruptible(), variables.of(environ):
                yield workspace
        finally:
            with self._lock:
                self._in_use.remove(workspace)
                self._last_used = time.monotonic()


def hook_without_daemon(request: Request) -> tuple[bytes, Callable[[], None]]:
    """Answer a hook in this process. Returns the answer, and what to call once the host has it."""
    run = Workspaces(resident=False).dispatch(request)
    return run.answer(), partial(run.hook.settle, received=True)


def record_left_over(jobs: list[Job]) -> None:
    """Store the events that a daemon or a hook could not."""
    with closing(Workspaces(resident=False)) as workspaces:
        for job in jobs:
            try:
                if isinstance(job, bytes):
                    capture_queue.store(job)
                else:
                    workspaces.dispatch(job).record()
            except CuecardError as error:
                logging.getLogger(__name__).error("capture: %s", error)


def serve_alone(connection: socket.socket) -> None:
    with closing(connection):
        request = transport.receive(connection)
        assert isinstance(request, dict)
        Workspaces(resident=False).serve(connection, request)


def _for_command(workspace: Workspace, request: Request) -> Knowledge:
    veto.folder.set(Path(request["folder"]))
    opened = Knowledge(workspace)
    return GuardedKnowledge(opened) if hosts.is_agents_shell(request["environ"], request["attended"]) else opened


def _forget(connection: socket.socket, knowledge: Knowledge, request: Request) -> None:
    """Forget in steps. The command allows the next by answering, and calls it off by leaving."""
    plan = knowledge.plan_to_forget(request["id"])
    if request["asks"]:
        transport.send(connection, pickle.dumps(plan.going))
        transport.receive(connection)
        plan = knowledge.plan_to_forget(request["id"], plan)
    transport.send(connection, pickle.dumps(plan))
    transport.receive(connection)
    transport.send(connection, pickle.dumps((knowledge.carry_out(plan), plan.going)))


def _warm(workspace: Workspace) -> None:
    """Load all that the first prompt needs."""
    with suppress(CuecardError):
        with workspace.current(replace(FOR_PEOPLE, notes=0, download=0, vectors=0)) as view:
            embedder = view.index.embedder
        if embedder is not None:
            smalltalk.examples(embedder)
            view.past.embed_later()
        background.start("ledger", view.ledger.log.index)
