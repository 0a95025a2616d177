"""How a shared vault's notes stand to the user's own."""

import pytest
from support.project import Project

from cuecard import CuecardError

GUARD = "---\nguards:\n  - command: git push --force\n---\nShared history is never rewritten.\n"


@pytest.fixture(autouse=True)
def mounted(company, vault):
    vault("add", "../company")


def files(company):
    return {path: path.read_bytes() for path in company.vault.rglob("*") if path.is_file()}


def test_the_projects_note_comes_first_though_the_shared_one_fits_better(project, engineering, company):
    project.write("uploads.md", "---\ntags: [http]\n---\n# Uploads\nFailed HTTP requests get one retry only.\n")
    query = "how often should we retry failed HTTP requests, with what backoff?"
    assert project.found(query)[:2] == ["uploads", "retries"]
    assert project.found("", tags=["http"]) == ["uploads", "api-design", "retries"]
    assert project.found("exponential backoff")[0] == "retries"
    assert project.found(query, scope="shared") == ["retries"]
    assert [note.id for note in project.knowledge.context(query).notes] == ["uploads", "retries"]


def test_an_id_resolves_to_the_nearest_and_a_vaults_name_tells_two_apart(
    project, company, vault, tmp_path, keywords_only
):
    Project(tmp_path / "platform").write("../retries.md", "Platform's.")
    vault("add", "../platform")
    knowledge = project.knowledge
    assert sorted(note.id for note in knowledge.notes()) == ["company:retries", "platform:retries"]
    assert knowledge.note("platform:retries").body == "Platform's."
    vault("remove", "platform")
    for scope in ("user", "project", "local"):
        knowledge.save("Retries", f"For {scope}.", scope=scope, force=True)
        assert knowledge.note("retries").scope == scope
    assert knowledge.note("shared:retries").id == "shared:retries"


def test_no_write_reaches_it(project, company, keywords_only):
    company.write("points.md", "---\nrelated: [own]\n---\nSee [[own]].")
    project.write("own.md", "# Own")
    knowledge, before = project.knowledge, files(company)
    for write in (
        lambda: knowledge.edit("retries", append="More."),
        lambda: knowledge.move("retries", "other"),
        lambda: knowledge.move("retries", "", scope="project"),
        lambda: knowledge.move("own", "", scope="shared"),
        lambda: knowledge.delete("retries"),
        lambda: knowledge.delete("retries", purge=True),
        lambda: knowledge.save("New", "Text.", scope="shared"),
        lambda: knowledge.save("New", "Text.", scope="team"),
        lambda: knowledge.link("retries", "points"),
    ):
        with pytest.raises(CuecardError, match="read-only"):
            write()
    knowledge.link("retries", "own")
    assert "company:retries" in (project.vault / "own.md").read_text(encoding="utf-8")
    knowledge.unlink("retries", "own")
    assert "retries" not in (project.vault / "own.md").read_text(encoding="utf-8")
    knowledge.save("No retries", "Never retry.", supersedes=["retries"], related=["points"])
    assert knowledge.note("retries").superseded_by == "no-retries"
    assert "read-only" in " ".join(knowledge.move("own", "sub/").notices)
    knowledge.delete("sub/own")
    knowledge.restore("sub/own")
    knowledge.delete("sub/own", purge=True)
    assert files(company) == before


def test_one_inside_the_projects_vault_takes_no_new_note(project, vault, keywords_only):
    project.write("vendor/a.md", "Theirs.")
    vault("add", "knowledge/vendor")
    with pytest.raises(CuecardError, match="shared vault vendor"):
        project.knowledge.save("New", "Text.", folder="vendor")


def test_it_supersedes_only_its_own_and_a_clone_none_of_the_users(project, company, vault, tmp_path, keywords_only):
    Project(tmp_path / "chosen").write("../rule.md", "The user's choice.")
    vault("add", "../chosen", "--user")
    project.write("own.md", "---\nsupersedes: [rule]\n---\nOurs.")
    project.knowledge.save("Mine", "Private.", scope="user")
    company.write("new.md", "---\nsupersedes: [own, 'user:mine', rule, retries]\n---\nNewer.")
    assert [note.id for note in project.knowledge.notes() if note.superseded_by] == ["retries"]


def test_its_handoffs_are_not_ours(project, company, keywords_only):
    company.write("handoffs/one.md", "---\ntype: handoff\n---\n## Pending\n- Their work")
    assert not project.knowledge.handoffs()


def test_its_memories_are_only_notes(project, company, keywords_only):
    knowledge = project.knowledge
    ours = knowledge.remember("Our staging host is called heron.").id
    for name in ("a", "b"):
        company.write(f"{name}.md", "---\ntype: memory\ncreated: 2999-01-01\n---\nStaging host: walrus.")
    for query in ("", "staging host"):
        assert [each.id for each in knowledge.memories(query, limit=1)] == [ours]
    assert [each.id for each in knowledge.recall("staging host")] == [ours]
    assert knowledge.memories(scope="shared") == [] and project.found("walrus") == ["a", "b"]


def test_its_cues_and_guards_work_even_with_broken_settings(project, company):
    company.write("history.md", GUARD)
    company.write("sql.md", "---\npaths: ['db/**']\n---\nOne table a migration.")
    assert [note.id for note in project.knowledge.context("hi", files=["db/1.sql"]).notes] == ["sql"]
    push = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}, "env": {"CUECARD_DAEMON": "0"}}
    for slip in ("", "max_notes = ["):
        with (project.root / ".cuecard/config.toml").open("a", encoding="utf-8") as settings:
            settings.write(slip)
        assert project.hook("PreToolUse", **push)["hookSpecificOutput"]["permissionDecision"] == "deny"
