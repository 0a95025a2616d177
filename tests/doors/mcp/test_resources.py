"""The `knowledge://` resources."""

from urllib.parse import quote

import pytest
from mcp import MCPError
from support.mcp_client import connected


@pytest.mark.parametrize(("tool_set", "mode", "code"), [("core", "legacy", -32002), ("kb", "auto", -32602)])
def test_every_set_serves_notes_whatever_their_ids_hold(project, tool_set, mode, code):
    names = ("a/b/c", "db notes", "50%25 off", "100%", "Łódź #1")
    for name in names:
        project.write(f"{name}.md", f"Text of {name}.")
    project.knowledge.save_handoff("Added login", pending=["Tests"])
    with connected(project, "--tools", tool_set, mode=mode) as tools:
        fixed = [each.uri for each in tools.ask("list_resources").resources]
        templates = [each.uri_template for each in tools.ask("list_resource_templates").resource_templates]
        assert fixed == ["knowledge://index", "knowledge://sessions/latest"]
        assert templates == ["knowledge://note/{id}", "knowledge://graph/{id}"]
        assert "- Tests" in tools.read("knowledge://sessions/latest")
        for name in names:
            assert f"- {name}: " in tools.read("knowledge://index")
            for written in (name, quote(name), quote(name, safe="")):
                assert tools.read(f"knowledge://note/{written}").endswith(f"Text of {name}.")
                assert tools.read(f"knowledge://graph/{written}").startswith(name)
        for uri in ("knowledge://note/zzz", "knowledge://note/", "knowledge://other", "index"):
            with pytest.raises(MCPError, match="_search") as raised:
                tools.read(uri)
            assert raised.value.code == code


def test_the_index_of_a_big_vault_is_bounded(project):
    for number in range(300):
        project.write(f"{number}.md", f"---\ndescription: {'word ' * 100}\n---\n")
    with connected(project, CUECARD_MODEL="none") as tools:
        index = tools.read("knowledge://index")
    *shown, last = index.splitlines()
    assert len(index.encode()) < 31_000
    assert last == f"And {300 - len(shown)} older. Call knowledge_search to find them."
