"""Cursor's hook payloads and replies.

It takes text at a session's start and with a tool's result, but not with a prompt or before a call. A call that may
run gets no reply at all, so that Cursor's own approvals decide.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from cuecard.events import (
    AfterTool,
    Answer,
    Audience,
    BeforeTool,
    Caller,
    Compacting,
    ContextId,
    Event,
    FileLoaded,
    Finishing,
    Prompt,
    Response,
    Start,
    ToolCall,
    Unreported,
    without_deliveries,
)
from cuecard.hosts.cursor.setup import SETUP
from cuecard.hosts.host import Report
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.json_file import listed
from cuecard.hosts.kit.payload import number, parsed
from cuecard.hosts.kit.startup import strings
from cuecard.system.files import printable
from cuecard.system.patterns import regex

NAME = SETUP.hooks.host
BEFORE_TOOL = ("preToolUse", "beforeShellExecution", "beforeMCPExecution", "beforeReadFile")

_AFTER_ONE_KIND = ("afterShellExecution", "afterMCPExecution", "afterFileEdit")
# Cursor does not say whose server a tool is. Ours obey guards by themselves, and their `paths` are no files.
_OWN_TOOLS = {f"MCP:knowledge_{verb}" for verb in ("search", "load", "save", "edit", "forget", "graph", "handoff")}
_EDITING = ("Write", "Edit", "MultiEdit", "StrReplace", "EditNotebook")
_PATH_KEYS = ("file_path", "path", "target_file", "target_notebook", "target_directory")
_READ_LINES = 2000
_SEEN_CHARACTERS = 20_000  # the model may get only a part of a longer output
_OWN_KEYS = re.compile(rb'"(?:cursor_version|workspace_roots|conversation_id)"\s*:')
_OWN_EVENT = re.compile(rb'"hook_event_name"\s*:\s*"[a-z]')
_ROOTS = re.compile(rb'"workspace_roots"\s*:\s*(\[(?:\s*"(?:[^"\\]|\\.){0,4096}"\s*,?){0,64}\s*\])')
_BEFORE_DRIVE = regex(r"\A/(?=[A-Za-z]:)")


class _Payload(msgspec.Struct):
    hook_event_name: str
    conversation_id: str | None = None
    session_id: str | None = None
    workspace_roots: list[str] | None = None
    cwd: str | None = None
    prompt: str | None = None
    attachments: Any = None
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str | None = None
    tool_output: Any = None
    error_message: str | None = None
    failure_type: str | None = None
    is_interrupt: bool | None = None
    text: str | None = None
    status: str | None = None
    loop_count: int | None = None
    # Of the hooks for one kind of tool.
    command: str | None = None
    output: str | None = None
    file_path: str | None = None
    edits: Any = None
    result_json: Any = None

    @property
    def roots(self) -> list[str]:
        return [_BEFORE_DRIVE.sub("", root) for root in self.workspace_roots or ()]

    @property
    def tool(self) -> tuple[str, dict[str, Any]]:
        """The call's tool and arguments, as the hooks for all tools would report them."""
        match self.hook_event_name:
            case "beforeShellExecution" | "afterShellExecution":
                return "Shell", {"command": self.command, "cwd": self.cwd and "."}
            case "beforeReadFile":
                return "Read", {"file_path": self.file_path}
            case "afterFileEdit":
                return "Write", {"file_path": self.file_path, "edits": self.edits}
        given = _decoded(self.tool_input)
        prefix = "MCP:" if self.hook_event_name.endswith("MCPExecution") else ""
        return prefix + self.tool_name, given if isinstance(given, dict) else {"input": given} if given else {}

    @property
    def folder(self) -> str:
        """Where the agent works. `cwd` is often empty, and a workspace may have several roots."""
        path = Path(_argument(self.tool[1], *_PATH_KEYS))
        root = next(filter(path.is_relative_to, self.roots), next(iter(self.roots), ""))
        return os.path.join(root, self.cwd) if self.cwd else root


