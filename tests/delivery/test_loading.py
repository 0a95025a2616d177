"""Notes on request."""

import re

import pytest

from cuecard import NotFoundError


def ids(text):
    return re.findall(r'<note id="([^"]+)"', text)


def test_requirements_come_first_and_once_even_in_a_cycle(project):
    project.write("ui/a.md", "---\nrequires: [b]\n---\nA\n")
    project.write("ui/b.md", "---\nrequired_knowledge: [base/c.md, gone]\n---\nB\n")
    project.write("base/c.md", "---\nrequires: ['[[a]]']\n---\nC\n")
    text = project.knowledge.load("ui/a").text
    assert ids(text) == ["base/c", "ui/b", "ui/a"]
    assert 'ui/b requires "gone"' in text


@pytest.mark.parametrize(
    "given", [["testing", "logging"], "testing, logging.md", '["testing", "knowledge/logging.md"]']
)
def test_ids_and_paths_come_as_a_list_or_a_string(engineering, given):
    assert ids(engineering.knowledge.load(given).text) == ["testing", "logging"]


def test_a_comma_in_a_file_name_is_not_a_separator(project):
    project.write("Salt, pepper.md", "Season last.\n")
    assert ids(project.knowledge.load("Salt, pepper").text) == ["Salt, pepper"]


def test_an_unknown_id_names_near_matches_and_does_not_stop_the_rest(engineering):
    with pytest.raises(NotFoundError, match="Did you mean: testing"):
        engineering.knowledge.load("testng")
    text = engineering.knowledge.load("testng, logging").text
    assert ids(text) == ["logging"]
    assert "Did you mean: testing" in text


def test_a_section_is_loaded_by_heading_and_a_wrong_one_lists_the_real_ones(engineering):
    text = engineering.knowledge.load("database-migrations", "## rolling back").text
    assert "We only go forward" in text
    assert "Alembic" not in text
    with pytest.raises(NotFoundError, match="Backfills"):
        engineering.knowledge.load("database-migrations", "Nonsense")


def test_the_pages_of_a_big_note_hold_every_line_once(project):
    lines = [f"Zeile {number}: größer 数据" for number in range(1500)]
    project.write("big.md", "\n".join(lines))
    first = project.knowledge.load("big").text
    count = int(re.search(r'page="1 of (\d+)"', first)[1])
    pages = [project.knowledge.load("big", page=page).text for page in range(1, count + 1)]
    assert "page=2" in first
    assert max(len(page.encode()) for page in pages) < 10_500
    assert [line for page in pages for line in page.splitlines() if line.startswith("Zeile")] == lines
    with pytest.raises(NotFoundError, match=f"1 to {count}"):
        project.knowledge.load("big", page=count + 1)


def test_loads_and_prompts_share_one_ledger(engineering):
    knowledge = engineering.knowledge
    assert ids(knowledge.load("testing", session="s").text) == ["testing"]
    assert knowledge.context("write a test for the parser", "s").text == ""
    knowledge.context("commit this and open a PR", "s")
    repeat = knowledge.load("testing, git-workflow", session="s").text
    assert (ids(repeat), repeat.count("already in this context")) == ([], 2)
    assert ids(knowledge.load("testing", force=True, session="s").text) == ["testing"]
