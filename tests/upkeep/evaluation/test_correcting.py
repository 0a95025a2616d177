"""A correction mends its case for the real hooks, says what else it changes, and stays checked and private."""

import json
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from support.commands import as_json, invoke, lay_out
from support.session import Session, stored_bytes

from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.errors import CuecardError

FILLER = "The shop sells garden tools, and its pages describe them at length. " * 40  # too much to give at the start
PYTHON = "# Python\n\n- Always annotate every function signature in Python code.\n- Never use a bare `except`.\n"
FERNS = "Water the ferns at dusk."


@pytest.fixture
def agent(project, monkeypatch):
    """Begins a new session each time that it is called."""
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CUECARD_MODEL", "none")
    lay_out(project.vault, {"shop.md": FILLER, "python.md": PYTHON, "garden.md": FERNS})
    with closing(Workspaces(resident=True)) as desk:
        names = count()

        def begin():
            session = Session(desk, project, f"s{next(names)}")
            session.start()
            return session

        yield begin


def call(session, tool, **given):
    """What the model is told before and after a call."""
    given |= {"file_path": str(session.project.root / given["file_path"])} if "file_path" in given else {}
    before = session.hook("PreToolUse", tool_name=tool, tool_input=given)
    return before + session.tool(tool, {"stdout": "ok", "stderr": ""}, **given)


def edit(session, name):
    return call(session, "Edit", file_path=name, old_string="a", new_string="def total(items): return 1")


def offered(*arguments, status=0):
    return as_json("correct", *arguments, status=status)["proposal"]["remedies"]


def save(action, *arguments):
    number = next(at for at, each in enumerate(offered(*arguments), 1) if each["action"] == action)
    return as_json("correct", *arguments, "--remedy", number, "--yes")["proposal"]["remedies"][number - 1]


def changes(remedy):
    return [(each["session"], each["note"], each["change"]) for each in remedy["shifts"]]


def test_a_missed_note_is_previewed_then_cued_and_eval_fails_when_it_regresses(project, agent):
    for prompt in ("Is the greenhouse open?", "Fix the tax", "Now check the greenhouse"):
        assert FERNS not in agent().prompt(prompt)
    records = project.knowledge.ledger()
    shown = invoke("correct", "missed", "garden")
    assert "At: Now check the greenhouse" in shown.stdout and "Nothing was saved" in shown.stderr
    assert (project.vault / "garden.md").read_text() == FERNS and project.knowledge.ledger() == records
    assert as_json("correct", "list") == []

    remedy = save("cue", "missed", "garden", "--pattern", "greenhouse")
    assert changes(remedy) == [("s2", "garden", "now comes"), ("s0", "garden", "now comes")]
    assert FERNS in agent().prompt("Now check the greenhouse")
    assert remedy["tokens"] == 2 * project.knowledge.ledger("s3")[-1].decisions[0].tokens
    assert "Now check" not in "".join(path.read_text() for path in project.root.rglob("*.md"))
    project.knowledge.move("garden", "plants")
    assert "still hold: 1 of 1" in invoke("eval").stdout
    project.write("plants.md", FERNS)
    assert "regressed: plants should come whole" in invoke("eval", status=1).stdout
    project.commit()
    lay_out(project.root, {"tax.py": "RATE = 1\n"})
    project.git("add", "tax.py")
    project.git("commit", "-qm", "Add the tax")
    [answer] = as_json("eval", status=1)["corrections"]
    invoke("correct", "drop", answer["id"])
    assert as_json("eval")["corrections"] == []


def test_a_cue_that_would_end_delivery_by_occasion_says_so_and_is_not_the_first_choice(project, agent):
    assert "annotate" in edit(agent(), "api/orders.py")
    first, *others = offered("missed", "python", "--command", "make docs")
    assert (first["action"], first["warnings"]) == ("private-cue", [])
    [cue] = [each for each in others if each["action"] == "cue"]
    assert changes(cue) == [("s0", "python", "no longer comes")] and "no longer come" in cue["warnings"][0]
    invoke("correct", "missed", "python", "--command", "make docs", "--yes")
    assert "annotate" in call(agent(), "Bash", command="make docs -j2")
    assert "annotate" in edit(agent(), "api/orders.py") and (project.vault / "python.md").read_text() == PYTHON


