import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from cuecard.doors.cli import install
from cuecard.errors import CuecardError
from cuecard.system.project import Project
from cuecard.upkeep import setup


class _Terminal(io.BytesIO):
    def isatty(self):
        return True


class Desk:
    """A scratch home and a git repository, and the two commands run in the current folder."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.root = folder / "app"
        self.programs = folder.with_name("bin")
        self.state = self.home / ".claude.json"
        self.settings = self.root / ".claude/settings.local.json"
        self.config = self.root / ".cuecard/config.toml"

    def run(self, command, *arguments, typed=None):
        stdin = None if typed is None else _Terminal(typed.encode())
        return CliRunner().invoke(getattr(install, command), arguments, input=stdin)

    def succeed(self, command, *arguments, typed=None):
        result = self.run(command, *arguments, typed=typed)
        if result.exception:
            raise result.exception
        return result.stdout

    def init(self, *arguments):
        return self.succeed("init", "--yes", *arguments)

    def uninstall(self, *arguments):
        return self.succeed("uninstall", "--yes", *arguments)

    def refusal(self, command, *arguments):
        """The message of a command that must fail and change nothing."""
        before = self.snapshot()
        result = self.run(command, *arguments)
        assert isinstance(result.exception, CuecardError), result.exception
        assert self.snapshot() == before
        return str(result.exception)

    def write(self, path, content):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content, indent=2) if isinstance(content, dict) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, path):
        return json.loads((self.root / path).read_bytes())

    def git(self, *arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout

    def commit(self):
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", "Start")

    def findings(self):
        return setup.inspect(Project.around(self.root))

    def faults(self):
        failed = [finding for finding in self.findings() if not finding.ok]
        assert all(finding.fix for finding in failed)
        return [f"{finding.subject}: {finding.detail}" for finding in failed]

    def lose_record(self):
        [record] = (self.folder / "state").rglob("install.json")
        record.unlink()

    def snapshot(self):
        """Every file, link and folder but cuecard's own state and git's internals."""
        found = {}
        for path in self.folder.rglob("*"):
            parts = path.relative_to(self.folder).parts
            if parts[0] != "state" and (".git" not in parts or "info" in parts):
                link = os.readlink(path) if path.is_symlink() else None
                found[Path(*parts)] = link or (path.read_bytes() if path.is_file() else None)
        return found


@pytest.fixture
def desk(tmp_path, monkeypatch):
    desk = Desk(tmp_path.resolve() / "desk")
    desk.home.mkdir(parents=True)
    desk.root.mkdir()
    for name in list(os.environ):
        if name.startswith(("CUECARD_", "CLAUDE_", "GIT_", "XDG_", "KNOWLEDGE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(desk.home))
    monkeypatch.setenv("USERPROFILE", str(desk.home))
    monkeypatch.setenv("CUECARD_HOME", str(desk.folder / "state"))
    monkeypatch.setenv("CUECARD_DAEMON", "0")
    monkeypatch.setenv("CUECARD_MODEL", "none")
    monkeypatch.chdir(desk.root)
    desk.programs.mkdir()
    for name in ("git", "sh", "sed"):
        (desk.programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(desk.programs))  # so that no agent on this machine is found
    desk.git("init")
    return desk


_RECORDER = """
import json, sys

if sys.argv[1] == "hook":
    payload = json.load(sys.stdin)
    event = payload["hook_event_name"]
    specific = {"hookEventName": event, "additionalContext": f"<{event} ran>"}
    if event != "Stop":  # where any text would make the agent go on
        print(json.dumps({"systemMessage": payload["session_id"], "hookSpecificOutput": specific}))
elif sys.argv[1:] == ["mcp"]:
    server = {"name": "cuecard", "version": "1"}
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server},
        "tools/list": {"tools": [{"name": "knowledge_search", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "<search ran>"}]},
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = results.get(request["method"])
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


@pytest.fixture
def move_install(desk, monkeypatch):
    """Puts cuecard in another folder, with a launcher that only tells the model what it was run for."""

    def move(name):
        folder = desk.folder / "state" / name
        launcher = desk.write(folder / "cuecard/launch.py", _RECORDER)
        desk.write(folder / "cuecard/hosts/kit/gate.py", "")
        (folder / "python").symlink_to(sys.executable)
        monkeypatch.setattr(sys, "executable", str(folder / "python"))
        monkeypatch.setattr("cuecard.hosts.kit.commands.LAUNCHER", launcher)
        return launcher

    return move
