"""Cursor and VS Code cannot be run here, so they are tested on payloads."""

import json
import os
import re
import subprocess
import time
from contextlib import closing

import pytest
from support.editors import Cursor, VSCode
from support.session import Session, stored_bytes

from cuecard import hosts
from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.system.project import Project
from cuecard.upkeep import setup, startup

both = pytest.mark.parametrize("editor", [Cursor, VSCode])

NOTES = {
    "always.md": ("always: true", "Greet the heron."),
    "deploys.md": ("keywords: [deploy]", "Deploy on Tuesdays."),
    "sql.md": ("paths: ['*.sql']", "Name every index."),
    "alembic.md": ("commands: ['alembic *']", "Back up first."),
    "history.md": ("guards:\n  - command: git push --force*", "Never rewrite history."),
    "secrets.md": ("guards:\n  - read: .env\n  - write: vendor/**", "Leave those alone."),
    "releases.md": ("guards:\n  - command: gh release create*\n    pause: true", "Sign the tag."),
    "owners.md": ("checks:\n  - added: TODO", "Say who owns it."),
    "filler.md": ("title: Filler", "\n\n".join(f"Pelican {n} of the colony nests on ledge {n}." for n in range(200))),
}

HOOK_FILES = {
    Cursor: (".cursor/hooks.json", ".cursor/hooks.json"),
    VSCode: (".github/hooks/cuecard-vscode.json", ".copilot/hooks/cuecard-vscode.json"),
}


