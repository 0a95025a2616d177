"""What the hosts' tools have in common: the shapes of their calls, results, edits, plans and to-do lists."""

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cuecard.events import AfterTool, BeforeTool, Todos, ToolCall
from cuecard.shell import searches
from cuecard.system.patterns import regex

IN_SESSION = ("knowledge_load", "knowledge_search")  # our tools that a hook tells which context is calling

_TEXT_KEYS = ("stdout", "stderr", "output", "content", "text", "llmContent", "result", "results", "title", "url")
_PART_KEYS = (*_TEXT_KEYS, "resource")
_EXIT_KEYS = ("exit_code", "exitCode", "returncode", "exit")
_CLOSED = ("completed", "cancelled", "deleted")
_PLAN_KEYS = ("title", "subject", "description", "explanation", "summary", "strategic_intent", "plan")
_DEEPEST = 5
_PATH_KEY = regex(r"(?:(?:file|relative|absolute|source|target)_?)?paths?|files?|file_?name|source", re.IGNORECASE)
_DESTINATION_KEY = regex(r"dest(?:ination)?(?:_?path)?", re.IGNORECASE)
# Words in a tool's name that say what it does to its paths.
_NAMING = frozenset({"list", "ls", "glob", "tree", "info", "stat", "exists"})
_REMOVING = frozenset({"move", "rename", "delete", "remove"})
_CHANGING = frozenset({"write", "edit", "create", "replace", "insert", "append", "update", "patch", "save"})

_GLOB = regex(r"(?:\{[^{}]*\}|[^\s,])+")  # Claude Code takes several, between spaces or commas


def text_of(result: object, depth: int = _DEEPEST) -> str:
    """The text in a tool's result: a string, a list of parts or a table. Images and the host's fields are left out."""
    if isinstance(result, dict):
        result = [result.get(key) for key in _PART_KEYS]
    if isinstance(result, list) and depth:
        return "\n".join(filter(None, (text_of(part, depth - 1) for part in result)))
    return result if isinstance(result, str) else ""


def data_of(result: object) -> str:
    """All that a server's tool returned: its text, and as JSON what it gave in fields of its own."""
    text, fields = text_of(result), result if isinstance(result, dict) else {}
    own = fields.get("structuredContent") if text or "content" in fields else fields
    return f"{text}\n{json.dumps(own, ensure_ascii=False)}".strip() if own else text


def failure_in(result: object) -> bool | None:
    """Whether a tool's result reports a failure. None if it has no field that says."""
    fields = result if isinstance(result, dict) else {}
    verdicts = (fields.get(key) for key in (*_EXIT_KEYS, "isError"))
    return next((bool(verdict) for verdict in verdicts if isinstance(verdict, int)), None)


def outside_call(folder: str, tool: str, arguments: Mapping[str, Any]) -> ToolCall | None:
    """A call to the web or to an MCP server. None for our own tools, which only give back what is stored already."""
    if "cuecard" in tool:
        return None
    return ToolCall(folder, tool=tool, arguments=json.dumps(arguments, ensure_ascii=False))


def shell_call(folder: str, tool: str, command: str) -> ToolCall:
    """The call for a command, on a host that runs commands in the system's own shell."""
    return ToolCall(folder, command, tool=tool, powershell=sys.platform == "win32")


def command_call(folder: str, tool: str, arguments: Mapping[str, Any]) -> ToolCall | None:
    """The shell command and the files that any other tool is given, such as an MCP server's. Guards check them."""
    given = arguments.get("command") or arguments.get("cmd")
    if isinstance(given, list):
        given = shlex.join(map(str, given))
    where = os.path.join(folder, _first(arguments, "cwd", "workdir", "working_directory"))
    command = given if isinstance(given, str) else ""
    # A text editor's `command` is a verb, such as `view`.
    name = f"{tool.rpartition('__')[2]} {command if command.isidentifier() else ''}"
    reads, writes = ((), ()) if "cuecard" in tool else _files(where, name, arguments)
    call = ToolCall(where, command, reads=reads, writes=writes, tool=tool, edits=_edits(arguments) if writes else ())
    return call if command or reads or writes else None


