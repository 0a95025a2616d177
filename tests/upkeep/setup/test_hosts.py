"""Init and uninstall for the hosts beside Claude Code, and in each form."""

import json
import re
import shlex
import sys
import tomllib

import pytest

from cuecard.hosts.kit import commands
from cuecard.hosts.kit.json_file import JsonFile

HOSTS = ["claude-code", "codex", "copilot", "gemini", "cursor", "vscode", "claude-desktop"]
ALL = [word for host in HOSTS for word in ("--host", host)]
COMMENTED = '// Ours\r\n{\r\n\t"a": "http://x", // why\r\n\t/* "b": 2, */\r\n\t"c": [1,],\r\n}\r\n'
TOML = "# Mine\r\nmodel = 'x'   # why\r\n\r\n[mcp_servers.other]\r\ncommand = 'other'"
THEIRS = {
    ".codex/hooks.json": '{"hooks": {"Stop": []}}',
    ".codex/config.toml": TOML,
    ".gemini/settings.json": COMMENTED,
    ".github/hooks/cuecard.json": '{"version": 1, "hooks": {"agentStop": [{"bash": "make lint"}]}}',
    ".cursor/mcp.json": '{"mcpServers": {"other": {"command": "other"}}}',
    ".vscode/mcp.json": COMMENTED,
}

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's settings folders")


