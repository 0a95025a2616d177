"""The repository as a Claude Code plugin."""

import json
import os
import sys

import pytest
from support.claude_code import ClaudeCode
from support.driver import CHECKOUT, put, run
from support.mock_model import MockModel, ToolCall

PLUGIN = CHECKOUT / "claude-plugin"


def test_the_plugin_registers_what_the_shared_form_does(desk):
    desk.init("--shared")
    assert json.loads((PLUGIN / "hooks/hooks.json").read_bytes()) == {
        "hooks": desk.read(".claude/settings.json")["hooks"]
    }
    assert json.loads((PLUGIN / ".mcp.json").read_bytes()) == desk.read(".mcp.json")


@pytest.mark.slow
def test_the_installed_plugin_works_is_silent_without_cuecard_and_is_not_doubled_by_init(engineering, home):
    engineering.write("rule.md", '---\nguards:\n  - command: "touch *"\n---\nTouch nothing.\n')
    put(home / "bin/cuecard", f'#!/bin/sh\nexec "{sys.executable}" -m cuecard "$@"\n')
    (home / "bin/cuecard").chmod(0o755)
    path = f"{home / 'bin'}{os.pathsep}{os.defpath}"
    with MockModel() as model:
        claude = ClaudeCode(engineering.root, model)
        for arguments in (["marketplace", "add", CHECKOUT], ["install", "cuecard@cuecard"]):
            run([claude.path, "plugin", *arguments], claude.root, os.environ | claude.variables())
        assert claude.say("Hello", PATH=os.defpath).strip() == "Done."
        assert "cuecard" not in model.text()
        assert "no second set" in engineering.run("init", "--host", "claude-code", "--yes", PATH=path).stdout
        load = ToolCall("mcp__plugin_cuecard_cuecard__knowledge_load", {"paths": "logging"})
        claude.say("Hello", [load, claude.shell("touch a")], PATH=path)
    for text in ("know-how in 9 notes", "Logs are kept for 18 days", "Touch nothing."):
        assert model.text().count(text) == 1
    assert "mcp__cuecard__" not in json.dumps(model.requests)
    assert "hooks" not in json.loads((claude.root / ".claude/settings.local.json").read_bytes())
    assert engineering.json("doctor", PATH=path)["ok"]