def test_a_split_note_takes_a_cue_and_keeps_its_occasions(project, agent):
    project.write("python.md", f"---\r\nsplit_from: CLAUDE.md  # kept\r\n---\r\n{PYTHON}".encode())
    edit(agent(), "api/orders.py")
    assert save("cue", "missed", "python", "--edit", "web/[id].html")["warnings"] == []
    assert b"# kept\r\npaths: " in (project.vault / "python.md").read_bytes()
    assert "annotate" in edit(agent(), "web/[id].html") and "annotate" in edit(agent(), "api/orders.py")


def test_noise_is_muted_only_there_and_a_later_wish_lifts_that(project, agent):
    edit(agent(), "api/orders.py")
    edit(agent(), "scripts/once.py")
    narrow, *_, whole = offered("noise", "python")
    assert narrow["trigger"] == {"key": "paths", "pattern": "scripts/*.py"}
    assert [each[0] for each in changes(narrow)] == ["s1"] and narrow["tokens"] < 0
    assert [each[0] for each in changes(whole)] == ["s1", "s0"]
    invoke("correct", "noise", "python", "--yes")
    assert "annotate" not in edit(session := agent(), "scripts/other.py")
    assert "annotate" in edit(session, "api/orders.py")
    assert "annotate" in call(agent(), "Bash", command="sed -i s/a/b/ scripts/once.py api/orders.py")
    assert "by your correction" in as_json("why", "python", "--edit", "scripts/once.py")["delivery"]
    lifting = save("keep", "missed", "python", "--edit", "scripts/other.py")
    assert lifting["title"] == "Unmute it" and "undoes your correction" in lifting["warnings"][0]
    assert "annotate" in edit(agent(), "scripts/other.py")
    assert [each["holds"] for each in as_json("correct", "list")] == [False, True]


def test_a_note_that_the_session_already_had_is_said_to_have_come(project, agent):
    edit(session := agent(), "api/orders.py")
    for is_held in (True, False):
        session.prompt("Fix the tax")
        assert ("had come earlier" in invoke("correct", "missed", "python").stdout) == is_held
        session.start("clear")


def test_a_cue_is_taken_out_first_only_if_it_is_a_keyword_and_never_to_put_the_note_at_the_start(project, agent):
    project.write("garden.md", f"---\nkeywords: [bed]\npaths: ['*.txt']\n---\n{FERNS}\n")
    assert offered("noise", "garden", "Off to bed")[0]["action"] == "uncue"
    assert offered("noise", "garden", "--file", "logs/a.txt")[0]["action"] == "narrow-mute"
    project.write("garden.md", f"---\nkeywords: [bed]\n---\n{FERNS}\n")
    (project.vault / "shop.md").unlink()
    assert "uncue" not in [each["action"] for each in offered("noise", "garden", "Off to bed")]


@pytest.mark.parametrize(("prompt", "word"), [("Ask Marrowby about the fern", "fern"), ("请王小明给蕨类浇水", "浇水")])
def test_only_a_word_that_the_note_has_is_put_into_it_unasked(project, agent, prompt, word):
    project.write("garden.md", f"{FERNS} 黄昏浇水。")
    assert [e["trigger"]["pattern"] for e in offered("missed", "garden", prompt) if e["action"] == "cue"] == [word]
    assert {each["action"] for each in offered("missed", "python", prompt)} == {"private-cue"}


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("Make the new misting thing work", {"misting"}),
        ("Now use misting", {"misting"}),
        ("Make misting skip the greenhouse on E42", {"misting", "greenhouse", "e42"}),
    ],
)
def test_a_second_keyword_names_the_note_or_is_a_code(project, agent, prompt, words):
    project.write("garden.md", f"# Greenhouse misting\n\n{FERNS} Make sure to use rain.\n")
    assert {each["trigger"]["pattern"] for each in offered("missed", "garden", prompt)} == words


