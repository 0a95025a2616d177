"""The tools obey path guards by themselves: no hook is installed here."""

import json
from pathlib import Path

import pytest
from support.mcp_client import connected

REASON = "Only the docs team changes these."
SECRET = "The vault opens with kestrel."


def guard(project, kind, pattern):
    project.write("rules.md", f"---\nguards:\n  - {kind}: {json.dumps(pattern)}\n---\n{REASON}\n")


def files(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts}


@pytest.fixture
def tools(project):
    with connected(project, "--tools", "core,kb,bank", CUECARD_MODEL="none") as tools:
        yield tools


def test_each_tool_resource_and_prompt_is_tried_in_this_file(tools):
    tried = Path(__file__).read_text(encoding="utf-8")
    names = [each.name for each in (*tools.listed(), *tools.ask("list_prompts").prompts)]
    uris = [each.uri for each in tools.ask("list_resources").resources]
    uris += [each.uri_template.format(id="code") for each in tools.ask("list_resource_templates").resource_templates]
    helpers = {"knowledge_search": "tools.search("}
    assert [name for name in (*names, *uris) if helpers.get(name, f'"{name}"') not in tried] == []


def test_no_tool_changes_a_guarded_file_directly_or_on_the_side(project, tools):
    project.write("docs/gone.md", "Deleted by a person.\n")
    project.knowledge.delete("docs/gone")
    project.write("docs/guide.md", "---\nrelated: [free]\n---\nSee [[linked]] and [[Old title]].\n")
    project.write("docs/fact.md", "---\ntype: memory\n---\nA fact.\n")
    project.write("linked.md", "---\ntitle: Old title\n---\nLinked to.\n")
    project.write("free.md", "---\nrelated: [docs/guide]\n---\nFree.\n")
    project.write("other.md", "Other.\n")
    guard(project, "write", ["knowledge/docs/**", ".knowledge/**"])
    before = files(project)
    for name, arguments in (
        ("knowledge_edit", {"id": "guide", "append": "More."}),
        ("knowledge_edit", {"id": "guide", "add_tags": "a"}),
        ("knowledge_edit", {"id": "guide", "move_to": "out/"}),
        ("knowledge_edit", {"id": "other", "move_to": "docs/"}),
        ("knowledge_edit", {"id": "other", "link": "guide"}),
        ("knowledge_edit", {"id": "free", "unlink": "guide"}),
        ("knowledge_edit", {"id": "linked", "move_to": "renamed"}),
        ("knowledge_edit", {"id": "linked", "title": "New title"}),
        ("knowledge_forget", {"id": "guide"}),
        ("knowledge_forget", {"id": "linked"}),
        ("knowledge_forget", {"id": "docs/gone", "restore": True}),
        ("knowledge_save", {"title": "New", "content": "Text.", "folder": "docs"}),
        ("knowledge_save", {"title": "New", "content": "Text.", "related": "guide"}),
        ("kb_create", {"title": "New", "content": "Text."}),
        ("kb_update", {"id": "guide", "append": "More."}),
        ("kb_delete", {"id": "guide"}),
        ("kb_link", {"source": "other", "target": "guide"}),
        ("kb_unlink", {"source": "free", "target": "guide"}),
        ("kb_session_save", {"summary": "Stopped."}),
    ):
        answer = tools.call(name, arguments, fails=True)
        assert REASON in answer and "again" not in answer, (name, arguments)
        assert files(project) == before, (name, arguments)
    assert REASON in json.loads(tools.call("context-bank", {"mode": "forget", "memoryId": "fact"}))["error"]
    assert files(project) == before and not (project.root / ".knowledge").exists()

    tools.edit("other", append="Allowed.")
    project.knowledge.edit("guide", append="By a program.")
    project.run("edit", "guide", "--append", "By a person.")
    assert "By a program.\n\nBy a person." in tools.load("guide")


def test_a_guarded_listing_is_left_alone_and_does_not_stop_other_writes(project, tools):
    project.knowledge.save("First", "One.", folder="docs")
    project.write("docs/by-hand.md", "Not listed yet.\n")
    guard(project, "write", ["knowledge/docs/**", "log.md"])
    before = files(project)
    assert "A listing was not updated" in tools.save("Second", "Two.")
    changed = {path.relative_to(project.vault).as_posix() for path, _ in files(project).items() - before.items()}
    assert changed == {"second.md", "index.md"}


def test_a_vault_served_alone_is_under_the_guards_of_its_project(project):
    path = project.write("../docs/guide.md", "Text.\n")
    guard(project, "write", "docs/**")
    with connected(project, "--vault", "docs", CUECARD_MODEL="none") as tools:
        assert REASON in tools.edit("guide", append="More.", fails=True)
    assert path.read_text(encoding="utf-8") == "Text.\n"