def toml(path):
    return tomllib.loads(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("form", [[], ["--shared"], ["--user"]])
@pytest.mark.parametrize("has_settings", [True, False])
def test_every_form_is_safe_to_repeat_and_uninstall_restores_every_byte(desk, form, has_settings):
    for name, content in THEIRS.items() if has_settings else ():
        desk.write(name, content)
        desk.write(desk.home / name, content)
    before = desk.snapshot()
    desk.init(*ALL, *form)
    assert desk.snapshot() != before
    assert "Nothing to change" in desk.succeed("init", *ALL, *form)
    desk.uninstall(*(form if form == ["--user"] else ()))
    assert desk.snapshot() == before


@pytest.mark.parametrize("theirs", ["absent", "untracked", "committed", "made private first"])
def test_nothing_that_git_can_see_names_this_machine(desk, theirs):
    for name, content in THEIRS.items() if theirs in ("untracked", "committed") else ():
        desk.write(name, content)
    if theirs == "committed":
        desk.commit()
    desk.init(*ALL)
    if theirs == "made private first":
        desk.init(*ALL, "--shared")
    desk.git("add", "-A")
    staged = desk.git("diff", "--cached")
    assert not any(str(path) in staged for path in (sys.executable, commands.LAUNCHER, desk.folder))
    assert [name in staged for name in THEIRS] == [theirs != "absent"] * len(THEIRS)
    assert all(b"cuecard" in (desk.root / name).read_bytes() for name in THEIRS)


def test_hosts_are_found_on_the_path_or_by_their_folder(desk):
    assert "No agent was found" in desk.init("--dry-run")
    desk.write(desk.programs / "codex", "").chmod(0o755)
    (desk.home / ".gemini").mkdir()
    assert "Found codex, gemini." in desk.init()
    assert sorted(path.name for path in desk.root.iterdir()) == [".codex", ".gemini", ".git", "knowledge"]


def test_a_project_gets_no_hooks_beside_the_users_and_keeps_them_when_it_is_uninstalled(desk, move_install):
    move_install("here")
    desk.init(*ALL)
    in_project = {path: data for path, data in desk.snapshot().items() if path.parts[0] == "app"}
    desk.init(*ALL, "--user")
    assert in_project.items() <= desk.snapshot().items()
    assert any("Codex hooks: run twice" in fault for fault in desk.faults())
    desk.init(*ALL)
    assert not (desk.root / ".codex/hooks.json").exists()
    assert ["hooks" in desk.read(path) for path in (desk.settings, ".gemini/settings.json")] == [False, False]
    desk.uninstall()
    assert [fault.partition(":")[0] for fault in desk.faults()] == ["Codex hooks", "Gemini CLI"]
    assert sum("lists 1 tools" in finding.detail for finding in desk.findings()) == len(HOSTS)


def test_shared_and_user_exclude_each_other(desk):
    assert desk.run("init", "--shared", "--user").exit_code == 2


def test_what_codex_asks_the_user_to_approve_changes_only_on_purpose(desk):
    """Any change needs a new approval, and so an upgrade step in the changelog."""
    desk.init("--host", "codex")
    command = f"{shlex.join([sys.executable, '-S', '-I', str(commands.LAUNCHER)])} hook codex 2>/dev/null || true"
    group = {"hooks": [{"type": "command", "command": command, "timeout": 10}]}
    told = "cuecard: Notes and guards are off. Install cuecard again, and run cuecard init."
    gone = f"""echo '{{"systemMessage":"{told}"}}'"""
    assert desk.read(".codex/hooks.json")["hooks"] == {
        "SessionStart": [{"hooks": [group["hooks"][0] | {"command": command.removesuffix("true") + gone}]}],
        **{event: [group] for event in ("UserPromptSubmit", "SubagentStart")},
        "PreToolUse": [{"matcher": "Bash|apply_patch|mcp__.*", **group}],
        **{event: [group] for event in ("PostToolUse", "PostCompact", "Stop")},
    }


def test_codexs_table_follows_the_install_and_leaves_with_what_was_added_to_it(desk, move_install):
    path = desk.write(desk.home / ".codex/config.toml", "model = 'x'\n")
    move_install("old")
    desk.init("--host", "codex", "--user")
    later = "\n[projects.a]\ntrust_level = 'trusted'\n"
    desk.write(
        path, path.read_text(encoding="utf-8") + "\nenabled = true\n[mcp_servers.cuecard.env]\nA = 'b'\n" + later
    )
    launcher = move_install('néw "one"')
    desk.init("--host", "codex", "--user")
    entry = toml(path)["mcp_servers"]["cuecard"]
    assert (entry["args"][2], entry["env"]) == (str(launcher), {"A": "b"})
    desk.uninstall("--user")
    assert path.read_text(encoding="utf-8") == "model = 'x'\n" + later


@pytest.mark.parametrize(("text", "message"), [("a = [", "not valid TOML"), ("mcp_servers = {}", "a table of its own")])
def test_toml_that_cannot_take_the_table_is_refused(desk, text, message):
    desk.write(".codex/config.toml", text)
    assert message in desk.refusal("init", "--yes", "--host", "codex")


def test_a_codex_server_that_the_user_registered_is_left_alone(desk):
    path = desk.write(".codex/config.toml", "[mcp_servers.cuecard]\ncommand = 'uvx'\n")
    assert "did not write" in desk.init("--host", "codex")
    desk.uninstall()
    assert toml(path) == {"mcp_servers": {"cuecard": {"command": "uvx"}}}


@pytest.mark.parametrize("sign", ["folder", "variable"])
def test_a_project_with_a_knowledge_base_gets_its_tools_too(desk, monkeypatch, sign):
    desk.init(*ALL)
    if sign == "folder":
        desk.write(".knowledge/notes/a.md", "# A")
    else:
        monkeypatch.setenv("KNOWLEDGE_DIR", "kb")
    desk.init(*ALL)
    entries = (
        desk.read(desk.state)["projects"][str(desk.root)]["mcpServers"],
        toml(desk.root / ".codex/config.toml")["mcp_servers"],
        desk.read(".cursor/mcp.json")["mcpServers"],
    )
    assert [entry["cuecard"]["args"][-3:] for entry in entries] == [["mcp", "--tools", "core,kb"]] * 3
    desk.init("--shared", "--host", "claude-code")
    assert "cuecard mcp --tools core,kb;" in desk.read(".mcp.json")["mcpServers"]["cuecard"]["args"][1]


@linux_only
def test_each_editors_entry_leads_to_the_project(desk, monkeypatch):
    desk.init(*ALL)
    assert desk.read(".vscode/mcp.json")["servers"]["cuecard"]["cwd"] == "${workspaceFolder}"
    assert "${workspaceFolder}" in desk.read(".cursor/mcp.json")["mcpServers"]["cuecard"]["args"]
    other = desk.write(desk.folder / "other/file", "").parent
    monkeypatch.chdir(other)
    desk.init("--host", "claude-desktop")
    monkeypatch.chdir(desk.root)
    desk.uninstall()
    desktop = desk.read(desk.home / ".config/Claude/claude_desktop_config.json")
    assert str(other) in desktop["mcpServers"]["cuecard"]["args"]


@pytest.mark.parametrize(
    "text",
    [
        COMMENTED,
        '{\n  "a": 1 // beside a\n}',
        '{\n  "a": 1\n  // below a\n}',
        '{"a": 1, /* b */}',
        '{"a": 1 // beside a\n}',
        "{ // nothing yet\n}",
        '{\n  "servers": {\n    // "old": {}\n  },\n}',
        "/* head */ {}",
        "// only comment\n",
        "// no line end",
        "// comment\n\n{}\n",
    ],
)
def test_comments_and_trailing_commas_survive_an_entry_coming_and_going(desk, text):
    path = desk.write(".vscode/mcp.json", text)
    desk.init("--host", "vscode")
    assert "cuecard" in JsonFile(path, path.read_bytes(), comments=True).value["servers"]
    assert ("1, // beside a" in path.read_text(encoding="utf-8")) == ("beside a" in text)
    desk.uninstall()
    assert path.read_bytes() == text.encode()


def test_a_comment_written_beside_our_entry_outlives_it(desk):
    desk.init("--host", "vscode")
    entry = json.dumps(desk.read(".vscode/mcp.json")["servers"]["cuecard"])
    path = desk.write(".vscode/mcp.json", f'{{"servers": {{ // mine\n"cuecard": {entry}}}}}')
    desk.uninstall()
    assert path.read_bytes() == b'{"servers": { // mine\n}}'


def test_an_uninstall_in_one_worktree_leaves_anothers_private_files_out_of_git(desk, monkeypatch):
    desk.write("knowledge/index.md", "# Notes")
    desk.commit()
    desk.git("worktree", "add", "../linked")
    desk.init(*ALL)
    monkeypatch.chdir(desk.folder / "linked")
    desk.init(*ALL)
    desk.uninstall()
    assert (desk.root / ".gemini/settings.json").exists()
    assert sorted(path.name for path in (desk.folder / "linked").iterdir()) == [".git", "knowledge"]
    assert desk.git("status", "--porcelain") == ""


@pytest.mark.parametrize("order", [("linked", "main"), ("main", "linked")])
def test_codexs_hooks_stay_until_the_last_worktree_is_uninstalled(desk, monkeypatch, order):
    desk.write("knowledge/index.md", "# Notes")
    desk.commit()
    desk.git("worktree", "add", "../linked")
    folders, hooks = {"main": desk.root, "linked": desk.folder / "linked"}, desk.root / ".codex/hooks.json"
    for name in order:
        monkeypatch.chdir(folders[name])
        desk.init("--host", "codex")
    approved = hooks.read_bytes()
    assert "Codex's hooks stay" in desk.run("uninstall", "--yes").output
    assert hooks.read_bytes() == approved and desk.git("status", "--porcelain") == ""
    monkeypatch.chdir(folders[order[0]])
    desk.uninstall()
    assert not any((each / ".codex").exists() for each in folders.values())
    assert ".codex" not in (desk.root / ".git/info/exclude").read_text(encoding="utf-8")


@linux_only
@pytest.mark.parametrize("inits", [([], ["--user"]), (["--user"], [])])
@pytest.mark.parametrize("uninstalls", [([], ["--user"]), (["--user"], [])])
def test_files_that_a_project_and_the_user_both_set_up_are_restored_in_any_order(desk, inits, uninstalls):
    for name in (".config/Claude/claude_desktop_config.json", ".claude.json"):
        desk.write(desk.home / name, "{ }")
    before = desk.snapshot()
    for form in inits:
        desk.init("--host", "claude-desktop", "--host", "claude-code", *form)
    for form in uninstalls:
        desk.uninstall(*form)
    assert desk.snapshot() == before


@pytest.mark.parametrize("host", [*HOSTS, "opencode"])
def test_a_second_init_keeps_up_the_host_that_was_named_and_no_other(desk, move_install, host):
    move_install("here")
    desk.init("--host", host)
    move_install("there")
    assert f"Found {host}." in desk.init()
    assert not any(b"state/here" in data for data in desk.snapshot().values() if isinstance(data, bytes))


def test_codex_passes_the_server_the_variables_that_move_hosts_folders_after_an_upgrade_too(desk):
    desk.init("--host", "codex")
    path = desk.root / ".codex/config.toml"
    older = re.sub(r"env_vars = .*", 'env_vars = ["CUECARD_HOME", "MINE"]', path.read_text(encoding="utf-8"))
    desk.write(path, older)
    desk.init("--host", "codex")
    assert {"MINE", "CODEX_HOME", "CLAUDE_CONFIG_DIR"} <= set(toml(path)["mcp_servers"]["cuecard"]["env_vars"])


def test_opencodes_plugin_for_the_user_goes_to_the_folder_that_its_variable_names(desk, monkeypatch):
    before = desk.snapshot()
    desk.init("--host", "opencode", "--user")
    monkeypatch.setenv("OPENCODE_CONFIG_DIR", str(desk.home / "mine"))
    desk.init("--host", "opencode", "--user")
    assert (desk.home / "mine/plugins/cuecard.js").exists()
    desk.uninstall("--user")
    assert desk.snapshot() == before
