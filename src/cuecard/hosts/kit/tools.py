"""What the hosts' tools have in common: the shapes of their results, edits and to-do lists."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from typing import Any

from cuecard.cues.events import Todos, ToolCall

IN_SESSION = ("knowledge_load", "knowledge_search")  # our tools that a hook tells which context is calling

_TEXT_KEYS = ("stdout", "stderr", "output", "content", "text", "llmContent", "result", "results", "title", "url")
_EXIT_KEYS = ("exit_code", "exitCode", "returncode", "exit")
_CLOSED = ("completed", "cancelled", "deleted")
_DEEPEST = 5


def text_of(result: object, depth: int = _DEEPEST) -> str:
    """From a string, a list of parts or a table. Images and the host's own fields are left out."""
    if isinstance(result, dict):
        result = [result.get(key) for key in _TEXT_KEYS]
    if isinstance(result, list) and depth:
        return "\n".join(filter(None, (text_of(part, depth - 1) for part in result)))
    return result if isinstance(result, str) else ""


def failure_in(result: object) -> bool | None:
    """None unless the result has a field that says."""
    fields = result if isinstance(result, dict) else {}
    verdicts = (fields.get(key) for key in (*_EXIT_KEYS, "isError"))
    return next((bool(verdict) for verdict in verdicts if isinstance(verdict, int)), None)


def outside_call(folder: str, tool: str, arguments: Mapping[str, Any]) -> ToolCall | None:
    """A call to the web or to an MCP server. Ours only give back what is stored already."""
    if "cuecard" in tool:
        return None
    return ToolCall(folder, tool=tool, arguments=json.dumps(arguments, ensure_ascii=False))


def shell_call(folder: str, tool: str, command: str) -> ToolCall:
    """For a host that runs commands in the system's own shell."""
    return ToolCall(folder, command, tool=tool, powershell=sys.platform == "win32")


def command_call(folder: str, tool: str, arguments: Mapping[str, Any]) -> ToolCall | None:
    """The shell command that any other tool is given, such as a terminal's MCP server. Guards check it."""
    given = arguments.get("command") or arguments.get("cmd")
    if isinstance(given, list):
        given = shlex.join(map(str, given))
    where = os.path.join(folder, _first(arguments, "cwd", "workdir", "working_directory"))
    return ToolCall(where, given, tool=tool) if given and isinstance(given, str) else None


def edit_call(folder: str, tool: str, path: str, arguments: Mapping[str, Any]) -> ToolCall:
    listed = arguments.get("edits")
    edits = tuple(
        (_first(edit, "old_string", "oldString"), _first(edit, "new_string", "newString", "content", "new_source"))
        for edit in (listed if isinstance(listed, list) else [arguments])
        if isinstance(edit, Mapping)
    )
    return ToolCall(folder, writes=(path,), tool=tool, edits=edits)


def todo_list(items: object) -> Todos | None:
    if not isinstance(items, list):
        return None
    tables = (item for item in items if isinstance(item, dict))
    texts = ((_first(item, "content", "description", "step"), is_open(item)) for item in tables)
    return Todos(tuple((text, text, still_open) for text, still_open in texts if text))


def is_open(item: Mapping[str, Any]) -> bool:
    return item.get("status") not in _CLOSED


def _first(table: Mapping[str, Any], *keys: str) -> str:
    return next((table[key] for key in keys if isinstance(table.get(key), str)), "")