@pytest.fixture
def desk(project, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    monkeypatch.chdir(project.root.parent)  # a hook of the user's does not start in the project
    for name, (keys, text) in NOTES.items():
        project.write(name, f"---\n{keys}\n---\n{text}\n")
    project.write("../.env", "KEY=1\n")
    project.commit()
    with closing(Workspaces(resident=True)) as desk:
        yield desk


def lay_out(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text, encoding="utf-8")


def init(project, *names, form="private"):
    setup.init(Project.around(project.root), names, form=form, ask=lambda *_: True, apply=True)


def recorded(project):
    return [(each.source, each.text) for each in reversed(project.knowledge.observations()) for _ in range(each.count)]


@both
@pytest.mark.parametrize("via", [None, "claude-code"])
def test_each_note_comes_once_when_it_applies_and_again_after_a_compaction(desk, project, editor, via):
    chat = editor(desk, project, via=via)
    assert "Greet the heron." in chat.start()
    told = chat.ask("how do we deploy this?")
    assert ("Deploy on Tuesdays." in told, "heron" in told) == (True, False)
    assert chat.ask("deploy it then") == ""
    assert "Name every index." in chat.write("db/a.sql", "select 1;\n")
    assert chat.read("db/a.sql") == ""
    tool, given = chat.running("alembic upgrade head")
    assert chat.refusal(tool, **given) == ""  # and it is cancelled, so nothing has been told
    assert "Back up first." in chat.run("alembic upgrade head", "ok")
    chat.compact()
    told = chat.read("db/a.sql")
    assert ("Greet the heron." in told, "Name every index." in told, chat.read("db/a.sql")) == (True, True, "")


@both
def test_a_chat_whose_start_was_not_reported_is_opened_by_the_first_result(desk, project, editor):
    chat = editor(desk, project)
    assert ("Greet the heron." in chat.read("a.py"), chat.read("a.py")) == (True, "")


def test_cursors_prompt_counts_for_nothing_until_a_result_carries_its_notes(desk, project):
    chat = Cursor(desk, project)
    chat.start()
    project.write("../db/a b.sql", "select 1;\n")
    chat.send("beforeSubmitPrompt", prompt="when do we deploy?")
    chat.finish()  # with no tool
    attached = [{"type": "file", "file_path": chat.path("db/a b.sql")}]
    chat.send("beforeSubmitPrompt", prompt="deploy this, password=hunter2Secret99", attachments=attached)
    assert chat.refusal("Read", file_path=chat.path("a.py")) == ""
    denied = {"tool_name": "Shell", "tool_input": {"command": "ls"}, "failure_type": "permission_denied"}
    assert chat.send("postToolUseFailure", error_message="No", **denied) == {}
    assert b"hunter2Secret99" not in stored_bytes()
    with closing(Workspaces(resident=True)) as chat.desk:  # the daemon has been restarted
        told = chat.read("a.py")
        assert ("Deploy on Tuesdays." in told, "Name every index." in told, chat.read("a.py")) == (True, True, "")


def test_cursors_prompt_brings_its_notes_when_prompts_are_not_recorded(desk, project):
    project.write("../.cuecard/config.toml", 'skip_tools = ["prompt"]\n')
    assert "Deploy on Tuesdays." in Cursor(desk, project).ask("deploy the zanzibar service")
    assert b"zanzibar" not in stored_bytes()


def test_cursor_shows_the_user_the_answer_to_a_prompt_for_cuecard_itself(desk, project):
    chat = Cursor(desk, project)
    reply = chat.send("beforeSubmitPrompt", prompt="cuecard mute sql")
    assert (reply["continue"], "sql" in reply["user_message"]) == (False, True)
    told = chat.read("a.sql")
    assert ("heron" in told, "every index" in told) == (True, False)


PATCH = "*** Begin Patch\n*** Add File: vendor/a.py\n+x\n*** End Patch"
FORBIDDEN = {
    Cursor: [
        ("Shell", {"command": "git push --force", "cwd": ""}),
        ("Shell", {"command": "touch a.py", "working_directory": "vendor"}),
        ("Read", {"file_path": ".env"}),
        ("Grep", {"pattern": "KEY", "file_path": ".env"}),
        ("Grep", {"pattern": "KEY", "glob": ".env"}),
        ("Write", {"file_path": "vendor/a.py", "content": "x"}),
        ("StrReplace", {"path": "vendor/a.py", "old_string": "x", "new_string": "y"}),
        ("EditNotebook", {"target_notebook": "vendor/a.ipynb"}),
        ("Delete", {"file_path": "vendor/a.py"}),
        ("ApplyPatch", {"patch": PATCH}),
        ("MCP:run", {"command": "git push --force"}),
        ("MCP:write_file", {"path": "vendor/a.py"}),
    ],
    VSCode: [
        ("run_in_terminal", {"command": "git push --force"}),
        ("send_to_terminal", {"id": "1", "command": "git push --force"}),
        ("create_and_run_task", {"task": {"label": "x", "command": "git", "args": ["push", "--force"]}}),
        ("run_task", {"id": "shell: Publish"}),
        ("read_file", {"filePath": ".env"}),
        ("view_image", {"filePath": ".env"}),
        ("grep_search", {"query": "key", "isRegexp": False, "includePattern": ".env"}),
        ("create_file", {"filePath": "vendor/a.py", "content": "x"}),
        ("replace_string_in_file", {"filePath": "vendor/a.py", "oldString": "x", "newString": "y"}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "a.py"}, {"filePath": "vendor/a.py"}]}),
        ("insert_edit_into_file", {"filePath": "vendor/a.py", "code": "x"}),
        ("edit_notebook_file", {"filePath": "vendor/a.ipynb", "newCode": ["x"]}),
        ("editFiles", {"files": ["vendor/a.py"]}),
        ("apply_patch", {"input": PATCH}),
        ("mcp_shell_run", {"command": "git push --force"}),
        ("mcp_files_read_file", {"path": ".env"}),
    ],
}


@both
@pytest.mark.parametrize("via", [None, "claude-code"])
def test_guards_hold_through_every_tool_and_nothing_is_ever_approved(desk, project, editor, via):
    chat = editor(desk, project, via=via)
    lay_out(project.root, {".vscode/tasks.json": '{"tasks": [{"label": "Publish", "command": "git push --force"},]}'})
    assert [call for call in FORBIDDEN[editor] if not re.search("Never|Leave", chat.refusal(call[0], **call[1]))] == []
    for tool, given in (chat.running("git push"), chat.writing("src/a.py", "x"), ("Unknown", {"a": 1})):
        assert chat.send(chat.before_tool, tool_name=tool, tool_input=given) == {}
    tool, given = chat.running("gh release create v1")
    assert ("Sign the tag." in chat.refusal(tool, **given), chat.refusal(tool, **given)) == (True, "")
    assert "could not be checked" in str(chat.send(chat.before_tool, tool_name=["unreadable"]))


