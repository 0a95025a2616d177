"""Attachments, plans, searches, edits and subagents' tasks, in payloads of the shapes that the real hosts send."""

import json
import re
import time
from contextlib import closing
from datetime import UTC, datetime
from importlib import import_module

import pytest
from support.driver import put

from cuecard import hosts
from cuecard.doors import projects
from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.events import AfterTool, BeforeTool, takes_text
from cuecard.system.transport import request

HOSTS = ("claude-code", "codex", "gemini", "opencode")
STENCILS, CRATES = "Stencils are 62 mm wide.", "Only the night shift seals a crate."
TODO, DONE = "Add logging to the label printer", "Weigh the parcels"
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n-old\n+new\n+newer\n*** End Patch"
PAYLOADS = {
    "claude-code": ("UserPromptSubmit", "PreToolUse", "PostToolUse"),
    "codex": ("UserPromptSubmit", "PreToolUse", "PostToolUse"),
    "gemini": ("BeforeAgent", "BeforeTool", "AfterTool"),
}


def todos(key):
    return [{key: DONE, "status": "completed"}, {key: TODO, "status": "pending"}]


PLANS = [
    ("claude-code", "ExitPlanMode", {"plan": TODO}),
    ("claude-code", "TodoWrite", {"todos": todos("content")}),
    ("claude-code", "TaskCreate", {"subject": TODO, "description": ""}),
    ("codex", "update_plan", {"plan": todos("step")}),
    ("gemini", "write_todos", {"todos": todos("description")}),
    ("gemini", "update_topic", {"strategic_intent": TODO}),
    ("opencode", "todowrite", {"todos": todos("content")}),
]
SEARCHES = [
    ("claude-code", "Grep", {"pattern": r"\blog level\b"}),
    ("claude-code", "Bash", {"command": "grep -rn -A2 'log level' . | grep -v test"}),
    ("codex", "Bash", {"command": "cd . && rg -n -g '!dist' -e 'log level' src"}),
    ("gemini", "grep_search", {"pattern": "log level"}),
    ("gemini", "run_shell_command", {"command": "git grep -n 'log level'"}),
    ("opencode", "grep", {"pattern": r"log\slevel"}),
]


class Host:
    def __init__(self, name, project, desk):
        self.name, self.project, self.desk = name, project, desk

    def payload(self, event, **fields):
        root = str(self.project.root)
        if self.name == "opencode":
            return json.dumps({"event": event, "directory": root, "user_folder": root, "session": "s", **fields})
        return json.dumps({"hook_event_name": event, "session_id": "s", "cwd": root, **fields})

    def send(self, payload):
        now = time.time()
        return self.desk.hook(
            request("hook", host=self.name, payload=payload.encode(), began=now, deadline=now + 60)
        ).decode()

    def prompt(self, text, **fields):
        if self.name == "opencode":
            return self.send(self.payload("prompt", text=text, **fields))
        return self.send(self.payload(PAYLOADS[self.name][0], prompt=text, **fields))

    def call(self, tool, given, response=None):
        """The payloads before and after a call, if the hooks that `init` registers get them."""
        if self.name == "opencode":
            return [self.payload(event, tool=tool, input=given, exit=0) for event in ("before", "after")]
        matchers = import_module(f"cuecard.hosts.{self.name.replace('-', '_')}.setup").HOOKS.matchers
        events = (event for event in PAYLOADS[self.name][1:] if re.search(matchers[event], tool))
        return [self.payload(event, tool_name=tool, tool_input=given, tool_response=response or {}) for event in events]

    def events(self, *call):
        reports = (hosts.named(self.name).parse(payload.encode(), {}) for payload in self.call(*call))
        located = (projects.located(report.caller, event, "", {})[1] for report in reports for event in report.events)
        return [event for event in located if isinstance(event, BeforeTool | AfterTool)]

    def intents(self, *call):
        """Those that come with an event at which the host passes on text."""
        return {event.call.intent for event in self.events(*call) if takes_text(event)}


@pytest.fixture
def host(engineering):
    engineering.write("stencils.md", f'---\npaths: ["*.zpl"]\n---\n{STENCILS}\n')
    for name in ("box.zpl", "big box.zpl", "../other.zpl"):
        put(engineering.root / name, "")
    with closing(Workspaces(resident=True)) as desk:
        yield lambda name: Host(name, engineering, desk)