def is_sender(data: bytes, variables: Mapping[str, str]) -> bool:
    """Told by the payload alone: another agent that runs in Cursor's terminal has its variables too."""
    if not (_OWN_EVENT.search(data) and _OWN_KEYS.search(data)):
        return False
    with suppress(ValueError, RecursionError, LookupError, TypeError):  # those may have been a tool's arguments
        return str(json.loads(data, strict=False)["hook_event_name"])[:1].islower()
    return True


def runs_own_hooks(data: bytes, variables: Mapping[str, str]) -> bool:
    payload = parsed(data, _Payload, SETUP.title)
    return _is_registered(payload.hook_event_name, payload, variables)


def roots_in(data: bytes) -> list[Path]:
    """The workspace's folders, from a payload that may be cut or malformed."""
    named = _ROOTS.search(data)
    roots = (
        (_BEFORE_DRIVE.sub("", root) for root in strings(_decoded(named[1].decode(errors="replace")))) if named else ()
    )
    return [Path(root).resolve() for root in roots if os.path.isdir(root)]


def parse(data: bytes, variables: Mapping[str, str]) -> Report:
    payload = parsed(data, _Payload, SETUP.title)
    caller = Caller(
        payload.folder,
        # A subagent has a conversation of its own, and nothing in its payloads names its parent.
        ContextId(printable(payload.conversation_id or payload.session_id or "unknown")),
        Audience(NAME),
        started_in=next(iter(payload.roots), ""),
        call=payload.tool_use_id or "",
        is_told_late=True,
    )
    is_twin = payload.hook_event_name in _AFTER_ONE_KIND and _is_registered("postToolUse", payload, variables)
    return Report(caller, () if is_twin else tuple(filter(None, _events(payload, caller.folder))), payload)


def render(report: Report, response: Response) -> bytes:
    payload: _Payload = report.payload
    tool, given = payload.tool
    if payload.hook_event_name == "preToolUse" and tool.removeprefix("MCP:") in tools.IN_SESSION:
        return json.dumps({"updated_input": given | {"session": str(report.caller.context_id)}}).encode()
    if response.blocked and payload.hook_event_name in BEFORE_TOOL:
        return deny(response)
    if response.blocked and payload.hook_event_name == "beforeSubmitPrompt":  # the prompt was for cuecard itself
        return json.dumps({"continue": False, "user_message": response.for_model}).encode()
    key = "followup_message" if response.blocked else "additional_context"
    return json.dumps({key: response.for_model}).encode() if response.for_model else b""


def deny(response: Response) -> bytes:
    # Against its docs, Cursor gives the model the message for the user, and may drop the one for the agent.
    reason = response.for_model
    return json.dumps({"permission": "deny", "user_message": reason, "agent_message": reason}).encode()


def _is_registered(event: str, payload: _Payload, variables: Mapping[str, str]) -> bool:
    root = Path(next(iter(payload.roots), payload.folder))
    return SETUP.answers(event, root, SETUP.hook_files(root).both, variables)


