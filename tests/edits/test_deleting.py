import pytest

from cuecard.errors import NotFoundError

FROM = "---\r\nrelated: [gone, x] # c\r\nrequires: gone\r\n---\r\nSee [the *note*](gone.md) and [[gone|this]].\r\n"


def test_a_delete_cleans_references_and_a_restore_puts_every_byte_back(project, k, files):
    project.write("gone.md", "Café\r\n".encode("utf-16"))
    path = project.write("from.md", FROM)
    before = files(project.root)
    assert k.delete("gone").also_changed == ("from",)
    assert path.read_bytes() == b"---\r\nrelated: [x] # c\r\n---\r\nSee the *note* and this.\r\n"
    assert (list(files(project.root)), [item.id for item in k.trash()]) == (["knowledge/from.md"], ["gone"])
    k.restore("gone")
    assert (files(project.root), k.trash()) == (before, [])


def test_a_restore_keeps_later_edits_and_follows_a_move(project, k):
    project.write("gone.md", "Text\n")
    project.write("from.md", FROM)
    k.delete("gone")
    k.edit("from", old="See", new="Read")
    k.move("from", "elsewhere")
    k.restore("gone")
    assert k.note("elsewhere").body.startswith("Read [the *note*](gone.md) and [[gone|this]].")
    assert {edge.kind for edge in k.graph("gone").edges} >= {"related", "requires"}


def test_a_restore_never_overwrites(k):
    k.save("Plan", "The first one.")
    k.delete("plan")
    k.save("Plan", "Something else.")
    assert k.note(k.restore("plan").id).body == "The first one.\n"
    assert k.note("plan").body == "Something else.\n"
    with pytest.raises(NotFoundError, match="not in the trash"):
        k.restore("plan")


@pytest.mark.parametrize(
    ("scope", "then"),
    [
        ("project", lambda k, name: name),
        ("user", lambda k, name: k.delete(name).id),
        ("project", lambda k, name: k.move(name, "deep/er/renamed").id),
        ("local", lambda k, name: k.move(name, "renamed", scope="project").id),
        ("project", lambda k, name: k.restore(k.delete(name).id).id),
    ],
    ids=["living", "trashed", "moved", "moved between scopes", "restored"],
)
def test_a_purge_leaves_no_byte_of_the_note(project, home, files, scope, then):
    k = project.knowledge
    k.save("Neighbour", "Unrelated words.", scope=scope)
    k.save("Doomed", "Soon deleted.", scope=scope)
    name = k.save("Quokka feeding", "Give the quokka xylocarp, says [[doomed]].", ["zymurgy"], scope=scope).id
    k.link(name, "neighbour")
    k.index()
    assert k.context("How is the quokka fed xylocarp?", "s").notes
    k.load(name, session="t")
    k.edit(name, append="And wombatberries.")
    k.delete("doomed")
    k.delete(then(k, name), purge=True)
    left = {name: data.lower() for name, data in (files(home) | files(project.root)).items()}
    for word in (b"quokka", b"xylocarp", b"zymurg", b"wombatberr"):
        assert [name for name, data in left.items() if word in data or word.decode() in name] == []
    assert ([note.id for note in k.notes()], [item.id for item in k.trash()]) == (["neighbour"], ["doomed"])


def test_purging_a_deleted_note_spares_a_living_one_with_that_title(project, k):
    project.write("plan.md", "Old.\n")
    project.write("other.md", "# Plan\n")
    k.delete("plan")
    k.delete("plan", purge=True)
    assert ([note.id for note in k.notes()], k.trash()) == (["other"], [])


@pytest.mark.parametrize(
    ("before", "edited", "restored"),
    [
        ("See [[t]] first.\n", "Start with t, please.\n", "Start with [[t]], please.\n"),
        ("See [[t]] first. Not t here.\n", "Do see t first! Not t here.\n", "Do see [[t]] first! Not t here.\n"),
        ("A [[t]] b, c [t](t.md) d.\n", "A t b; so c t d!\n", "A [[t]] b; so c [t](t.md) d!\n"),
        ("See [[t]] first. Not t here.\n", "Not t here.\n", None),
        ("See [[t]] first.\n", "Either t or t.\n", None),
        ("See [[t]] first.\n", "See `t` first.\n\n```\nt\n```\n", None),
    ],
)
def test_a_link_in_an_edited_line_is_put_back_or_named(project, k, before, edited, restored):
    project.write("t.md", "Text\n")
    path = project.write("my note.md", before)
    k.delete("t")
    path.write_text(edited)
    notices = k.restore("t").notices
    assert path.read_text() == (restored or edited)
    assert notices == (() if restored else ('Not put back in "my note", as that text has changed or gone: [[t]]',))


def test_unused_definitions_go_and_what_must_stay_is_named_once(project, k, files):
    project.write("t.md", "Text\n")
    path = project.write("a.md", "See [[t]] and [[u]].\n```\nx[t]\n```\n\n[t]: t.md 'T'\n[u]: u.md\n")
    project.write("b.md", "See [it][ref].\n\n[ref]: t.md\n")
    project.write("c.md", '<a href="t.md">it</a>\n')
    before = files(project.root)
    (notice,) = k.delete("t").notices
    assert notice == 'These lines still link to t:\n  b.md:3: [ref]: t.md\n  c.md:1: <a href="t.md">it</a>'
    assert path.read_text() == "See t and [[u]].\n```\nx[t]\n```\n\n[u]: u.md\n"
    k.restore("t")
    assert files(project.root) == before


def test_a_notes_bullet_leaves_another_tools_index_and_comes_back(project, k, files):
    top, own = '---\nokf_version: "0.2"\n---\n# All\n\n', "- [T](t.md) — the\n  first\n"
    index = project.write("index.md", f"{top}{own}- [U](u.md): after [T](t.md)\n")
    project.write("t.md", "Text\n")
    before = files(project.root)
    assert k.delete("t").notices == ("These lines still link to t:\n  index.md:6: - [U](u.md): after [T](t.md)",)
    assert own not in index.read_text()
    k.restore("t")
    assert files(project.root) == before


@pytest.mark.parametrize("folder", ["", "alone"])
def test_a_reworded_line_of_our_own_index_goes_and_comes_back(project, k, check_bundle, folder):
    k.save("Other", "Unrelated.")
    note = k.save("Plan", "First.", folder=folder)
    index = note.path.with_name("index.md")
    index.write_text(reworded := index.read_text().replace(" - First.", ": in my words"), encoding="utf-8")
    k.delete(note.id)
    check_bundle(project.vault)
    k.restore(note.id)
    assert index.read_text() == reworded
