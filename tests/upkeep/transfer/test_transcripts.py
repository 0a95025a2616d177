"""Past sessions, as the real hosts store them."""

import json
import re

import pytest
from support.claude_code import ClaudeCode
from support.mock_model import SUBTASK, MockModel
from support.opencode import OpenCode1, OpenCode2
from support.project import Project

SECRET = "example-not-real"


@pytest.mark.slow
@pytest.mark.parametrize("driver", [ClaudeCode, OpenCode1, OpenCode2])
def test_a_real_session_is_kept_as_a_live_one_would_be(project, run, stored, home, tmp_path, driver):
    project.write("../build.sh", f"echo DB_PASSWORD={SECRET}\ncat settings.ini\n")
    with MockModel() as model:
        host = driver(project.root, model)
        host.approve()
        build = host.shell("sh build.sh")
        steps = [build, host.read("build.sh"), host.write("settings.ini"), build, *host.delegate(SUBTASK)]
        host.say("Repair the nightly build script", [*steps, "The settings file was missing."], [host.shell("touch x")])

    def hosts_files():
        paths = (*home.glob(".claude/projects/*/*"), *home.glob(".local/share/opencode/*.db"))
        return {path: path.read_bytes() for path in paths if path.is_file()}

    before = hosts_files()
    assert run("import", "--transcripts", at=Project(tmp_path / "app-two"))["added"] == {}
    planned = run("import", "--transcripts", "--dry-run")
    assert run("import", "--transcripts") == planned | {"dry_run": False}
    kept = project.knowledge.observations()
    assert sorted(each.source for each in kept) == ["answer", "command", "command", "edit", "failure", "fix", "prompt"]
    assert {(each.host, each.session) for each in kept} == {(host.host, kept[0].session)}
    assert "Ran: touch x" in [each.text for each in kept]
    [fix] = project.knowledge.observations(source="fix")
    assert re.search(r"(?s)No such file.*Changed: settings\.ini", fix.text)
    project.knowledge.forget(fix.id)
    assert run("import", "--transcripts")["added"] == {}
    assert SECRET.encode() not in stored()
    assert hosts_files() == before != {}


def transcript(project, home, folder, *rows):
    """Rows in Claude Code's form. Text is a prompt."""
    text = ""
    for at, row in enumerate(rows):
        row = {"message": {"content": row}} if isinstance(row, str) else row
        usual = {"type": "user", "cwd": str(folder), "timestamp": f"2026-03-01T12:00:{at:02}Z", "gitBranch": "main"}
        text += ('{"cut' if row is None else json.dumps(usual | row)) + "\n"
    project.write(home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder)) / "s1.jsonl", text)


def test_a_session_that_hooks_captured_adds_nothing(project, run, home):
    project.hook("UserPromptSubmit", prompt="Rename the billing queue", env={"CUECARD_DAEMON": "0"})
    transcript(project, home, project.root, "Rename the billing queue", "Typed while capture was paused")
    report = run("import", "--transcripts")
    assert (report["added"], report["skipped"]) == ({}, {"in a session that hooks captured": 2})


def test_a_session_that_goes_on_adds_only_its_new_part(project, run, home, tmp_path):
    project.commit()
    project.git("worktree", "add", "-q", str(worktree := tmp_path.resolve() / "tree"))
    (nested := Project(project.root / "vendor")).git("init", "-q")
    transcript(project, home, nested.root, "Work on another repository")
    rows = ["Rename the billing queue", None, {"isMeta": True, "message": {"content": "Said by the host itself"}}]
    transcript(project, home, worktree, *rows)
    assert "at line 2." in run("import", "--transcripts")["notices"][0]
    summary = "This session is being continued from a previous conversation.\n\nSummary:\nThe queue was renamed."
    transcript(project, home, worktree, *rows, {"isCompactSummary": True, "message": {"content": summary}})
    assert run("import", "--transcripts")["skipped"] == {"damaged": 1, "imported before": 1}
    assert [(each.source, each.text, each.branch) for each in project.knowledge.observations()] == [
        ("summary", "The queue was renamed.", "main"),
        ("prompt", "Rename the billing queue", "main"),
    ]
