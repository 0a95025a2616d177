"""The tools that write, through the official client."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from support.mcp_client import connected

SECTIONS = "## One\n\nFirst\n\n## Two\n\nSecond\n"


@pytest.fixture
def tools(project):
    with connected(project) as tools:
        yield tools


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_saved_note_keeps_its_script_and_names_the_client(project, mode):
    with connected(project, mode=mode, PYTHONIOENCODING="cp1252") as tools:
        answer = tools.save(
            "Route", "Łódź → Đà Nẵng\n\nDB_PASSWORD=example-not-real", tags='["a", "b"]', folder="trips"
        )
        assert "Łódź → Đà Nẵng" in tools.load("trips/route")
    note = project.knowledge.note("trips/route")
    assert answer.startswith(f"Saved trips/route (project, revision {note.revision}).\nMasked 1 secret")
    assert note.tags == ("a", "b")
    assert "author: agent/1.2" in note.path.read_text(encoding="utf-8")


def test_a_duplicate_is_refused_and_a_correction_marks_the_old_note(tools):
    text = "The staging server listens on port 4100."
    tools.save("Port", text)
    assert 'call knowledge_edit with id "port"' in tools.save("Staging port", text, fails=True)
    assert "(local, " in tools.save("Copy", text, force=True, scope="local")
    assert "port is now marked as superseded" in tools.save("New port", "It is 4200.", supersedes=["port"])
    assert "- port: Port [superseded" in tools.search(query="staging server")


def test_text_that_changed_since_it_was_seen_is_not_replaced(tools, project):
    path = project.write("a.md", SECTIONS)
    assert "Call knowledge_load" in tools.edit("a", content="Blind", fails=True)
    tools.load("a", section="One")
    assert "not loaded whole" in tools.edit("a", content="Half blind", fails=True)
    tools.edit("a", section="One", content="1st")
    assert "only other sections" in tools.edit("a", section="Two", content="2nd", fails=True)
    tools.load("a", section="Two")
    assert "Replaced 1 line:" in tools.edit("a", section="Two", content="2nd")
    tools.edit("a", section="One", content="1st")
    project.knowledge.edit("a", append="By another.")
    tools.edit("a", append="By me.")
    refused = tools.edit("a", section="Two", content="Lost", fails=True)
    assert project.knowledge.note("a").revision in refused and "Call knowledge_load" in refused
    assert path.read_text(encoding="utf-8") == "## One\n\n1st\n\n## Two\n\n2nd\n\nBy another.\n\nBy me.\n"
    tools.load("a")
    assert "erase the whole note" in tools.edit("a", content="", fails=True)
    tools.edit("a", content="Seen")
    revision = project.knowledge.edit("a", append="Again.").revision
    tools.edit("a", move_to="b", revision="0" * 12, fails=True)
    tools.edit("a", content="Stated", revision=revision)
    assert path.read_text(encoding="utf-8") == "Stated\n"


def test_a_section_that_is_replaced_unseen_is_handed_back(tools, project):
    project.write("a.md", "## One\n\nA walrus.\n\n## Two\n\nA wombat.\n")
    assert tools.edit("a", section="One", content="A quokka.").endswith("\nA walrus.")
    assert tools.edit("a", section="Two", content="2nd").endswith("\nA wombat.")
    tools.load("a")
    assert "quokka" not in tools.edit("a", section="One", content="1st")


def test_a_connections_own_writes_never_outdate_it(tools, project):
    tools.save("A", SECTIONS)
    tools.save("B", "Beta", related="a")
    tools.edit("a", content=SECTIONS + "\nMore")
    tools.edit("a", unlink="b", move_to="old/")
    tools.edit("b", content="Still mine")
    calls = [tools.start("knowledge_edit", {"id": "old/a", "section": s, "content": "x"}) for s in ("One", "Two") * 25]
    assert not any(call.result(60).is_error for call in calls)
    assert project.knowledge.note("old/a").body.strip() == "## One\n\nx\n\n## Two\n\nx"


def test_one_call_takes_several_steps_and_says_how_far_it_got(tools, project):
    for name in "abc":
        project.write(f"{name}.md", f"---\ntags: [x]\n---\nText {name}\n")
    answer = tools.edit("a", append="More", link=["b", "nowhere"], move_to="d", fails=True)
    assert answer.startswith("Done: change append; link b.\nUpdated a (project, revision ")
    assert "\nNot tried: move to d.\nFailed: link nowhere: No note" in answer
    assert answer.endswith("Call knowledge_edit again for only what was not done.")
    answer = tools.edit("a", old="More", new="Less", title="T", add_tags="y", link="c", unlink="b", move_to="d")
    note = project.knowledge.note("d")
    assert answer.startswith(f"Updated d (project, revision {note.revision}).\nLinks changed in: c, b.")
    assert (note.body, note.title, note.tags) == ("Text a\n\nLess\n", "T", ("x", "y"))
    assert tools.call("knowledge_graph", {"id": "c"}) == "c\n  <-related-> d: T"
    assert len(json.loads(tools.call("knowledge_graph", {"id": "c", "depth": 3, "format": "json"}))["nodes"]) == 2
    assert tools.call("knowledge_graph", {"id": "c", "format": "mermaid"}).startswith("flowchart")


def test_a_forgotten_note_can_be_restored(tools, project):
    path = project.write("a.md", "Alpha")
    assert tools.call("knowledge_forget", {"id": "a"}).startswith("Trashed a (project).")
    assert not path.exists()
    assert tools.call("knowledge_forget", {"id": "a", "restore": True}).startswith("Restored a (project, revision")
    assert path.read_bytes() == b"Alpha"


def test_a_handoff_is_saved_with_a_summary_and_loaded_without(tools, project):
    assert tools.call("knowledge_handoff", {}) == "No handoff has been saved."
    tools.call("knowledge_handoff", {"summary": "Earlier", "scope": "project"})
    saved = {"summary": "Added login", "decisions": "Cookies", "pending": ["Tests, docs"], "files_modified": ["a.py"]}
    assert "(local, revision" in tools.call("knowledge_handoff", saved)
    latest = tools.call("knowledge_handoff", {})
    assert "- Tests, docs" in latest and "branch main" in latest and "Earlier" not in latest
    assert "Earlier" in tools.call("knowledge_handoff", {"limit": 2})
    assert "Added login" not in tools.call("knowledge_handoff", {"limit": 2, "scope": "project"})
    assert "Tests, docs" in project.told("SessionStart", source="startup")


def test_a_bad_call_changes_nothing_and_names_the_tool_to_call(tools, project):
    path = project.write("a.md", SECTIONS)
    for name, arguments, advice in (
        ("edit", {"id": "a", "append": "x", "heading": "One"}, "no argument `heading`"),
        ("edit", {"id": "a"}, "call knowledge_edit again"),
        ("edit", {"id": "a", "section": "Three", "append": "x"}, "knowledge_load"),
        ("edit", {"id": "zzz", "append": "x"}, "Call knowledge_search"),
        ("save", {"title": "T"}, "it takes: title, content"),
        ("save", {"title": "T", "content": "x", "scope": "all"}, "call knowledge_save again"),
        ("forget", {"id": "a", "restore": True}, "knowledge_forget again"),
        ("graph", {"id": "a", "format": "dot"}, "call knowledge_graph again"),
        ("handoff", {"pending": ["x"]}, "needs a summary"),
    ):
        assert advice in tools.call(f"knowledge_{name}", arguments, fails=True)
    assert (list(project.vault.iterdir()), path.read_text(encoding="utf-8")) == ([path], SECTIONS)
    tools.edit("a", append="x", session="from a hook", wait_for_previous=True)


@pytest.mark.slow
def test_eight_clients_writing_at_once_lose_nothing(project):
    project.write("shared.md", "- start\n")
    ready = Barrier(8, timeout=120)

    def write(client):
        # Half share the daemon, and half serve themselves, so both threads and processes compete.
        with connected(project, CUECARD_DAEMON=str(client % 2), CUECARD_MODEL="none") as tools:
            ready.wait()
            for turn in range(5):
                tools.save("Finding", f"Value {client}-{turn}")
                tools.edit("shared", append=f"- {client}-{turn}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    expected = [f"{client}-{turn}" for client in range(8) for turn in range(5)]
    notes = {note.id: note.body for note in project.knowledge.notes()}
    assert sorted(line[2:] for line in notes.pop("shared").splitlines()[1:]) == expected
    assert sorted(body.split()[1] for body in notes.values()) == expected


def test_a_models_slip_never_costs_text_or_tags(tools, project):
    tools.save("A", "Alpha", tags=["x"])
    assert "not a switch" in tools.edit("a", content="More", append="true", fails=True)
    assert "not a switch" in tools.edit("a", append="False", fails=True)
    assert "ambiguous" in tools.edit("a", content="More", append="Text", fails=True)
    tools.edit("a", append="More", tags=[])
    tools.edit("a", move_to="b", tags="")
    note = project.knowledge.note("b")
    assert (note.body, note.tags) == ("Alpha\n\nMore\n", ("x",))
    tools.edit("b", tags=[])
    assert project.knowledge.note("b").tags == ()


def test_arguments_that_can_mean_only_one_thing_are_taken(tools, project):
    project.write("a.md", "Run pg_dump.\n")
    for name in ("id", "ids", "path"):
        assert "pg_dump" in tools.call("knowledge_load", {name: "a", "force": True})
    assert tools.search(regex="pg_.*").startswith("- a")


def test_save_and_edit_take_cues_guards_and_checks(project):
    with connected(project, CUECARD_MODEL="none") as tools:
        tools.save(
            "Mocks", "Never mock HTTP.", cues={"paths": "tests/**"}, keywords=[404], checks=[{"added": r"mock\.patch"}]
        )
        assert 'knowledge_edit with id "mocks"' in tools.save(
            "Again", "Never mock HTTP.", checks="added: x", fails=True
        )
        assert "you may mean added" in tools.edit("mocks", checks={"regex": "x"}, fails=True)
        tools.edit("mocks", checks='[{"syntax": "stub($$$)"}]', guards={"command": "nock"}, always=True, remove="404")
    assert (project.vault / "mocks.md").read_text(encoding="utf-8").partition("\npaths: ")[2] == (
        '["tests/**"]\nchecks:\n  - added: \'mock\\.patch\'\n  - syntax: "stub($$$)"\n'
        "always: true\nguards:\n  - command: nock\n---\n\nNever mock HTTP.\n"
    )
