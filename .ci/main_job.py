"""What a new user does, against an installed cuecard: `python main_job.py COMMAND NEW_FOLDER`, with its own Python.

The installation needs the `team` extra.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import anyio
from huggingface_hub import constants
from mcp import Client, StdioServerParameters

import cuecard
from cuecard.hosts.kit import commands

COMMAND, FOLDER = sys.argv[1], Path(sys.argv[2]).resolve()
CHECKOUT, PROJECT, HOME = Path(__file__).resolve().parents[1], FOLDER / "shop", FOLDER / "home"
FACT = "Every migration must ship with a rollback script, says Zoë"


def run(*command, stdin="", status=0):
    finished = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=600)
    assert finished.returncode == status, (command, finished.stdout, finished.stderr)
    return finished.stdout


def move_in():
    """An empty home, where the system's own folders are used. Only the model's cache is the real one."""
    os.environ["HF_HUB_CACHE"] = constants.HF_HUB_CACHE
    hosts = ("CLAUDE", "CODEX", "COPILOT", "GEMINI", "OPENCODE")
    for name in list(os.environ):
        if name.startswith(("CUECARD_", "XDG_", "KNOWLEDGE_", "PYTHON", *hosts)):
            del os.environ[name]
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(HOME)))
    HOME.mkdir(parents=True)
    PROJECT.mkdir()
    os.chdir(PROJECT)
    run("git", "init", "-q")


def write_and_find():
    run(COMMAND, "init", "--host", "claude-code", "--host", "gemini", "--yes")
    run(COMMAND, "new", "Database migrations", FACT, "--tags", "database")
    run(COMMAND, "index")
    hits = json.loads(run(COMMAND, "search", "undo schema changes", "--json"))  # which only the model can match
    assert [hit["id"] for hit in hits] == ["database-migrations"], hits
    run(COMMAND, "check")
    run(COMMAND, "audit")


def hear_hooks():
    for host, file, event in (
        ("claude-code", ".claude/settings.local.json", "UserPromptSubmit"),
        ("gemini", ".gemini/settings.json", "BeforeAgent"),
    ):
        command = json.loads(Path(file).read_bytes())["hooks"][event][0]["hooks"][0]["command"]
        payload = {"hook_event_name": event, "session_id": host, "cwd": str(PROJECT), "prompt": "Write a migration"}
        reply = run(*commands.in_shell(command), stdin=json.dumps(payload))
        assert FACT in json.loads(reply)["hookSpecificOutput"]["additionalContext"], reply
    assert json.loads(run(COMMAND, "daemon", "status", "--json"))["running"]


def follow_rules():
    """As the README shows: a split, a rule that comes with a read, and a check."""
    shutil.copy(CHECKOUT / "tests/hosts/parcelwise.md", "CLAUDE.md")
    Path("quotes.py").write_text("RATE = 1\n", encoding="utf-8")
    run(COMMAND, "split", "--yes")
    run(COMMAND, "index")
    command = json.loads(Path(".claude/settings.local.json").read_bytes())["hooks"]["PreToolUse"][0]["hooks"][0]
    read = {"tool_name": "Read", "tool_input": {"file_path": str(PROJECT / "quotes.py")}}
    payload = {"hook_event_name": "PreToolUse", "session_id": "reads", "cwd": str(PROJECT), **read}
    reply = run(*commands.in_shell(command["command"]), stdin=json.dumps(payload))
    assert "frozen dataclasses" in reply and "frozen dataclasses" not in Path("CLAUDE.md").read_text("utf-8"), reply
    run(COMMAND, "new", "No HTTP mocks", "We never mock HTTP here.", "--check", "added: requests_mock")
    Path("test_quotes.py").write_text("import requests_mock\n", encoding="utf-8")
    run("git", "add", "test_quotes.py")
    assert "test_quotes.py:1" in run(COMMAND, "check", "--staged", status=1)


async def search_over_mcp():
    entry = json.loads(Path(".gemini/settings.json").read_bytes())["mcpServers"]["cuecard"]
    async with Client(StdioServerParameters(command=entry["command"], args=entry["args"], env=os.environ)) as client:
        result = await client.call_tool("knowledge_search", {"query": "rollback"})
    assert "database-migrations" in result.content[0].text, result


def open_pages():
    def get(address):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address, timeout=120) as response:
            return response.read().decode()

    with subprocess.Popen([COMMAND, "ui", "--no-open", "--json"], stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r'http://[^"]+', line)))
            assert "Database migrations" in get(address)
            assert FACT in get(f"{address}note?id=database-migrations")
            for page in ("graph", "audit", "sessions", "memory", "edit?id=database-migrations"):
                assert get(address + page)
            for asset in (CHECKOUT / "src/cuecard/doors/web/static").iterdir():
                assert get(f"{address}static/{asset.name}"), asset
        finally:
            server.kill()


def see_doctor():
    findings = json.loads(run(COMMAND, "doctor", "--json", status=1))["findings"]
    [fault] = [finding for finding in findings if not finding["ok"]]
    assert "does not trust this folder yet" in str(fault), fault  # only Gemini CLI itself can settle that


def main():
    package = Path(cuecard.__file__).parent
    assert not package.is_relative_to(CHECKOUT), package
    for name in run("git", "-C", CHECKOUT / "src/cuecard", "ls-files").splitlines():
        assert name.endswith(".py") or (package / name).is_file(), f"{name} was not installed"
    move_in()
    try:
        write_and_find()
        hear_hooks()
        follow_rules()
        anyio.run(search_over_mcp)
        open_pages()
        run(sys.executable, "-c", "import cuecard.doors.team.app")
        see_doctor()
        run(COMMAND, "uninstall", "--yes")
        assert not Path(".claude").exists()
    finally:
        run(COMMAND, "daemon", "stop")
    for log in HOME.rglob("cuecard.log"):
        assert " ERROR " not in (logged := log.read_text(encoding="utf-8")), logged


if __name__ == "__main__":
    main()
