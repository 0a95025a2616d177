import pytest

from cuecard import NotFoundError

pytestmark = pytest.mark.usefixtures("keyword_only")


@pytest.mark.parametrize(
    "name",
    [
        *("db/Schema changes", "db/Schema changes.md", "db\\Schema changes.md", "/db/Schema changes.md"),
        *("schema CHANGES", "Migrations", "ddl", "project:ddl", " ddl ", "[[Schema changes#Undo|how]]"),
        *("knowledge/db/Schema changes.md", "./knowledge/db/Schema changes.md", "{path}"),
    ],
)
def test_a_note_is_found_by_id_path_file_name_title_or_alias(project, name):
    path = project.write("db/Schema changes.md", "---\ntitle: Migrations\naliases: [DDL]\n---\n")
    assert project.knowledge.note(name.format(path=path)).id == "db/Schema changes"


def test_an_id_key_wins_over_another_notes_file_name(project):
    project.write("a.md", "---\nid: b\n---\nfirst")
    project.write("folder/b.md", "second")
    assert [project.knowledge.note(name).body for name in ("b", "a", "folder/b")] == ["first", "first", "second"]


def test_an_ambiguous_name_lists_the_candidates_and_an_unknown_one_the_nearest(project):
    project.write("api/errors.md", "")
    project.write("web/errors.md", "")
    with pytest.raises(NotFoundError, match=r"fits 2 notes\. Name one of: api/errors, web/errors"):
        project.knowledge.note("errors")
    assert "Did you mean: api/errors, web/errors?" in project.run("show", "erors", status=1).stderr


@pytest.mark.parametrize("name", ["", "\0", "/\ud800", "x" * 5000, "../README.md", "README.md", "user:n"])
def test_a_name_never_reaches_a_file_that_is_not_a_note(project, name):
    project.write("../README.md", "Text")
    project.write("n.md", "Text")
    with pytest.raises(NotFoundError):
        project.knowledge.note(name)


def test_a_requirement_that_cannot_be_a_file_name_is_passed_over(project):
    project.write("n.md", '---\nrequires: ["a\\0b", base]\n---\nText')
    project.write("base.md", "Base")
    assert {note.id for note in project.knowledge.load("n").notes} == {"base", "n"}


def test_scopes_are_searched_together_and_a_bare_id_means_the_nearest(project):
    paths = {
        scope: project.write(f"{project.json('path', scope)}/style.md", f"walrus {scope}")
        for scope in ("local", "project", "user")
    }
    assert sorted(project.found("walrus")) == ["local:style", "project:style", "user:style"]
    assert project.found("walrus", scope="user") == ["user:style"]
    for scope, path in paths.items():
        assert project.knowledge.note("user:style").body == "walrus user"
        assert project.knowledge.note("style").scope == scope
        assert scope != "user" or project.found("walrus") == ["style"]
        path.unlink()


def test_notes_with_one_id_in_one_scope_are_told_apart_by_path(project):
    project.write("style.md", "walrus one")
    project.write("../.knowledge/notes/x.md", "---\nid: style\n---\nwalrus two")
    found = sorted(project.found("walrus"))
    assert found == ["./.knowledge/notes/x.md", "./knowledge/style.md"]
    assert [project.knowledge.note(name).body for name in found] == ["walrus two", "walrus one"]
    with pytest.raises(NotFoundError, match="fits 2 notes"):
        project.knowledge.note("style")
