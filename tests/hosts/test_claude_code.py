"""Claude Code's payloads, through the launcher and a daemon."""

import json
import time

import pytest
from support import daemon

from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.system import transport

LOGGING = "Add logging to the label printer. Which log level should I use?"
IN_LOGGING = "Logs are kept for 18 days"
IN_MAP = "8 notes"


@pytest.fixture
def app(engineering):
    daemon.warm(engineering)
    return engineering


def gets_note(project, **fields):
    return IN_LOGGING in project.told("UserPromptSubmit", prompt=LOGGING, **fields)


def test_the_user_gets_one_line_for_each_delivery_and_none_for_silence(app):
    assert app.hook("SessionStart", source="startup")["systemMessage"].startswith("cuecard: map of 8 notes (~")
    reply = app.hook("UserPromptSubmit", prompt=LOGGING)
    tokens = app.json("why")["tokens"]
    assert reply["systemMessage"] == f"cuecard: logging (~{tokens} tokens)"
    assert reply["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert app.hook("UserPromptSubmit", prompt="thanks!") == {}
    assert "for a subagent" in app.hook("SubagentStart", agent_id="a1")["systemMessage"]
    assert [app.hook(event, "new") for event in ("Stop", "PreCompact", "SessionEnd")] == [{}, {}, {}]


def test_nothing_is_repeated_until_the_context_is_emptied_or_the_note_changes(app):
    assert IN_MAP in app.told("SessionStart", source="startup")
    assert gets_note(app)
    assert app.hook("SessionStart", source="resume") == {}
    assert not gets_note(app)
    assert gets_note(app, session="another")
    for source in ("compact", "clear"):
        assert IN_MAP in app.told("SessionStart", source=source)
        assert [gets_note(app), gets_note(app)] == [True, False]
    app.write("logging.md", (app.vault / "logging.md").read_bytes() + b"- Log in UTC.\n")
    assert gets_note(app)


def test_only_what_the_agent_was_shown_counts_as_read(app):
    path = app.vault / "logging.md"
    text = path.read_text(encoding="utf-8")
    uses = {
        "whole": ("Read", {"file_path": str(path)}, {}),
        "cat": ("Bash", {"command": "cat knowledge/logging.md"}, {"stdout": text}),
        "head": ("Read", {"file_path": str(path)}, {"file": {"startLine": 1, "numLines": 3}}),
        "count": ("Bash", {"command": "wc -l knowledge/logging.md"}, {"stdout": "17 knowledge/logging.md"}),
    }
    for session, (tool, given, result) in uses.items():
        assert app.hook("PostToolUse", session, tool_name=tool, tool_input=given, tool_response=result) == {}
    assert [session for session in uses if gets_note(app, session=session)] == ["head", "count"]


def test_a_load_is_told_its_session_and_is_not_approved_by_the_hook(app):
    given = {"paths": "logging", "session": "made up"}
    reply = app.hook("PreToolUse", agent_id="a1", tool_name="mcp__cuecard__knowledge_load", tool_input=given)
    updated = {"paths": "logging", "session": "s1#a1"}
    assert reply == {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": updated}}
    assert app.hook("PreToolUse", tool_name="mcp__cuecard__knowledge_graph", tool_input={"path": "x"}) == {}


def test_the_project_is_found_wherever_the_agent_has_gone(app, tmp_path):
    app.git("init", "-q", "vendor/library")
    started_in = {"CLAUDE_PROJECT_DIR": str(app.root)}
    for number, folder in enumerate((app.root / "vendor", app.root / "vendor/library", tmp_path, app.root / "gone")):
        assert gets_note(app, session=str(number), cwd=str(folder), env=started_in), folder
    assert gets_note(app, cwd=".")


def test_a_delivery_stays_under_what_the_host_passes_on_whole(project):
    for number in range(12):
        lines = (f"- Logging rule {number}.{line}: choose the log level for the label printer." for line in range(20))
        project.write(f"logging-{number}.md", "\n".join(lines))
    daemon.warm(project)
    text = project.told("UserPromptSubmit", prompt=LOGGING, env={"CUECARD_MAX_TOKENS": "50000"})
    assert 4800 < len(text.encode()) <= 9000


def test_an_answer_that_came_too_late_does_not_count_as_delivered(engineering):
    desk = Workspaces(resident=False)

    def reply(event, seconds):
        fields = {"hook_event_name": event, "session_id": "s", "cwd": str(engineering.root), "prompt": "audit_trail"}
        details = {"payload": json.dumps(fields).encode(), "deadline": time.time() + seconds}
        return desk.hook(transport.request("hook", host="claude-code", began=time.time(), **details))

    assert b"additionalContext" not in reply("SessionStart", -1) + reply("UserPromptSubmit", -1)
    assert IN_MAP.encode() in reply("SessionStart", 60)
    assert IN_LOGGING.encode() in reply("UserPromptSubmit", 60)
