"""A note's name, id and record of authorship through edits, and the line ends that an edit leaves alone."""

import random
import re

import pytest
from support.mcp_client import connected

from cuecard import CuecardError


@pytest.fixture(autouse=True)
def without_model(home, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Site Roadmap", ""),
        ("plans/site_roadmap", ""),
        ("SiteRoadmap", ""),
        ("Site-Roadmap", ""),
        ("2020", "# Site roadmap\n"),
        ("plan", "---\naliases: [Site Roadmap]\n---\n"),
    ],
)
def test_saving_beside_a_namesake_names_it(project, name, text):
    project.write(f"{name}.md", f"{text}Launch the blog.\n")
    assert project.knowledge.save("Site Map", "Pages are nested.").notices == ()
    notices = project.knowledge.save("Site Roadmap", "Hire a designer in spring.").notices
    assert re.search(f'same name: "?{name}"?\\.', " ".join(notices))


def test_no_edit_or_move_gives_a_note_the_id_of_another(project):
    knowledge = project.knowledge
    project.write("b.md", "B.\n")
    project.write("c.md", "---\nid: taken\n---\nC.\n")
    project.write("d.md", "---\nid: a\n---\nD.\n")
    knowledge.save("Private", "Mine.", scope="local")
    path = project.write("a.md", text := "---\nid: own\ntitle: A\n---\nA.\n")
    for new in ("id: b\n", "id: TAKEN\n", "id: private\n", ""):
        with pytest.raises(CuecardError, match="has it already"):
            knowledge.edit("own", old="id: own\n", new=new)
    with pytest.raises(CuecardError, match="has it already"):
        knowledge.move("b", "taken")
    assert "has it already" in project.run("edit", "own", "--replace", "id: own", "id: b", status=2).stderr
    with connected(project) as tools:
        assert "has it already" in tools.edit("own", old="id: own", new="id: b", fails=True)
    assert path.read_text() == text
    assert knowledge.edit("own", old="id: own", new="id: free").id == "free"


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ('{ by: "human:ada", at: "2020-01-01T00:00:00Z" }  # kept', '{ by: "agent/1.2", at: "NOW" }  # kept'),
        ("{by: human:ada, at: 2020-01-01, run: 7}", "{by: agent/1.2, at: NOW, run: 7}"),
        ("\n  at: '2020-01-01'\n  by: tool/1", "\n  at: 'NOW'\n  by: agent/1.2"),
        ("\n  by: tool/1", "\n  at: NOW\n  by: agent/1.2"),
        ("true", "true"),
    ],
)
def test_an_edit_of_the_content_is_recorded_in_generated(project, was, now):
    path = project.write("a.md", f"---\ngenerated: {was}\n---\nSee [[b]].\n")
    project.write("b.md", "B.\n")
    project.knowledge.edit("a", add_tags="x")
    project.knowledge.move("b", "c")
    assert f"generated: {was}\n" in path.read_text()
    with connected(project) as tools:
        tools.edit("a", append="More.")
        tools.edit("c", append="More.")
    assert f"generated: {now}\n" in re.sub(r"(?!2020)\d{4}-\d\d-\d\dT[\d:]{8}Z", "NOW", path.read_text())
    assert "generated" not in project.knowledge.note("c").path.read_text()


def test_replacing_a_body_keeps_the_bytes_of_the_lines_that_stay(project):
    chance = random.Random(1)
    for _ in range(40):
        old = [f"Line {number} é".encode() + chance.choice((b"\n", b"\r\n", b"\r")) for number in range(12)]
        path = project.write("a.md", b"".join(old))
        lines, gone = project.knowledge.note("a").body.splitlines(), chance.sample(range(1, 11), 3)
        new = [
            chance.choice(([], ["New"], ["", "New"], [""])) if at in gone else [line] for at, line in enumerate(lines)
        ]
        project.knowledge.edit("a", content=(body := "\n".join(line for each in new for line in each)))
        assert project.knowledge.note("a").body == f"{body}\n"
        assert all(line in path.read_bytes() for at, line in enumerate(old) if at not in gone)
