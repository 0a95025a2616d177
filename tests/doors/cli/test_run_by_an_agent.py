"""Guards hold for cuecard's own commands in an agent's shell, for its map, and for other servers' file tools."""

import json

import pytest
from support.commands import invoke

RULES = "---\nguards: [{read: [knowledge/private, .env]}, {write: knowledge/fixed.md}]\n---\nAsk first.\n"


@pytest.fixture
def app(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CUECARD_MODEL", "none")
    project.write("rules.md", RULES)
    project.write("private/pay.md", "---\ntitle: Kestrel\ntags: [kestrel]\n---\nThe salary is kestrel.\n")
    project.write("open.md", "---\ntags: [payday]\n---\nThe salary is paid monthly.\n")
    project.write("fixed.md", "See [[open]].\n")
    return project


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE"])
def test_commands_obey_guards_for_an_agent_and_not_for_a_person(app, monkeypatch, variable):
    for command in (("search", "salary"), ("list",), ("tags",)):
        assert "kestrel" in invoke(*command).stdout
        with monkeypatch.context() as shell:
            shell.setenv(variable, "1")
            printed = invoke(*command).stdout
        assert "kestrel" not in printed.lower() and ("open" in printed or "payday" in printed)


def test_an_agents_command_changes_no_guarded_file_and_no_guard(app):
    for command in (("mv", "open", "renamed"), ("rm", "rules"), ("why", "pay", "salary")):
        assert "Ask first." in app.run(*command, status=2, CLAUDECODE="1").stderr
    assert (app.vault / "fixed.md").read_text() == "See [[open]].\n"
    app.run("mv", "open", "renamed")


def test_the_map_and_a_search_through_the_daemon_leave_out_what_may_not_be_read(app):
    told = json.dumps(app.hook("SessionStart", source="startup"))
    assert "paid monthly" in told and "kestrel" not in told.lower() and "private" not in told
    app.write("long.md", "So many words that the vault is no longer given whole. " * 40)
    told = json.dumps(app.hook("SessionStart", "later", source="startup"))
    assert "payday" in told and "kestrel" not in told.lower() and "private" not in told
    assert "kestrel" in app.run("search", "salary").stdout
    assert "kestrel" not in app.run("search", "salary", CLAUDECODE="1").stdout
    outside = app.write("../../outside/pay.md", "The salary is kestrel.\n").parent
    app.write("more.md", f'---\nguards: [{{read: "{outside}"}}]\n---\nNot there either.\n')
    assert "kestrel" in app.run("search", "salary", "--vault", outside).stdout
    assert "kestrel" not in app.run("search", "salary", "--vault", outside, CLAUDECODE="1").stdout


def test_a_hook_knows_the_folders_in_its_own_environment(app):
    call = {"tool_name": "Bash", "tool_input": {"command": 'cd / && cat "$CLAUDE_PROJECT_DIR/.env"'}}
    assert '"deny"' in json.dumps(app.hook("PreToolUse", env={"CLAUDE_PROJECT_DIR": str(app.root)}, **call))


def test_another_servers_file_tools_are_under_path_guards(app):
    fixed = str(app.vault / "fixed.md")
    for is_blocked, tool, arguments in (
        (True, "read_text_file", {"path": str(app.root / ".env")}),
        (True, "read_multiple_files", {"paths": ["README.md", ".env"]}),
        (True, "editFile", {"filePath": fixed}),
        (True, "move_file", {"source": "knowledge", "destination": "old"}),
        (True, "copy_file", {"source": "a.md", "destination": fixed}),
        (True, "text_editor", {"command": "str_replace", "path": fixed}),
        (False, "read_text_file", {"path": fixed}),
        (False, "get_file_info", {"path": ".env"}),
        (False, "create_directory", {"path": "knowledge"}),
        (False, "request", {"path": "/", "source": {"a": 1}}),
    ):
        reply = app.hook("PreToolUse", tool_name=f"mcp__filesystem__{tool}", tool_input=arguments)
        assert ('"deny"' in json.dumps(reply)) == is_blocked, (tool, arguments)
