"""Have an event captured without making the host wait. Until it is masked it exists only in memory and in pipes."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from cuecard.delivery import mentions
from cuecard.doors.daemon.standby import Standby, leave
from cuecard.errors import CuecardError
from cuecard.events import AfterTool, Answer, BeforeTool, Caller, Continued, Event, Prompt, Unreported
from cuecard.memory import awaited, switch
from cuecard.memory.awaited import Doubt
from cuecard.memory.capture import Captured
from cuecard.memory.observation import Sighting
from cuecard.memory.store import LockedError
from cuecard.workspace import View, Workspace

_logger = logging.getLogger(__name__)
_LOCK_SECONDS = 0.05
_REPLY_SECONDS = 0.1
_RESULT_SECONDS = 3  # for which an answer waits for a result that another process may be storing
_QUICK_CHARACTERS = 100_000  # masked and stored in less time than a process takes to start


@dataclass(frozen=True, slots=True)
class _Job:
    root: Path
    environ: Mapping[str, str]
    event: Event
    sighting: Sighting
    agent: str
    call_id: str
    unreported: Callable[[float], Iterable[Unreported]] | None


def record(
    workspace: Workspace,
    caller: Caller,
    event: Event,
    at: float,
    *,
    standby: Standby | None,
    replied: threading.Event | None,
) -> None:
    """Capture an event. Only a daemon has a `standby`: there capture is queued, and waits for the hook's reply."""
    # A subagent's prompt and answer are the main agent's words, not the user's.
    agent = caller.context_id.agent
    if not isinstance(event, Captured) or (agent and not isinstance(event, BeforeTool | AfterTool | Unreported)):
        return None
    view = workspace.view if isinstance(event, Prompt) or getattr(event, "can_tell", False) else workspace.configure()
    if isinstance(event, BeforeTool) and not view.capture.exposure.watches(event.call):
        return None
    if isinstance(event, Prompt):
        event = replace(event, attached=tuple(map(str, mentions.attached(event, caller.folder, view.project.root))))
    if isinstance(event, Continued) and (conversation := caller.conversation()):
        event = Continued(conversation.parent)
    sighting = Sighting(at, caller.context_id.session, caller.audience.host, workspace.project.branch)
    job = _Job(view.project.root, dict(workspace.environ), event, sighting, agent, caller.call, caller.unreported)
    if standby is not None:
        held = standby.hold(pickle.dumps(job))
        if replied is not None:
            view.past.later(lambda: replied.wait(_REPLY_SECONDS))
        view.past.later(lambda: _capture(view, job))
        return view.past.later(lambda: standby.release(held))
    if len(repr(event)) < _QUICK_CHARACTERS and not isinstance(event, Answer):
        try:
            with suppress(LockedError), view.past.store.impatient(_LOCK_SECONDS):
                return _capture(view, job)
        except CuecardError as error:  # the hook's answer stands
            return _logger.error("capture: %s", error)
    return leave(pickle.dumps(job))


def store(pickled: bytes) -> None:
    """Store an event left to a standby. With no idle daemon to do it, the end of a turn also does the upkeep."""
    job = pickle.loads(pickled)  # from its parent alone
    with closing(Workspace(job.root, job.environ, lone_vault=False)) as workspace:
        until = time.monotonic() + _RESULT_SECONDS * isinstance(job.event, Answer)
        while time.monotonic() < until and awaited.doubt(workspace.view.past.store, job.sighting, "") == Doubt.WORDS:
            time.sleep(0.05)
        _capture(workspace.view, job)
        if isinstance(job.event, Answer):
            workspace.view.past.age(workspace.view.settings)
            workspace.view.ledger.log.index()


def _capture(view: View, job: _Job) -> None:
    if not switch.why_off(view.project, view.settings):
        capture = replace(view.capture, agent=job.agent, call_id=job.call_id, unreported=job.unreported)
        capture.record(job.event, job.sighting)
