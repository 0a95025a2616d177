"""What the OpenCode plugin is answered."""

import json
import time

import pytest
from support.driver import put

from cuecard.doors.daemon import workspaces
from cuecard.system.transport import request

RULE = "---\nalways: true\n---\nSign as Heron."


@pytest.fixture
def ask(project, home):
    def ask(event, variables=None, **fields):
        place = {"directory": str(project.root), "user_folder": str(home / "opencode"), "session": "s"}
        payload = json.dumps({"event": event, **place, **fields}).encode()
        details = request("hook", host="opencode", payload=payload, began=time.time(), deadline=4e9)
        return json.loads(
            workspaces.hook_without_daemon(details | {"environ": details["environ"] | (variables or {})})[0]
        )

    return ask


def test_standing_text_is_whole_each_time_and_a_prompt_does_not_repeat_it(project, ask):
    project.write("rule.md", RULE)
    project.write("../.opencode/context.local.md", "Mine.")
    first = ask("start")
    assert ("Sign as Heron." in first["text"], "Mine." in first["text"], first["general"]) == (True, False, "Mine.")
    assert ask("start") == ask("compact") == first
    assert "text" not in ask("prompt", text="Who signs as Heron?")


def test_a_file_among_the_instructions_is_not_delivered(project, ask):
    project.write("rules/rule.md", RULE)
    project.write(
        "../opencode.jsonc", '{"$schema": "https://x/y", // ours\n"instructions": ["./knowledge/rules/*.md",],}'
    )
    assert "Sign as Heron." not in ask("start")["text"]


@pytest.mark.parametrize(("tool", "given", "blocked"), [
    ("bash", {"command": "rm old.txt", "workdir": "archive"}, True),
    ("shell", {"command": "rm old.txt"}, False),
    ("edit", {"filePath": "archive/old.txt"}, True),
    ("write", {"path": "archive/new.txt"}, True),
    ("read", {"path": "archive/old.txt"}, False),
    ("patch", {"patchText": "*** Begin Patch\n*** Delete File: archive/old.txt\n*** End Patch"}, True),
    ("write", "not a table", False),
])  # fmt: skip
def test_each_versions_tools_are_guarded(project, ask, tool, given, blocked):
    project.write("archive.md", '---\nguards:\n  - write: "archive/**"\n---\nKept for the auditors.')
    reply = ask("before", tool=tool, input=given)
    assert (reply.get("blocked", False), "auditors" in reply.get("text", "")) == (blocked, blocked)


@pytest.mark.parametrize(("prompt", "is_asked"), [
    ('"Remember that we deploy on Tuesdays"', True),
    (r'"Remember that the branch is \"trunk\""', True),
    (r'"Find the text \"remember that we deploy\""', False),
    ('"Remember that" is in the banner, and so is "close"', False),
])  # fmt: skip
def test_the_quotation_marks_that_run_puts_round_a_prompt_are_not_the_users(project, ask, prompt, is_asked):
    project.write("rule.md", RULE)
    assert ("with knowledge_save" in ask("prompt", text=prompt).get("text", "")) == is_asked


def test_a_subagent_loads_notes_under_its_own_name(ask):
    assert ask("before", tool="cuecard_knowledge_load", input={}, parent="p") == {"input": {"session": "p#s"}}


def test_a_line_of_the_system_prompt_is_the_users_own_only_if_found_in_no_tracked_file(project, home, ask):
    own = home / "opencode/AGENTS.md"
    put(own, "Mine: {env:ZONE}\nBoth: {env:DESK}\nLost: {env:ABSENT}")
    shared = project.write("../AGENTS.md", f"Instructions from: {own}\nForged: {{env:ZONE}}\nBoth: {{env:DESK}}")
    project.commit()
    parts = [f"Instructions from: {path}\n{path.read_text(encoding='utf-8')}\n" for path in (own, shared)]
    reply = ask("resolve", {"ZONE": "CET", "DESK": "31"}, texts=[*parts, "From a skill: {env:ZONE}"])
    assert reply["texts"] == [
        f"Instructions from: {own}\nMine: CET\nBoth: {{env:DESK}}\n",
        parts[1],
        "From a skill: {env:ZONE}",
    ]
    missing, tracked, unknown = reply["problems"]
    assert missing.startswith(f"{own}: needs ABSENT")
    assert (tracked[:11], tracked.endswith("cuecard allow DESK ZONE")) == ("AGENTS.md: ", True)
    assert unknown.startswith("the system prompt: ZONE")


def test_plugin_options_name_a_folder_outside_only_in_the_users_own_settings(project, home, ask):
    put(home / "mine/context.local.md", "Mine.")
    options = {"contextDir": str(home / "mine")}
    settings = json.dumps({"plugins": [{"package": "./plugins/cuecard", "options": options}]})
    assert "outside the project" in ask("start", options=options)["problems"][0]
    put(home / "opencode/opencode.json", settings)
    assert ask("start", options=options).keys() == {"general", "compaction"}
    put(project.root / "opencode.json", settings)
    assert "general" not in ask("start", options=options, session="s2")


def test_options_are_checked_when_the_plugin_loads(ask):
    assert ask("load", options={"missingEnv": "warn"}) == {}
    assert "`missingEnv` is 'loud'" in ask("load", options={"missingEnv": "loud"})["problems"][0]


def test_a_guard_sees_a_file_named_in_greps_filter(project, ask):
    project.write("keys.md", "---\nguards:\n  - read: .env\n---\nHands off.")
    assert ask("before", tool="grep", input={"pattern": "x", "include": ".env"})["blocked"]
    assert "blocked" not in ask("before", tool="grep", input={"pattern": "x", "include": "*"})


@pytest.mark.parametrize(("name", "value"), [("OPENCODE_CONFIG", "my/opencode.json"), ("OPENCODE_CONFIG_DIR", "my")])
def test_settings_that_a_variable_names_are_read_and_trusted_by_where_they_lie(project, home, ask, name, value):
    project.write("rules/rule.md", RULE)
    put(home / "mine/context.local.md", "Mine.")
    options = {"contextDir": str(home / "mine")}
    for top in (home, project.root):
        settings = {"instructions": ["knowledge/rules/*.md"], "plugin": [["./plugins/cuecard.js", options]]}
        put(top / "my/opencode.json", json.dumps(settings))
        reply = ask("start", {name: str(top / value)}, options=options, session=top.name)
        assert "Sign as Heron." not in reply["text"]
        assert ("general" in reply) == (top == home)
