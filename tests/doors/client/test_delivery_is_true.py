"""A note counts as delivered only while the conversation holds it."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import daemon
from support.project import LAUNCHER
from support.session import stored_bytes

ASK = "what belongs in audit_trail?"
IN_LOGGING = "Logs are kept for 18 days"
IN_MAP = "The user keeps standards and know-how in"
MODES = pytest.mark.parametrize("env", [{}, {"CUECARD_DAEMON": "0"}], ids=["daemon", "no daemon"])

pytestmark = pytest.mark.slow


class Chat:
    """Sends hooks, and writes the transcript as Claude Code does."""

    def __init__(self, project, name="s", rows=()):
        self.project, self.name, self.path, self.leaf = project, name, project.root.parent / f"{name}.jsonl", None
        self.rows = []
        for row in rows:
            self.add(**{key: value for key, value in row.items() if key not in ("uuid", "parentUuid")})

    def add(self, **row):
        self.rows.append({"parentUuid": self.leaf, "uuid": f"{self.name}-{len(self.rows)}", **row})
        self.leaf = self.rows[-1]["uuid"]
        with self.path.open("a", encoding="utf-8") as file:
            print(json.dumps(self.rows[-1]), file=file)

    def hook(self, event, before=None, kept=True, **fields):
        text = self.project.told(event, session=self.name, transcript_path=str(self.path), **fields)
        if before:
            self.add(type="user", message={"content": before})
        if text and kept:
            self.add(type="attachment", attachment={"type": "hook_additional_context", "content": [text]})
        return text

    def ask(self, prompt, **options):
        text = self.hook("UserPromptSubmit", prompt, prompt=prompt, **options)
        self.add(type="assistant", message={"content": [{"type": "text", "text": "Done."}]})
        return text


def unheard(project, event, env, **fields):
    """A hook whose host has stopped listening."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*LAUNCHER, "hook", "claude-code"], env=os.environ | env, **pipes) as hook:
        hook.stdout.close()
        payload = {"hook_event_name": event, "session_id": "s1", "cwd": str(project.root), **fields}
        hook.stdin.write(json.dumps(payload).encode())


@MODES
def test_an_answer_that_the_host_never_read_is_given_again(engineering, env):
    unheard(engineering, "SessionStart", env)
    unheard(engineering, "UserPromptSubmit", env, prompt=ASK)
    second, third = (engineering.told("UserPromptSubmit", prompt=ASK, env=env) for _ in range(2))
    assert (second.count(IN_MAP), second.count(IN_LOGGING), third) == (1, 1, "")
    given = [d["id"] for record in engineering.json("ledger") for d in record["decisions"] if d["outcome"] == "note"]
    assert given == ["logging"]


@daemon.posix_only
def test_a_daemon_that_is_killed_after_it_has_recorded_an_answer_costs_no_note(engineering):
    process = daemon.warm(engineering)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": str(engineering.root), "prompt": ASK}
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with pytest.raises(BlockingIOError):  # a full pipe holds the hook back just before the host has its answer
        os.write(writing, b" " * 4_000_000), os.write(writing, b" ")
    os.set_blocking(writing, True)
    with subprocess.Popen([*LAUNCHER, "hook", "claude-code"], **pipes | {"stdout": writing}) as hook:
        hook.stdin.write(json.dumps(payload).encode())
        hook.stdin.close()
        daemon.wait_for(lambda: engineering.knowledge.ledger("s1"))
        os.kill(process, signal.SIGKILL)
        hook.kill()
    os.close(reading), os.close(writing)
    assert IN_LOGGING in engineering.told("UserPromptSubmit", prompt=ASK)


@MODES
def test_an_answer_that_the_transcript_lacks_is_given_again(engineering, env):
    chat = Chat(engineering)
    assert [IN_LOGGING in chat.ask(ASK, kept=kept, env=env) for kept in (False, True, True)] == [True, True, False]


def test_a_rewind_that_shows_only_after_its_prompt_is_made_up_for_at_the_next_tool(engineering):
    chat = Chat(engineering)
    chat.ask("Hello")
    greeted = chat.leaf
    assert IN_LOGGING in chat.ask(ASK)
    chat.leaf = greeted
    assert chat.ask(ASK) == ""
    listing = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert [IN_LOGGING in chat.hook("PreToolUse", **listing) for _ in range(2)] == [True, False]
    assert chat.ask(ASK) == ""


def test_the_agents_own_read_is_rewound_too_but_not_by_tool_calls_side_by_side(engineering):
    chat = Chat(engineering)
    chat.ask("Hello")
    greeted = chat.leaf
    chat.ask("Look around")
    calling = chat.leaf
    read = {"tool_name": "Read", "tool_input": {"file_path": str(engineering.vault / "logging.md")}}
    chat.hook("PostToolUse", tool_use_id="a", **read)
    for call in "ab":
        chat.leaf = calling
        chat.add(type="user", message={"content": [{"type": "tool_result", "tool_use_id": call, "content": "…"}]})
    assert chat.ask(ASK) == ""
    chat.leaf = greeted
    chat.ask("Hello again")
    assert IN_LOGGING in chat.ask(ASK)


