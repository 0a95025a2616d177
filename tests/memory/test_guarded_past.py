"""A `read` guard also covers what was captured of its files before it was added."""

import pytest
from support.mcp_client import connected

from cuecard.doors.mcp.guarded import GuardedKnowledge
from cuecard.errors import CuecardError

ERROR = "pricing/deals.py:1: in rate\nE   NameError: name 'reseller' is not defined"
ASKED = "What is the discount for resellers?"


def change(agent, name, new):
    agent.project.write(f"../{name}", new)
    agent.edit(name, "pass", new)


def told(session, name):
    later = session(name)
    own = session("s1").hook("PreCompact") + session("s1").start("compact")
    recap = session(f"{name} recap").prompt("What did we do today?")
    return later.start(), later.prompt(ASKED), session(f"{name} fix").fail("pytest", ERROR), own, recap


def test_no_door_gives_an_agent_what_was_captured_of_a_file_that_is_now_guarded(project, session):
    (agent := session("s1")).prompt("Mend the discount for resellers")
    agent.fail("pytest", ERROR)
    change(agent, "pricing/deals.py", "reseller = kestrel")
    agent.run("pytest", "1 passed")
    agent.answer("The discount for resellers now follows the kestrel tariff.")
    assert all("kestrel" in each for each in told(session, "before"))
    edit = project.knowledge.observations(source="edit")[0].id

    project.write("rules.md", "---\nguards:\n  - read: ['pricing/**', '.env*']\n---\nNot for agents.\n")
    assert "kestrel" not in "".join(told(session, "after"))
    agents = GuardedKnowledge(project.knowledge)
    assert "kestrel" not in repr((agents.recall(ASKED), agents.observations(), agents.observations(limit=None)))
    assert "kestrel" not in repr(agents.handoffs(5))
    with pytest.raises(CuecardError, match="Not for agents"):
        agents.observation(edit)
    with connected(project) as tools:
        assert "kestrel" not in (found := tools.search(query=ASKED)) and "resellers" in found
    assert "kestrel" in repr(project.knowledge.recall(ASKED))


def test_a_guard_on_secret_files_does_not_hide_the_fix_that_made_one(project, session):
    project.write("rules.md", "---\nguards:\n  - read: .env\n---\nNot for agents.\n")
    (agent := session("s1")).fail("./serve", error := "Error: .env was not found")
    agent.run("cp .env.example .env")
    agent.run("./serve")
    assert "cp .env.example" in session("s2").fail("./serve", error)