def test_no_remedy_loosens_a_guard_or_a_check(project, agent):
    keys = "commands: [make deploy]\nguards: [{command: make deploy}]\nchecks: [{added: TODO}]"
    project.write("ops.md", f"---\n{keys}\n---\nAsk first.\n")
    assert {each["action"] for each in offered("missed", "ops", "--edit", "db/a.sql")} == {"private-cue"}
    project.write("sql.md", "---\npaths: ['*.sql', '*.py']\nchecks: [{added: TODO}]\n---\nName an owner.\n")
    assert "uncue" not in {each["action"] for each in offered("noise", "sql", "--edit", "db/a.sql")}
    for action in ("narrow-mute", "uncue"):
        save(action, "noise", "ops", "--command", "make deploy")
        assert agent().blocked("make deploy")
        invoke("correct", "drop", as_json("correct", "list")[0]["id"])
    assert (project.vault / "ops.md").read_text().startswith("---\nguards: [{command: make deploy}]\nchecks:")


def test_what_is_read_only_is_steered_without_a_write(project, agent):
    files = {
        ".cuecard/config.toml": 'reference = ["docs"]\n',
        "docs/ports.md": "# Ports\n\nThe till listens on 7001.\n",
        ".claude/skills/labels/SKILL.md": "---\nname: labels\ndescription: Print shelf labels\n---\nUse the printer.\n",
        "web/GEMINI.md": "Always indent the pages with tabs.\n",
    }
    lay_out(project.root, files)
    for name in ("ports", "labels"):
        assert as_json("correct", "missed", name, "--command", "make serve", "--yes")["saved"] == 1
    told = call(agent(), "Bash", command="make serve")
    assert "7001" in told and "documentation" in told and "shelf labels" in told
    assert "tabs" in call(agent(), "Read", file_path="web/logo.svg")
    invoke("correct", "noise", "web/GEMINI.md", "--yes")
    assert "tabs" not in call(session := agent(), "Read", file_path="web/icon.svg")
    assert "tabs" in edit(session, "web/icon.svg")
    refused = as_json("correct", "missed", "web/GEMINI.md", "Fix the tax", "--yes", status=1)["proposal"]
    assert refused["remedies"] == [] and "cuecard split" in refused["advice"][0]
    assert {name: (project.root / name).read_text() for name in files} == files
    assert [each["holds"] for each in as_json("eval")["corrections"]] == [True] * 3


def test_a_pattern_that_would_not_mend_the_case_is_not_offered(project, agent):
    assert offered("missed", "garden", "Fix the tax", "--pattern", "moss", "--yes", status=1) == []
    project.write("garden.md", f"---\nagents: [review]\n---\n{FERNS}\n")
    assert "only for the agents review" in invoke("correct", "missed", "garden", "Fix the tax", status=1).stdout
    for wrong, cause in ((["noise", "garden"], "has not come"), (["missed", "shop", "x" * 5000], "4,000")):
        with pytest.raises(CuecardError, match=cause):
            invoke("correct", *wrong)
    assert as_json("correct", "list") == []


@pytest.mark.parametrize("forgotten", ["prompt", "memory", "command", "note"])
def test_forgetting_erases_the_questions_that_hold_the_text(project, agent, forgotten):
    said, knowledge = "My locker code is wombat42 at the greenhouse", project.knowledge
    invoke("correct", "missed", "python", "Fix the tax", "--yes")
    if forgotten == "command":
        project.write("garden.md", f"---\ncommands: [make]\n---\n{FERNS}\n")
        call(agent(), "Bash", command="make open LOCKER=wombat42")
        save("narrow-mute", "noise", "garden")
    else:
        if forgotten == "prompt":
            agent().prompt(said)
        save("private-cue", "missed", "garden", *([] if forgotten == "prompt" else [f"{said}, so water them"]))
    assert "wombat42" in json.dumps(as_json("correct", "list"))
    if forgotten == "note":
        knowledge.delete("garden", purge=True)
    else:
        knowledge.forget(knowledge.remember(said).id if forgotten == "memory" else knowledge.observations()[0].id)
    assert b"wombat42" not in stored_bytes()
    assert [each["moment"] for each in as_json("correct", "list") if each["moment"]] == ["Fix the tax"]