def test_a_session_that_inherits_a_conversation_is_told_only_the_rest(engineering):
    first = Chat(engineering)
    first.hook("SessionStart", source="startup")
    first.ask("Hello")
    greeting = list(first.rows)
    first.ask(ASK)
    for name, rows, is_told in (("all", first.rows, False), ("part", greeting, True)):
        fork = Chat(engineering, name, rows)
        assert fork.hook("SessionStart", source="fork") == ""
        assert (IN_LOGGING in fork.ask(ASK)) == is_told


def test_clear_does_not_bring_back_the_task(engineering):
    engineering.hook("UserPromptSubmit", prompt="Rename the shipping module to dispatch")
    todos = [{"content": "Rename the imports", "status": "pending"}]
    engineering.hook("PostToolUse", tool_name="TodoWrite", tool_input={"todos": todos})
    assert "Rename" not in engineering.told("SessionStart", session="s2", source="clear")
    assert "Rename" in engineering.told("SessionStart", session="s3", source="startup")


@pytest.mark.parametrize(("source", "worker", "has_task"), [("clear", "s0", False), ("compact", "s1", True)])
def test_a_start_that_is_made_up_for_keeps_its_cause(engineering, source, worker, has_task):
    engineering.hook("UserPromptSubmit", session=worker, prompt="Rename the shipping module to dispatch")
    todos = [{"content": "Rename the imports", "status": "pending"}]
    engineering.hook("PostToolUse", session=worker, tool_name="TodoWrite", tool_input={"todos": todos})
    unheard(engineering, "SessionStart", {}, source=source)
    told = engineering.told("UserPromptSubmit", prompt=ASK)
    assert (IN_MAP in told, "Rename the imports" in told) == (True, has_task)
    assert engineering.told("UserPromptSubmit", prompt=ASK) == ""


@pytest.mark.parametrize("kept", [0, 4096], ids=["overwritten", "cut short"])
def test_mutes_outlive_a_damaged_ledger(engineering, kept):
    for command, note in (("mute", "logging"), ("mute", "testing"), ("unmute", "testing")):
        engineering.run(command, note, CUECARD_DAEMON="0")
    [ledger] = Path(os.environ["CUECARD_HOME"]).rglob("ledger.sqlite")
    ledger.write_bytes(ledger.read_bytes()[:kept] + b"garbage" * 999)
    assert IN_LOGGING not in engineering.json("context", ASK, "--session", "s")["text"]
    assert engineering.json("context", "write a test for the parser")["notes"][0]["id"] == "testing"


@pytest.mark.parametrize("setting", ["capture = false", "skip_tools = ['prompt', 'Bash']"])
def test_the_ledger_keeps_no_prompt_or_command_that_capture_would_not(project, setting):
    project.write("a.md", "---\nguards:\n  - command: git push\n---\n# Branches\n\nThe marmalade branch is frozen.\n")
    project.write("../.cuecard/config.toml", setting)
    daemon.warm(project)
    assert "frozen" in project.told("UserPromptSubmit", prompt="is the MarmalaDe branch frozen for zanzibar?")
    assert "deny" in str(project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push kumquat"}))
    project.run("search", "xylophonist")
    assert "marmalade" not in str(project.json("ledger")).lower()
    assert [word for word in (b"zanzibar", b"kumquat", b"xylophonist") if word in stored_bytes()] == []


def test_cues_and_search_see_what_masking_hides_from_the_stores(project):
    project.write("../.env", "ADMIN_PASSWORD=quokka-vault-7731\n")
    project.write("cued.md", "---\nkeywords: [quokka-vault-7731]\n---\nRotate it first.\n")
    project.write("found.md", "# Vaults\n\nquokka-vault-7731 is retired.\n")
    told = project.json("context", "log in to quokka-vault-7731", "--session", "s")
    assert {note["id"] for note in told["notes"]} == {"cued", "found"}
    [record] = project.json("ledger")
    assert "quokka" not in str([record["prompt"], *(d for d in record["decisions"] if d["id"] == "found")])


@pytest.mark.parametrize(
    "wrapped",
    [
        "{typed}\n--- Content from referenced files ---\nContent from @a.yaml:\n{file}\n--- End of content ---",
        "{typed}\n--- Content from referenced files ---\n--- End of content ---\n{file}\n--- End of content ---",
        "{typed}\n--- Content from referenced files ---\n{file}",
        "<ide_selection>The user selected {file}</ide_selection>\n{typed}",
        '{typed}\n<context ref="file:///a.yaml">\n{file}\n</context>',
        "# Context from my IDE setup:\n\n## Active selection of the file:\n{file}\n## My request for Codex:\n{typed}",
    ],
)
def test_only_what_the_user_typed_is_a_prompt(project, wrapped):
    typed = "Why does the <context> element break the invoice parser?"
    project.hook("UserPromptSubmit", prompt=wrapped.format(typed=typed, file="owner: Marisol Quennell"))
    assert [each["text"] for each in daemon.wait_for(lambda: project.json("recall"))] == [typed]
    assert b"Quennell" not in stored_bytes()
