"""Copilot CLI's tools, as calls and their outcomes. Each has its own name, and Claude Code's for borrowed hooks."""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import replace

from cuecard.events import AfterTool, BeforeTool, ToolCall
from cuecard.hosts.copilot.payload import FAILED, Payload
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.payload import number
from cuecard.hosts.kit.startup import strings
from cuecard.system.patterns import regex

_ENDING = regex(r"\n?<(?:shellId: [^<>\n]* completed|exited) with exit code (-?\d+)>\s*\Z")
_SAVED = regex(r"\AOutput too large to read at once.*?^Preview[^\n]*\n", re.DOTALL | re.MULTILINE)
_PATCH = "*** Begin Patch"


def call_of(payload: Payload) -> ToolCall | None:
    folder, tool = payload.cwd, payload.tool_name
    path = payload.argument("path") or payload.argument("file_path")
    match tool:
        case "bash" | "powershell" | "Bash":
            is_powershell = tool == "powershell" or (tool == "Bash" and sys.platform == "win32")
            return ToolCall(folder, payload.argument("command"), tool=tool, powershell=is_powershell)
        case "apply_patch" | "Edit" if patch := _patch(payload):
            return ToolCall(folder, patch=patch, tool=tool)
        case "view" | "Read" if path:
            return _viewing(folder, tool, path)
        case "str_replace_editor" | "Edit" if path and payload.argument("command") == "view":
            return _viewing(folder, tool, path)
        case "create" | "edit" | "str_replace_editor" | "Write" | "Edit" if path:
            old, new = payload.argument("old_str"), payload.argument("new_str") or payload.argument("file_text")
            return ToolCall(folder, writes=(path,), tool=tool, edits=((old, new),))
        case "grep" | "rg" | "Grep":
            return _search(payload)
        case "glob" | "Glob":
            return tools.glob_call(folder, _searched(payload)[0], payload.argument("pattern"))
        case _ if "-" in tool or tool.lower().startswith("web"):  # a server's tools are named SERVER-TOOL
            return tools.outside_call(folder, tool, payload.arguments)
    return None


def before(payload: Payload) -> BeforeTool | None:
    """Text is given only after a call: what is added before it is dropped on resuming."""
    call = tools.guarded_call(call_of(payload), payload.cwd, payload.tool_name.replace("-", "__"), payload.arguments)
    return BeforeTool(call, can_tell=False) if call else None


def after(payload: Payload) -> AfterTool | BeforeTool | None:
    if (call := call_of(payload)) is None:
        return None
    if payload.event == FAILED:  # a read or an edit that missed is the agent's slip, and teaches nothing
        return AfterTool(call, result=tools.text_of(payload.error), failed=True) if call.arguments else None
    if call.command:
        return _after_command(call, payload.output)
    if call.arguments:
        return AfterTool(call, result=payload.output, failed=False)
    if call.reads and not call.intent and not _SAVED.match(payload.output):
        shown = payload.arguments.get("view_range")
        first = number(shown[0]) if isinstance(shown, list) and shown else 1
        return AfterTool(call, lines=(max(first, 1), len(payload.output.splitlines())))
    return AfterTool(call, payload.output, failed=False)


def finished(payload: Payload, earlier: Iterable[tuple[object, str]]) -> AfterTool | BeforeTool | None:
    """The end of a slow command that the agent has waited for. If it did more meanwhile, the outcome may be stale."""
    running = re.compile(rf"<command [^<>]{{0,60}}shellId: {re.escape(payload.argument('shellId'))}[ >]")
    for given, result in earlier if _ENDING.search(payload.output[-200:]) else ():
        if not running.search(result):
            break
        if isinstance(given, dict) and isinstance(command := given.get("command"), str):
            return _after_command(tools.shell_call(payload.cwd, payload.tool_name, command), payload.output)
    return None


def _after_command(call: ToolCall, output: str) -> AfterTool | BeforeTool:
    if not (ending := _ENDING.search(output, max(len(output) - 200, 0))):  # it still runs, but its cues are due
        return BeforeTool(call, can_tell=True, has_run=True)
    result = _SAVED.sub("", output[: ending.start()])
    return AfterTool(call, result, result=result, failed=ending[1] != "0")


def _patch(payload: Payload) -> str:
    given = (payload.tool_args, payload.argument("input"), payload.argument("patch"))
    return next((text for text in given if isinstance(text, str) and _PATCH in text), "")


def _viewing(folder: str, tool: str, path: str) -> ToolCall | None:
    """Viewing a folder only lists it."""
    if os.path.isdir(os.path.join(folder, path)):
        return tools.glob_call(folder, path, "*")
    return ToolCall(folder, reads=(path,), tool=tool)


def _searched(payload: Payload) -> list[str]:
    return strings(payload.arguments.get("paths") or payload.arguments.get("path")) or [""]


def _search(payload: Payload) -> ToolCall | None:
    """One call for a search of several paths."""
    glob, pattern, mode, ignores_case = map(payload.argument, ("glob", "pattern", "output_mode", "-i"))
    options = {"shows_lines": mode == "content", "ignores_case": bool(ignores_case)}
    found = (tools.search_call(payload.cwd, path, glob, pattern, **options) for path in _searched(payload))
    if not (calls := list(filter(None, found))):
        return None
    reads, search = (name for call in calls for name in call.reads), (call.search for call in calls if call.search)
    return replace(calls[0], reads=tuple(reads), search="; ".join(search))
