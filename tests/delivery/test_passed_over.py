"""A nested file or a path rule comes from cuecard where the host, which loads it for some calls, does not."""

import json
import os
import time
from contextlib import closing

import pytest
from support.driver import put
from support.session import Session

from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.system import transport

NESTED = "Tariffs are whole cents, and are never floats."
RULE = "Name every Python fixture after a harbour."


@pytest.fixture
def desk(project, monkeypatch):
    monkeypatch.chdir(project.root)
    put(project.root / "api/tariffs.py", "CENTS = 1\n")
    put(project.root / "web/app.ts", "export {}\n")
    with closing(Workspaces(resident=True)) as desk:
        yield desk


def before(session, tool, **given):
    return session.hook("PreToolUse", tool_name=tool, tool_input=given)


def test_claude_code_is_given_them_for_the_commands_that_do_not_load_them(project, desk):
    put(project.root / "api/CLAUDE.md", "@AGENTS.md\n")
    put(project.root / "api/AGENTS.md", NESTED)
    put(project.root / ".claude/rules/py.md", f"---\npaths: ['**/*.py']\n---\n{RULE}\n")
    counts = {
        "sed -i s/1/2/ api/tariffs.py": (1, 1),
        "echo x > api/new.txt": (1, 0),
        "cat api/tariffs.py | head": (1, 1),
        "cd api && make": (1, 0),
        "cat api/tariffs.py": (0, 0),
        "ls api; grep -rn CENTS api": (0, 0),
        "sed -i s/1/2/ web/app.ts && make": (0, 0),
    }
    for command, wanted in counts.items():
        claude = Session(desk, project, command)
        told = before(claude, "Bash", command=command) + claude.run(command) + before(claude, "Bash", command=command)
        assert (told.count(NESTED), told.count(RULE)) == wanted, command

    file, change = str(project.root / "api/tariffs.py"), "sed -i s/1/2/ api/tariffs.py"
    reader, attacher, viewer = (Session(desk, project, name) for name in "rav")
    told = before(reader, "Read", file_path=file) + attacher.prompt("see @api/tariffs.py")
    assert NESTED not in told and RULE not in told
    for name in ("api/CLAUDE.md", "api/AGENTS.md", ".claude/rules/py.md"):
        viewer.hook("InstructionsLoaded", file_path=str(project.root / name))
    told = "".join(before(each, "Bash", command=change) for each in (reader, attacher, viewer))
    assert NESTED not in told and RULE not in told
    reader.start("compact")
    assert NESTED in before(reader, "Bash", command=change)

    missed = Session(desk, project, "missed")
    before(missed, "Read", file_path=str(project.root / "api/absent.py"))
    assert NESTED in before(missed, "Bash", command=change)


@pytest.mark.parametrize("name", ["CLAUDE.md", ".cursor/rules/all.mdc"])
def test_a_program_is_not_taken_for_the_folder_that_has_its_name(project, desk, name):
    for folder in ("make", "docker", "cat", "sudo"):
        put(project.root / folder / name, f"---\nalwaysApply: true\n---\n{NESTED}\n")
    put(project.root / "make/all.sh", "true\n")
    elsewhere = ("make", "docker build .", "cat web/app.ts | head", "sudo make", "cd web && sudo env A=1 make")
    there = ("./make/all.sh", "make -C make", "sudo make/all.sh", "docker build docker", "cd make && make")
    there += ("find make -name '*.sh' -exec shellcheck --norc --shell sh --severity style {} +",)
    told = {line: NESTED in before(Session(desk, project, line), "Bash", command=line) for line in (*elsewhere, *there)}
    assert told == dict.fromkeys(elsewhere, False) | dict.fromkeys(there, True)