def guarded_call(known: ToolCall | None, folder: str, tool: str, arguments: Mapping[str, Any]) -> ToolCall | None:
    """The call that guards check: the `known` one of a host's own tool, or else the `command_call`.

    A call to the web or a server keeps its arguments, so that its result is awaited even if it has no command.
    """
    if known and not known.arguments:
        return known
    own = command_call(folder, tool, arguments)
    return replace(own, arguments=known.arguments) if own and known else own or known


def overdue(event: object, arguments: Mapping[str, Any]) -> BeforeTool | None:
    """After a call to another server, the event for its files and command, if the host took no text before it."""
    if not (isinstance(event, AfterTool) and event.can_tell and event.call.arguments):
        return None
    call = command_call(event.call.folder, event.call.tool, arguments)
    return BeforeTool(replace(call, arguments=event.call.arguments), can_tell=True, has_run=True) if call else None


def _files(folder: str, name: str, arguments: Mapping[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What a tool reads and what it writes. It reads its paths unless its name says otherwise."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", name)}
    paths, destinations = _texts(arguments, _PATH_KEY), _texts(arguments, _DESTINATION_KEY)
    if words & _REMOVING:
        return (), paths + destinations
    if words & _CHANGING:  # among the writes, a folder would stand for all that it holds
        return (), tuple(path for path in paths + destinations if not os.path.isdir(os.path.join(folder, path)))
    return () if words & _NAMING else paths, destinations


def _texts(arguments: Mapping[str, Any], keys: re.Pattern[str]) -> tuple[str, ...]:
    values = (value if isinstance(value, list) else [value] for key, value in arguments.items() if keys.fullmatch(key))
    return tuple(os.path.expanduser(each) for value in values for each in value if _could_be_path(each))


def _could_be_path(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) < 4096 and value.isprintable()


def edit_call(folder: str, tool: str, path: str, arguments: Mapping[str, Any]) -> ToolCall:
    return ToolCall(folder, writes=(path,), tool=tool, edits=_edits(arguments))


def _edits(arguments: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    listed = arguments.get("edits")
    return tuple(
        (
            _first(edit, "old_string", "oldString", "oldText"),
            _first(edit, "new_string", "newString", "newText", "content", "new_source"),
        )
        for edit in (listed if isinstance(listed, list) else [arguments])
        if isinstance(edit, Mapping)
    )


def planned(folder: str, tool: str, arguments: Mapping[str, Any]) -> AfterTool | None:
    """The event for a plan or for to-dos that the agent has written. Only what is still to do counts."""
    listed = todo_list(arguments.get("todos") or arguments.get("plan")) or Todos(())
    texts = [*(_first(arguments, key) for key in _PLAN_KEYS), *(text for _, text, is_due in listed.items if is_due)]
    intent = "\n".join(filter(None, texts)) if is_open(arguments) else ""
    return AfterTool(ToolCall(folder, tool=tool, intent=intent), failed=False) if intent else None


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


def glob_call(folder: str, path: str, glob: str) -> ToolCall | None:
    """The call for a search by file name. It reads nothing."""
    return ToolCall(folder, intent=os.path.join(path, glob)) if glob else None


def search_call(
    folder: str, path: str, globs: str, pattern: str, *, shows_lines: bool = True, ignores_case: bool = False
) -> ToolCall | None:
    """The call for a search. It reads its path, what its filter names, and each line that it shows."""
    searched, patterns = [path] if path else [], _GLOB.findall(globs)
    named = searches.named(patterns, searched, Path(folder)) if globs else []
    options = [*(f"--glob={each}" for each in patterns), *(["-i"] if ignores_case else [])]
    search = shlex.join(["rg", "--hidden", *options, "-e", pattern, "--", path or "."])
    intent = searches.words_of(pattern, *(each for each in patterns if each[0] != "!"))
    call = ToolCall(folder, reads=(*searched, *named), search=search if pattern and shows_lines else "", intent=intent)
    return call if call.reads or call.search or intent else None
