"""Whether a host would reach cuecard, shown by running what it would run. `doctor` reports the findings.

Only a command that `init` itself would write is run: a cloned settings file is somebody else's text.
"""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cuecard.errors import CuecardError
from cuecard.hosts.kit import commands
from cuecard.hosts.kit.handlers import Hook, Hooks
from cuecard.system import places
from cuecard.system.classes import dataclass

_SECONDS = 30
_SESSION = "cuecard-doctor"
_CLIENT = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": _SESSION, "version": "1"}}
_HANDSHAKE = (
    {"id": 1, "method": "initialize", "params": _CLIENT},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "ping"},  # from here on the server itself answers, and not the relay's record
    {"id": 3, "method": "tools/list"},
)
_ELSEWHERE = "registered, but not tried: the command is not this installation's"


@dataclass(frozen=True, slots=True)
class Finding:
    ok: bool
    subject: str
    detail: str
    fix: str = ""


class UnreadableSettings(Finding):
    """A host's settings file that cannot be read, whether or not cuecard is set up in it."""


def is_on(variable: object) -> bool:
    """Whether an environment variable's value means "on", as hosts read it."""
    return str(variable).strip().lower() in ("1", "true", "yes", "on")


class Checks:
    def __init__(self, host: str, title: str, folder: Path) -> None:
        self.unreadable: list[Finding] = []
        self._title = title
        self.folder = folder
        self._run_init = f"Run `cuecard init --host {host}`."

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Note a fault in reading one file as a finding, so that it stops no other check."""
        try:
            yield
        except CuecardError as error:
            fix = f"Correct {path}. {self._run_init}"
            self.unreadable.append(UnreadableSettings(False, f"{self._title} settings", str(error), fix))

    def hooks(self, hooks: Hooks, found: list[Hook], *, merges_twins: bool = True) -> Iterator[Finding]:
        """Check that our hooks are registered and answer. With `merges_twins`, a command listed twice runs once."""
        subject = f"{self._title} hooks"
        runs = {e: [h.command for h in found if (h.event, h.matcher) == (e, m)] for e, m in hooks.matchers.items()}
        problems = []
        registered = {hook.event for hook in found}
        if outdated := ", ".join(event for event in runs if not runs[event] and event in registered):
            problems.append((f"out of date for {outdated}", self._run_init))
        if missing := ", ".join(event for event in runs if event not in registered):
            problems.append((f"not registered for {missing}" if found else "not registered", self._run_init))
        if twice := ", ".join(event for event, each in runs.items() if len(set(each) if merges_twins else each) > 1):
            fix = f"{self._run_init} If they are both the team's and yours for every project, uninstall one set."
            problems.append((f"run twice for {twice}", fix))
        distinct = sorted({hook.command for hook in found})
        absent = sorted({problem for command in distinct for problem in self._absent(commands.split(command))})
        ours = [
            command
            for command in distinct
            if commands.is_own_hook(command, hooks.host, powershell=hooks.powershell, notice=hooks.notice)
        ]
        if not absent and not all(self._hook_answers(hooks, command) for command in ours):
            problems.append(("the command gives no answer", f"See {places.log_file()}."))
        yield from (Finding(False, subject, *problem) for problem in (*problems, *absent))
        if not problems and not absent:
            detail = f"all {len(runs)} are registered, and the command answers" if ours else _ELSEWHERE
            yield Finding(True, subject, detail)

    def server(self, entries: Iterable[tuple[Path, list[str]]]) -> Finding:
        """Check that our MCP server is registered and lists tools. `entries` are in the host's order of precedence."""
        subject = f"{self._title} MCP server"
        path, words = next((entry for entry in entries if entry[1]), (None, []))
        if not words:
            return Finding(False, subject, "not registered", self._run_init)
        if commands.is_server(words) and (problem := next(self._absent(commands.without_folder(words)), None)):
            return Finding(False, subject, *problem)
        if not commands.is_own_server(words):
            return Finding(True, subject, _ELSEWHERE)
        if tools := self._tools(words):
            sets = f" ({named})" if (named := commands.tools_of(words)) else ""
            return Finding(True, subject, f"registered in {path}, and lists {len(tools)} tools{sets}")
        return Finding(False, subject, f"registered in {path}, but lists no tools", f"See {places.log_file()}.")

    def _absent(self, words: list[str]) -> Iterator[tuple[str, str]]:
        if commands.is_private(words):
            for role, path in (("interpreter", words[0]), ("launcher", words[3])):
                if not os.path.isfile(path):
                    yield f"the {role} {path} does not exist", self._run_init
        elif not commands.is_on_path():
            yield "the portable form runs `cuecard`, which is not on PATH", "Add its folder to PATH."

    def _hook_answers(self, hooks: Hooks, command: str) -> bool:
        """Whether the hook answers a load call: the only event that always gets an answer and no ledger record."""
        event, tool = hooks.load
        payload = {"hook_event_name": event, "tool_name": tool, "session_id": _SESSION, "cwd": str(self.folder)}
        payload["tool_use_id"] = command  # or a second hook would leave it to the first
        return _SESSION.encode() in self.output(commands.in_shell(command), [payload])

    def _tools(self, words: list[str]) -> list[Any]:
        for line in self.output(words, [{"jsonrpc": "2.0", **message} for message in _HANDSHAKE]).splitlines():
            with suppress(ValueError, LookupError, TypeError):
                return list(json.loads(line)["result"]["tools"])
        return []

    def output(self, words: list[str], messages: list[Any]) -> bytes:
        lines = "".join(f"{json.dumps(message)}\n" for message in messages).encode()
        try:
            return subprocess.run(words, cwd=self.folder, input=lines, capture_output=True, timeout=_SECONDS).stdout
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return b""