def test_cursors_hooks_for_one_kind_of_tool_guard_too_but_record_nothing_twice(desk, project):
    chat = Cursor(desk, project)
    replies = [
        chat.send("beforeShellExecution", command="git push --force", cwd=""),
        chat.send("beforeReadFile", file_path=chat.path(".env"), content="KEY=1"),
        chat.send("beforeMCPExecution", tool_name="run", tool_input='{"command": "git push --force"}', command="npx x"),
    ]
    assert [reply["permission"] for reply in replies] == ["deny"] * 3
    assert chat.send("afterShellExecution", command="npm run lint", output="ok") == {}
    init(project, "cursor")
    chat.send("afterShellExecution", command="npm test", output="3 passed")
    chat.run("npm test", "3 passed")
    assert [text.splitlines()[0] for _, text in recorded(project)] == [
        "Ran: npm run lint",
        "Ran: npm test",
    ]


def test_vscode_pauses_each_of_two_parallel_calls(desk, project):
    chat = VSCode(desk, project)
    tool, given = chat.running("gh release create v1")
    chat.log("assistant.message", content="")
    assert ["Sign the tag." in chat.refusal(tool, **given) for _ in range(2)] == [True, True]
    time.sleep(0.002)
    chat.log("assistant.message", content="")
    assert chat.refusal(tool, **given) == ""


@both
def test_a_breach_is_told_and_the_agent_is_sent_back_once(desk, project, editor):
    chat = editor(desk, project)
    chat.ask("add the module")
    assert "a.py:2" in chat.write("a.py", "x = 1\n# TODO later\n")
    assert "a.py:2" in chat.finish()
    assert (chat.finish(again=True), chat.finish()) == ("", "")
    assert [text for source, text in recorded(project) if source == "prompt"] == ["add the module"]


def test_cursor_is_not_sent_back_after_the_user_stopped_it_but_is_for_what_a_subagent_wrote(desk, project):
    chat, task = Cursor(desk, project), {"prompt": "Write it", "subagent_type": "generalPurpose"}
    chat.ask("add the module")
    chat.refusal("Task", **task)
    project.write("../a.py", "# TODO later\n")
    assert "a.py:1" in chat.after("Task", **task)
    assert chat.send("stop", status="aborted", loop_count=0) == {}
    assert "a.py:1" in chat.finish()


@both
def test_prompts_failures_edits_and_answers_are_recorded(desk, project, editor):
    chat = editor(desk, project)
    chat.ask("make the importer accept semicolons")
    chat.run("pytest", "E   KeyError: 'separator'\n1 failed", status=1)
    chat.write("importer.py", "separator = ';'\n")
    chat.run("pytest", "1 passed")
    chat.finish("The importer now splits rows on semicolons.")
    steps = recorded(project)
    assert {"prompt", "failure", "edit", "command", "answer"} <= {source for source, _ in steps}
    assert all(word in str(steps) for word in ("KeyError", "importer.py", "splits rows"))
    assert "exited with" not in str(steps)


@both
def test_our_own_tools_are_told_the_session_and_are_not_approved(desk, project, editor):
    chat, tool = editor(desk, project), "MCP:knowledge_load" if editor is Cursor else "mcp_cuecard_knowledge_load"
    reply = chat.send(chat.before_tool, tool_name=tool, tool_input={"ids": ["sql"]})
    given = {"ids": ["sql"], "session": "chat"}
    specific = {"hookEventName": "PreToolUse", "updatedInput": given}
    assert reply == ({"updated_input": given} if editor is Cursor else {"hookSpecificOutput": specific})


