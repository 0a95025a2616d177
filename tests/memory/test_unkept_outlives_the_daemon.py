"""Whichever process stores a text, it loses what it repeats of output that was not kept."""

import time
from itertools import product

import pytest
from support import daemon
from support.session import stored_bytes

from cuecard.memory.store import Store
from cuecard.system.project import Project

SHOWN = {
    "command": ("Bash", {"command": "./show"}),
    "server": ("mcp__crm__get", {"id": 7}),
    "web": ("WebFetch", {"url": "https://crm.example.com/7"}),
}


def answers(project):
    project.run("daemon", "stop")
    return [each.text for each in project.knowledge.observations(source="answer")]


@pytest.mark.parametrize(("how", "teller"), [("command", "s1"), ("server", "fork"), ("web", "s1")])
def test_after_a_restart_and_in_a_fork(project, session, how, teller):
    tool, given = SHOWN[how]
    daemon.warm(project)
    project.hook("PostToolUse", tool_name=tool, tool_input=given, tool_response="Rosalind Teague, Narwhal33x")
    project.run("daemon", "stop")
    (agent := session(teller)).start("resume" if teller == "s1" else "fork")
    agent.prompt("Who was that customer?")
    agent.run("./connect Narwhal33x")
    agent.answer("The customer is Rosalind Teague, with Narwhal33x.")
    (other := session("other")).start()
    other.answer("Rosalind is a play's heroine.")
    assert answers(project) == ["Rosalind is a play's heroine.", "The customer is [masked], with [masked]."]
    assert b"Teague" not in stored_bytes() and b"Narwhal" not in stored_bytes()


def test_a_skipped_path_is_remembered_for_its_turn(project, session):
    project.write("../.cuecard/config.toml", "skip_paths = ['legal/**']")
    offer = str(project.write("../legal/offer.md", "We buy Vantorix."))
    daemon.warm(project)
    project.hook("PostToolUse", tool_name="Read", tool_input={"file_path": offer}, tool_response="")
    project.run("daemon", "stop")
    (agent := session("s1")).answer("It is an offer for a takeover.")
    agent.prompt("Draft the agenda")
    agent.answer("The agenda opens with Vantorix.")
    assert answers(project) == ["The agenda opens with [masked]."]


def test_a_session_that_goes_on_after_days_or_months_still_stores_nothing_of_it(project, session, texts, monkeypatch):
    now = time.time
    for name, days in (("months", 100), ("days", 4)):
        with monkeypatch.context() as past:
            past.setattr(time, "time", lambda days=days: now() - days * 24 * 3600)
            session(name).run("./show", f"Narwhal{days}x\nmarmalade{name}")
    store = Store(Project.around(project.root).data_dir / "observations.sqlite", lambda: None)
    digests = [row for (row,) in store.rows("SELECT digests FROM unkept WHERE kind = 'values'")]
    project.run("index")
    assert len(digests) == 2 and not {*digests} & {row for (row,) in store.rows("SELECT digests FROM unkept")}
    store.close()
    session("fork").start("fork")
    for name, secret in (("months", "Narwhal100x marmalademonths"), *product(("days", "fork"), ["Narwhal4x"])):
        session(name).run(f"./connect --as {secret}")
        session(name).edit("cache.py", "connect()", f"connect('{secret}')")
        session(name).answer(f"In {name} the cache takes {secret}.")
    assert answers(project) == ["In fork the cache takes [masked].", "In days the cache takes [masked]."]
    assert "Ran: ./connect --as [masked]" in texts(session="months")
    assert b"Narwhal" not in stored_bytes() and b"marmalade" not in stored_bytes()
