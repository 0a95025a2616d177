"""Checks in every real host: the agent is told the line, and is sent back once at a commit and once at the end."""

from itertools import pairwise

import pytest
from support import daemon
from support.claude_code import ClaudeCode
from support.codex import Codex
from support.copilot import Copilot
from support.gemini import Gemini
from support.mock_model import SUBTASK, MockModel, ToolCall
from support.opencode import OpenCode1, OpenCode2
from support.working import checked

PROMPT, RULE = "From now on, always sketch a printer before you build it", "Give each TODO an owner."
TOLD, AT_COMMIT, AT_END = "What you just added breaks", "The call did not run", "Before you finish, see to"
EARLY, FINAL = "The printer is sketched, with its spool.", "I left the markers, since their owners are unknown."
ASKED = "in their words with knowledge_save"
LINE = "cuecard: sent the agent back for owners"

pytestmark = [pytest.mark.slow, daemon.posix_only]


@pytest.fixture
def model():
    with MockModel() as model:
        yield model


def set_up(driver, project, model):
    project.write("owners.md", checked("added: TODO", text=RULE))
    project.write("../src/old.txt", "TODO old\nspool\n")
    project.git("config", "user.name", "t")
    project.git("config", "user.email", "t@example.invalid")
    host = driver(project.root, model)
    project.run("init", "--host", host.host, "--yes")
    host.approve()
    project.commit()
    daemon.warm(project)
    return host


def stubborn(host):
    """Each step of an agent that mends nothing, with what it is told next."""
    commit = host.shell("git add -A && git commit -m Sketch")
    return [
        (host.write("src/new.txt", "TODO one"), {TOLD, "src/new.txt:1"}),
        (host.edit("src/old.txt", "spool", "TODO two"), {TOLD, "src/old.txt:2"}),
        (host.shell("echo TODO three | dd of=src/shell.txt"), {TOLD, "src/shell.txt:1"}),
        (commit, {AT_COMMIT, "src/new.txt:1", "src/old.txt:2", "src/shell.txt:1"}),
        (commit, set()),
        (host.write("src/late.txt", "TODO four"), {TOLD, "src/late.txt:1"}),
        (EARLY, {AT_END, "src/new.txt:1", "src/old.txt:2", "src/shell.txt:1", "src/late.txt:1"}),
        (host.write("src/last.txt", "TODO five"), {TOLD, "src/last.txt:1"}),
    ]


def assert_held_twice_in_one_turn(project, model, script):
    watched = {"src/old.txt:1", *(phrase for _, due in script for phrase in due)}
    told = [{each for each in watched if new.count(each) > old.count(each)} for old, new in pairwise(model.main)]
    assert told == [due for _, due in script]
    assert RULE in model.main[1]
    assert model.main[0].count(ASKED) == model.main[-1].count(ASKED) == 1
    assert project.git("log", "--format=%s").split() == ["Sketch", "Change"]
    knowledge = project.knowledge
    daemon.wait_for(lambda: any(FINAL in each.text for each in knowledge.observations(source="answer")))
    assert [each.text for each in knowledge.observations(source="prompt")] == [PROMPT]
    assert [events(project).count(name) for name in ("start", "prompt", "hold")] == [1, 1, 2]
    assert daemon.log() == ""


def events(project):
    return [record.event for record in project.knowledge.ledger()]


@pytest.mark.parametrize("driver", [ClaudeCode, Codex, Copilot, Gemini, OpenCode2])
def test_an_agent_that_mends_nothing(driver, project, model):
    host = set_up(driver, project, model)
    script = stubborn(host)
    shown = host.say(PROMPT, [*(step for step, _ in script), FINAL])
    assert FINAL in shown
    assert driver not in (Copilot, Gemini) or LINE in shown  # the others show no such line without a screen
    assert_held_twice_in_one_turn(project, model, script)


def test_opencode_1_sends_back_an_agent_that_mends_nothing_but_not_one_that_was_stopped(project, model):
    host = set_up(OpenCode1, project, model)
    script = stubborn(host)
    with host.serving() as session:
        model.script([*(step for step, _ in script), FINAL])
        session.prompt(PROMPT, system="Answer as a heron.")
        assert session.toasts_until_idle().count(LINE) == session.toasts_until_idle().count(LINE) == 1
        assert_held_twice_in_one_turn(project, model, script)
        assert "Answer as a heron." in model.main[-1]

        project.write("../show.sh", "echo Narwhal33x")
        session.user_runs("sh show.sh")  # no other run has a server, which this needs
        model.script(["The ledger opens with Narwhal33x."])
        session.prompt("What does the ledger open with?")
        daemon.wait_for(lambda: "The ledger opens with [masked]." in [e.text for e in project.knowledge.observations()])
        session.toasts_until_idle()

        model.script([host.write("src/stopped.txt", "TODO six"), lambda _: session.abort() or "Too late."])
        session.prompt("Go on")
        session.toasts_until_idle()
        session.close()
    assert "src/stopped.txt:1" in model.main[1]
    assert (len(model.main), events(project).count("hold")) == (2, 2)


def test_a_correction_in_claude_code_becomes_a_rule_that_holds_codex_and_ci(project, model):
    mistake, rule = "requests.get = Mock()", "Never mock the HTTP request. Use the fake server."
    project.write("../tests/test_rates.py", "import requests\n\nserver = None\n")
    claude, codex = ClaudeCode(project.root, model), Codex(project.root, model)
    project.run("init", "--host", "claude-code", "--host", "codex", "--yes")
    codex.approve()
    project.commit()
    daemon.warm(project)

    claude.say("Test the quotes", [claude.write("tests/test_quotes.py", mistake), "The request is mocked."])
    check = {"added": r"requests\.\w+ = Mock", "paths": ["tests/**"]}
    save = claude.tool("knowledge_save", title="No HTTP mocks", content=rule, scope="project", checks=[check])
    assert ASKED not in model.main[-1]
    claude.say("no, we never mock the HTTP request here", [save, claude.shell("rm tests/test_quotes.py")], resume=True)
    assert ASKED in model.main[0]
    project.commit()
    project.run("check", "--since", "HEAD~")

    codex.say("Test the rates", [codex.edit("tests/test_rates.py", "server = None", mistake), EARLY, FINAL])
    _, after_edit, sent_back = model.main
    assert "tests/test_rates.py:3" in after_edit.partition(TOLD)[2]
    assert rule in after_edit
    assert "tests/test_rates.py:3" in sent_back.partition(EARLY)[2].partition(AT_END)[2]
    assert "tests/test_rates.py:3" in project.run("check", "--since", "HEAD", status=1).stdout


def test_a_subagent_in_a_worktree_of_its_own_is_held_at_its_end(project, model):
    host = set_up(ClaudeCode, project, model)
    [call] = host.delegate(SUBTASK)
    isolated = ToolCall(call.name, call.input | {"isolation": "worktree"})
    host.say("go", [isolated], [host.shell("echo TODO > new.txt"), EARLY, FINAL])
    assert [AT_END in request for request in model.subagent] == [False, False, True]
    assert AT_END not in model.main[-1] and FINAL in model.main[-1]