@pytest.mark.parametrize("name", HOSTS)
def test_a_file_attached_with_an_at_sign_brings_its_notes(host, name):
    assert STENCILS not in host(name).prompt("ask me@box.zpl about @gone.zpl and @../other.zpl")
    assert STENCILS in host(name).prompt("fix @box.zpl")


def test_a_mention_as_people_type_it(host, engineering):
    mentions = [
        "(@box.zpl).",
        "@./box.zpl#L1-2,",
        "@box.zpl:3?",
        '@"big box.zpl"',
        r"@big\ box.zpl",
    ]
    for mention in [*mentions, "`@box.zpl`", f"@{engineering.root}/box.zpl"]:
        assert STENCILS in engineering.knowledge.context(f"fix {mention} now").text, mention
    assert not engineering.knowledge.context("@\0 @\ud800 @" + "a/" * 5000).notes


@pytest.mark.parametrize(
    ("name", "text", "fields"),
    [
        ("codex", 'fix "big box.zpl"', {}),
        ("codex", "fix box.zpl.", {}),
        ("codex", "# Files mentioned by the user:\n\n## box: ROOT/box.zpl\n\n## My request for Codex:\nfix it", {}),
        (
            "gemini",
            "fix @box\n--- Content from referenced files ---\nContent from @box.zpl:\n\n--- End of content ---",
            {},
        ),
        ("opencode", "fix it", {"files": ["box.zpl"]}),
    ],
)
def test_a_file_that_the_host_attaches_brings_its_notes(host, engineering, name, text, fields):
    assert STENCILS in host(name).prompt(text.replace("ROOT", str(engineering.root)), **fields)


def test_the_text_of_a_file_that_opencode_2_attaches_is_no_part_of_the_prompt(host, engineering):
    host("opencode").prompt('fix the walrus\n\n<file name="pay.csv">\nAda,91000\n</file>')
    assert [record.prompt for record in engineering.knowledge.ledger("s")] == ["fix the walrus"]


@pytest.mark.parametrize(("name", "tool", "given"), PLANS)
def test_a_plan_says_what_is_still_to_do(host, name, tool, given):
    assert host(name).intents(tool, given) == {TODO}


def test_opencode_2s_words_to_a_subagent_are_no_part_of_its_task(host, engineering):
    host("opencode").prompt("You are a subagent spawned by another session.\nfix the walrus", parent="p")
    assert [record.prompt for record in engineering.knowledge.ledger("p")] == ["fix the walrus"]


def test_a_plan_is_the_one_that_the_user_approved(host, tmp_path):
    put(tmp_path / "plan.md", TODO)
    approved = {"returnDisplay": f"Plan approved: {tmp_path / 'plan.md'}"}
    assert host("gemini").intents("exit_plan_mode", {"plan_filename": "plan.md"}, approved) == {TODO}
    assert host("claude-code").intents("ExitPlanMode", {"plan": DONE}, {"plan": TODO}) == {TODO}


@pytest.mark.parametrize(("name", "tool", "given"), SEARCHES)
def test_a_search_says_what_is_sought(host, name, tool, given):
    assert host(name).intents(tool, given) == {"log level"}


@pytest.mark.parametrize(
    ("name", "tool", "given"),
    [
        ("claude-code", "Glob", {"pattern": "*.sql"}),
        ("claude-code", "Bash", {"command": "find . -type f -name '*.sql'"}),
        ("codex", "Bash", {"command": "rg --files -g '*.sql' db"}),
        ("gemini", "glob", {"pattern": "*.sql"}),
        ("opencode", "glob", {"pattern": "*.sql"}),
    ],
)
def test_a_search_by_name_says_what_is_sought(host, name, tool, given):
    assert host(name).intents(tool, given) == {"*.sql"}


@pytest.mark.parametrize(
    ("name", "tool", "given"),
    [
        ("claude-code", "Edit", {"file_path": "a.py", "old_string": "old", "new_string": "new\nnewer"}),
        ("claude-code", "Write", {"file_path": "a.py", "content": "new\nnewer"}),
        ("claude-code", "NotebookEdit", {"notebook_path": "a.ipynb", "new_source": "new\nnewer"}),
        ("codex", "apply_patch", {"command": PATCH}),
        ("gemini", "replace", {"file_path": "a.py", "old_string": "old", "new_string": "new\nnewer"}),
        ("gemini", "write_file", {"file_path": "a.py", "content": "new\nnewer"}),
        ("opencode", "edit", {"path": "a.py", "oldString": "old", "newString": "new\nnewer"}),
        ("opencode", "write", {"filePath": "a.py", "content": "new\nnewer"}),
        ("opencode", "patch", {"patchText": PATCH.replace("\n", "\r\n")}),
    ],
)
def test_an_edit_has_its_new_text_before_and_after(host, name, tool, given):
    assert [[new for _, new in event.call.edits] for event in host(name).events(tool, given)] == [["new\nnewer"]] * 2