def test_a_question_lasts_as_long_as_its_prompt_though_another_shares_a_rare_word(project, agent):
    knowledge, own, other = project.knowledge, "Open the greenhouse on build7x", "Why is build7x so slow today?"
    knowledge.observe(own, "first", "prompt")
    knowledge.observe(other, "second", "prompt")
    save("private-cue", "missed", "garden", own)
    ids, before = {each.text: each.id for each in knowledge.observations()}, as_json("correct", "list")
    knowledge.forget(ids[other])
    assert as_json("correct", "list") == before
    knowledge.forget(ids[own])
    assert b"build7x" not in stored_bytes()
    assert as_json("correct", "list") == []


def test_corrections_are_exported_and_a_file_that_cannot_be_read_stops_no_hook(project, agent, tmp_path):
    save("private-cue", "missed", "garden", "Open the greenhouse")
    listed, path = (
        as_json("correct", "list"),
        Path(invoke("path", "local").stdout.strip()).with_name("corrections.json"),
    )
    invoke("export", tmp_path / "out")
    for text, cause in (('{"format": 99}', "newer cuecard"), ("{", "cannot be read")):
        path.write_text(text)
        assert "annotate" in edit(agent(), "api/orders.py")
        for command in (["eval"], ["correct", "missed", "garden", "Fix the tax", "--yes"]):
            with pytest.raises(CuecardError, match=cause):
                invoke(*command)
        assert path.read_text() == text
    path.unlink()
    for _ in range(2):
        invoke("import", tmp_path / "out")
    assert as_json("correct", "list") == listed and FERNS in agent().prompt("Open the greenhouse")


def test_the_ledger_outlines_a_call_without_its_arguments_or_what_capture_skips(project, agent):
    project.write("../.cuecard/config.toml", 'skip_paths = ["private/**"]\n')
    project.write("garden.md", f"---\ncommands: [git push]\npaths: ['*.txt']\n---\n{FERNS}\n")
    for tool, given in (("Bash", {"command": "git push origin heron"}), ("Read", {"file_path": "private/a.txt"})):
        assert FERNS in call(agent(), tool, **given)
    assert [each.prompt for each in project.knowledge.ledger() if each.event == "tool"] == ["run git push", ""]
    assert [each["action"] for each in offered("noise", "garden")] == ["mute"]


@pytest.mark.parametrize(
    ("text", "seen", "wanted"),
    [
        ("On a 429 or a 503, wait before the next call.", "429", ["429"]),
        ("Wait before the next call.", "429", ["429"]),
        ("Wait before the next call.", "E1042 and quota", ["e1042"]),
        ("Wait before the next call.", "a quota", ["quota"]),
    ],
)
def test_a_code_and_the_word_nearest_the_notes_subject_are_guessed(project, monkeypatch, text, seen, wanted):
    monkeypatch.chdir(project.root)
    lay_out(project.vault, {"shop.md": FILLER, "limits.md": f"# Rate limits\n\n{text}"})
    lay_out(project.vault, {f"bin{n}.md": "Secateurs are in bin 429." for n in range(4 * ("429" in text))})
    prompt = f"my grandmother's birthday photographs of 12 wheelbarrows show {seen} beside the greenhouse"
    guessed = [each["trigger"]["pattern"] for each in offered("missed", "limits", prompt) if each["trigger"]]
    assert list(dict.fromkeys(guessed)) == wanted
    assert "12" not in guessed
