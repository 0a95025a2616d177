"""Gemini CLI's hook payloads and replies.

A context is opened with its first prompt or tool result, never at `SessionStart`: Gemini CLI drops that text
on resuming, and in a headless run drops the user's first prompt with it.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from cuecard.events import (
    AfterTool,
    Answer,
    Audience,
    BeforeTool,
    Caller,
    Compacted,
    Event,
    Prompt,
    Response,
    SkillInvoked,
    Start,
    ToolCall,
    Unreported,
    without_deliveries,
)
from cuecard.hosts.gemini import contexts
from cuecard.hosts.host import Report
from cuecard.hosts.kit import tools, transcript
from cuecard.hosts.kit.payload import Payload, number
from cuecard.hosts.kit.tools import search_call
from cuecard.hosts.kit.unreported import Record
from cuecard.system.patterns import regex

NAME = "gemini"
START_VARIABLE = "GEMINI_PROJECT_DIR"

_LOAD = "mcp_cuecard_knowledge_load"
_READ_LINES = 2000  # what read_file shows when given no end
_SEEN_CHARACTERS = 40_000  # a longer output is saved to a file, and the model gets only its ends
_PLANNING = ("write_todos", "update_topic", "exit_plan_mode")
_APPROVED = regex(r"Plan approved: (.+)")
_ATTACHED = regex(r"^Content from @(.{1,1000}):$", re.MULTILINE)  # also for a folder's files, or a part of a name
_WRAPPER = regex(r"^</?untrusted_context>$\n?", re.MULTILINE)
_UNFINISHED = ("Command was cancelled by user", "Command moved to background", "Command is running in background")
_ENDING = regex(r"(?:Exit Code|Signal|Background PIDs|Process Group PGID): [\w(), -]+")
_BAD_ENDING = regex(r"(?:Exit Code|Signal): -?(?:[1-9]|SIG)")
_RESULT_MARKS = (b'"result":[{"functionResponse"', b'"text":"I ran the following shell command:')
_USERS_COMMAND = regex(r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis [^\n]*\n```\n(.*)", re.DOTALL)


def parse(data: bytes, variables: Mapping[str, str]) -> Report:
    payload = Payload.parse(data, "Gemini CLI")
    context = contexts.current(payload)
    audience, started_in = Audience(NAME, context.agent), variables.get(START_VARIABLE, "")
    caller = Caller(
        payload.cwd or "", context.context_id, audience, started_in, step_began=context.step_began, task=context.task
    )
    caller = replace(caller, unreported=_record(payload))
    if compression := context.unreported_compression:
        caller = replace(caller, emptied_at=compression.at)
    if not context.context_id.agent:
        caller = replace(caller, conversation=lambda: contexts.conversation(payload))
    if _is_send_back(payload):
        return Report(caller, (), (payload, context))
    event = None if _needs_session(payload) else _event(payload)
    opening = _opening(context) if _takes_text(payload) else []
    return Report(
        caller,
        tuple(
            filter(None, (*opening, event, _plan(payload), tools.overdue(event, payload.tool_input), payload.finishing))
        ),
        (payload, context),
    )


def render(report: Report, response: Response) -> bytes:
    payload: Payload = report.payload[0]
    context: contexts.Context = report.payload[1]
    if _needs_session(payload):
        forced = {"force": True} if context.unreported_compression and payload.tool_name == _LOAD else {}
        return payload.reply(tool_input=payload.input_with_session(context.context_id) | forced)
    if response.blocked:
        return deny(response)
    return payload.answer(response) if _takes_text(payload) else b""


def deny(response: Response) -> bytes:
    denial = {"decision": "deny", "reason": response.for_model, "systemMessage": response.for_user}
    return json.dumps(denial).encode()


def _needs_session(payload: Payload) -> bool:
    is_own = payload.tool_name.removeprefix("mcp_cuecard_") in tools.IN_SESSION
    return payload.hook_event_name == "BeforeTool" and is_own


def _is_send_back(payload: Payload) -> bool:
    """Whether the prompt is our own reason for not ending the turn, which Gemini CLI reports as it does the user's."""
    prompt = (payload.prompt or "").strip()
    return payload.hook_event_name == "BeforeAgent" and bool(prompt) and not without_deliveries(prompt)


def _takes_text(payload: Payload) -> bool:
    """Whether this hook can give the model text. Text that is added to a tool's `error` never reaches it."""
    return payload.hook_event_name in ("BeforeAgent", "AfterTool") and not payload.result.get("error")


def _opening(context: contexts.Context) -> list[Event]:
    if context.compression and context.compression.claim():
        return [Compacted(context.compression.summary), Start("compact")]
    return [] if context.is_open else [Start("start")]


def _plan(payload: Payload) -> AfterTool | None:
    if payload.tool_name not in _PLANNING or not _takes_text(payload):
        return None
    given = payload.tool_input
    if approved := _APPROVED.fullmatch(str(payload.result.get("returnDisplay"))):
        with transcript.mapped(Path(approved[1])) as plan:
            given = {"plan": plan[:_SEEN_CHARACTERS].decode(errors="replace")}
    return tools.planned(payload.cwd or "", payload.tool_name, given)


