"""Some clients send every argument of a tool, with an empty value in those that they do not use."""

import re

import pytest
from mcp import MCPError
from support.mcp_client import connected

NOTE = "---\ntitle: A\ndescription: About a\ntags: [x]\nrelated: [b]\n---\n## One\n\nFirst thing.\n\n## Two\n\n2nd.\n"
CALLS = (
    ("knowledge_search", {"query": "first"}),
    ("knowledge_load", {"paths": ["a"], "force": True}),
    ("knowledge_graph", {"id": "a"}),
    ("knowledge_handoff", {}),
    ("knowledge_edit", {"id": "a", "append": "More."}),
    ("knowledge_edit", {"id": "a", "section": "One", "append": "More."}),
    ("knowledge_edit", {"id": "a", "section": "One", "content": "Other."}),
    ("knowledge_edit", {"id": "a", "old": "First", "new": "1st"}),
    ("knowledge_edit", {"id": "a", "add_tags": ["y"]}),
    ("kb_read", {"id": "a"}),
    ("kb_update", {"id": "a", "append": "More."}),
    ("kb_search", {"query": "."}),
    ("kb_list", {}),
    ("kb_graph", {"id": "a"}),
    ("kb_session_load", {}),
    ("context-bank", {"mode": "list"}),
    ("context-bank", {}),
)
FILLERS = ({"string": "", "integer": 0, "boolean": False, "array": []}, {"array": [""], "integer": "0"}, {})


@pytest.fixture
def tools(project):
    project.write("b.md", "---\nrelated: [a]\n---\nAnother thing.\n")
    with connected(project, "--tools", "core,kb,bank", CUECARD_MODEL="none") as tools:
        yield tools


def test_an_empty_or_null_argument_counts_as_not_given(project, tools):
    schemas = {tool.name: tool.input_schema["properties"] for tool in tools.listed()}

    def outcome(name, arguments):
        path = project.write("a.md", NOTE)
        tools.load("a", force=True)
        return tools.call(name, arguments), path.read_bytes()

    for name, used in CALLS:
        wanted = outcome(name, used)
        for filler in FILLERS:
            unused = {key: filler.get(schema.get("type", "array")) for key, schema in schemas[name].items()}
            assert outcome(name, unused | used) == wanted, (name, used, filler)
    assert "Saved c " in tools.save("C", "Text.", scope="", type="", folder="", related=[], force="")
    assert "First" in tools.call("knowledge_load", {"paths": [], "id": "a", "force": True})


def test_an_empty_value_that_is_the_change_keeps_its_meaning(project, tools):
    for name, arguments, gone in (
        ("knowledge_edit", {"old": " thing", "new": "", "content": "", "tags": []}, " thing"),
        ("knowledge_edit", {"section": "One", "content": "", "append": None}, "First thing."),
        ("knowledge_edit", {"tags": []}, "x"),
        ("knowledge_edit", {"description": "", "title": None}, "About a"),
        ("kb_update", {"related": []}, "related: [b]"),
    ):
        path = project.write("a.md", NOTE)
        tools.load("a", force=True)
        tools.call(name, {"id": "a", **arguments})
        assert re.findall(r"\w+", path.read_text()) == re.findall(r"\w+", NOTE.replace(gone, "")), arguments
    path = project.write("a.md", NOTE)
    for arguments in (
        {"content": "", "description": "", "tags": []},
        {"section": "One", "content": "", "append": "", "old": "", "new": ""},
        {"section": "One", "content": "", "tags": []},
        {"tags": [], "append": ""},
    ):
        tools.edit("a", **arguments, fails=True)
        assert path.read_text() == NOTE


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_an_unknown_tool_is_a_protocol_error(project, mode):
    with connected(project, mode=mode, CUECARD_MODEL="none") as tools:
        with pytest.raises(MCPError, match="Call one of: knowledge_search") as raised:
            tools.call("kb_read", {"id": "a"})
        assert raised.value.code == -32602
        assert "No note fits" in tools.search(query="anything")
