"""A `read` guard also covers what was captured of its files before it was added."""

import json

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


SEEN = {
    "read": lambda agent: agent.tool("Read", file_path=str(agent.project.root / "pricing/deals.py")),
    "shell": lambda agent: agent.run("cd pricing && head deals.py", "reseller = kestrel"),
    "search": lambda agent: agent.run("grep -rn reseller .", "./pricing/deals.py:1:reseller = kestrel"),
    "attached": lambda agent: agent.prompt("Look at @pricing/deals.py too"),
}


@pytest.mark.parametrize("way", SEEN)
def test_nor_what_it_said_after_it_had_only_read_the_file(project, session, way, tmp_path):
    project.write("../pricing/deals.py", "reseller = kestrel\n")
    project.write("../shipping.py", "reseller = heron\n")
    (agent := session("s1")).prompt("How are resellers shipped to?")
    agent.tool("Read", file_path=str(project.root / "shipping.py"))
    agent.answer("Orders of resellers are shipped by heron.")
    agent.prompt("Look into the pricing")
    SEEN[way](agent)
    agent.answer("It is short.")
    agent.prompt(ASKED)
    agent.answer("The discount for resellers follows the kestrel tariff.")
    assert "kestrel" in session("before").prompt(ASKED)

    rules = "---\nguards:\n  - read: pricing/**\n{}---\nNot for agents.\n"
    project.write("rules.md", rules.format("agents: [review]\n"))
    assert "kestrel" in session("another agent").prompt(ASKED)
    project.write("rules.md", rules.format(""))
    assert "kestrel" not in session("after").prompt(ASKED)
    found = repr(GuardedKnowledge(project.knowledge).recall("resellers"))
    assert ("heron" in found, "kestrel" in found) == (True, False)
    assert "kestrel" in repr(project.knowledge.recall(ASKED))

    assert "Not for agents" in project.run("export", tmp_path / "out", status=2, CLAUDECODE="1").stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("source", ["fork", "resume"])  # some hosts call a fork the second
def test_nor_what_a_fork_said_of_a_file_that_its_parent_had_read(project, session, source):
    project.write("../pricing/deals.py", "reseller = kestrel\n")
    (other := session("other")).prompt("How are resellers shipped to?")
    (parent := session("s1")).prompt("Look into the pricing")
    SEEN["read"](parent)
    for batch in "ab":  # more files than one call's are noted
        names = [project.write(f"../{batch}/{number}.py", "x\n") for number in range(150)]
        parent.run("grep -rn x .", "\n".join(f"{batch}/{path.name}:1:x" for path in names))
    for agent in (session("fork"), session("its fork"), other):
        agent.start(source)
    session("fork").answer("The discount for resellers follows the kestrel tariff.")
    session("its fork").answer("Resellers get the kestrel discount.")
    other.answer("Orders of resellers are shipped by heron.")
    assert "kestrel" in repr(GuardedKnowledge(project.knowledge).recall("resellers"))

    project.write("rules.md", "---\nguards:\n  - read: pricing/**\n---\nNot for agents.\n")
    found = repr(GuardedKnowledge(project.knowledge).recall("resellers")) + session("after").prompt(ASKED)
    assert ("heron" in found, "kestrel" in found) == (True, False)


def test_a_fork_whose_parent_is_known_is_not_held_to_what_another_session_read(project, session, tmp_path):
    project.write("../pricing/deals.py", "reseller = kestrel\n")
    (reader := session("reader")).prompt("Look into the pricing")
    SEEN["read"](reader)
    session("other").prompt("How are resellers shipped to?")
    for parent, answer in {
        "reader": "Resellers get the kestrel discount.",
        "other": "Resellers ship by heron.",
    }.items():
        row = {"uuid": "1", "type": "user", "message": {"content": "go"}, "forkedFrom": {"sessionId": parent}}
        (transcript := tmp_path / f"of {parent}.jsonl").write_text(json.dumps(row) + "\n", encoding="utf-8")
        (fork := session(f"of {parent}")).hook("SessionStart", source="fork", transcript_path=str(transcript))
        fork.answer(answer)
    project.write("rules.md", "---\nguards:\n  - read: pricing/**\n---\nNot for agents.\n")
    found = repr(GuardedKnowledge(project.knowledge).recall("resellers"))
    assert ("heron" in found, "kestrel" in found) == (True, False)


def test_a_guard_on_secret_files_does_not_hide_the_fix_that_made_one(project, session):
    project.write("rules.md", "---\nguards:\n  - read: .env\n---\nNot for agents.\n")
    (agent := session("s1")).fail("./serve", error := "Error: .env was not found")
    agent.run("cp .env.example .env")
    agent.run("./serve")
    assert "cp .env.example" in session("s2").fail("./serve", error)
