import codecs
import os
import sys
import unicodedata

import pytest

TEXT = "---\ntitle: Café “rules”\ntags: [naïve]\n---\n# Zürich\n\nIt costs 5 €.\n"
SAVED = {
    "utf-8 with a mark": TEXT.encode("utf-8-sig"),
    "two marks": codecs.BOM_UTF8 + TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "windows-1252": TEXT.encode("cp1252"),
    "decomposed": unicodedata.normalize("NFD", TEXT).encode(),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "crlf converted twice": TEXT.replace("\n", "\r\r\n").encode(),
    "blank first line": b"\n" + TEXT.encode(),
    "end-of-file mark": TEXT.encode() + b"\x1a",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_note_reads_the_same_however_it_was_saved(project, way):
    project.write("n.md", SAVED[way])
    note = project.knowledge.note("n")
    assert (note.title, note.tags, note.body) == ("Café “rules”", ("naïve",), "# Zürich\n\nIt costs 5 €.\n")
    assert project.found("zurich") == project.found("Zürich") == ["n"]
    named = [(each.path.name, "is not UTF-8" in each.message) for each in project.knowledge.problems()]
    assert named == ([("n.md", True)] if way.startswith(("utf-16", "utf-32", "windows")) else [])


GUARD = "---\nguards:\n  - command: git push\n  - write: café/**\n---\nThe walrus rule.\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (GUARD.encode("utf-16-le"), "zero bytes"),
        (GUARD.encode("utf-16-be"), "zero bytes"),
        (GUARD.encode() + b"a\0b", "zero bytes"),
        (GUARD.encode() + b"\x93pasted\x94", "not UTF-8"),
    ],
)
def test_a_guard_in_a_file_that_cannot_be_read_for_sure_holds_and_the_session_is_told(project, data, cause):
    project.write("n.md", data)
    assert cause in project.hook("SessionStart")["systemMessage"]
    project.run("guard", "test", "git push", status=1)
    assert project.found("walrus") == ([] if b"\0" in data else ["n"])


@pytest.mark.parametrize(
    ("data", "cause"), [(TEXT.encode("utf-16-le"), "zero bytes"), (TEXT.encode() + b"\x93", "not UTF-8 throughout")]
)
def test_an_edit_that_would_mix_encodings_is_refused(project, data, cause):
    path = project.write("n.md", data)
    assert cause in project.run("edit", "n", "--append", "Café.", status=2).stderr
    assert path.read_bytes() == data


@pytest.mark.parametrize(("text", "encoding"), [("Правила выпуска", "cp1251"), ("部署前先清空缓存", "gbk")])
def test_another_legacy_encoding_is_reported_and_its_ascii_is_still_found(project, text, encoding):
    project.write("n.md", f"walrus\n{text}\n".encode(encoding))
    (problem,) = project.knowledge.problems()
    assert (problem.line, "Save it as UTF-8" in problem.message) == (1, True)
    assert project.found("walrus") == ["n"]


def test_windows_1252_that_is_valid_utf8_here_and_there_is_still_edited(project):
    path = project.write("n.md", "Für „groß“ und schön\n".encode("cp1252"))
    project.knowledge.edit("n", append="Café.")
    assert "Für „groß“ und schön\n\nCafé." in path.read_text("cp1252")


def test_a_binary_file_is_reported_and_costs_no_other_note(project):
    project.write("picture.md", bytes(range(256)) * 8)
    project.write("n.md", "walrus")
    assert project.found("walrus") == ["n"]
    assert [problem.path.name for problem in project.knowledge.problems()] == ["picture.md"]


def test_every_file_name_is_its_own_note_and_its_id_finds_it(project):
    names = ["db notes", "db_notes", "db-notes", "C++", "C#", "数据库", "a, b", "[[x]]", "-v", "%20", "🙂", "a.md", "a"]
    if sys.platform == "linux":
        names += ["DB notes", " a", "a ", "user:a", "a\\b", "two\nlines", "é", "e\u0301", os.fsdecode(b"caf\xe9")]
    for number, name in enumerate(names):
        project.write(f"{name}.md", f"walrus {number}")
    hits = project.knowledge.search("walrus", limit=100)
    assert len({hit.id for hit in hits}) == len(names)
    for hit in hits:
        assert project.knowledge.note(hit.id).body == hit.path.read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_works_on_the_command_line(project):
    project.write(os.fsdecode(b"d\xe9j\xe0/caf\xe9.md"), "---\nid: twin\n---\nwalrus")
    project.write("other.md", "---\nid: twin\n---\n")
    (hit,) = project.json("search", "walrus", "--folder", os.fsdecode(b"d\xe9j\xe0"))
    assert os.path.exists(hit["path"])
    assert project.json("show", hit["id"])["title"] == "café"
