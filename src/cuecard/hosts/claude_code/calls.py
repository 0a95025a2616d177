"""What Claude Code's transcripts tell of a tool call or a subagent, and its payloads do not."""

import html
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from cuecard.events import AfterTool, ToolCall
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.payload import Payload
from cuecard.hosts.kit.transcript import Rows, field, mapped, written_at
from cuecard.system.patterns import regex

_LAG_SECONDS = 0.6  # rows are written in batches, a moment after the hook may have begun
_LAUNCH_SECONDS = 60  # an older call for a subagent that has not started was refused
_LAUNCH = b'"name":"Agent"'
_ERROR = b'"is_error":true'
_USERS_COMMAND, _USERS_OUTPUT = b'"content":"<bash-input>', b'"content":"<bash-stdout>'
_SHELL_TAG = regex(r"</?bash-\w+>")
_MOST_LATEST, _TAIL_BYTES = 20, 4_000_000
_Found = TypeVar("_Found")


def step_began(payload: Payload) -> float:
    """When the model began the message that holds this tool call. Each of its calls has a row of its own."""

    def find(rows: Rows) -> float | None:
        message = field(rows, rows.rfind(_id(payload.tool_use_id)), "message", "id")
        return written_at(rows, rows.find(_id(message))) if message else None

    return (_awaited(_own_transcript(payload), find) if payload.transcript_path else None) or math.inf


def errors(payload: Payload) -> tuple[tuple[str, str], ...]:
    """The id and the text of the latest calls that were refused or failed."""
    found: list[tuple[str, str]] = []
    with mapped(Path(payload.transcript_path or "")) as rows:
        for at in _latest(rows, _ERROR):
            with suppress(LookupError, TypeError):
                blocks = field(rows, at, "message", "content")
                found += [(str(each["tool_use_id"]), tools.text_of(each["content"])) for each in blocks]
    return tuple(found)


def users_commands(payload: Payload) -> tuple[tuple[float, AfterTool], ...]:
    """The latest commands that the user ran with `!`. The model sees their output, and no hook does."""
    found = []
    with mapped(Path(payload.transcript_path or "")) as rows:
        for at in _latest(rows, _USERS_COMMAND):
            both = (field(rows, each, "message", "content") for each in (at, rows.find(_USERS_OUTPUT, at)))
            command, output = (html.unescape(_SHELL_TAG.sub("\n", tools.text_of(each))).strip() for each in both)
            call = ToolCall(payload.cwd or "", command=command)
            found.append((written_at(rows, at), AfterTool(call, result=output)))
    return tuple(found)


def _latest(rows: Rows, mark: bytes) -> Iterator[int]:
    """Where a mark stands near the end of a transcript, the latest first."""
    at = len(rows)
    for _ in range(_MOST_LATEST):
        if (at := rows.rfind(mark, max(len(rows) - _TAIL_BYTES, 0), at)) < 0:
            return
        yield at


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