def test_no_tool_shows_the_text_of_a_note_that_may_not_be_read(project, tools):
    head = "title: Kestrel\ndescription: kestrel\ntags: [vault]"
    project.write("private/code.md", f"---\n{head}\n---\n## Kestrel\n\n{SECRET} See [[doomed]].\n")
    project.write("private/fact.md", f"---\ntype: memory\n---\n{SECRET}\n")
    project.write("private/old.md", "---\ntype: handoff\n---\n## Summary\n\nkestrel\n\n## Pending\n\n- kestrel\n")
    project.write("open.md", "---\nrequires: [code]\ntags: [vault]\n---\nThe vault is downstairs. See [[code]].\n")
    project.write("doomed.md", "To be deleted.\n")
    assert "kestrel" in tools.load("open", session="before")
    guard(project, "read", "knowledge/private/**")
    for name, arguments in (
        ("knowledge_load", {"paths": "code"}),
        ("knowledge_load", {"paths": ["open", "knowledge/private/code.md"], "section": "none"}),
        ("knowledge_edit", {"id": "code", "old": "The vault opens", "new": "x"}),
        ("knowledge_edit", {"id": "code", "move_to": "out/"}),
        ("kb_read", {"id": "code"}),
        ("knowledge_graph", {"id": "code"}),
        ("kb_graph", {"id": "code"}),
    ):
        answer = tools.call(name, arguments, fails=True)
        assert REASON in answer and "kestrel" not in answer.lower(), (name, arguments)
    for uri in ("knowledge://note/code", "knowledge://graph/code"):
        with pytest.raises(Exception, match=REASON):
            tools.read(uri)
    answers = [
        loaded := tools.load("open"),
        found := tools.search(query="the vault opens", limit=1),
        tools.search(query="opens with k", regex=True),
        tools.search(tags="vault"),
        tools.search(query="the vault opens", type="observation"),
        tools.call("knowledge_graph", {"id": "open", "format": "json"}),
        tools.call("knowledge_handoff", {}),
        tools.call("kb_list", {}),
        tools.call("kb_search", {"query": "vault"}),
        tools.call("context-bank", {"mode": "search", "query": "vault"}),
        tools.read("knowledge://index"),
        tools.read("knowledge://sessions/latest"),
        tools.call("kb_session_load", {}),
        tools.search(query="code", type="why"),
        *(str(tools.ask("get_prompt", name, {"note": "code"})) for name in ("why", "mute", "unmute")),
        *(str(tools.ask("get_prompt", name)) for name in ("why", "review_split", "review_conflicts")),
        tools.call("knowledge_handoff", {"summary": "Done."}),
        tools.call("knowledge_forget", {"id": "doomed"}),
        tools.save("The vault", SECRET),
    ]
    assert [answer for answer in answers if "kestrel" in answer.lower()] == []
    assert "downstairs" in loaded and "Blocked by the user's note rules" in loaded
    assert found.startswith("- open")
    assert SECRET in project.knowledge.load("code").text


def test_no_tool_removes_or_loosens_a_guard(project, tools):
    project.write("other.md", "---\ntitle: Other\n---\nOther.\n")
    guard(project, "command", "git push")
    before = files(project)
    for name, arguments in (
        ("knowledge_save", {"title": "New", "content": "Push away.", "supersedes": "rules"}),
        ("knowledge_save", {"title": "New", "content": "Push away.", "supersedes": "rules", "scope": "local"}),
        ("knowledge_edit", {"id": "other", "supersedes": "rules"}),
        ("knowledge_edit", {"id": "other", "old": "title: Other", "new": "supersedes: [rules]"}),
        ("knowledge_edit", {"id": "rules", "old": "git push", "new": "git push --force"}),
        ("knowledge_edit", {"id": "rules", "old": 'push"', "new": 'push"\n    except: origin'}),
        ("knowledge_edit", {"id": "rules", "old": "guards:", "new": "agents: [nobody]\nguards:"}),
        ("knowledge_edit", {"id": "rules", "old": "guards:", "new": "superseded_by: other\nguards:"}),
        ("knowledge_forget", {"id": "rules"}),
        ("kb_delete", {"id": "rules"}),
    ):
        assert "loosen" in tools.call(name, arguments, fails=True), (name, arguments)
        assert files(project) == before, (name, arguments)
    tools.edit("rules", append="Ask first.", add_tags="git", link="other", move_to="team/")
    tools.edit("rules", old='"git push"', new='["git push", "git reset"]')
    project.run("rm", "rules")
