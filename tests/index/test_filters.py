"""Searches by tag and by regular expression, and the filters that all searches share."""

import pytest

from cuecard import CuecardError


@pytest.fixture(autouse=True)
def notes(project, keyword_only):
    project.write("db/one.md", "---\ntags: [cache, redis]\ntype: Standard\n---\nwalrus\n\nTicket OPS-12 in Zürich\n")
    project.write("db/deep/two.md", "---\ntags: [Cache]\ncategory: infra\n---\nwalrus")
    project.write("dbx/three.md", "---\ntags: [cache, http, cdn, web/edge]\ndescription: On purging\n---\nwalrus")
    project.write("four.md", "---\ntags: [migrations]\n---\nwalrus")


def scores(project, tags):
    return [(hit.id, hit.score) for hit in project.knowledge.search(tags=tags)]


def test_a_tag_score_is_the_matches_over_the_larger_count(project):
    assert scores(project, ["cache", "redis"]) == [("db/one", 1), ("db/deep/two", 0.5), ("dbx/three", 0.25)]
    assert scores(project, ["redis", "x", "y", "z", "Z"]) == [("db/one", 0.25)]
    assert project.knowledge.search(tags=["http", "cdn"])[0].reason == "tags: http, cdn (2 of 4)"


@pytest.mark.parametrize("tags", ["cache, redis", '["cache", "redis"]', ["#CACHE", "redis,"], "[cache,redis]"])
def test_tags_may_be_given_in_any_usual_form(project, tags):
    assert scores(project, tags)[0] == ("db/one", 1)


def test_a_description_breaks_a_tie_between_tags(project):
    project.write("z.md", "---\ntags: [cache]\ndescription: When caching pays\n---\n")
    assert scores(project, "cache")[:2] == [("z", 1), ("db/deep/two", 1)]


def test_a_tag_also_finds_the_tags_nested_under_it(project):
    assert (project.found(tags="web"), project.found(tags="we")) == (["dbx/three"], [])


@pytest.mark.parametrize(
    ("tag", "advice"),
    [("cahce", "Nearest tags: cache"), ("migrate", "Nearest tags: migrations"), ("zzz", "Most used tags: cache,")],
)
def test_an_unknown_tag_gets_real_ones_as_suggestions(project, tag, advice):
    hits = project.knowledge.search(tags=[tag, "redis"])
    assert [hit.id for hit in hits] == ["db/one"]
    (notice,) = hits.notices
    assert f'No note has the tag "{tag}". {advice}' in notice


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"tags": "redis,cdn"}, ["db/one", "dbx/three"]),
        ({"folder": "db"}, ["db/deep/two", "db/one"]),
        ({"folder": "./DB/deep/"}, ["db/deep/two"]),
        ({"folder": "knowledge\\dbx"}, ["dbx/three"]),
        ({"folder": "app/knowledge/dbx"}, ["dbx/three"]),
        ({"folder": "/", "tags": "migrations"}, ["four"]),
        ({"folder": "deep"}, []),
        ({"folder": "app"}, []),
        ({"category": "db"}, ["db/one"]),
        ({"category": "Infra"}, ["db/deep/two"]),
        ({"type": "standard"}, ["db/one"]),
        ({"type": "standard", "folder": "dbx"}, []),
        ({"scope": "user"}, []),
    ],
)
def test_filters_narrow_every_kind_of_search_and_the_listing(project, filters, expected):
    assert sorted(project.found("walrus", **filters)) == expected
    assert sorted(project.found("wal+rus", regex=True, **filters)) == expected
    assert sorted(project.found(**filters)) == expected
    assert sorted(note.id for note in project.knowledge.notes(**filters)) == sorted(expected)


def test_an_unknown_scope_is_refused(project):
    with pytest.raises(CuecardError, match="local, project, user"):
        project.found("walrus", scope="global")


def test_a_pattern_gives_the_line_in_the_file(project):
    (hit,) = project.json("search", "--regex", r"^ticket ops-\d+")
    assert (hit["id"], hit["reason"]) == ("db/one", "matches line 7")
    assert "OPS-12" in hit["snippet"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("(?-i)ticket", []), ("ZÜRICH$", ["db/one"]), ("Zu\u0308rich", ["db/one"]), ("purg(e|ing)", ["dbx/three"])],
)
def test_a_pattern_ignores_case_unless_told_and_sees_descriptions(project, pattern, expected):
    assert project.found(pattern, regex=True) == expected


def test_a_pattern_that_would_backtrack_for_ever_is_answered(project):
    project.write("long.md", "a" * 100_000 + "!")
    assert project.found("^(a+)+$", regex=True) == []
    assert project.found("^(a+)+!$", regex=True) == ["long"]


@pytest.mark.parametrize("pattern", ["(", "*a", "(?=a)", r"(a)\1", "(a{1000}){1000}", r"\pL{1000}" * 20, "a" * 2001])
def test_a_pattern_that_cannot_be_used_is_refused_with_the_cause(project, pattern):
    with pytest.raises(CuecardError, match="The pattern is"):
        project.found(pattern, regex=True)
