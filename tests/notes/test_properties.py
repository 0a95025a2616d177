"""What a note's frontmatter says counts, and what cannot be used is reported."""

import os

import pytest

FILM = '---\ndirector:\n  - "[[Ridley Scott]]"\nrating: 7\nseen:\ncssclasses: [wide]\ntags: [film]\n---\n'


@pytest.mark.parametrize("body", ["", "# Blade Runner\n", "![[Films.base]]\n", "A film about replicants.\n"])
def test_properties_are_searched_and_delivered(project, body):
    project.write("Blade Runner.md", FILM + body)
    k = project.knowledge
    assert "Ridley Scott" in k.search("ridley")[0].snippet
    assert project.found("rating: 7", regex=True) == ["Blade Runner"]
    for text in (k.context("what did I make of Blade Runner").text, k.load("Blade Runner").text):
        assert "director: [[Ridley Scott]]\nrating: 7\n" in text
        assert body in text
        assert not any(key in text for key in ("seen", "cssclasses", "tags"))


def test_a_long_note_found_by_a_property_arrives_with_it_once(project):
    project.write(
        "server.md", "---\nasset: SRV-4417\nrack: B2\n---\n" + "Some words on its upkeep and so on.\n\n" * 300
    )
    assert "rack: B2" in project.knowledge.context("where is SRV-4417", "s").text
    assert project.knowledge.context("where is SRV-4417", "s").text == ""


def test_the_keys_that_cuecard_writes_are_not_delivered(project):
    saved = project.knowledge.save("Ports", "Use 4100.", tags="net", author="human:ann")
    assert project.knowledge.load(saved.id).text.split("\n")[1:] == ["Use 4100.", "</note>"]


@pytest.mark.parametrize(
    "text", ["---\ntitle: @\n---\n", "# @\n", "---\nid: @\n---\n", "---\ntags: [@]\n---\n", "#@\n"]
)
def test_a_name_that_is_cut_is_reported(project, text):
    project.write("n.md", text.replace("@", "x" * 200))
    assert project.knowledge.problems() == []
    project.write("n.md", text.replace("@", "x" * 201))
    assert ["over 200 characters" in each.message for each in project.knowledge.problems()] == [True]


def test_okfs_time_of_the_last_change_orders_a_list(project):
    fronts = [
        "generated: {by: a/1, at: 2026-06-01T00:00:00Z}\nupdated: 2020-01-01",
        "generated:\n  by: a/1\n  at: 2020-01-01T00:00:00Z\nupdated: 2026-05-01",
        "timestamp: 2026-04-01T00:00:00Z",
        "generated: {by: a/1, at: 2026-03-01T00:00:00+02:00}",
        "generated: {by: a/1}",
        "generated: true",
    ]
    for number, front in enumerate(fronts):
        os.utime(project.write(f"{number}.md", f"---\n{front}\n---\n"), (1, min(number, 8 - number + (number < 5))))
    assert [note.id for note in project.knowledge.notes()] == list("012345")


def test_a_bundle_without_descriptions_passes_with_warnings(project):
    project.write("index.md", '---\nokf_version: "0.2"\n---\n# All\n\n* [N](n.md)\n')
    project.write("n.md", "---\ntype: note\n---\nText.\n")
    assert [(each["rule"], each["severity"]) for each in project.json("check")["faults"]] == [
        ("description", "warning")
    ]


GUARD = "guards:\n  - command: rm\n"
AWKWARD = {
    "long before": f"notes: {'x' * 70_000}\n\n{GUARD}",
    "long after": f"{GUARD}notes: {'x' * 70_000}\n",
    "many keys": "".join(f"key{n}: some value\n" for n in range(5000)) + GUARD,
    "long list": "sources:\n" + "  - resource: a/b/c.py\n" * 4000 + GUARD,
    "deep": f"a: {'[' * 100}{']' * 100}\n{GUARD}",
    "twice": f"{GUARD}guards:\n  - command: mv\n",
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_a_guard_holds_whatever_stands_beside_it(project, kind):
    project.write("n.md", f"---\n{AWKWARD[kind]}---\nNever remove files.\n")
    assert len(project.knowledge.problems()) == 1
    assert project.json("guard", "test", "rm x", status=1)["id"] == "n"
    assert project.knowledge.note("n").body == "Never remove files.\n"


@pytest.mark.parametrize("text", [f"<!-- licence -->\n---\n{GUARD}---\nText.\n", f"---\ntitle: A\n\n{GUARD}\nText.\n"])
def test_a_guard_outside_the_frontmatter_is_reported(project, text):
    project.write("n.md", text)
    project.write("example.md", f"Write:\n\n```\n---\n{GUARD}---\n```\n")
    assert [each.path.name for each in project.knowledge.problems() if "is off" in each.message] == ["n.md"]
