"""The real Claude Code against a mock model: what the model is sent is the only evidence."""

import json
import os
import re
import time

import pytest
from support import daemon
from support.claude_code import ClaudeCode, run_claude
from support.mock_model import MockModel, ToolCall

MIGRATION = "Write a migration that drops the legacy column from the shipments table"
LOGGING = "Add logging to the label printer. Which log level should I use?"
IN_MAP = "The user keeps standards and know-how in 8 notes"
IN_MIGRATIONS = "SET lock_timeout = '3s'"
IN_LOGGING = "Logs are kept for 18 days"

pytestmark = pytest.mark.slow


def load(paths, **arguments):
    return ToolCall("mcp__cuecard__knowledge_load", {"paths": paths, **arguments})


@pytest.fixture
def say(engineering):
    """One turn in a project that `init` has set up. Gives the model, with the requests it got."""
    ClaudeCode.find()
    engineering.run("init", "--host", "claude-code", "--yes")

    def say(prompt, *args, steps=()):
        with MockModel(steps) as model:
            model.shown = run_claude(prompt, cwd=engineering.root, env=dict(os.environ), model=model, args=args)
        return model

    return say


@pytest.mark.parametrize("state", ["warm", "cold"])
def test_the_model_gets_the_map_and_the_right_note_and_no_note_for_an_unrelated_prompt(say, engineering, state):
    if state == "cold":
        engineering.run("daemon", "stop")
    model = say(MIGRATION, "--output-format", "stream-json", "--verbose")
    assert IN_MAP in model.text()
    assert IN_MIGRATIONS in model.text()
    assert IN_LOGGING not in model.text()
    assert "cuecard: database-migrations" in model.shown
    assert "cuecard: map of" in model.shown
    assert not re.search("cuecard: (map of|database-migrations)", json.dumps(model.requests))
    unrelated = say("What is the tallest mountain in Africa?").text()
    assert IN_MAP in unrelated
    assert unrelated.count("<cuecard>") == 1
    assert daemon.log() == ""


def test_a_note_is_not_repeated_in_a_session_until_it_is_compacted(say):
    say(MIGRATION)
    continued = say(MIGRATION, "--continue").text()
    assert (continued.count(MIGRATION), continued.count(IN_MAP), continued.count(IN_MIGRATIONS)) == (2, 1, 1)
    say("/compact", "--continue")
    compacted = say("Hello", "--continue").text()
    assert (compacted.count(IN_MAP), compacted.count(IN_MIGRATIONS)) == (1, 0)
    assert say(MIGRATION, "--continue").text().count(IN_MIGRATIONS) == 1


def test_the_tools_work_and_a_load_counts_as_delivered(say):
    search = ToolCall("mcp__cuecard__knowledge_search", {"query": "which log level"})
    model = say("Hello", steps=[search, load("logging"), load(["logging"]), load("logging", force=True)])
    assert "- logging: Logging" in model.text(-4)
    assert [model.text(turn).count(IN_LOGGING) for turn in (-3, -2, -1)] == [1, 1, 2]
    assert "logging is already in this context" in model.text(-2)
    assert say(LOGGING, "--continue").text().count(IN_LOGGING) == 2
    assert say(LOGGING).text().count(IN_LOGGING) == 1


def test_the_agents_own_read_or_cat_counts_as_delivered(say, engineering):
    read = ToolCall("Read", {"file_path": str(engineering.vault / "database-migrations.md")})
    say("Hello", steps=[read, ToolCall("Bash", {"command": "cat knowledge/logging.md"})])
    say(MIGRATION, "--continue")
    text = say(LOGGING, "--continue").text()
    assert (text.count(IN_MIGRATIONS), text.count(IN_LOGGING)) == (1, 1)
    reasons = {(d["id"], d["reason"].split(";")[0]) for r in engineering.json("ledger") for d in r["decisions"]}
    assert {("logging", "already in this context"), ("database-migrations", "already in this context")} <= reasons


def test_output_too_long_to_be_shown_does_not_count_as_delivered(say, engineering):
    engineering.write("../long.txt", "".join(f"line {number}\n" for number in range(20_000)))
    engineering.write("../short.txt", "".join(f"line {number}\n" for number in range(1000)))
    cat = ToolCall("Bash", {"command": "cat short.txt knowledge/logging.md long.txt"})
    assert IN_LOGGING not in say("Hello", steps=[cat]).text()
    assert IN_LOGGING in say(LOGGING, "--continue").text()


def test_a_subagent_has_its_own_ledger(say, engineering):
    task = {"description": "Look", "prompt": "Look", "subagent_type": "general-purpose", "run_in_background": False}
    steps = [ToolCall("Agent", task), load("database-migrations, logging"), "Seen.", load("logging")]
    model = say(MIGRATION, steps=steps)
    subagent, main = model.text(-3), model.text(-1)
    assert MIGRATION not in subagent
    assert [subagent.count(text) for text in (IN_MAP, IN_MIGRATIONS, IN_LOGGING)] == [1, 1, 1]
    assert [main.count(text) for text in (IN_MAP, IN_MIGRATIONS, IN_LOGGING)] == [1, 1, 1]
    assert [bool(record["agent"]) for record in engineering.json("ledger") if record["event"] == "load"] == [
        True,
        False,
    ]


def test_the_answer_after_a_refused_command_is_kept(say, engineering):
    said = "Printing labels needs your approval, so Docker Compose is untouched."

    def answer(_request):
        time.sleep(1)  # as a real model takes, in which the host writes its transcript
        return said

    model = say("Print the labels", steps=[ToolCall("Bash", {"command": "./print-labels --all"}), answer])
    assert "requires approval" in model.main[-1]
    assert said in engineering.run("recall", "printing labels approval").stdout
