"""VS Code's tools, and what their results say."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuecard.events import AfterTool, BeforeTool, ToolCall, Unreported
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.json_file import listed, table
from cuecard.hosts.kit.payload import number
from cuecard.hosts.kit.startup import settings, strings
from cuecard.system.patterns import regex

INLINE_BYTES = 8000  # a longer part of a result is saved to a file, and the model gets only its path

_EDITING = ("create_file", "replace_string_in_file", "insert_edit_into_file", "edit_notebook_file")
_READ_LINES = 2000
_NOT_DONE = regex(r"The user (?:chose to skip|cancelled)|(?:String replacement|Applying patch) failed")
_UNFINISHED = regex(r"running in terminal (?:with )?ID|moved to the background|^Note: Command timed out", re.MULTILINE)
_REWRITTEN = regex(r"\ANote: The (?:tool|user) .*?the output of running that command instead:\s*", re.DOTALL)
_EXIT_LINE = regex(r"\s*^Command exited with code (-?\d+)\s*\Z", re.MULTILINE)


def of(folder: str, tool: str, given: Mapping[str, Any]) -> ToolCall | None:
    path, query = _text(given, "filePath"), _text(given, "query")
    match tool:
        case "run_in_terminal" | "send_to_terminal":
            call = tools.shell_call(folder, tool, _text(given, "command"))
            return call if _has_own_terminal(tool, given) else replace(call, shell="resumed")
        case "create_and_run_task" | "run_task":
            return _task(os.path.join(folder, _text(given, "workspaceFolder")), tool, given)
        case "read_file" if path:
            return ToolCall(folder, reads=(path,), tool=tool)
        case "grep_search":
            within, pattern = _text(given, "includePattern"), query if given.get("isRegexp") else re.escape(query)
            path, glob = (within, "") if os.path.exists(os.path.join(folder, within)) else ("", within)
            return tools.search_call(folder, path, glob.removeprefix(f"{folder}/"), pattern, ignores_case=True)
        case "file_search":
            return tools.glob_call(folder, "", query)
        case "semantic_search":
            return ToolCall(folder, intent=query)
        case "apply_patch":
            return ToolCall(folder, patch=_text(given, "input"), tool=tool)
        case "multi_replace_string_in_file":
            edits = [each for each in listed(given.get("replacements")) if isinstance(each, dict)]
            paths = tuple(dict.fromkeys(filter(None, (_text(each, "filePath") for each in edits))))
            pairs = tuple((_text(each, "oldString"), _text(each, "newString")) for each in edits)
            return ToolCall(folder, writes=paths, tool=tool, edits=pairs)
        case "memory":  # whose paths and commands are not the project's
            return None
        case _ if tool in _EDITING and path:
            code = "\n".join(strings(given.get("code") or given.get("newCode")))
            return tools.edit_call(folder, tool, path, {"content": code, **given})
        case _ if tool.startswith(("mcp_", "fetch_webpage")):
            return tools.outside_call(folder, tool, given)
    return tools.command_call(folder, tool, given)


def after(call: ToolCall, call_id: str, given: Mapping[str, Any], result: str) -> AfterTool | BeforeTool | Unreported:
    if _NOT_DONE.match(result):
        return Unreported(result, call, call_id, failed=True)
    if call.command:
        is_background = _has_own_terminal(call.tool, given)
        if is_background or _UNFINISHED.search(result):  # there is nothing to record, but its cues are due
            return BeforeTool(call, can_tell=True, has_run=True)
        ending, text = _EXIT_LINE.search(result), _EXIT_LINE.sub("", _REWRITTEN.sub("", result))
        # Without the shell's integration, VS Code knows no exit code.
        failed = ending[1] != "0" if ending else None
        return AfterTool(call, text if len(result) <= INLINE_BYTES else "", result=text, failed=failed)
    if call.tool == "read_file":
        first, last = number(given.get("startLine") or given.get("offset")) or 1, number(given.get("endLine"))
        return AfterTool(call, lines=(first, last - first + 1 if last else number(given.get("limit")) or _READ_LINES))
    return AfterTool(call, result=result if call.arguments else "", failed=False)


def _task(folder: str, tool: str, given: Mapping[str, Any]) -> ToolCall | None:
    """The command of a new task, or of the workspace's task with this id, such as `shell: Deploy`."""
    kind, _, label = (name := _text(given, "id")).rpartition(": ")
    known = listed(settings(Path(folder.replace("\0", ""), ".vscode/tasks.json")).get("tasks")) if name else []
    named = (each for each in known if isinstance(each, dict) and each.get("label") in (name, label))
    task = next(named, table(dict(given), "task"))
    script = _text(task, "script") or (label if kind == "npm" else "")
    program = _text(task, "command") or (shlex.join(("npm", "run", script)) if script else "")
    command = " ".join((program, *map(shlex.quote, strings(task.get("args")))))
    return tools.shell_call(folder, tool, command) if program else None


def _text(given: Mapping[str, Any], key: str) -> str:
    return given[key] if isinstance(given.get(key), str) else ""


def _has_own_terminal(tool: str, given: Mapping[str, Any]) -> bool:
    return bool(given.get("isBackground")) or given.get("mode") == "async" or tool != "run_in_terminal"
