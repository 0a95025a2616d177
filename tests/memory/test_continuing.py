"""Work goes on after a compaction, and in the next session."""

import os
import re
import time

import pytest

FACTS = ("Move billing to Stripe", "billing/pay.py", "KeyError: 'currency'", "To do: webhooks")


def work(agent):
    agent.prompt("Move billing to Stripe")
    agent.todos(client="in_progress", webhooks="pending")
    agent.edit("billing/pay.py", "paypal", "stripe")
    agent.todos(client="completed", webhooks="pending")
    agent.fail("pytest", "E   KeyError: 'currency'\n1 failed")
    return agent


def test_compaction_is_given_the_working_state_and_it_comes_back_with_the_map_and_rules(project, session):
    project.write("rule.md", "---\nalways: true\n---\nNever push to main.")
    agent = work(session("s1"))
    summary, after = agent.hook("PreCompact", trigger="auto"), agent.start("compact")
    assert [fact for fact in FACTS if fact not in summary or fact not in after] == []
    assert "To do: client" not in summary + after
    assert "Never push to main" in after
    assert "knowledge_search" in after


def test_the_summary_is_bounded_keeps_the_newest_and_counts_the_rest(project, session, monkeypatch):
    assert session("s1").hook("PreCompact", trigger="auto") == ""
    for day in range(1, 29):
        project.write(f"m{day}.md", f"---\ntype: memory\ncreated: 2026-02-{day:02}\n---\nFact {day} is worth keeping.")
    monkeypatch.setenv("CUECARD_SUMMARY_TOKENS", "80")
    summary = session("s1").hook("PreCompact", trigger="auto")
    assert len(summary.encode()) <= 320
    assert "Fact 28" in summary
    assert f"{28 - summary.count('Fact')} more memories" in summary


def test_the_next_session_on_the_branch_goes_on_in_any_host(project, session):
    project.commit()
    first = work(session("s1"))
    session("chat").prompt("What is a monad?")
    told = session("s2", "codex").start()
    assert [fact for fact in (*FACTS, "in claude-code") if fact not in told] == []
    assert first.start("resume") == ""
    [handoff] = project.knowledge.handoffs()
    assert (handoff.summary, handoff.files_modified, handoff.pending[0]) == (FACTS[0], (FACTS[1],), "webhooks")
    project.git("switch", "-qc", "other")
    assert session("s3").start() == ""


def test_a_saved_handoff_stands_in_for_the_made_one(project, session):
    work(session("s1"))
    project.knowledge.save_handoff("Half moved", pending=["ask finance"])
    told = session("s2").start()
    assert "ask finance" in told
    assert "webhooks" not in told


def test_finished_work_is_not_handed_on(session):
    agent = work(session("s1"))
    agent.todos(webhooks="completed")
    agent.run("pytest", "1 passed")
    assert "billing/pay.py" in session("s2").start()
    agent.run("git commit -am 'Use Stripe'")
    assert session("s3").start() == ""


def really_work(project, session):
    project.write("../pay.py", "use(paypal)\n")
    project.commit()
    (agent := session("s1")).prompt("Move billing to Stripe")
    for name, old, new in (("pay.py", "use(paypal)", "use(stripe)"), ("hooks.py", "", "listen()")):
        project.write(f"../{name}", f"{new}\n")
        agent.edit(name, old, new)
    agent.fail("pytest", "E   KeyError: 'currency'\n1 failed")
    assert "Files changed: hooks.py, pay.py" in session("s2").start()
    return agent


@pytest.mark.parametrize("commands", ["add -A; commit -m Pay", "reset --hard; clean -fd", "stash -u"])
def test_work_that_was_committed_or_discarded_in_a_terminal_is_not_handed_on(project, session, commands):
    really_work(project, session)
    for command in commands.split(";"):
        project.git(*command.split())
    assert session("s3").start() == ""
    assert project.knowledge.handoffs() == []


def test_only_what_is_still_open_is_handed_on(project, session):
    really_work(project, session).todos(webhooks="pending")
    project.git("commit", "-am", "Pay")
    assert "Files changed: hooks.py\n" in session("s3").start()
    project.commit()
    told = session("s4").start()
    assert ("To do: webhooks" in told, "Files changed" in told) == (True, False)


def test_work_from_a_wrong_clock_does_not_win(project, session, monkeypatch):
    next_year = time.time() + 365 * 86_400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: next_year)
        session("ahead").todos(teleport="pending")
    saved = project.knowledge.save_handoff("From next year", pending=["levitate"]).path
    saved.write_text(re.sub(r"created: \W?\d{4}", "created: 2999", saved.read_text("utf-8")), "utf-8")
    os.utime(saved, (time.time() - 60,) * 2)
    work(session("s1"))
    told = session("s2").start()
    assert ("webhooks" in told, "teleport" in told) == (True, False)
    project.knowledge.save_handoff("Half moved", pending=["ask finance"])
    told = session("s3").start()
    assert ("ask finance" in told, "levitate" in told) == (True, False)
    assert project.knowledge.handoffs()[0].summary == "Half moved"
