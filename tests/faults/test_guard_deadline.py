"""A hook that is out of time gives up its notes, but never a block."""

import json
import socket
import subprocess
import threading
from contextlib import suppress

from support import daemon
from support.project import LAUNCHER

from cuecard.system import places, transport


def payloads(project, home, command):
    before = {"cwd": str(project.root), "session_id": "s", "tool_input": {"command": command}}
    plugin = {"directory": str(project.root), "user_folder": str(home), "input": {"command": command}}
    return {
        "claude-code": before | {"hook_event_name": "PreToolUse", "tool_name": "Bash"},
        "gemini": before | {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"},
        "opencode": plugin | {"event": "before", "tool": "bash"},
    }


@daemon.posix_only
def test_a_guard_holds_when_the_daemon_takes_the_call_and_never_answers(project, home, monkeypatch):
    def greet():
        with suppress(OSError):
            while True:
                callers.append(listener.accept()[0])
                callers[-1].sendall(transport.GREETING)

    def start(host, payload):
        hook = subprocess.Popen([*LAUNCHER, "hook", host], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with hook.stdin:
            hook.stdin.write(json.dumps(payload).encode())
        return hook

    monkeypatch.delenv("CUECARD_DAEMON")
    project.write("history.md", "---\nguards:\n  - command: git push --force*\n---\nHistory is never rewritten.\n")
    places.make_private(places.run_dir())
    callers = []
    with socket.create_server(f"{transport.address()}.sock", family=socket.AF_UNIX) as listener:
        threading.Thread(target=greet, daemon=True).start()
        hooks = [start(*each) for each in payloads(project, home, "git push --force").items()]
        hooks.append(start("claude-code", payloads(project, home, "git push")["claude-code"]))
        replies = [(hook.stdout.read(), hook.wait()) for hook in hooks]
        daemon.addresses()[0].unlink()
    assert len(callers) == 4
    assert [(b"never rewritten" in reply, status) for reply, status in replies[:3]] == [(True, 0)] * 3
    assert replies[3] == (b"", 0)
