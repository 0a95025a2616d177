import pytest

from cuecard.errors import CuecardError
from cuecard.index import graph


@pytest.fixture
def notes(project):
    project.write(
        "a.md",
        '---\ntitle: A "one" <b>\n---\n[[b]] [[later]] ![[x.png]] `[[ -f x ]]` [site](https://example.invalid)\n',
    )
    project.write("b.md", "[c](c.md)\n")
    project.write("c.md", "---\nrelated: [d]\n---\n")
    project.write("d.md", "[[e]]\n")
    project.write("e.md", "End.\n")


@pytest.mark.parametrize(("depth", "ids"), [(1, "a b later"), (2, "a b later c"), (3, "a b later c d")])
def test_the_graph_goes_as_deep_as_asked(k, notes, depth, ids):
    assert [node.id for node in k.graph("a", depth).nodes] == ids.split()


@pytest.mark.parametrize("depth", [0, 4])
def test_a_depth_out_of_range_is_refused(k, notes, depth):
    with pytest.raises(CuecardError, match="from 1 to 3"):
        k.graph("a", depth)


def test_the_text_form_shows_backlinks_and_unwritten_notes(k, notes):
    assert graph.as_text(k.graph("b", 2)).splitlines() == [
        "b",
        "  -link-> c",
        "    -related-> d",
        '  <-wikilink- a: A "one" <b>',
        "    -wikilink-> later [not written yet]",
    ]


def test_a_title_stays_text_in_mermaid(k, notes):
    assert graph.as_mermaid(k.graph("a")).splitlines() == [
        "flowchart LR",
        '  n0["A #34;one#34; #60;b#62;"]',
        '  n1["b"]',
        '  n2["later"]:::unwritten',
        "  n0 -->|wikilink| n1",
        "  n0 -->|wikilink| n2",
        "  classDef unwritten stroke-dasharray: 4 4",
    ]


def test_link_and_unlink_are_two_way_and_leave_no_trace(project, k, notes, files):
    before = files(project.vault)
    assert k.link("b", "e").also_changed == ("e",)
    assert {(edge.source, edge.target) for edge in k.graph("e").edges if edge.kind == "related"} == {
        ("b", "e"),
        ("e", "b"),
    }
    assert k.link("e", "b").notices == ("Nothing needed changing.",)
    k.unlink("e", "b")
    assert files(project.vault) == before


def test_a_shared_note_never_names_a_private_one(project, k, notes):
    k.save("Mine", "Private.", scope="local", related="e")
    assert (project.vault / "e.md").read_text() == "End.\n"
    assert "mine" in [node.id for node in k.graph("e").nodes]
