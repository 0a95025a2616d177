import pytest

from cuecard.errors import CuecardError

PROMPT = "Which port does the dev server listen on?"


def test_a_correction_outranks_marks_and_silences_the_old_note(project):
    k = project.knowledge
    old = k.save("Dev server port", "The dev server listens on port 4100.")
    new = k.save("Port change", "It is 4200 now.", supersedes=old.id)
    mark = f"superseded by {new.id}"
    assert [(hit.id, hit.warnings) for hit in k.search("dev server port")] == [(new.id, ()), (old.id, (mark,))]
    assert [note.id for note in k.context(PROMPT).notes] == [new.id]
    assert "4100" not in k.context(PROMPT).text
    assert mark in k.load(old.id).text
    assert k.graph(new.id).nodes[1].warnings == (mark,)


@pytest.mark.parametrize(
    ("line", "marks"),
    [
        ("status: deprecated", ("deprecated",)),
        ("stale_after: 2020-01-01T00:00:00Z", ("stale since 2020-01-01",)),
        ("stale_after: 2020-01-01", ("stale since 2020-01-01",)),
        ("stale_after: 2999-01-01", ()),
    ],
)
def test_deprecated_and_stale_show_wherever_the_note_does(project, line, marks):
    project.write("port.md", f"---\ntitle: Dev server port\n{line}\n---\nThe dev server listens on port 4100.\n")
    k = project.knowledge
    assert k.search("port")[0].warnings == k.notes()[0].warnings == k.graph("port").nodes[0].warnings == marks
    for text in (k.load("port").text, k.context(PROMPT).text):
        assert "4100" in text
        assert all(mark in text for mark in marks)


@pytest.fixture
def chain(k):
    k.save("First", "One.")
    k.save("Second", "Two.", supersedes="first")
    k.save("Third", "Three.", supersedes="second")


@pytest.mark.parametrize("later", ["first", "second", "third"])
def test_corrections_cannot_form_a_circle(k, chain, later):
    with pytest.raises(CuecardError, match="cannot be superseded"):
        k.edit("first", supersedes=later)


def test_deleting_an_outdated_note_does_not_revive_an_older_one(k, chain):
    k.delete("second")
    assert k.note("first").superseded_by == "third"
    k.delete("third")
    assert k.note("first").superseded_by == ""


def test_a_shared_note_cannot_silence_a_private_one(project, k):
    k.save("Mine", "My own way.", scope="user")
    with pytest.raises(CuecardError, match="private"):
        k.save("Theirs", "Their way.", supersedes="mine")
    project.write("theirs.md", "---\nsupersedes: [user:mine]\n---\n")
    assert k.note("mine").warnings == ()
