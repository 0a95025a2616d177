"""Forgetting takes the turn that a fact came from and what repeated it from there, and nothing else."""

import os
import shutil
from pathlib import Path

import pytest
from support.mcp_client import connected
from support.session import stored_bytes

ADDRESS = "Dana lives at 14 Kestrelmoor Lane."

pytestmark = pytest.mark.slow


def turn(agent, prompt, answer, command=""):
    agent.prompt(prompt)
    if command:
        agent.run(command)
    agent.answer(answer)


def prompts(project):
    return [record.prompt for record in project.knowledge.ledger() if record.prompt]


@pytest.mark.parametrize("door", ["command", "tool"])
@pytest.mark.parametrize(
    "asked",
    [
        ["Remember that Dana's home address is 14 Kestrelmoor Lane"],
        ["Parcels for Dana go to Kestrelmoor now, number 14"],
        ["Dana has moved to 14 Kestrelmoor Lane, by the way", "Please remember that for next time"],
    ],
    ids=["asked", "told", "told before"],
)
def test_a_memory_takes_the_turn_that_made_it_whatever_its_wording(project, session, texts, asked, door):
    agent, other = session("s1"), session("s2")
    turn(agent, "Which lane does the build use for Dana's fork?", "The build uses the slow lane.")
    for earlier in asked[:-1]:
        turn(agent, earlier, "Understood, Kestrelmoor is the new place.")
    agent.prompt(asked[-1])
    other.prompt("Rename the shipping module to dispatch")
    with connected(project) as tools:
        tools.call("knowledge_save", {"title": "Dana", "content": ADDRESS, "type": "memory", "scope": "local"})
        agent.answer("I have kept the Kestrelmoor address.")
        turn(later := session("s3"), "Where does Dana live?", "At 14 Kestrelmoor Lane.")
        turn(later, "Add a retry to the uploader", "The uploader now retries twice.")
        [memory] = project.knowledge.memories()
        tools.call("knowledge_forget", {"id": memory.id}) if door == "tool" else project.run("forget", memory.id)
    assert b"kestrelmoor" not in stored_bytes().lower()
    assert len(texts()) == 6
    assert len(prompts(project)) == 4


@pytest.mark.parametrize("saved", ["before", "during", "after"])
def test_a_memory_takes_no_turn_that_only_shares_its_words(project, session, texts, saved):
    agent, memories = session("s1"), []
    steps = [
        lambda: agent.prompt("Why does the CI image use pnpm 8?"),
        lambda: agent.answer("We use pnpm 8 for speed."),
    ]
    steps.insert(
        ["before", "during", "after"].index(saved), lambda: memories.append(project.json("remember", "use pnpm"))
    )
    for step in steps:
        step()
    assert project.json("forget", memories[0]["id"])["also_changed"] == []
    assert (len(texts()), prompts(project)) == (2, ["Why does the CI image use pnpm 8?"])


def test_a_prompt_takes_its_turn_and_its_values_but_no_prompt_that_is_like_it(project, session, texts):
    agent = session("s1")
    turn(agent, "run the tests for the cart", "The cart's tests pass.", "pytest -q")
    agent.prompt("run the tests as wombat42 against heron")
    agent.run("pytest -q")
    agent.run("make smoke WHO=wombat42 ON=heron")
    agent.answer("They pass against heron.")
    turn(agent, "run the tests again, then lint", "All is well.", "make lint WHO=wombat42")
    [prompt] = [each for each in project.knowledge.observations(source="prompt") if "heron" in each.text]
    before = texts()
    preview = project.run("forget", prompt.id, "--dry-run").stdout
    assert texts() == before
    done = project.run("forget", prompt.id).stdout
    assert preview.splitlines()[1:] == done.splitlines()[1:]
    assert [text in done for text in ("make smoke", "make lint", "against heron", "pytest")] == [True] * 3 + [False]
    assert [word for word in (b"wombat42", b"heron") if word in stored_bytes()] == []
    assert prompts(project) == ["run the tests for the cart", "run the tests again, then lint"]
    assert len(texts()) == len(before) - 4


def test_forgetting_reaches_the_files_that_were_set_aside(project, session, desk):
    agent = session("s1")
    turn(agent, "Deploy to the quokka cluster tonight", "Quokka is up to date.")
    turn(agent, "Explain the marmalade parser", "It is a state machine.")
    desk.close()
    for path in list(Path(os.environ["CUECARD_HOME"], "data").rglob("*.sqlite")):
        shutil.copy(path, f"{path}.damaged-1")
    project.run("forget", project.knowledge.observations(source="prompt")[-1].id)
    assert b"quokka" not in stored_bytes().lower()
    aside = [path.read_bytes() for path in Path(os.environ["CUECARD_HOME"]).rglob("*.damaged-1")]
    assert [b"Explain the marmalade parser" in data for data in aside] == [True, True]


def test_a_users_memory_takes_its_turn_from_whichever_project_made_it(project, session, tmp_path):
    session("s1").prompt("Remember that Dana's home address is 14 Kestrelmoor Lane")
    memory = project.json("remember", ADDRESS, "--scope", "user")
    type(project)(tmp_path / "other").run("forget", memory["id"])
    assert b"kestrelmoor" not in stored_bytes().lower()
