import json
import sqlite3
from contextlib import closing

import pytest
from support.commands import as_json, invoke
from support.mcp_client import connected
from support.session import Session

from cuecard.doors.daemon.workspaces import Workspaces

PROMPT = "How do I restore a Postgres snapshot from the backups?"


@pytest.fixture
def stats(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CUECARD_MODEL", "none")

    return lambda *options: as_json("stats", *options[1:]) if "--json" in options else invoke("stats").stdout


@pytest.fixture
def session(project, stats):
    with closing(Workspaces(resident=True)) as desk:
        yield Session(desk, project, "s1")


@pytest.fixture
def engineering(engineering):
    engineering.write("backups.md", "---\nkeywords: [snapshot]\n---\n# Backups\nRun `just restore <id>`.\n")
    return engineering


def tokens(text):
    return -(-len(text.encode()) // 4)


def test_the_figures_are_what_the_host_was_really_given(engineering, stats, session):
    engineering.write("no-force.md", '---\nguards:\n  - command: "git push --force*"\n---\nUse revert.\n')
    told = [session.start(), session.prompt(PROMPT)]
    session.hook("PreToolUse", tool_name="Bash", tool_input={"command": "git push --force"})
    blocked = engineering.knowledge.ledger()[-1].tokens
    with connected(engineering) as tools:
        shown = [
            {"name": t.name, "description": t.description, "input_schema": t.input_schema}
            for t in tools.ask("list_tools").tools
        ]
        tool_tokens = tokens(json.dumps(shown, separators=(",", ":")) + tools.client.instructions)
    found = stats("--json")
    total = found["total"]
    assert total["spent"] == sum(map(tokens, told)) + blocked + tool_tokens
    assert total["overhead"] > tokens(told[0]) + tool_tokens
    assert (total["everything"], total["saved"]) == (0, -total["spent"])
    assert found["sessions"][0]["tokens"] == found["per_session"] == total
    assert found["top_notes"][0]["id"] == "backups"
    assert [(each["id"], each["blocks"]) for each in found["guard_blocks"]] == [("no-force", 1)]
    assert {each["event"] for each in found["hook_latency"] if each["median_ms"] > 0} >= {"start", "prompt"}
    assert found["note_tokens"] == sum(tokens(note.body) for note in engineering.knowledge.notes())
    assert f"{total['spent']:,}" in stats().partition("Spent")[2].splitlines()[0]


def test_subagents_and_compactions_pay_for_the_tools_again(engineering, stats, session):
    for name in ("s1", "s1#helper", "s2"):
        engineering.knowledge.context(PROMPT, name)
    session.start("compact")
    found = stats("--json")
    assert [(each["id"], each["contexts"]) for each in found["sessions"]] == [("s1", 3), ("s2", 1)]
    assert found["total"]["overhead"] > 4 * found["tool_tokens"]
    assert found["top_notes"][0]["deliveries"] == 3


def test_days_keeps_recent_sessions_and_latency_is_a_percentile(engineering, stats, home):
    for session in ["old"] + ["new"] * 20:
        engineering.knowledge.context("hello", session)
    with closing(sqlite3.connect(next(home.rglob("ledger.sqlite")))) as ledger, ledger:
        ledger.execute("UPDATE records SET milliseconds = number - 1")
        ledger.execute("UPDATE records SET at = '2020-01-01T00:00:00+00:00' WHERE session = 'old'")
    assert len(stats("--json")["sessions"]) == 2
    found = stats("--json", "--days", "7")
    assert [each["id"] for each in found["sessions"]] == ["new"]
    assert found["hook_latency"] == [{"event": "prompt", "count": 20, "median_ms": 10.5, "p95_ms": 19}]


def test_with_no_session_it_says_what_to_do(project, stats):
    assert project.found("a search is no session") == []
    assert len(project.knowledge.ledger()) == 1
    assert "cuecard init" in stats()
    assert "0 tokens" not in stats()
    assert stats("--json")["total"] == dict.fromkeys(("delivered", "overhead", "spent", "everything", "saved"), 0)


def test_the_answer_to_a_search_is_a_cost(engineering, session, stats):
    session.start()
    before = stats("stats", "--json")["total"]["spent"]
    reply = session.reply("PreToolUse", tool_name="mcp__cuecard__knowledge_search", tool_input={"query": "backups"})
    with connected(engineering) as tools:
        answer = tools.search(**json.loads(reply)["hookSpecificOutput"]["updatedInput"])
    assert stats("stats", "--json")["total"]["spent"] - before == pytest.approx(len(answer.encode()) / 4, abs=1)
