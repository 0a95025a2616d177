"""The host sees one steady MCP server, whatever becomes of the daemon."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from mcp import MCPError
from support import daemon
from support.mcp_client import connected
from support.project import LAUNCHER

from cuecard.system import transaction, transport

IN_LOGGING = "Logs are kept for 18 days"

pytestmark = pytest.mark.slow


@pytest.fixture
def altered(tmp_path):
    """Gives the launcher of a second installation, whose daemon runs a statement at the end of one module."""

    def alter(module, statement):
        package = shutil.copytree(transport.PACKAGE, tmp_path / "site/cuecard")
        with (package / module).open("a", encoding="utf-8") as file:
            file.write(f"\nimport os, sys, time\nif 'daemon' in sys.argv:\n    {statement}\n")
        return [*LAUNCHER[:-1], str(package / "launch.py")]

    return alter


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_killed_or_stopped_daemon_goes_unnoticed(engineering, mode):
    with connected(engineering, mode=mode) as tools:
        assert IN_LOGGING in tools.load("logging")
        daemon.kill()
        assert "already in this context" in tools.load("logging")
        assert engineering.json("daemon", "stop") == {"stopped": 1}
        assert IN_LOGGING in tools.load("logging", force=True)
        assert daemon.pid()


def test_an_open_connection_does_not_keep_an_idle_daemon_alive(engineering):
    with connected(engineering, mode="legacy", CUECARD_IDLE_SECONDS="1") as tools:
        assert IN_LOGGING in tools.load("logging")
        daemon.wait_for(lambda: not daemon.addresses())
        assert "already in this context" in tools.load("logging")


@pytest.mark.parametrize("module", ["doors/daemon/workspaces.py", "doors/mcp/server.py"])
def test_a_daemon_that_is_still_loading_for_a_request_is_not_idle(engineering, altered, tmp_path, module):
    loads = tmp_path / "loads"
    launcher = altered(module, f"open({str(loads)!r}, 'ab', 0).write(b'.'); time.sleep(4)")
    with connected(engineering, mode="legacy", launcher=launcher, CUECARD_IDLE_SECONDS="2") as tools:
        assert IN_LOGGING in tools.load("logging")
        assert loads.read_bytes() == b"."


def test_a_large_request_waits_for_a_daemon_that_is_slow_to_read_it(engineering, altered):
    launcher = altered("doors/mcp/server.py", "time.sleep(7)")
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "x" * 2_000_000, "version": "1"},
    }
    asked = [{"id": 1, "method": "initialize", "params": hello}, {"id": 2, "method": "ping"}]
    lines = "\n".join(json.dumps({"jsonrpc": "2.0", **each}) for each in asked)
    done = subprocess.run([*launcher, "mcp"], input=lines, cwd=engineering.root, capture_output=True, text=True)
    greeting, pong = (json.loads(line)["result"] for line in done.stdout.splitlines())
    assert (greeting["serverInfo"]["name"], pong) == ("cuecard", {})


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_tools_are_listed_before_the_server_has_loaded(engineering, altered, tmp_path, mode):
    allowed = tmp_path / "allowed"
    launcher = altered("doors/mcp/server.py", f"while not os.path.exists({str(allowed)!r}): time.sleep(0.02)")
    with connected(engineering, mode=mode, launcher=launcher) as tools:
        assert tools.listed()
        daemon.wait_for(daemon.addresses)  # started all the same
        allowed.touch()
        assert IN_LOGGING in tools.load("logging")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_when_daemons_end_before_they_read_a_request_the_relay_serves_by_itself(engineering, altered, mode):
    with connected(engineering, mode=mode, launcher=altered("doors/mcp/calls.py", "os._exit(1)")) as tools:
        assert IN_LOGGING in tools.load("logging")


def test_a_request_that_ends_every_daemon_gets_an_error_and_the_next_is_answered(engineering, altered):
    launcher = altered("knowledge.py", "Knowledge.search = lambda *_, **__: os._exit(1)")
    with connected(engineering, mode="legacy", launcher=launcher) as tools:
        with pytest.raises(MCPError, match="stopped while answering"):
            tools.search(query="backups")
        assert IN_LOGGING in tools.load("logging")


def test_asides_from_a_newer_daemon_are_passed_over(engineering, altered):
    aside = "Channel.write = lambda self, text, _=Channel.write: (self._send(b'!new\\n'), _(self, text))[1]"
    with connected(engineering, mode="legacy", launcher=altered("doors/mcp/channel.py", aside)) as tools:
        assert IN_LOGGING in tools.load("logging")


@daemon.posix_only
def test_a_frozen_daemon_goes_unnoticed(engineering):
    with connected(engineering, mode="legacy") as tools:
        assert IN_LOGGING in tools.load("logging")
        with daemon.frozen():
            assert "- backups: " in tools.search(query="restore a snapshot")
            daemon.wait_for(daemon.pid)


def test_without_a_daemon_the_relay_serves_by_itself_with_the_model(engineering):
    with connected(engineering, CUECARD_DAEMON="0") as tools:
        assert tools.search(query="undo a change to the schema").startswith("- database-migrations: ")
    assert daemon.addresses() == []


@pytest.mark.parametrize("version", ["2024-11-05", "2025-06-18"])
def test_every_request_of_an_old_and_careless_client_is_answered_before_the_relay_ends(engineering, version):
    def request(number, method, **params):
        return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode()

    lines = [
        request(1, "initialize", protocolVersion=version, capabilities={}, clientInfo={"name": "t", "version": "1"}),
        b'{"jsonrpc": "2.0", "method": "notifications/initialized"}',
        b"\xff garbage",
        b"",
        b"!go",
        request(True, "ping"),
        request("é", "no/such/method"),
        request(2, "tools/call", name="knowledge_load", arguments={"paths": "\ud83d"}),
        request(3, "tools/call", name="knowledge_load", arguments={"paths": "logging", "session": "x" * 2_000_000}),
    ]
    finished = subprocess.run(
        [*LAUNCHER, "mcp"], cwd=engineering.root, input=b"\r\n".join(lines), capture_output=True, timeout=50
    )
    assert (finished.returncode, finished.stderr) == (0, b"")
    answers = {answer["id"]: answer for answer in map(json.loads, finished.stdout.splitlines())}
    assert answers[1]["result"]["protocolVersion"] == version
    assert answers["é"]["error"]["code"] == -32601
    assert 2 in answers
    assert IN_LOGGING in answers[3]["result"]["content"][0]["text"]


def test_a_write_after_the_daemon_has_gone_is_done_once(engineering):
    with connected(engineering) as tools:
        tools.edit("logging", append="First.")
        daemon.kill()
        tools.edit("logging", append="Second.")
        engineering.run("daemon", "stop")
        tools.edit("logging", append="Third.")
    assert engineering.knowledge.note("logging").body.endswith(".\n\nFirst.\n\nSecond.\n\nThird.\n")


@daemon.posix_only
def test_a_write_sent_to_a_frozen_daemon_is_not_done_again_when_that_wakes(engineering):
    with connected(engineering, mode="legacy") as tools:
        tools.load("logging")
        with daemon.frozen() as old:
            tools.edit("logging", append="Only once.")
            daemon.wait_for(daemon.pid)
        with pytest.raises(ProcessLookupError):
            daemon.wait_for(lambda: os.kill(old, 0))  # it ends on finding its address taken
    assert engineering.knowledge.note("logging").body.count("Only once.") == 1


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_write_that_had_begun_is_never_sent_again(project, mode):
    with connected(project, "--tools", "kb", mode=mode) as tools:
        tools.listed()
        with transaction.locked(project.root):
            call = tools.start("kb_create", {"title": "Ports", "content": "The port is 4100."})
            daemon.wait_for((project.root / ".knowledge/notes").exists)  # made just before the lock is taken
            daemon.kill()
            result = call.result(60)
        assert result.is_error
        assert "may or may not have been done. Call kb_search" in result.content[0].text
        assert tools.call("kb_list", {}) == "There are no such notes."


def test_what_a_connection_has_seen_outlives_the_daemon(project):
    project.write("a.md", "## Port\n\n4100\n")
    project.write("b.md", "Old.\n")
    with connected(project) as tools:
        tools.load("a, b")
        daemon.kill()
        project.write("a.md", "## Port\n\n4200\n")
        assert "has been edited since" in tools.edit("a", section="Port", content="4300", fails=True)
        assert tools.edit("b", content="New.").startswith("Updated b")


@pytest.mark.parametrize("options", [[], ["--tools", "core,kb"], ["--tools=kb"]])
def test_starting_imports_neither_the_command_line_library_nor_the_sdk(project, options):
    command = [sys.executable, "-X", "importtime", "-m", "cuecard", "mcp", *options]
    finished = subprocess.run(command, cwd=project.root, input="", capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "cuecard.doors.relay" in imported
    assert not imported & {"click", "mcp", "msgspec"}


@pytest.mark.parametrize("options", [["--tools", "core,all"], ["--vault", ".", "--tools", "all"]])
def test_an_unknown_set_of_tools_is_refused(project, options):
    finished = project.run("mcp", *options, status=2)
    assert (finished.stdout, finished.stderr) == (
        "",
        "cuecard: 'all' is not a set of tools. Give --tools one or more of: core,kb,bank.\n",
    )