def _event(payload: Payload) -> Event | None:
    match payload.hook_event_name:
        case "BeforeAgent":
            return Prompt(payload.prompt or "", attached=tuple(_ATTACHED.findall(payload.prompt or "")))
        case "BeforeTool":
            return BeforeTool(call, can_tell=False) if (call := _guarded_call(payload)) else None
        case "AfterTool" if payload.tool_name == "activate_skill" and not payload.result.get("error"):
            return SkillInvoked(payload.argument("name"))
        case "AfterTool" if call := _call(payload):
            return _after_command(payload, call) if call.command else _after(payload, call)
        case "AfterTool" if payload.tool_name == "write_todos" and not payload.result.get("error"):
            return tools.todo_list(payload.tool_input.get("todos"))
        case "AfterAgent" if payload.prompt_response not in (None, "[no response text]"):
            return Answer(payload.prompt_response or "")
    return None


def _record(payload: Payload) -> Record:
    main = Path(payload.transcript_path or "")
    subagents = main.parent / payload.context_id.session if payload.transcript_path else None
    return Record(main, _RESULT_MARKS, partial(_results, payload.cwd or ""), subagents)


def _results(folder: str, rows: transcript.Rows, position: int) -> Iterator[Unreported]:
    """What a row shows of calls that have ended, or of a command that the user ran in shell mode."""
    row = transcript.field(rows, position)
    if row["type"] == "user" and (ran := _USERS_COMMAND.match(tools.text_of(row["content"]))):
        yield Unreported.of_user(folder, ran[1], ran[2].removesuffix("```"), transcript.time_of(row["timestamp"]))
    for each in (each for each in row.get("toolCalls", ()) if each.get("result")):
        response = each["result"][0]["functionResponse"]["response"]
        shown = {"llmContent": [response.get("output"), response.get("error")], "error": response.get("error")}
        payload = Payload("AfterTool", cwd=folder, tool_name=each["name"], tool_input=each["args"], tool_response=shown)
        if call := _guarded_call(payload):
            ended = _after_command(payload, call) if call.command else _after(payload, call)
            if isinstance(ended, AfterTool):
                yield Unreported(ended.result, call, failed=ended.failed, at=transcript.time_of(each["timestamp"]))


def _guarded_call(payload: Payload) -> ToolCall | None:
    return tools.guarded_call(_call(payload), payload.cwd or "", payload.tool_name, payload.tool_input)


def _call(payload: Payload) -> ToolCall | None:
    folder, path, below = payload.cwd or "", payload.argument("file_path"), payload.argument("dir_path")
    match tool := payload.tool_name:
        case "run_shell_command":
            return tools.shell_call(os.path.join(folder, below), tool, payload.argument("command"))
        case "grep_search":
            glob, pattern = payload.argument("include_pattern"), payload.argument("pattern")
            shows_lines, ignores_case = not payload.argument("names_only"), not payload.argument("case_sensitive")
            return search_call(folder, below, glob, pattern, shows_lines=shows_lines, ignores_case=ignores_case)
        case "glob":
            return tools.glob_call(folder, below, payload.argument("pattern"))
        case "read_file" if path:
            return ToolCall(folder, reads=(path,), tool=tool)
        case "read_many_files" if isinstance(paths := payload.tool_input.get("include"), list):
            return ToolCall(folder, reads=tuple(map(str, paths)), tool=tool)
        case "write_file" | "replace" if path:
            return tools.edit_call(folder, tool, path, payload.tool_input)
        case _ if tool.startswith(("mcp_", "web_fetch", "google_web_search")):
            return tools.outside_call(folder, tool, payload.tool_input)
    return None


def _after(payload: Payload, call: ToolCall) -> AfterTool | None:
    failed = bool(payload.result.get("error"))
    if call.arguments:
        return AfterTool(call, result=_WRAPPER.sub("", _shown(payload)).strip(), failed=failed, can_tell=not failed)
    if failed:  # a read or an edit that missed is the agent's slip, and teaches nothing
        return None
    if payload.tool_name == "read_file":
        first, last = number(payload.tool_input.get("start_line")) or 1, number(payload.tool_input.get("end_line"))
        return AfterTool(call, lines=(first, last - first + 1 if last else _READ_LINES))
    return AfterTool(call, _seen(payload), failed=False)


def _after_command(payload: Payload, call: ToolCall) -> AfterTool | BeforeTool:
    text, broke = _WRAPPER.sub("", _shown(payload)).strip(), bool(payload.result.get("error"))
    if text.startswith(_UNFINISHED):  # there is nothing to record, but its cues are due
        return BeforeTool(call, can_tell=not broke, has_run=True)
    lines, failed = text.split("\n"), tools.failure_in(payload.result)
    # Only a failure's exit code is written, so the other closing lines show that there was none.
    while lines and _ENDING.fullmatch(lines[-1]):
        failed = bool(_BAD_ENDING.match(lines.pop()) or failed)
    result = "\n".join(lines).removeprefix("Output: ").removeprefix("(empty)")
    return AfterTool(call, _seen(payload), result=result, failed=broke or failed, can_tell=not broke)


def _shown(payload: Payload) -> str:
    error = payload.result.get("error")
    return tools.text_of(payload.tool_response) or str(error.get("message", "") if isinstance(error, dict) else "")


def _seen(payload: Payload) -> str:
    return text if len(text := _shown(payload)) <= _SEEN_CHARACTERS else ""
