"""Our table in Codex's `config.toml`. Every edit is parsed again, and must have changed nothing else."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from cuecard import hosts
from cuecard.errors import CuecardError
from cuecard.hosts.kit import commands, marked_lines, servers
from cuecard.hosts.kit.json_file import table
from cuecard.hosts.kit.marked_lines import NEWLINE
from cuecard.hosts.kit.plan import Plan
from cuecard.hosts.kit.startup import strings
from cuecard.system.files import decode_text

_SERVERS = "mcp_servers"
_NAME = f"{_SERVERS}.{servers.NAME}"
# Up to the next table that is not part of ours: Codex adds one for each tool that the user always allows.
_TABLE = rf"\[{_NAME}\](?:\s*?{NEWLINE}[ \t]*(?:\[{_NAME}\.|[^\[#\s])[^\r\n]*)*"
# Codex hides every other variable from a server, which would then look for notes where the hooks do not.
_VARIABLES = [
    *(f"CUECARD_{name}" for name in ("HOME", "OFF", "DAEMON", "MODEL", "FOLDER", "VAULTS")),
    *(f"XDG_{name}_HOME" for name in ("CONFIG", "DATA", "CACHE")),
    *("KNOWLEDGE_DIR", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE"),
]


def parse(path: Path, data: bytes | None) -> dict[str, Any]:
    try:
        return tomllib.loads(decode_text(data or b"", path).text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CuecardError(f"{path}: is not valid TOML ({error}). Correct it.") from error


def server(config: dict[str, Any]) -> list[str]:
    entry = table(config, _SERVERS, servers.NAME)
    return servers.command_line(entry) if entry else []


def register(plan: Plan, path: Path, words: list[str]) -> None:
    before = parse(path, plan.read(path))
    present = server(before)
    if present and not commands.is_server(present):
        plan.remark(servers.kept(path))
        return
    words = commands.with_options_of(present, words, but_tools=plan.sets_tools)
    lines = {"command": _line("command", words[0]), "args": _line("args", words[1:])}
    passed = strings(table(before, _SERVERS, servers.NAME).get("env_vars"))
    wanted = list(dict.fromkeys((*passed, *_VARIABLES, *sorted(hosts.variables()))))

    def updated(block: str) -> str:
        block = re.sub(r'(?m)^env_vars = \[(?:"\w+",? ?)*\]', lambda _: _line("env_vars", wanted), block)
        return re.sub(r"(?m)^(command|args) = [^\r\n]*", lambda found: lines[found[1]], block)

    if not present:
        allowed = [_line(f"tools.{tool}.approval_mode", "approve") for tool in servers.ALLOWED_TOOLS]
        block = (f"[{_NAME}]", *lines.values(), _line("env_vars", wanted), *allowed)
        marked_lines.add(plan, path, "\n".join(block))
    elif present != words or (passed and passed != wanted):
        marked_lines.edit(plan, path, _TABLE, updated)
    _confirm(plan, path, before, words)


def remove(plan: Plan, path: Path) -> None:
    before = parse(path, plan.read(path))
    if commands.is_server(server(before)):
        marked_lines.remove(plan, path, _TABLE)
        _confirm(plan, path, before, [])


def _line(key: str, value: object) -> str:
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _confirm(plan: Plan, path: Path, before: dict[str, Any], words: list[str]) -> None:
    refusal = f"{path}: `{_SERVERS}` is written in a form that cannot be edited safely. "
    refusal += f"Give each server a table of its own, and delete [{_NAME}] if it is there."
    try:
        after = parse(path, plan.read(path))
    except CuecardError as error:
        raise CuecardError(refusal) from error
    if server(after) != words or _rest(after) != _rest(before):
        raise CuecardError(refusal)


def _rest(config: dict[str, Any]) -> dict[str, Any]:
    return config | {_SERVERS: table(config, _SERVERS) | {servers.NAME: None}}
