"""Forgetting takes what holds a fact, from where it came in to wherever it was repeated, and nothing else."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.mcp_client import connected
from support.project import Project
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


def test_the_dry_run_names_the_other_notes_that_hold_the_fact(project):
    project.write("office.md", "The rack is at 5 Marrowby Road.")
    memory = project.knowledge.remember("Dana lives at 5 Marrowby Road").id
    told = [project.run("forget", memory, *dry).stderr for dry in (["--dry-run"], ["--dry-run", "--json"], [])]
    assert told == ["office holds some of it too, and is kept. To erase it: cuecard rm --purge office\n"] * 3


def test_forgetting_reaches_the_files_that_were_set_aside(project, session):
    agent = session("s1")
    turn(agent, "Deploy to the quokka cluster tonight", "Quokka is up to date.")
    turn(agent, "Explain the marmalade parser", "It is a state machine.")
    agent.desk.close()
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


@pytest.mark.parametrize("given_at", ["prompt", "start"])
def test_an_edited_memory_takes_the_answers_that_used_its_earlier_wording(project, session, tmp_path, given_at):
    memory = project.knowledge.remember(ADDRESS, scope="user")
    agent = session("s1", project=(other := type(project)(tmp_path / "other")))
    told = agent.start() if given_at == "start" else ""
    assert "Kestrelmoor" in told + agent.prompt("Where does Dana live?")
    agent.answer("At 14 Kestrelmoor Lane.")
    turn(agent, "Add a retry to the uploader", "The uploader now retries twice.")
    memory.path.write_text(memory.path.read_text().replace("14 Kestrelmoor Lane", "3 Pellagrin Court"))
    project.run("forget", memory.id)
    assert "Kestrelmoor" not in str(left := [each.text for each in other.knowledge.observations()])
    assert "The uploader now retries twice." in left


def test_trashing_a_note_says_how_to_erase_its_fact_and_that_works(project, session):
    session("s1").prompt("Remember that Dana's home address is 14 Kestrelmoor Lane")
    with connected(project) as tools:
        tools.call("knowledge_save", {"title": "Dana", "content": ADDRESS})
        *_, command = tools.call("knowledge_forget", {"id": "dana"}).partition("run: cuecard ")
        [prompt] = project.knowledge.observations()
        assert prompt.id in tools.call("knowledge_search", {"query": "Dana's home address"})
        tools.call("knowledge_forget", {"id": prompt.id})
    project.run(*shlex.split(command))
    assert b"kestrelmoor" not in stored_bytes().lower()


def remembered(project, agent, prompt="Remember that Dana's home address is 14 Kestrelmoor Lane"):
    agent.prompt(prompt)
    memory = project.knowledge.remember(ADDRESS, author="agent/1").id
    agent.answer("I have kept it for later sessions.")
    return memory


def prompt_with(project, word):
    [prompt] = [each for each in project.knowledge.observations(source="prompt") if word in each.text]
    return prompt.id


@pytest.mark.parametrize(
    ("asker", "asked"),
    [
        ("s1", ["Forget that Dana lives at 14 Kestrelmoor Lane"]),
        ("s2", ["Please erase what you have on the Kestrelmoor place"]),
        ("s2", ["Lösche Dana, 14 Kestrelmoor Lane"]),
        ("s2", ["Forget that Dana is at 14 Kestrelmoor Lane", "yes"]),
        ("s1", ["Forget what I told you just now"]),
    ],
    ids=["same session", "other words", "other language", "confirmed", "unsaid"],
)
def test_asking_the_agent_to_forget_does_not_store_the_fact_again(project, session, texts, asker, asked):
    memory, agent, other = remembered(project, session("s1")), session(asker), session("s3")
    other.prompt("Forget the slow lane, and rename the shipping module")
    for earlier in asked[:-1]:
        turn(agent, earlier, "Shall I erase the Kestrelmoor address for good?")
    agent.prompt(asked[-1])
    project.knowledge.forget(memory)
    assert not project.knowledge.search("Kestrelmoor")
    agent.run("make check WHERE=Kestrelmoor")
    agent.answer("Done. I no longer have Dana's address (14 Kestrelmoor Lane).")
    other.answer("The module is now called dispatch.")
    turn(agent, "ok", "The uploader now retries twice.")
    assert b"kestrelmoor" not in stored_bytes().lower()
    assert texts()[-2:] == ["The module is now called dispatch.", "The uploader now retries twice."]
    assert "Forget the slow lane, and rename the shipping module" in texts()


@pytest.mark.parametrize("named", [{}, {"session": "s2"}], ids=["no hook", "hook"])
@pytest.mark.parametrize("tool", ["search", "load"])
def test_a_memory_is_followed_into_a_session_that_fetched_it(project, session, texts, tool, named):
    memory, agent = remembered(project, session("s1")), session("s2")
    turn(session("s3"), "Which runner builds the fork?", "The fork lives on the slow lane.")
    agent.prompt("Print the label please")
    with connected(project) as tools:
        tools.search(query="Dana", **named) if tool == "search" else tools.load(memory, **named)
    agent.answer("The label goes to Kestrelmoor Lane.")
    project.knowledge.forget(memory)
    assert b"kestrelmoor" not in stored_bytes().lower()
    assert texts()[-2:] == ["The fork lives on the slow lane.", "Print the label please"]


def test_a_memory_is_followed_into_a_session_that_saw_only_its_title_in_the_map(project, session, texts):
    memory = project.knowledge.remember(ADDRESS).id
    agent, asker = session("s1"), session("s2")
    assert "Kestrelmoor" in agent.start()
    turn(agent, "Print the label please", "The label goes to Kestrelmoor Lane.")
    asker.start()
    assert "Kestrelmoor" in asker.prompt("Where does Dana live?")
    project.knowledge.forget(memory)
    assert b"kestrelmoor" not in stored_bytes().lower()
    assert "Print the label please" in texts()


def test_a_session_that_got_it_by_an_unseen_way_loses_only_a_phrase_that_was_new(project, session, texts):
    turn(session("s0"), "Which runner do we have?", "It is Ubuntu 22 LTS.")
    memory = project.knowledge.remember("Dana, of 14 Kestrelmoor Lane, builds on Ubuntu 22 LTS with python3.").id
    turn(session("s1"), "Print the label please", "The label goes to 14 Kestrelmoor Lane.")
    turn(session("s2"), "Update the image", "It builds on Ubuntu 22 LTS now.", "python3 build.py")
    before = texts()
    project.knowledge.forget(memory)
    assert set(before) - set(texts()) == {"The label goes to 14 Kestrelmoor Lane."}


def test_a_prompt_is_followed_into_a_session_that_was_given_it(project, session, texts):
    turn(session("s1"), "the new hire Wendeline lives at 8 Harrowmere Street", "Understood.")
    later = session("s2")
    assert "Harrowmere" in later.prompt("where does the new hire Wendeline live?")
    later.answer("She lives on Harrowmere Street.")
    turn(later, "Order her a laptop", "The new hire's laptop is ordered.")
    project.knowledge.forget(prompt_with(project, "Harrowmere"))
    assert b"harrowmere" not in stored_bytes().lower()
    assert len(texts()) == 3


def test_a_password_of_letters_is_followed_but_not_the_prompts_other_words(project, session, texts):
    agent = session("s1")
    turn(agent, "refactor the admin, and create ana with marmaladesky", "Created her.", "./create ana marmaladesky")
    turn(agent, "now check login works", "The admin refactor left login working.", "./login ana marmaladesky")
    project.knowledge.forget(prompt_with(project, "marmaladesky"))
    assert b"marmaladesky" not in stored_bytes()
    assert texts() == ["now check login works", "The admin refactor left login working."]


@pytest.mark.parametrize("door", ["command", "tool"])
def test_what_was_saved_in_a_prompts_turn_is_named_with_a_command_that_erases_it(project, session, door):
    agent = session("s1")
    agent.prompt("the customer Ulrich Fennimore wants a refund, note it for tomorrow")
    project.knowledge.remember("Fennimore is owed money.")
    project.knowledge.save_handoff("Stopped early.", pending=["Pay Fennimore back"])
    kept = project.knowledge.remember("The walrus is fed on Fridays.").id
    agent.answer("Noted.")
    prompt = prompt_with(project, "Fennimore")
    with connected(project) as tools:
        said = (
            tools.call("knowledge_forget", {"id": prompt}) if door == "tool" else project.run("forget", prompt).stderr
        )
    commands = re.findall(r"To erase it: cuecard (.*)", said)
    assert len(commands) == 2
    for command in commands:
        project.run(*shlex.split(command))
    assert b"fennimore" not in stored_bytes().lower()
    assert [each.id for each in project.knowledge.memories()] == [kept]


@pytest.mark.parametrize(("asked", "lost"), [("run the tests", 1), ("run the tests as wombat42", 4)])
def test_a_prompt_that_was_typed_many_times_leaves_each_turn_its_own_work(project, session, texts, asked, lost):
    for name in "abc":
        agent = session(name)
        agent.prompt(asked)
        agent.run(f"make {name} WHO={asked.split()[-1]}")
        agent.run(f"pytest tests/{name}")
        agent.answer(f"Suite {name} is green with three tests.")
    before = texts()
    project.knowledge.forget(prompt_with(project, "run"))
    assert len(texts()) == len(before) - lost
    assert b"wombat42" not in stored_bytes()
    assert prompts(project) == []


def test_a_memory_takes_an_answer_with_a_detail_that_only_its_prompt_had(project, session, texts):
    (agent := session("s1")).prompt("Keep in mind that Ingrid is on leave for chemotherapy until June")
    memory = project.knowledge.remember("Ingrid is away until June.", author="agent/1").id
    agent.answer("Noted. I hope that the chemotherapy goes well.")
    turn(agent, "List the blueprints", "There are two blueprints.")
    project.run("forget", memory)
    assert b"chemotherapy" not in stored_bytes()
    assert texts() == ["List the blueprints", "There are two blueprints."]


def test_a_memory_takes_a_later_prompt_with_its_address_but_none_with_its_jargon(project, session, texts):
    memory = project.knowledge.remember(f"{ADDRESS} She owns the GitHub Actions runners.").id
    turn(session("s0"), *(first := ["List the blueprints", "There are two."]))  # so the next turn did not make it
    turn(agent := session("s1"), "Print a label for 14 Kestrelmoor Lane", "The label says Kestrelmoor Lane.")
    turn(agent, "Which lane do GitHub Actions runners use?", "The slow lane.")
    turn(session("s2"), *(unrelated := ["Why is the build slow?", "The GitHub Actions runners have no cache."]))
    project.run("forget", memory)
    assert b"kestrelmoor" not in stored_bytes().lower()
    assert texts() == [*first, "Which lane do GitHub Actions runners use?", "The slow lane.", *unrelated]


def test_a_memory_leaves_the_unrelated_work_of_its_turn(project, session, texts):
    agent = session("s1")
    agent.prompt("Fix the yaml import failure. Also remember that we use pnpm")
    memory = project.knowledge.remember("use pnpm", author="agent/1").id
    agent.fail("pytest", "E   ModuleNotFoundError: No module named 'yaml'")
    agent.run("pip install pyyaml")
    agent.run("pytest", "3 passed")
    agent.run("pnpm install")
    agent.answer("I used pip to install pyyaml, and the tests pass.")
    before = texts()
    project.knowledge.forget(memory)
    assert texts() == [text for text in before if "pnpm" not in text]
    assert len(texts(source="fix")) == 1


@pytest.mark.parametrize("is_touched", [False, True], ids=["as saved", "its time known only to the second"])
def test_a_memory_takes_the_prompt_that_told_it_some_turns_earlier(project, session, texts, is_touched):
    agent = session("s1")
    turn(agent, "Dana has moved to 14 Kestrelmoor Lane", "Understood.")
    turn(agent, "List the open review requests", "There are four open review requests.")
    memory = remembered(project, agent, "Save what I told you about Dana")
    if is_touched:
        os.utime(project.knowledge.note(memory).path, (0, 0))
    project.knowledge.forget(memory)
    assert b"kestrelmoor" not in stored_bytes().lower()
    assert texts()[1:3] == ["List the open review requests", "There are four open review requests."]


def test_a_password_that_is_an_ordinary_word_is_followed_beyond_its_turn(project, session, texts):
    memory = project.knowledge.remember("Log in to the office router with tulip, and the firmware is outdated.").id
    turn(agent := session("s1"), "How do I log in to the office router?", "I can do that for you.")
    turn(agent, "Restart the thing", "It is back up, though outdated.", "./restart --as ana tulip")
    turn(session("s2"), "Name the spring theme", "The theme is called tulip.")
    project.knowledge.forget(memory)
    turn(agent, "Once more, please restart", "Restarted the thing.", "./restart --again tulip")
    assert [text for text in texts() if "tulip" in text] == ["The theme is called tulip."]
    assert "It is back up, though outdated." in texts()


def test_a_session_that_still_knows_a_forgotten_fact_does_not_store_it_again(project, session, texts):
    agent, facts = session("s1"), (ADDRESS, "The back door of the warehouse stays unlocked on holidays.")
    for fact in facts:
        turn(agent, f"For the record: {fact}", "I have taken that in.")
        project.knowledge.forget(project.knowledge.observations(source="prompt")[0].id)
    session("fork").start("fork")
    for each in (agent, session("fork")):
        turn(each, "Where should the parcel go?", "The parcel goes to Kestrelmoor.", "./label '14 Kestrelmoor Lane'")
        turn(each, "How does the courier get in?", "On holidays the warehouse has its back door unlocked.")
        turn(each, "Paint the door icon", "The door icon is now green.")
    assert b"estrelmoor" not in stored_bytes() and b"unlocked" not in stored_bytes()
    assert set(texts(source="answer")) == {"The parcel goes to [masked].", "The door icon is now green."}


def test_erasing_a_note_says_when_git_still_has_it(project):
    knowledge = project.knowledge
    shared, unshared = (knowledge.remember(fact, scope="user") for fact in (ADDRESS, "Tea, never coffee."))
    own = Project(Path(project.run("path", "user").stdout.strip()))
    own.git("init", "-q")
    own.git("add", str(shared.path))
    own.git("commit", "-qm", "Sync")
    note = knowledge.save("Vendor terms", "We pay in ninety days.")
    project.commit()
    assert f"git history of {own.root}" in project.run("forget", shared.id).stderr
    assert "git history" not in "".join(knowledge.forget(unshared.id).notices)
    assert f"git history of {project.root}" in "".join(knowledge.delete(note.id, purge=True).notices)


@pytest.mark.parametrize("known", ["committed", "earlier"])
@pytest.mark.parametrize("product", ["GitHub Actions", "AWS Lambda", "Ubuntu 22", "Docker Compose"])
def test_a_session_that_had_a_memory_keeps_an_answer_that_only_names_its_product(
    project, session, texts, product, known
):
    elsewhere = f"Ulrich Fennimore set up {'docker compose' if product == 'Docker Compose' else product}."
    if known == "committed":
        project.write("../README.md", elsewhere)
        project.commit()
    else:
        turn(session("s0"), "Describe the pipeline", elsewhere)
    memory = project.knowledge.remember(f"We drop {product} once Ulrich Fennimore is dismissed.").id
    agent = session("s1")
    assert product in agent.start()
    turn(agent, "Why is the build slow?", unrelated := f"There is no cache in {product}.")
    turn(agent, "What will we drop in spring?", f"That would be {product}.")
    turn(agent, "Why?", f"Nobody will be left who knows {product}.")
    turn(agent, "Who should review the uploader?", "Not Ulrich Fennimore, who is being let go.")
    turn(agent, "Plan the quarter's work", f"First we drop {product}.")
    project.knowledge.forget(memory)
    assert [text for text in texts(source="answer") if text != elsewhere] == [unrelated]


def test_a_name_that_only_the_memory_had_goes_though_it_is_spelled_like_a_product(project, session, texts):
    memory = project.knowledge.remember("The buyer is DataCorp Holdings, says the board.").id
    agent = session("s1")
    assert "DataCorp" in agent.start()
    turn(agent, "Print the label please", "It is addressed to DataCorp Holdings.")
    project.knowledge.forget(memory)
    assert texts() == ["Print the label please"]


def test_a_products_name_goes_from_a_turn_that_matched_a_memory_which_the_session_had_already(project, session, texts):
    project.write("../README.md", "Built on GitHub Actions.")
    project.commit()
    memory = project.knowledge.remember("We drop GitHub Actions in spring.")
    project.knowledge.edit(memory.id, keywords=["sunset"])
    agent = session("s1")
    assert "GitHub Actions" in agent.prompt("Tell me about the sunset")
    turn(agent, "Add a retry to the uploader", kept := "The uploader now retries twice, also in GitHub Actions.")
    turn(agent, "Which tool is facing its sunset?", "That would be GitHub Actions.")
    project.knowledge.forget(memory.id)
    assert texts(source="answer") == [kept]


@pytest.mark.parametrize(
    ("fact", "name", "number"),
    [
        ("The metrics relay box is called Drovenax and listens on port 41938.", "Drovenax", "41938"),
        ("The metrics relay box is named velmarth, on port 6543.", "velmarth", "6543"),
        ("Brendolix is the metrics relay box, and its locker has the code 73920.", "Brendolix", "73920"),
    ],
)
def test_a_lone_name_or_number_goes_from_a_session_that_was_given_it(project, session, texts, fact, name, number):
    memory = project.knowledge.remember(fact).id
    agent = session("s1")
    assert name in agent.start()
    turn(agent, asked := "Copy the dump to where it belongs", f"Copied the dump to {name}.")
    turn(agent, f"Is {name} reachable now?", f"Yes, with {number}.")
    turn(agent, other := "Add a retry to the uploader", kept := "The uploader now retries twice.")
    agent.hook("PostCompact", compact_summary=f"We copied dump.sql to {name}:{number}.")
    project.knowledge.forget(memory)
    turn(agent, last := "Which machine got the nightly export?", f"It went to {name}, as you asked for.")
    assert [text for text in texts() if "[masked]" not in text] == [asked, other, kept, last]
    assert not re.search(f"(?i){name}|\\b{number}\\b".encode(), stored_bytes())


def test_a_later_prompt_that_repeats_the_name_which_a_forgotten_one_brought_in_goes_too(project, session, texts):
    agent = session("s1")
    turn(agent, "Our metrics relay box is called Drovenax", "Noted, thank you for telling me.")
    turn(agent, "Is Drovenax reachable now?", kept := "It answers to a ping within a second.")
    project.knowledge.forget(next(each.id for each in project.knowledge.recall("relay box") if "relay" in each.text))
    assert texts() == [kept]
    assert b"Drovenax" not in stored_bytes()


@pytest.mark.parametrize("known", ["committed", "earlier", "typed"])
def test_a_lone_name_or_number_stays_where_it_is_known_apart_from_the_memory(project, session, texts, known):
    elsewhere = "Terraform keeps its state behind port 5432."
    if known == "committed":
        project.write("../README.md", elsewhere)
        project.commit()
    elif known == "earlier":
        turn(session("s0"), "Describe the pipeline", elsewhere)
    memory = project.knowledge.remember("The board wants Terraform gone before the audit, and 5432 closed.").id
    agent = session("s1")
    assert "Terraform" in agent.start()
    asked = "Why is Terraform slow on 5432?" if known == "typed" else "Why is the deploy slow?"
    turn(agent, asked, kept := "Terraform waits for a lock on 5432.")
    project.knowledge.forget(memory)
    assert texts()[-2:] == [asked, kept]