@pytest.mark.parametrize(
    "command", ["cat F", "sed -n '1,200p' F", "nl -ba F | sed -n '5,9p'", "head -n 5 F", "bash -lc 'rg -n x F'"]
)
def test_codex_reads_with_its_shell(host, command):
    before, _ = host("codex").call("Bash", {"command": command.replace("F", "box.zpl")})
    assert STENCILS in host("codex").send(before)


@pytest.mark.parametrize("name", HOSTS)
def test_another_servers_file_tool_brings_the_files_notes(host, name):
    tool = {"gemini": "mcp_fs_write_file", "opencode": "fs_write_file"}.get(name, "mcp__fs__write_file")
    replies = map(host(name).send, host(name).call(tool, {"path": "box.zpl", "content": "62"}))
    assert "".join(replies).count(STENCILS) == 1


@pytest.mark.parametrize(
    ("name", "tool", "response"),
    [
        ("gemini", "run_shell_command", {"llmContent": "Command moved to background"}),
        ("gemini", "mcp_terminal_run", {}),
        ("opencode", "terminal_run", {}),
    ],
)
def test_a_call_that_has_run_is_not_refused(host, engineering, name, tool, response):
    engineering.write("crates.md", f"---\nguards:\n  - command: seal\n    pause: true\n---\n{CRATES}\n")
    before, after = host(name).call(tool, {"command": "seal"}, response)
    assert "Paused" not in host(name).send(after)
    assert "Paused" in host(name).send(before)


def launch(number, task):
    call = {"type": "tool_use", "id": f"toolu_{number}", "name": "Agent", "input": {"prompt": task}}
    return {"type": "assistant", "timestamp": datetime.now(UTC).isoformat(), "message": {"content": [call]}}


def write_rows(path, *rows):
    put(path, "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


def test_a_claude_code_subagent_gets_its_own_task_and_never_anothers(host, tmp_path):
    claude, main = host("claude-code"), tmp_path / "s.jsonl"

    def send(event, agent, **fields):
        own = {"agent_id": agent, "agent_type": "general-purpose", "transcript_path": str(main)}
        return claude.send(claude.payload(event, **own, **fields))

    write_rows(main, launch(1, "fix @box.zpl"), launch(2, "count the otters"))
    assert STENCILS not in send("SubagentStart", "a")
    write_rows(tmp_path / "s/subagents/agent-a.jsonl", {"type": "user", "message": {"content": "fix @box.zpl"}})
    assert STENCILS in send("PreToolUse", "a", tool_name="Bash", tool_input={"command": "pwd"})
    write_rows(tmp_path / "s/subagents/agent-b.meta.json", {"toolUseId": "toolu_2"})
    assert STENCILS in send("SubagentStart", "c")


def test_gemini_pauses_again_after_a_compression_of_which_no_hook_has_told(host, engineering, tmp_path):
    engineering.write("crates.md", f"---\nguards:\n  - command: seal\n    pause: true\n---\n{CRATES}\n")
    gemini, path = host("gemini"), tmp_path / "s.jsonl"
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "seal"}, "transcript_path": str(path)}

    def twice():
        replies = [gemini.send(gemini.payload("BeforeTool", **call)) for _ in range(2)]
        return [CRATES in reply for reply in replies]

    assert twice() == [True, False]
    thanks = {"type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]}
    summary = {"type": "user", "content": [{"text": "Summary"}]}
    now = datetime.now(UTC).isoformat()
    write_rows(path, summary, {"timestamp": now} | thanks, {"type": "gemini"})
    assert twice() == [True, False]


@pytest.mark.parametrize(("name", "tool", "given"), [*PLANS, *SEARCHES])
def test_a_plan_or_a_search_brings_the_rule_that_it_calls_for(host, name, tool, given):
    agent = host(name)
    assert "logging (excerpt)" not in agent.prompt("fix the bug")
    assert "logging (excerpt)" in "".join(map(agent.send, agent.call(tool, given)))
