"""What Claude Code's transcripts tell of a tool call or a subagent, and its payloads do not."""

import html
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from cuecard.events import Unreported
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.json_file import table
from cuecard.hosts.kit.payload import Payload
from cuecard.hosts.kit.transcript import Rows, field, mapped, time_of, written_at
from cuecard.hosts.kit.unreported import Record
from cuecard.system.patterns import regex

_LAG_SECONDS = 0.6  # rows are written in batches, a moment after the hook may have begun
_LAUNCH_SECONDS = 60  # an older call for a subagent that has not started was refused
_LAUNCH = b'"name":"Agent"'
_RESULT, _USERS_COMMAND, _USERS_OUTPUT = b'"type":"tool_result"', b'"content":"<bash-input>', b'"content":"<bash-std'
_SHELL_TAG = regex(r"</?bash-\w+>")
_LEFT_RUNNING = regex(r"[^\n]{0,100}(?:background[^\n]{0,40} ID: |Monitor started)")
_Found = TypeVar("_Found")


def step_began(payload: Payload) -> float:
    """When the model began the message that holds this tool call. Each of its calls has a row of its own."""

    def find(rows: Rows) -> float | None:
        message = field(rows, rows.rfind(_id(payload.tool_use_id)), "message", "id")
        return written_at(rows, rows.find(_id(message))) if message else None

    return (_awaited(_own_transcript(payload), find) if payload.transcript_path else None) or math.inf


def record(payload: Payload) -> Record:
    main = payload.transcript_path or ""
    subagents = Path(main.removesuffix(".jsonl"), "subagents") if main else None
    return Record(Path(main), (_RESULT, _USERS_OUTPUT), partial(_results, payload.cwd or ""), subagents)


def _results(folder: str, rows: Rows, position: int) -> Iterator[Unreported]:
    """What a row shows of calls that have ended, or of a command that the user ran with `!`."""
    row = field(rows, position)
    content, at = row["message"]["content"], time_of(row["timestamp"])
    if isinstance(content, str):
        typed = tools.text_of(field(rows, rows.rfind(_USERS_COMMAND, 0, position), "message", "content"))
        command, output = (html.unescape(_SHELL_TAG.sub("\n", each)).strip() for each in (typed, content))
        yield Unreported.of_user(folder, command, output, at) if command else Unreported(output, at=at, is_users=True)
    elif "backgroundTaskId" not in table(row, "toolUseResult"):
        for block in (each for each in content if each["type"] == "tool_result"):
            if not _LEFT_RUNNING.match(text := tools.text_of(block["content"])):
                yield Unreported(text, call_id=str(block["tool_use_id"]), failed=bool(block.get("is_error")), at=at)


def task(payload: Payload) -> str:
    """What a subagent was asked to do. Empty if that cannot be told yet.

    At its start it has no transcript. The main agent's shows the task then, unless several could be meant.
    """
    main = Path(payload.transcript_path or "")
    if payload.hook_event_name != "SubagentStart":
        with mapped(_own_transcript(payload)) as rows:
            return tools.text_of(field(rows, rows.find(b'"type":"user"'), "message", "content"))
    tasks = _awaited(main, lambda rows: set(_unstarted(rows, payload))) if os.path.isfile(main) else None
    return tasks.pop() if tasks and len(tasks) == 1 else ""


def _unstarted(rows: Rows, payload: Payload) -> Iterator[str]:
    """The tasks that were just given to subagents of this type, none of which has started."""
    started, position = set(), len(rows)
    for path in _own_transcript(payload).parent.glob("*.meta.json"):
        with mapped(path) as data:
            started.add(str(field(data, 0, "toolUseId")))
    while (position := rows.rfind(_LAUNCH, 0, position)) >= 0:
        if written_at(rows, position) < time.time() - _LAUNCH_SECONDS:
            return
        with suppress(LookupError, TypeError, AttributeError):
            for part in field(rows, position, "message", "content"):
                given = part["input"] if part.get("name") == "Agent" and part["id"] not in started else {}
                if given and given.get("subagent_type", "general-purpose") == payload.agent_type:
                    yield str(given["prompt"])


def _own_transcript(payload: Payload) -> Path:
    main = payload.transcript_path or ""
    if not payload.agent_id:
        return Path(main)
    return Path(main.removesuffix(".jsonl"), "subagents", f"agent-{payload.agent_id}.jsonl")


def _awaited(path: Path, find: Callable[[Rows], _Found]) -> _Found | None:
    """What `find` finds in a transcript, once the rows have been written."""
    end = time.monotonic() + _LAG_SECONDS
    while time.monotonic() < end:
        with mapped(path) as rows:
            if found := find(rows):
                return found
        time.sleep(0.01)
    return None


def _id(value: object) -> bytes:
    return f'"id":{json.dumps(value)}'.encode()
