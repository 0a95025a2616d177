"""What VS Code's transcript tells, and its payloads do not: the answer, and whose a prompt or a call is.

The marks below are JSON with bare quotes, which no prompt or tool output can contain.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cuecard.events import Unreported
from cuecard.hosts.kit.json_file import table
from cuecard.hosts.kit.transcript import Rows, field, mapped, written_at
from cuecard.hosts.kit.unreported import Record

_USER_ROW = b'"type":"user.message"'
_MODEL_ROW = b'"type":"assistant.message"'
_LAUNCH = re.compile(rb'"type":"tool\.execution_start","data":\{"toolCallId":("[^"]*"),"toolName":"\w*[sS]ubagent"')
_END = b'"type":"tool.execution_complete","data":{"toolCallId":'


class Subagent(NamedTuple):
    call: str  # the id of the call that started it
    name: str
    task: str


def plain_id(call: str) -> str:
    """A call's id as the model gave it."""
    return call.partition("__vscode")[0]


def answer(path: Path) -> str:
    with mapped(path) as rows:
        at = rows.rfind(_MODEL_ROW)
        return str(field(rows, at, "data", "content") or "") if at > rows.rfind(_USER_ROW) else ""


def step_began(path: Path) -> float:
    """When the model's last message came. It is written before its tools run."""
    with mapped(path) as rows:
        return written_at(rows, rows.rfind(_MODEL_ROW))


def record(path: Path) -> Record:
    return Record(path, (_END,), _errors)


def _errors(rows: Rows, position: int) -> Iterator[Unreported]:
    """A call that broke or was cancelled. No hook runs then, and the transcript holds no result's text."""
    if field(rows, position, "data", "success") is False:
        call = str(field(rows, position, "data", "toolCallId"))
        yield Unreported(None, call_id=call, failed=True, at=written_at(rows, position))


def running_subagent(path: Path, call: str, prompt: str) -> Subagent | None:
    """The subagent that is at work, if any. Of several, the one with this prompt as its task, else the latest.

    Its task is logged as a user's message. One that is no task shows that an unfinished subagent was cut off.
    """
    with mapped(path) as rows:
        started = {
            _subagent(rows, each.start()): rows.find(_END + each[1], each.end()) for each in _LAUNCH.finditer(rows)
        }
        asked = str(field(rows, rows.rfind(_USER_ROW), "data", "content") or "") if started else ""
    running = [each for each, end in reversed(started.items()) if end < 0 and each.call != plain_id(call)]
    if not (running and any(each.task and each.task in asked for each in started)):
        return None
    return next((each for each in running if each.task and each.task in prompt), running[0])


def _subagent(rows: Rows, position: int) -> Subagent:
    data = table({"data": field(rows, position, "data")}, "data")
    given = table(data, "arguments")
    task = str(given.get("prompt") or given.get("query") or "").strip()
    return Subagent(plain_id(str(data.get("toolCallId"))), str(given.get("agentName") or "default"), task)
