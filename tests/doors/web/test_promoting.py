import pytest
from playwright.sync_api import expect
from support.project import Project

import cuecard


@pytest.mark.parametrize(("scope", "stays"), [("user", True), ("local", False)])
def test_promoting_takes_no_memory_from_other_projects(project, site, page, scope, stays):
    memory = project.knowledge.remember("Use pnpm, never npm.", scope=scope)
    page.goto(f"{site}promote?id={memory.id}")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#news")).to_contain_text("Saved as a project note")
    assert "Use pnpm" in (project.vault / "use-pnpm-never-npm.md").read_text(encoding="utf-8")
    assert memory.path.exists() == stays
    with cuecard.Knowledge.open(Project(project.root.with_name("other")).root) as other:
        assert [each.text for each in other.memories()] == ["Use pnpm, never npm."] * stays
