"""Writing, linking and handing over from the command line."""

import pytest


@pytest.fixture(autouse=True)
def without_the_model(home, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")


def test_a_note_takes_its_text_from_an_argument_or_standard_input(project):
    project.run("new", "Deploys", "- Staging first\n- Then production")
    options = ("--tags", "a,b", "--folder", "trips", "--description", "Where", "--type", "memory")
    text = "Łódź → Đà Nẵng"
    change = project.json("new", "Route", *options, "--related", "deploys", stdin=text, PYTHONIOENCODING="cp1252")
    note = project.knowledge.note("trips/route")
    assert (change["id"], change["revision"], change["also_changed"]) == (note.id, note.revision, ["deploys"])
    assert (note.body.strip(), note.tags, note.description, note.type) == (text, ("a", "b"), "Where", "memory")
    assert "author: cuecard/" in note.path.read_text(encoding="utf-8")
    assert project.knowledge.note("deploys").body.strip() == "- Staging first\n- Then production"
    finished = project.run("new", "Login", "-", "--scope", "local", stdin="DB_PASSWORD=example-not-real")
    assert finished.stdout.startswith("Saved login (local, revision ") and "Masked 1 secret" in finished.stderr
    assert "No such option: --forse" in project.run("new", "Typo", "--forse", status=2).stderr


def test_a_duplicate_fails_unless_forced_and_a_corrected_note_is_marked_everywhere(project):
    text = "The staging server listens on port 4100."
    project.run("new", "Port", text)
    assert "already says this" in project.run("new", "Port", text, status=1).stderr
    assert project.json("new", "Port", text, "--force")["id"] != "port"
    project.run("new", "New port", "It is 4200 now.", "--supersedes", "port")
    [warning] = project.knowledge.note("port").warnings
    assert f"Port [{warning}]" in project.run("list").stdout
    assert f"Port [{warning}]" in project.run("search", "staging").stdout
    assert warning in project.run("show", "port").stderr


def test_an_edit_changes_what_is_asked_unless_it_is_outdated(project):
    project.write("a.md", "---\ntags: [x, y]\n---\n## One\n\nFirst\n\n## Two\n\nSecond\n")
    project.write("old.md", "Old")
    first = project.knowledge.note("a").revision
    project.run("edit", "a", "--section", "One", "--content", "-", "--revision", first, stdin="1st")
    assert "edited since" in project.run("edit", "a", "--content", "Gone", "--revision", first, status=1).stderr
    keys = ("--title", "T", "--description", "D", "--add-tags", "z", "--remove-tags", "x", "--supersedes", "old")
    project.run("edit", "a", "--replace", "Second", "2nd", "--append", "- End", *keys)
    project.run("edit", "a", "--content", "-", status=2)
    project.run("edit", "a", status=2)
    note = project.knowledge.note("a")
    assert note.body == "## One\n\n1st\n\n## Two\n\n2nd\n\n- End\n"
    assert (note.title, note.description, note.tags) == ("T", "D", ("y", "z"))
    assert project.knowledge.note("old").superseded_by == "a"
    project.run("edit", "a", "--tags", "")
    assert project.knowledge.note("a").tags == ()


def test_a_note_is_moved_trashed_restored_and_erased(project):
    project.write("a.md", "Alpha")
    project.write("b.md", "See [[a]].")
    assert project.run("mv", "a", "old/c").stdout.endswith("Links changed in: b.\n")
    project.run("mv", "old/c", status=2)
    project.run("rm", "old/c")
    assert project.run("restore").stdout.startswith("old/c\t")
    assert project.json("restore", "old/c")["also_changed"] == ["b"]
    assert project.json("mv", "b", "--scope", "local")["scope"] == "local"
    assert project.json("rm", "b", "--purge")["revision"] == ""
    assert project.json("restore") == []
    project.run("restore", "b", status=1)


def test_links_are_made_shown_and_removed_in_any_folder(project):
    for name, text in (("a", "Alpha"), ("b", "See [[c]]."), ("c", "Gamma")):
        project.write(f"../docs/{name}.md", text)
    vault = ("--vault", "docs")
    project.run("link", "a", "b", *vault)
    assert project.run("graph", "a", *vault).stdout == "a\n  <-related-> b\n"
    assert [node["id"] for node in project.json("graph", "a", "--depth", 2, *vault)["nodes"]] == ["a", "b", "c"]
    assert project.run("graph", "a", "--format", "mermaid", *vault).stdout.startswith("flowchart LR")
    assert project.json("unlink", "b", "a", *vault)["also_changed"] == ["a"]
    assert '"edges": []' in project.run("graph", "a", "--format", "json", *vault).stdout
    assert project.json("handoff", "Linked them", *vault)["scope"] == "project"


def test_handoffs_are_saved_privately_and_shown_latest_first(project):
    project.run("handoff", "--pending", "Tests", status=2)
    assert project.json("handoff", "Shared work", "--scope", "project")["scope"] == "project"
    project.run("handoff", "Added login", "--decision", "Cookies", "--pending", "Tests, docs", "--file", "a.py")
    latest, earlier = project.json("handoff", "--limit", 5)
    assert (latest["scope"], latest["decisions"], latest["pending"]) == ("local", ["Cookies"], ["Tests, docs"])
    assert (latest["files_modified"], earlier["summary"]) == (["a.py"], "Shared work")
    shown = project.run("handoff", "--scope", "project").stdout
    assert "Shared work" in shown and "Added login" not in shown


def test_another_tools_vault_gets_listings_only_when_asked(project):
    index = project.write("../docs/a.md", "Alpha").with_name("index.md")
    project.run("new", "Beta", "Second", "--vault", "docs")
    assert not index.exists()
    project.run("index", "--okf", "--vault", "docs")
    project.run("new", "Gamma", "Third", "--vault", "docs")
    assert all(name in index.read_text(encoding="utf-8") for name in ("a.md", "beta.md", "gamma.md"))
    assert "Gamma" in index.with_name("log.md").read_text(encoding="utf-8")
