"""Guards hold from any folder and through any tool. What cannot be checked is refused, and a lapse is told."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support import daemon
from support.driver import put
from support.project import LAUNCHER, Project

GUARDS = '---\nguards:\n  - command: git push --force*\n  - write: "db/**"\n  - read: .env\n---\nHands off.\n'
NO_DAEMON = {"CUECARD_DAEMON": "0"}

pytestmark = pytest.mark.slow


@pytest.fixture
def guarded(project):
    project.write("hands-off.md", GUARDS)
    return project


def refusal(project, command="", tool="Bash", given=None, **fields):
    reply = project.hook("PreToolUse", tool_name=tool, tool_input=given or {"command": command}, **fields)
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def nested(project, name, sign):
    inner = Project(project.root / name)
    put(inner.root / sign, "\n")
    if sign != ".cuecard/config.toml":
        inner.git("init", "-q")
    return inner


@pytest.mark.parametrize("sign", [".claude/rules/a.md", ".cuecard/config.toml", "README.md"])
@pytest.mark.parametrize("env", [{}, NO_DAEMON], ids=["daemon", "no daemon"])
def test_the_guards_of_every_project_round_the_agent_hold(guarded, sign, env):
    inside = {"cwd": str(nested(guarded, "vendor/lib", sign).root), "env": env}
    for command in ("rm ../../db/1.sql", "cat ../../.env", "git push -f"):
        assert "Hands off." in refusal(guarded, command, **inside), command
    assert not refusal(guarded, "rm db/1.sql", **inside)


def test_the_guards_of_the_sessions_project_hold_outside_it(guarded, tmp_path):
    other = nested(Project(tmp_path.resolve()), "other", "knowledge/a.md")
    began = {"CLAUDE_PROJECT_DIR": str(guarded.root)}
    assert refusal(guarded, "git push -f", cwd=str(other.root), env=began)
    assert not refusal(guarded, "git push -f", cwd=str(other.root))


@pytest.mark.parametrize("settings", ["", "max_notes = ["])
def test_the_guards_of_a_project_that_a_call_reaches_into_hold(guarded, tmp_path, settings):
    guarded.write("../.cuecard/config.toml", settings)
    other = nested(Project(tmp_path.resolve()), "other", "README.md")
    (other.root / "link").symlink_to(guarded.root / "db")
    for command in ("cat ../app/.env", "cd ../app && git push -f", "git -C ../app push -f", "touch link/1.sql"):
        assert "Hands off." in refusal(other, command), command
    assert not refusal(other, "git push -f; cat .env")


def test_a_session_keeps_its_notes_and_settings_in_a_nested_project_and_gains_that_ones(project):
    project.write("outer.md", "---\nkeywords: [wombat]\n---\nThe outer rule.\n")
    project.write("../.cuecard/config.toml", "capture = false")
    put(Path(project.json("path", "user")) / "mine.md", "---\nkeywords: [wombat]\n---\nThe user's rule.\n")
    inner = nested(project, "vendor/lib", "README.md")
    inner.write("inner.md", "---\nkeywords: [wombat]\n---\nThe inner rule.\n")
    began = {"CLAUDE_PROJECT_DIR": str(project.root)}
    told = inner.told("UserPromptSubmit", prompt="feed the wombat in zanzibar", env=began)
    assert sorted(re.findall(r"The (\S+) rule", told)) == ["inner", "outer", "user's"]
    assert "zanzibar" not in str([inner.json("recall"), inner.json("ledger"), project.json("ledger")])


def test_from_a_submodule_the_parents_notes_are_found(guarded, tmp_path):
    library = nested(Project(tmp_path.resolve()), "library", "README.md")
    library.commit()
    guarded.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "vendor/lib")
    guarded.write("vendored.md", "---\npaths: ['vendor/lib/**']\n---\nVendored code is never patched.\n")
    guarded.write("sources.md", "---\npaths: ['src/**']\n---\nSources have headers.\n")
    submodule = Project(guarded.root / "vendor/lib")
    assert submodule.json("search", "hands")[0]["id"] == "hands-off"
    assert [note["id"] for note in submodule.json("context", "hi", "--file", "src/a.c")["notes"]] == ["vendored"]
    submodule.run("guard", "test", "rm ../../db/1.sql", status=1)
    submodule.run("guard", "test", "rm db/1.sql")
    assert nested(guarded, "clone", "README.md").json("search", "hands") == []


@pytest.mark.parametrize("tool", ["Bash", "PowerShell", "Monitor", "mcp__terminal__run"])
def test_every_tool_that_runs_a_command_is_guarded(guarded, tool):
    guarded.run("init", "--host", "claude-code", "--yes")
    [registered] = json.loads((guarded.root / ".claude/settings.local.json").read_bytes())["hooks"]["PreToolUse"]
    assert re.search(registered["matcher"], tool)
    assert refusal(guarded, "git push --force", tool)
    assert not refusal(guarded, "git push", tool)


def test_cuecards_own_commands_are_guarded_when_the_agent_runs_them(project):
    project.write("a.md", '---\nguards:\n  - write: "knowledge/adr/**"\n---\nDecisions stand.\n')
    project.write("adr/queues.md", "# Queues\n")
    for command in ("cuecard edit queues --append x", "python -m cuecard rm adr/queues", "cuecard link a queues"):
        assert "Decisions stand." in refusal(project, command), command
    assert not refusal(project, "cuecard show queues; cuecard edit a --append queues")


@pytest.mark.parametrize("host", ["claude-code", "gemini", "opencode"])
@pytest.mark.parametrize("fault", ["too large", "malformed"])
def test_a_call_that_cannot_be_read_is_refused_only_where_there_are_guards(project, home, host, fault):
    def reply(event):
        given = {"command": "echo " + "a" * 17_000_000} if fault == "too large" else {"command": "ls"}
        fields = {"tool_input": given, "cwd": str(project.root), "hook_event_name": event}
        if host == "opencode":
            fields = {"input": given, "directory": str(project.root), "user_folder": str(home), "event": event}
        data = json.dumps(fields | {"tool_name": 7, "tool": 7}).encode()
        return subprocess.run([*LAUNCHER, "hook", host], input=data, cwd=home, capture_output=True, check=True).stdout

    before = {"claude-code": "PreToolUse", "gemini": "BeforeTool", "opencode": "before"}[host]
    assert reply(before) == b""
    project.write("hands-off.md", GUARDS)
    assert re.search(rb'("deny"|"blocked": true).*could not be checked', reply(before))
    assert reply("after") == b""


@daemon.posix_only
def test_a_call_is_refused_when_the_check_does_not_finish(guarded):
    guarded.hook("SessionStart", env=NO_DAEMON)
    (guarded.root / ".cuecard").mkdir()
    os.mkfifo(guarded.root / ".cuecard/config.toml")  # reading it never ends, as on a disk that hangs
    assert "did not finish" in refusal(guarded, "ls", env=NO_DAEMON)


LAPSES = {
    "a slip in the settings": (".cuecard/config.toml", "vaults = [docs]", "config.toml: is not valid TOML"),
    "a vault that is gone": (".cuecard/config.toml", "vaults = ['docs']", "docs in `vaults` is not a folder"),
    "long frontmatter": ("knowledge/a.md", f"---\nx: {'a' * 70_000}\nguards: [git push]\n---\n", "a.md"),
    "a faulty guard": ("knowledge/a\x1b[2J.md", "---\nguards:\n  - comand: git push\n---\n", "comand"),
}


@pytest.mark.parametrize("lapse", [*LAPSES, "a link that leads outside"])
def test_the_user_is_told_once_in_a_session_when_notes_or_guards_are_off(project, tmp_path, lapse):
    def lines(session):
        replies = (project.hook(event, session, prompt="Hello") for event in ("SessionStart", "UserPromptSubmit"))
        return [line for reply in replies if cause in (line := reply.get("systemMessage", ""))]

    name, text, cause = LAPSES.get(lapse, ("../elsewhere/a.md", GUARDS, "outside the project"))
    assert lines("running") == []
    put(project.root / name, text)
    if lapse not in LAPSES:
        project.vault.symlink_to(tmp_path / "elsewhere")
    for session in ("new", "running"):
        [line] = lines(session)
        assert line.isprintable()


@pytest.mark.parametrize(
    ("link", "submodule", "cause"),
    [("gone", "", "does not exist"), ("", "knowledge", "not checked out"), ("team/notes", "team", "not checked out")],
)
def test_the_user_is_told_when_the_vault_stands_for_notes_that_are_not_there(project, link, submodule, cause):
    if link:
        project.vault.symlink_to(link)
    if submodule:
        (project.root / submodule).mkdir()
        put(project.root / ".gitmodules", f'[submodule "a"]\n\tpath = {submodule}\n')
    assert cause in project.hook("SessionStart")["systemMessage"]


def test_a_control_character_in_a_notes_name_never_reaches_the_users_line(project):
    project.write("a\x1b[2J\x9b\u202e.md", "---\nalways: true\nguards: [git push]\n---\nHands off.\n")
    blocked = project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push"})
    for reply in (project.hook("SessionStart", "s2"), blocked):
        assert "[2J" in reply["systemMessage"]
        assert reply["systemMessage"].isprintable()


def test_a_hosts_search_tool_shows_no_line_of_a_guarded_file(guarded):
    guarded.write("../.env", "API_KEY=1\n")
    for pattern, mode, is_blocked in (
        ("API_KEY", "content", True),
        ("TODO", "content", False),
        ("API_KEY", "count", False),
    ):
        assert bool(refusal(guarded, tool="Grep", given={"pattern": pattern, "output_mode": mode})) == is_blocked


def test_a_note_that_may_not_be_read_is_not_delivered_either(project):
    project.write("a.md", '---\nguards:\n  - read: "knowledge/hr/**"\n---\nPrivate.\n')
    for name in ("hr/pay.md", "pay-day.md"):
        project.write(name, "---\nkeywords: [salary]\n---\n" + name)
    assert [note["id"] for note in project.json("context", "salary")["notes"]] == ["pay-day"]
