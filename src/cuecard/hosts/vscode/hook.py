"""VS Code's hook payloads and replies, which are Claude Code's with other tools.

Text that is added before a call is dropped if the call fails or is cancelled, so everything waits for the result.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from cuecard.errors import CuecardError
from cuecard.events import (
    MAIN_AGENT,
    Answer,
    Audience,
    BeforeTool,
    Caller,
    Compacting,
    ContextId,
    Event,
    Response,
)
from cuecard.hosts.host import Report
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.json_file import listed
from cuecard.hosts.kit.payload import Payload, parsed
from cuecard.hosts.vscode import calls, setup, transcript
from cuecard.system.files import printable
from cuecard.system.patterns import regex

NAME = setup.SETUP.hooks.host
OWN_START = rb'\s*\{\s*"timestamp"\s*:\s*"'

_OLDER_KEYS = {"hookEventName": "hook_event_name", "sessionId": "session_id"}
_OWN_STORAGE = regex(r"copilot-chat[/\\]transcripts", re.IGNORECASE)


def is_sender(data: bytes, variables: Mapping[str, str]) -> bool:
    """Never told by VS Code's variables, which another agent in its terminal has too."""
    if re.match(OWN_START, data):
        return True
    if b'"timestamp"' not in data:
        return False
    fields = parsed(data, dict[str, Any], setup.SETUP.title)
    if _OWN_STORAGE.search(str(fields.get("transcript_path"))):
        return True
    # A terminal agent has this form too. It gives a call no id, and sets a variable for its hooks.
    is_others = ("tool_name" in fields and "tool_use_id" not in fields) or "COPILOT_PROJECT_DIR" in variables
    return isinstance(fields.get("timestamp"), str) and not is_others


def runs_own_hooks(data: bytes, variables: Mapping[str, str]) -> bool:
    payload = _payload(data)
    root = Path(payload.cwd or Path.home())
    return setup.SETUP.answers(payload.hook_event_name, root, setup.hook_files(root), variables)


def parse(data: bytes, variables: Mapping[str, str]) -> Report:
    payload = _payload(data)
    path, call = Path(payload.transcript_path or ""), payload.tool_use_id or ""
    agent, name = transcript.plain_id(payload.agent_id or ""), payload.agent_type or MAIN_AGENT
    may_be_subagents = not agent and payload.hook_event_name not in ("SessionStart", "Stop")
    if may_be_subagents and (subagent := transcript.running_subagent(path, call, payload.prompt or "")):
        agent, name = subagent.call, subagent.name
    caller = Caller(
        payload.cwd or "",
        ContextId(payload.context_id.session, printable(agent)),
        Audience(NAME, name),
        call=call,
        step_began=partial(transcript.step_began, path),
        unreported=transcript.record(path),
        is_told_late=True,
        room=calls.INLINE_BYTES if payload.tool_name else None,
    )
    return Report(caller, () if _needs_session(payload) else payload.events(*_events(payload, path)), payload)


def render(report: Report, response: Response) -> bytes:
    payload: Payload = report.payload
    if _needs_session(payload):
        return payload.reply(updatedInput=payload.input_with_session(report.caller.context_id))
    if response.blocked and payload.finishing:
        return payload.reply({"systemMessage": response.for_user}, decision="block", reason=response.for_model)
    return payload.answer(response)


def _payload(data: bytes) -> Payload:
    fields = parsed(data, dict[str, Any], setup.SETUP.title)
    try:
        return msgspec.convert({_OLDER_KEYS.get(key, key): value for key, value in fields.items()}, Payload)
    except ValueError as error:
        raise CuecardError(f"The hook's input is not a {setup.SETUP.title} payload: {error}") from error


def _needs_session(payload: Payload) -> bool:
    is_own = payload.tool_name.removeprefix("mcp_cuecard_") in tools.IN_SESSION
    return payload.hook_event_name == "PreToolUse" and is_own


def _events(payload: Payload, path: Path) -> Iterator[Event | None]:
    folder, tool, given = payload.cwd or "", payload.tool_name, payload.tool_input
    match payload.hook_event_name:
        case "PreToolUse":
            if call := calls.of(folder, tool, given):
                call = tools.guarded_call(call, folder, tool, given)
            yield BeforeTool(call, can_tell=False) if call else None
        case "PostToolUse" if tool == "manage_todo_list" and "todoList" in given:
            items = (each for each in listed(given["todoList"]) if isinstance(each, dict))
            todos = [{"content": each.get("title"), "status": each.get("status")} for each in items]
            yield from (tools.todo_list(todos), tools.planned(folder, tool, {"todos": todos}))
        case "PostToolUse" if call := calls.of(folder, tool, given):
            yield (event := calls.after(call, payload.tool_use_id or "", given, tools.text_of(payload.tool_response)))
            yield tools.overdue(event, given)
        case "PreCompact":
            yield Compacting(can_tell=False)
        case "Stop" if text := transcript.answer(path):
            yield Answer(text)
        case _:
            yield payload.turn_event()