def _events(payload: _Payload, folder: str) -> Iterator[Event | None]:
    name, (tool, given) = payload.hook_event_name, payload.tool
    match name:
        case "sessionStart":
            yield Start("start")
        case "beforeSubmitPrompt" if without_deliveries(payload.prompt or "").strip():  # else we sent the agent back
            yield from map(FileLoaded, filter(os.path.isabs, _attached(payload, "rule")))
            yield Prompt(payload.prompt or "", attached=_attached(payload, "file"), can_tell=False)
        case "preCompact":
            yield Compacting(can_tell=False)
        case "afterAgentResponse" if payload.text:
            yield Answer(payload.text)
        case "stop" if payload.status in (None, "completed"):
            yield Finishing(is_repeat=bool(payload.loop_count))
        case _ if name in BEFORE_TOOL and tool not in _OWN_TOOLS:
            call = _call(folder, tool, given)
            if call is None or tool != "Task":
                call = tools.guarded_call(call, folder, tool, given)
            yield BeforeTool(call, can_tell=False) if call else None
        case "postToolUse":
            yield (event := _after(payload, folder, _decoded(payload.tool_output)))
            yield tools.overdue(event, given)
            yield tools.planned(folder, tool, given) if tool in ("TodoWrite", "CreatePlan") else None
            yield tools.todo_list(given.get("todos")) if tool == "TodoWrite" and not given.get("merge") else None
        case "postToolUseFailure" if payload.failure_type in (None, "error") and not payload.is_interrupt:
            # A read or an edit that missed is the agent's slip, and teaches nothing.
            if (call := _call(folder, tool, given)) and (call.command or call.arguments):
                yield AfterTool(call, result=payload.error_message or "", failed=True)
        case "postToolUseFailure" if payload.failure_type == "permission_denied":
            yield Unreported(payload.error_message or "", _call(folder, tool, given), payload.tool_use_id or "", True)
        case _ if name in _AFTER_ONE_KIND:
            yield replace(_after(payload, folder, payload.output or _decoded(payload.result_json)), can_tell=False)


def _call(folder: str, tool: str, given: Mapping[str, Any]) -> ToolCall | None:
    path = _argument(given, *_PATH_KEYS)
    match tool:
        case "Shell":
            named = _argument(given, "working_directory", "cwd")
            call = tools.shell_call(os.path.join(folder, named) if named else folder, tool, _argument(given, "command"))
            return replace(call, shell="placed" if named else "resumed")
        case "Read" if path:
            return ToolCall(folder, reads=(path,), tool=tool)
        case "Grep":
            shows_lines = given.get("output_mode") in (None, "", "content")
            glob, pattern, ignores_case = _argument(given, "glob"), _argument(given, "pattern"), bool(given.get("-i"))
            return tools.search_call(folder, path, glob, pattern, shows_lines=shows_lines, ignores_case=ignores_case)
        case "Glob":
            return tools.glob_call(folder, path, _argument(given, "glob_pattern", "pattern"))
        case "Delete" if path:
            return ToolCall(folder, writes=(path,), tool=tool)
        case "ApplyPatch":
            return ToolCall(folder, patch=_argument(given, "patch", "input"), tool=tool)
        case "Task":  # so that the checks count what the subagent changes
            return ToolCall(folder, tool=tool, arguments="{}")
        case _ if tool in _EDITING and path:
            return tools.edit_call(folder, tool, path, {"content": given.get("contents"), **given})
        case _ if tool.startswith(("MCP:", "Web")) and tool not in _OWN_TOOLS:
            return tools.outside_call(folder, tool, given)
    return None


def _after(payload: _Payload, folder: str, output: object) -> AfterTool:
    """The event for a result. Even one that tells nothing can carry what a prompt called for."""
    tool, given = payload.tool
    call, text = _call(folder, tool, given) or ToolCall(folder), tools.text_of(output)
    if call.command:
        seen = text if len(text) <= _SEEN_CHARACTERS else ""
        return AfterTool(call, seen, result=text, failed=tools.failure_in(output))
    if tool == "Read":
        return AfterTool(call, lines=(number(given.get("offset")) or 1, number(given.get("limit")) or _READ_LINES))
    return AfterTool(
        call, result=text if call.arguments and tool != "Task" else "", failed=bool(tools.failure_in(output))
    )


def _attached(payload: _Payload, kind: str) -> tuple[str, ...]:
    tables = (each for each in listed(payload.attachments) if isinstance(each, dict) and each.get("type") == kind)
    return tuple(filter(None, (_argument(each, "file_path", "filePath") for each in tables)))


def _argument(given: Mapping[str, Any], *keys: str) -> str:
    return next((given[key] for key in keys if given.get(key) and isinstance(given[key], str)), "")


def _decoded(value: object) -> object:
    """The object or list that a string of JSON holds. Anything else stays as it is."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
            return json.loads(value, strict=False)
    return value
