"""Codex's hook payloads and replies. It has no tool for reading: files are found in commands and patches."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cuecard.events import (
    MAIN_AGENT,
    AfterTool,
    Audience,
    BeforeTool,
    Caller,
    Compacted,
    Event,
    Prompt,
    Response,
    Start,
    Todos,
    ToolCall,
    typed,
)
from cuecard.hosts.codex import conversation, results
from cuecard.hosts.host import Report
from cuecard.hosts.kit import tools, transcript
from cuecard.hosts.kit.payload import Payload
from cuecard.system.patterns import regex

NAME = "codex"

_SEEN_CHARACTERS = 10_000  # a longer output may have lost its middle on the way to the model
_RECENT_BYTES = 1 << 22
_PATCH_REFUSED = regex(r"Exit code: [1-9]")
_WORD = regex(r'"([^"\n]{1,1000})"|([^\s"`(]{1,1000})')
_EDITORS_FILE = regex(r"^## [^:\n]{1,300}: (.{1,1000})$", re.MULTILINE)  # the active one, or one that was added
_BEFORE_SUMMARY = regex(r"\AAnother language model started.*\n")


def parse(data: bytes, variables: Mapping[str, str]) -> Report:
    payload = Payload.parse(data, "Codex")
    event = None if _needs_session(payload) else _event(payload)
    audience = Audience(NAME, payload.agent_type or MAIN_AGENT)
    path, events, folder = Path(payload.transcript_path or ""), [event], _session_folder(payload)
    record = results.record(path, folder)
    caller = Caller(folder, payload.context_id, audience, call=payload.tool_use_id or "", unreported=record)
    if isinstance(event, BeforeTool):
        caller = replace(caller, step_began=lambda: conversation.step_began(path, payload.tool_use_id or ""))
    elif isinstance(event, Todos):
        events.append(tools.planned(payload.cwd or "", payload.tool_name, payload.tool_input))
    elif isinstance(event, Start | Prompt):
        caller = replace(caller, conversation=lambda: conversation.conversation(path))
    return Report(caller, payload.events(*events), payload)


def render(report: Report, response: Response) -> bytes:
    payload: Payload = report.payload
    if _needs_session(payload):
        # Codex takes new input only with "allow". It never asks about a tool that only reads, so nothing is waived.
        return payload.reply(permissionDecision="allow", updatedInput=payload.input_with_session(payload.context_id))
    return payload.answer(response)


def _needs_session(payload: Payload) -> bool:
    is_own = payload.tool_name.removeprefix("mcp__cuecard__") in tools.IN_SESSION
    return payload.hook_event_name == "PreToolUse" and is_own


def _event(payload: Payload) -> Event | None:
    folder, tool, text = payload.cwd or "", payload.tool_name, payload.argument("command")
    call = ToolCall(folder, patch=text, tool=tool) if tool == "apply_patch" else tools.shell_call(folder, tool, text)
    result, failed = tools.text_of(payload.tool_response), tools.failure_in(payload.tool_response)
    match payload.hook_event_name, tool:
        case "PreToolUse", "Bash" | "apply_patch":
            return BeforeTool(call, can_tell=True)
        case "PreToolUse", _:
            outside = tools.outside_call(folder, tool, payload.tool_input) if tool.startswith("mcp__") else None
            other = tools.guarded_call(outside, folder, tool, payload.tool_input)
            return BeforeTool(other, can_tell=True) if other else None
        case "PostToolUse", "Bash":
            output = result if len(result) <= _SEEN_CHARACTERS else ""
            if ended := _execution(payload):
                result, failed = tools.text_of(ended.get("aggregated_output")) or result, tools.failure_in(ended)
            return AfterTool(call, output, result=result, failed=failed)
        case "PostToolUse", "apply_patch" if not (failed or _PATCH_REFUSED.match(result)):
            return AfterTool(call, failed=False)
        case "PostToolUse", "update_plan":
            return tools.todo_list(payload.tool_input.get("plan"))
        case "PostToolUse", _ if tool.startswith("mcp__") and (
            outside := tools.outside_call(folder, tool, payload.tool_input)
        ):
            return AfterTool(outside, result=tools.data_of(payload.tool_response), failed=bool(failed))
        case "PostCompact", _:
            return _compacted(payload)
        case "UserPromptSubmit", _:
            return _prompt(payload.prompt or "")
    return payload.turn_event()


def _prompt(text: str) -> Prompt:
    """A prompt with what may be its files: choosing one after `@` leaves only its path, in quotes if it has spaces."""
    words = (quoted or bare for quoted, bare in _WORD.findall(typed(text)[:_SEEN_CHARACTERS]))
    return Prompt(
        text, attached=(*_EDITORS_FILE.findall(text), *(word for word in words if "." in word or "/" in word))
    )


def _execution(payload: Payload) -> dict[str, object] | None:
    """The transcript's record of a command. The hook gets no exit code, and only the last output of a slow one."""
    mark = f'"type":"CommandExecution","id":"{payload.tool_use_id}"'.encode(errors="replace")
    with transcript.mapped(Path(payload.transcript_path or "")) as rows:
        item = transcript.field(rows, rows.rfind(mark, max(len(rows) - _RECENT_BYTES, 0)), "payload", "item")
    return item if isinstance(item, dict) else None


def _compacted(payload: Payload) -> Compacted | None:
    """The last compaction's summary, from the transcript. None if the provider made it, which leaves none to read."""
    with transcript.mapped(Path(payload.transcript_path or "")) as rows:
        message = transcript.field(rows, rows.rfind(b'"type":"compacted"'), "payload", "message")
    summary = _BEFORE_SUMMARY.sub("", tools.text_of(message))
    return Compacted(summary) if summary else None


def _session_folder(payload: Payload) -> str:
    """The session's folder, whose guards must hold even where the model chose another `cwd` for a tool."""
    if payload.tool_name and payload.cwd:
        with transcript.mapped(Path(payload.transcript_path or "")) as rows:
            folder = transcript.field(rows, 0, "payload", "cwd")
        if isinstance(folder, str) and os.path.isdir(folder):
            return folder
    return payload.cwd or ""
