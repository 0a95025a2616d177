"""Trying a prompt gives what the real hooks give a new session."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest
from support.project import LAUNCHER

PROMPT = "Which flag does the walrus exporter need?"


def stored(home):
    def rows(path):
        with closing(sqlite3.connect(path)) as connection:
            return list(connection.iterdump())

    return {path: rows(path) for path in home.glob("c/data/**/*.sqlite")}


def hook(project, host, event, **fields):
    payload = {"hook_event_name": event, "session_id": f"new-{host}", "cwd": str(project.root), **fields}

    reply = subprocess.run(
        [*LAUNCHER, "hook", host], cwd=project.root, input=json.dumps(payload).encode(), capture_output=True, check=True
    ).stdout
    return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize(
    ("host", "event"), [("claude-code", "UserPromptSubmit"), ("codex", "UserPromptSubmit"), ("gemini", "BeforeAgent")]
)
def test_a_trial_equals_a_new_session_and_records_nothing(project, site, page, home, host, event):
    project.write("../.cuecard/config.toml", "max_tokens = 500\n")
    project.write("always.md", f"---\nalways: true\n---\n{'Be careful with the data. ' * 55}\n")
    project.write("walrus.md", f"---\nkeywords: [walrus]\n---\n{'Walruses are exported nightly. ' * 25}\n")
    project.write("muted.md", "---\nkeywords: [walrus]\n---\nMuted text.\n")
    project.write("sql.md", "---\npaths: ['*.sql']\n---\nUse revert.\n")
    project.write("../.claude/rules/export.md", "---\nkeywords: [exporter]\n---\nThe host may load this.\n")
    project.write("../.cuecard/context.local.md", "My laptop has no Docker.\n")
    project.knowledge.mute("muted")
    project.knowledge.observe("The walrus exporter needs the tusk flag.", "old", "answer")
    before = stored(home)
    page.goto(f"{site}sessions?q={PROMPT}&host={host}")
    tried = [page.locator(part).text_content() for part in ("#start .record", "#tried .record")]
    page.goto(f"{site}sessions?q={PROMPT}&host={host}&file=db/a.sql")
    with_file = page.locator("#tried .record").text_content()
    assert len(before) == 2 and stored(home) == before

    real = [hook(project, host, "SessionStart", source="startup"), hook(project, host, event, prompt=PROMPT)]
    assert real == (["", "\n".join(tried)] if host == "gemini" else tried)  # which takes no text at its start
    assert "Be careful" in tried[0] and "no Docker" in tried[0] and "Be careful" not in tried[1]
    assert tried[1].count("nightly") == 25 and "tusk" in tried[1] and "Muted text" not in tried[1]
    assert ("The host may load this" in "".join(tried)) == (host != "claude-code")
    if host == "claude-code":
        read = {"tool_name": "Read", "tool_input": {"file_path": str(project.root / "db/a.sql")}}
        assert with_file == f"{real[1]}\n{hook(project, host, 'PreToolUse', **read)}"
    assert "Use revert." in with_file


def test_a_trial_leaves_out_opencodes_instructions_and_shows_a_guard(project, site, page):
    project.write("style.md", "---\nkeywords: [walrus]\nguards:\n  - read: .env\n---\nNo secrets.\n")
    project.write("../opencode.json", '{"instructions": ["knowledge/style.md"]}')
    page.goto(f"{site}sessions?q={PROMPT}&host=opencode")
    assert "opencode loads this file by itself" in page.locator("#tried").text_content()
    page.goto(f"{site}sessions?file=.env")
    assert "Blocked by the user's note style" in page.locator("#tried .record").text_content()