def test_a_vscode_subagent_has_its_own_context_and_its_task_is_no_prompt_of_the_users(desk, project):
    chat = VSCode(desk, project)
    chat.start()
    chat.ask("look into the schema")
    chat.log(
        "tool.execution_start", toolCallId="c1__vscode-7", toolName="runSubagent", arguments={"prompt": "deploy x"}
    )
    assert "heron" in chat.specific("SubagentStart", agent_id="c1", agent_type="default")["additionalContext"]
    told = chat.ask("deploy x") + chat.read("a.sql")
    assert ("Tuesdays" in told, "every index" in told, "heron" in told) == (True, True, False)
    chat.log("tool.execution_complete", toolCallId="c1__vscode-7", success=True)
    assert "every index" in chat.read("a.sql")
    chat.log("tool.execution_start", toolCallId="c2", toolName="runSubagent", arguments={"prompt": "never ends"})
    chat.ask("the window was closed, so go on with the schema")
    prompts = [text for source, text in recorded(project) if source == "prompt"]
    assert prompts == ["look into the schema", "the window was closed, so go on with the schema"]


def test_vscode_gets_no_more_with_a_result_than_it_passes_on(desk, project):
    project.write("always.md", "---\nalways: true\n---\n" + "".join(f"- Crate {n} has a rule.\n" for n in range(330)))
    project.write("../.cuecard/config.toml", "max_tokens = 5000\n")
    at_start, with_result = VSCode(desk, project, "a").start(), VSCode(desk, project, "b").read("a.rs")
    assert 0 < len(with_result.encode()) <= 8000 < len(at_start.encode())


def test_vscodes_earlier_spelling_of_its_keys_is_read(desk, project):
    chat = VSCode(desk, project, via="claude-code")
    older = {"timestamp": "2026-02-09T10:30:00.000Z", "cwd": str(project.root), "sessionId": "s"}
    call = {"hookEventName": "PreToolUse", "tool_name": "run_in_terminal", "tool_input": {"command": "git push -f"}}
    assert chat.reply_to(json.dumps(older | call).encode())["hookSpecificOutput"]["permissionDecision"] == "deny"


@both
@pytest.mark.parametrize("form", ["private", "user"])
def test_claude_codes_hook_is_silent_only_while_the_editors_own_will_answer(desk, project, home, editor, form):
    chat = editor(desk, project, via="claude-code")
    tool, given = chat.running("git push --force")
    init(project, editor.host, form=form)
    assert (chat.refusal(tool, **given), bool(editor(desk, project).refusal(tool, **given))) == ("", True)
    in_project, for_user = HOOK_FILES[editor]
    path = home / for_user if form == "user" else project.root / in_project
    text = path.read_text(encoding="utf-8")
    gone, narrowed = (
        text.replace("/cuecard/launch", "/x/cuecard/launch"),
        text.replace('"type"', '"matcher": "x", "type"'),
    )
    for broken in (gone, narrowed, text[:-9]):
        path.write_text(broken, encoding="utf-8")
        assert "Never rewrite" in chat.refusal(tool, **given)


@both
def test_claude_codes_hook_is_silent_in_a_worktree_that_the_editors_own_reach(desk, project, editor):
    project.git("worktree", "add", "-q", "../linked")
    chat = editor(desk, type(project)(project.root.with_name("linked")), via="claude-code")
    tool, given = chat.running("git push --force")
    assert "Never rewrite" in chat.refusal(tool, **given)
    init(project, editor.host)
    assert chat.refusal(tool, **given) == ""