@pytest.mark.parametrize(("program", "line"), [("cat", "{1}\n"), ("nl -ba", "{0:6}\t{1}\n")])
def test_a_file_that_the_agent_has_printed_is_not_given_again(project, desk, program, line):
    lines = ["Tariffs are whole cents,", "and are never floats."]
    put(project.root / "api/AGENTS.md", "\n".join(lines))
    reader, change = Session(desk, project, "reader"), "sed -i s/1/2/ api/tariffs.py"
    told = reader.run(f"{program} api/AGENTS.md", "".join(line.format(*each) for each in enumerate(lines, 1)))
    assert "cents" not in told + before(reader, "Bash", command=change)
    assert "cents" in before(Session(desk, project, "other"), "Bash", command=change)


def test_what_only_the_host_may_read_out_is_left_to_it(project, desk):
    put(project.root / ".env", NESTED)
    (project.root / "api/CLAUDE.md").symlink_to("../.env")
    assert before(Session(desk, project, "s"), "Bash", command="cd api && make") == ""


def test_opencode_loads_them_for_a_read_alone(project, desk, home):
    put(project.root / "api/AGENTS.md", NESTED)

    def after(session, tool, **given):
        place = {"directory": str(project.root), "user_folder": str(home / "opencode"), "session": session}
        data = json.dumps({"event": "after", "tool": tool, "input": given, "exit": 0, **place}).encode()
        request = transport.request("hook", host="opencode", payload=data, began=time.time(), deadline=time.time() + 60)
        return NESTED in desk.hook(request).decode()

    assert after("a", "write", filePath="api/new.py", content="")
    assert after("b", "bash", command="cat api/tariffs.py")
    assert not after("c", "read", filePath="api/tariffs.py")
    assert not after("c", "edit", filePath="api/tariffs.py")


def test_gemini_cli_loads_them_once_in_a_session_so_a_second_context_is_given_them(project, desk, home):
    put(project.root / "api/GEMINI.md", NESTED)
    put(home / "chats/main.jsonl", "{}\n")
    gemini = Session(desk, project, "s", "gemini")
    call = {"tool_name": "read_file", "tool_input": {"file_path": "api/tariffs.py"}, "tool_response": {}}

    def read():
        return gemini.hook("AfterTool", transcript_path=str(home / "chats/main.jsonl"), **call)

    assert NESTED not in read() + read()
    os.utime(home / "chats/main.jsonl", (1, 1))
    put(home / "chats/s/helper.jsonl", "{}\n")  # a subagent is at work
    assert (read() + read()).count(NESTED) == 1


def test_each_hook_finds_the_hosts_folders_by_its_own_variables(project, desk, home, monkeypatch):
    profiles = {"work": NESTED, "own": RULE}
    for name, text in profiles.items():
        put(home / name / "CLAUDE.md", text)
        put(home / name / "settings.json", json.dumps({"autoMemoryDirectory": str(home / name / "kept")}))
        put(home / name / "kept/MEMORY.md", f"The staging ferry database listens on port {name}-6543.")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))  # the daemon's

    def told(session, **variables):
        prompt = "which port does the staging ferry database listen on?"
        for event in ("SessionStart", "UserPromptSubmit"):
            fields = {"hook_event_name": event, "session_id": session, "cwd": str(project.root), "prompt": prompt}
            request = transport.request("hook", host="codex", began=time.time(), deadline=time.time() + 60)
            request["environ"].pop("CLAUDE_CONFIG_DIR")
            request["environ"] |= variables
            yield desk.hook(request | {"payload": json.dumps(fields).encode()}).decode()

    for number, name in enumerate(("own", "work", "own", "")):
        text = "".join(told(f"s{number}", **{"CLAUDE_CONFIG_DIR": str(home / name)} if name else {}))
        assert [each for each in profiles if profiles[each] in text] == [name] * bool(name)
        assert [each for each in profiles if f"{each}-6543" in text] == [name] * bool(name)


def test_a_hosts_memory_is_followed_when_its_settings_move_it(project, home):
    put(home / "kept/MEMORY.md", NESTED)
    assert project.found("tariffs") == []
    put(home / ".claude/settings.json", json.dumps({"autoMemoryDirectory": str(home / "kept")}))
    assert project.found("tariffs") == ["claude-code/memory/MEMORY"]
