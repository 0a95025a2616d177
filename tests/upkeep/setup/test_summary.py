"""`init` says in a few lines what it found and will change, and registers the tools that are asked for."""

import json
import re

import pytest

from cuecard import hosts
from cuecard.system.project import Project

EVERY = [word for name in hosts.every() for word in ("--host", name)]


def test_it_names_each_kind_of_knowledge_and_each_changed_file_but_no_line(desk):
    memory = hosts.named("claude-code").memory_folder(Project.around(desk.root))
    for name in (
        *("AGENTS.md", "api/CLAUDE.md", ".cursor/rules/a.mdc", "api/.cursor/rules/b.mdc", "docs/a.md", "docs/b.md"),
        *("knowledge/index.md", "knowledge/rule.md", "team/brain/.obsidian/app.json", "team/brain/a.md"),
        *(".claude/skills/ship/SKILL.md", desk.home / ".claude/skills/mine/SKILL.md", memory / "port.md"),
        *("node_modules/x/AGENTS.md", ".github/copilot-instructions.md", "docs/GEMINI.md"),
    ):
        desk.write(name, "{}" if str(name).endswith(".json") else "Some text.")
    said = desk.succeed("init", "--dry-run", *EVERY)
    found = dict(re.findall(r"^  (\S.{17}) (.*)$", said.partition("Changes")[0], re.MULTILINE))
    found = {kind.strip(): names for kind, names in found.items()}
    assert found.pop("memory").startswith("1 in ~/.claude/projects/")
    assert found == {
        "agents": "Claude Code",
        "notes": "2 in knowledge",
        "Obsidian vaults": "1 in team/brain",
        "instruction files": ".github/copilot-instructions.md, AGENTS.md, api/CLAUDE.md, docs/GEMINI.md",
        "editors' rules": "1 in .cursor/rules, 1 in api/.cursor/rules",
        "skills": "1 in .claude/skills, 1 in ~/.claude/skills",
        "docs": "2 in docs",
    }
    assert "  create .codex/hooks.json\n" in said and " files in .opencode/plugins/cuecard\n" in said
    assert "type /hooks" in said and "launch.py" not in said and len(said.splitlines()) < 50
    result = json.loads(desk.succeed("init", "--dry-run", "--json"))
    assert result["found"]["docs"] == [{"name": "docs", "count": 2}]
    assert any("launch.py" in change["diff"] for change in result["changes"])


def test_the_diff_comes_by_a_flag_or_by_an_answer(desk):
    before = desk.snapshot()
    assert "+ hooks.SessionStart[]" in desk.succeed("init", "--dry-run", "--diff")
    summary, diff, end = desk.succeed("init", typed="D\nno\n").split("Make these changes?")
    assert ("+ hooks" in summary, "+ hooks" in diff, "Nothing was changed" in end) == (False, True, True)
    assert desk.snapshot() == before
    desk.succeed("init", typed="d\n\n")
    assert "- hooks" not in desk.succeed("uninstall", "--dry-run")
    assert "- hooks" in desk.uninstall("--diff")
    assert desk.snapshot() == before


def servers(desk):
    """The sets of tools in each file that names our server, but for the plugin that all projects share."""
    texts = {path: data.decode() for path, data in desk.snapshot().items() if isinstance(data, bytes)}
    named = {
        path: re.search(r'"mcp"(?:,\s*"--tools",\s*"([\w,]+)")?\s*\]|mcp(?: --tools ([\w,]+))?;', text)
        for path, text in texts.items()
        if "gate.py" not in text
    }
    return [found[1] or found[2] or "core" for found in named.values() if found]


@pytest.mark.parametrize("form", [(), ("--shared",), ("--user",)])
def test_the_bank_tools_reach_every_host_and_stay_until_others_are_asked_for(desk, form):
    before = desk.snapshot()
    desk.init(*form, "--host", "codex")
    desk.init(*form, "--host", "codex", "--host", "opencode", "--tools", "bank")
    desk.init(*form, *EVERY)
    assert len(servers(desk)) >= 7 and set(servers(desk)) == {"core,bank"}
    desk.init(*form, *EVERY, "--tools", "core")
    assert set(servers(desk)) == {"core"}
    desk.uninstall(*({"--user"} & {*form}))
    assert desk.snapshot() == before
    desk.init(*form, *EVERY, "--tools", "core,bank")
    desk.lose_record()  # as in a colleague's clone
    assert "Nothing to change" in desk.init(*form, *EVERY)


def test_doctor_tries_the_bank_tools_and_an_unknown_set_is_refused(desk):
    assert desk.run("init", "--yes", "--tools", "bnak").exit_code == 2
    desk.init("--tools", "bank")
    assert any(each.ok and each.detail.endswith("lists 8 tools (core,bank)") for each in desk.findings())