def test_claude_code_in_an_editors_terminal_is_still_claude_code(desk, project, monkeypatch):
    init(project, "cursor", "vscode")
    for name in ("CURSOR_VERSION", "CURSOR_PROJECT_DIR", "CURSOR_AGENT", "VSCODE_PID", "TERM_PROGRAM", "COPILOT_AGENT"):
        monkeypatch.setenv(name, "1")
    lookalike = {"hook_event_name": "stop", "conversation_id": "c", "timestamp": "2026", "command": "git push --force"}
    reply = Session(desk, project, "s").reply("PreToolUse", tool_name="mcp__x__run", tool_input=lookalike)
    assert json.loads(reply)["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.skipif(os.name == "nt", reason="uses sh")
@pytest.mark.parametrize(
    ("host", "file"), [("cursor", ".cursor/hooks.json"), ("claude-code", ".claude/settings.local.json")]
)
def test_the_registered_command_gets_a_payload_that_cursor_appends_as_a_here_document(desk, project, host, file):
    init(project, host)
    registered = json.loads((project.root / file).read_bytes())["hooks"]
    [entry] = registered.get("preToolUse") or registered["PreToolUse"]
    assert all(re.search(entry.get("matcher", ""), tool) for tool in ("Shell", "Read", "Write", "Delete", "MCP:run"))
    payload = Cursor(desk, project).payload("preToolUse", tool_name="Shell", tool_input={"command": "git push --force"})
    line = f"{entry.get('hooks', [entry])[0]['command']} <<'EOF'\n{payload.decode()}\nEOF"
    ran = subprocess.run(["sh", "-c", line], input=b"", capture_output=True, env=os.environ | {"CUECARD_DAEMON": "0"})
    assert (ran.returncode, json.loads(ran.stdout)["permission"]) == (0, "deny")


FILES = {
    "AGENTS.md": "Mark agents.",
    "CLAUDE.md": "Mark claude.\n\n@docs/more.md",
    "docs/more.md": "Mark imported.",
    "GEMINI.md": "Mark gemini.",
    ".cursorrules": "Mark legacy.",
    ".github/copilot-instructions.md": "Mark copilot.",
    ".claude/rules/plain.md": "Mark plain.",
    ".cursor/rules/all.mdc": "---\nalwaysApply: true\n---\nMark always.",
    ".cursor/rules/ignored.md": "---\nalwaysApply: true\n---\nMark suffix.",
    ".cursor/rules/go.mdc": "---\nglobs: *.go\nalwaysApply: false\n---\nMark globs.",
    ".github/instructions/go.instructions.md": "---\napplyTo: '*.go'\n---\nMark applied.",
    "api/AGENTS.md": "Mark nested.",
    "api/CLAUDE.md": "Mark lower.",
    "api/.cursor/rules/api.mdc": "---\nalwaysApply: true\n---\nMark deep.",
}


def marks(text):
    return sorted(re.findall(r"Mark (\w+)\.", text))


@pytest.mark.parametrize(
    ("editor", "at_start", "later"),
    [
        (Cursor, "copilot gemini imported plain suffix", "applied lower"),
        (VSCode, "always gemini imported legacy suffix", "deep globs lower nested"),
    ],
)
def test_an_editor_gets_exactly_the_files_that_it_does_not_load(desk, project, editor, at_start, later):
    lay_out(project.root, FILES)
    chat = editor(desk, project)
    assert marks(chat.start() + chat.ask("go on")) == at_start.split()
    assert (marks(chat.read("api/main.go")), chat.read("api/main.go")) == (later.split(), "")


def test_other_hosts_get_the_editors_files(desk, project):
    lay_out(project.root, {name: FILES[name] for name in (".cursorrules", ".github/copilot-instructions.md")})
    assert [marks(Session(desk, project, host, host).start()) for host in ("claude-code", "codex")] == [
        ["copilot", "legacy"]
    ] * 2


def test_vscodes_settings_decide_what_it_loads_even_in_the_middle_of_a_chat(desk, project, home):
    users = hosts.agents()["vscode"].user_folder() / "settings.json"
    lay_out(project.root, {"AGENTS.md": "Mark agents.", "api/AGENTS.md": "Mark nested.", "CLAUDE.md": "Mark claude."})
    lay_out(home, {users: '// Mine\n{"chat.useNestedAgentsMdFiles": true, "chat.useClaudeMdFile": false,}'})
    chat = VSCode(desk, project)
    assert marks(chat.start() + chat.read("api/a.py")) == ["claude"]
    always = "---\napplyTo: '**'\n---\nx"
    folders = {"rules": True, "~/private": True, ".github/instructions": False}
    own = {"chat.useAgentsMdFile": False, "chat.instructionsFilesLocations": folders}
    lay_out(project.root, {f"{name}/a.instructions.md": always for name in ("rules", ".github/instructions")})
    lay_out(home, {"private/a.instructions.md": always, project.root / ".vscode/settings.json": json.dumps(own)})
    assert "agents" in marks(chat.ask("go on"))
    assert [file.path for file in startup.loaded_by("vscode", project.root).files] == [
        project.root / "rules/a.instructions.md"
    ]


def test_vscodes_memory_of_the_repository_reaches_other_hosts_only(desk, project):
    storage = hosts.agents()["vscode"].user_folder() / "workspaceStorage"
    for name, folder in (("a", project.root), ("b", project.root.parent)):
        memory = f"{name}/GitHub.copilot-chat/memory-tool/memories/repo/build.md"
        record = json.dumps({"folder": folder.as_uri()})
        lay_out(storage, {f"{name}/workspace.json": record, memory: f"---\nkeywords: [bazel]\n---\nMark {name}."})
    assert marks(Session(desk, project, "s").prompt("run bazel")) == ["a"]
    assert marks(VSCode(desk, project).ask("run bazel")) == []


@pytest.mark.parametrize("names", ["copilot", "claude-code copilot", "copilot vscode", "claude-code copilot vscode"])
def test_vscode_is_answered_once_however_many_hosts_hooks_it_runs(desk, project, names):
    init(project, *names.split())
    chats = [VSCode(desk, project, via=name) for name in names.split()]
    tool, given = chats[0].running("gh release create v1")
    for event, fields in (("PreToolUse", {}), ("PostToolUse", {"tool_response": "Created"})):
        data = chats[0].payload(event, tool_name=tool, tool_input=given, tool_use_id="t", **fields)
        assert sum(bool(chat.reply_to(data)) for chat in chats) == 1
    assert [source for source, _ in recorded(project)] == ["command"]


@both
def test_guards_follow_a_terminal_that_keeps_its_folder(editor, desk, project):
    lay_out(project.root, {"vendor/lib/a.js": "", "src/a.js": ""})
    chat = editor(desk, project)

    def is_refused(command, chat=chat):
        tool, given = chat.running(command)
        return "Leave those alone." in chat.refusal(tool, **given)

    assert not is_refused("cd vendor") and not is_refused("rm lib/a.js")  # a call that was not run moves nothing
    chat.run("cd vendor && cd nowhere", "no such folder", 1)
    assert is_refused("rm lib/a.js") and not is_refused("rm lib/a.js", editor(desk, project, "other"))
    chat.run("(cd ../src && ls); cd lib", "")
    assert is_refused("rm a.js") and is_refused("cat ../../.env")
    chat.run("cd ../../src", "")
    assert not is_refused("rm a.js") and is_refused("cat ../.env")
    assert is_refused("rm vendor/lib/a.js")  # the user may have closed that terminal
    if editor is VSCode:
        chat.after("run_in_terminal", command=f"cd {project.root}/vendor", isBackground=True)
        assert not is_refused("rm a.js")
        for _ in range(2):  # one call, reported twice
            chat.send("PostToolUse", tool_name="run_in_terminal", tool_input={"command": "cd .."}, tool_use_id="same")
        chat.run("cd vendor", "")
        assert is_refused("rm lib/a.js")
    else:
        assert chat.refusal("Shell", command="cat ../.env", working_directory=str(project.root)) == ""


def test_in_cursor_another_servers_tool_is_under_guards_whatever_its_name_starts_with(desk, project):
    chat = Cursor(desk, project)
    assert "Leave those alone." in chat.refusal("MCP:knowledge_read_file", path=".env")
    assert "Never rewrite history." in chat.refusal("MCP:knowledge_run", command="git push --force")
    assert chat.refusal("MCP:knowledge_save", title="Vendored code", paths=["vendor/a.js"]) == ""
