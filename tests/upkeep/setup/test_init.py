import json
import shlex
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cuecard.errors import CuecardError
from cuecard.hosts.kit import commands
from cuecard.system.project import Project
from cuecard.upkeep import setup

EVENTS = ["SessionStart", "UserPromptSubmit", "SubagentStart", "PreToolUse", "PostToolUse"]
EVENTS += ["PostToolUseFailure", "InstructionsLoaded", "PreCompact", "PostCompact", "Stop", "SubagentStop"]
THEIR_HOOK = {"type": "command", "command": "make lint && cuecard hook claude-code"}
THEIRS = {"env": {"KEY": "é-private"}, "hooks": {"SessionStart": [{"hooks": [THEIR_HOOK]}]}}
PRETTY = json.dumps(THEIRS, indent=2, ensure_ascii=False)
SETTINGS = {
    "plain": PRETTY + "\n",
    "no final newline": PRETTY,
    "bom and crlf": "\ufeff" + PRETTY.replace("\n", "\r\n"),
    "tabs": PRETTY.replace("  ", "\t"),
    "one line": json.dumps(THEIRS, separators=(",", ":")),
    "utf-16": ("\ufeff" + PRETTY).encode("utf-16-le"),
    "windows-1252": PRETTY.encode("cp1252"),
    "empty": "",
    "blank": "\ufeff \r\n",
    "empty object": "{ }\n",
    "empty containers": '{"hooks": {\n}, "permissions": {"allow": [ ]}}',
    "duplicate keys": '{"hooks": {"Stop": []}, "n": 1.10, "hooks": {}}',
    "brackets in text": '{"a": "}\\",{[", "hook\\u0073" : {"PreToolUse":[]} }',
    "already allowed": '{"permissions": {"allow": ["mcp__cuecard__knowledge_load"]}}',
}


def our_hooks(settings):
    return [
        (event, handler)
        for event, groups in settings.get("hooks", {}).items()
        for group in groups
        for handler in group["hooks"]
        if handler != THEIR_HOOK
    ]


def test_init_registers_hooks_tools_and_server_and_git_sees_only_the_vault(desk, move_install):
    launcher = move_install("it's $HOME")
    desk.init("--host", "claude-code")
    settings = desk.read(desk.settings)
    start = [sys.executable, "-S", "-I", str(launcher)]
    command = f"{{ {shlex.join(start)} hook claude-code 2>/dev/null || true; }}"
    handler = {"type": "command", "command": command, "timeout": 10}
    (first, at_start), *others = our_hooks(settings)
    assert (first, others) == (EVENTS[0], [(event, handler) for event in EVENTS[1:]])
    assert at_start["command"].startswith(command.replace("|| true; }", "|| echo "))
    assert settings["permissions"]["allow"] == [
        "mcp__cuecard__knowledge_search",
        "mcp__cuecard__knowledge_load",
        "mcp__cuecard__knowledge_graph",
        "mcp__cuecard__knowledge_handoff",
    ]
    assert desk.read(desk.state)["projects"][str(desk.root)]["mcpServers"] == {
        "cuecard": {"type": "stdio", "command": start[0], "args": [*start[1:], "mcp"]}
    }
    assert stat.S_IMODE(desk.state.stat().st_mode) == 0o600
    assert desk.git("status", "--porcelain", "-uall") == "?? knowledge/.gitattributes\n?? knowledge/index.md\n"


def test_a_hook_whose_launcher_has_gone_blocks_nothing_and_says_so_once(desk, move_install):
    launcher = move_install("here")
    desk.init()
    launcher.unlink()
    commands = [handler["command"] for _, handler in our_hooks(desk.read(desk.settings))]
    done = [subprocess.run(["sh", "-c", each], input=b"{}", capture_output=True, timeout=30) for each in commands]
    assert {(each.returncode, each.stderr) for each in done} == {(0, b"")}
    [told] = [json.loads(each.stdout) for each in done if each.stdout]
    assert list(told) == ["systemMessage"]
    assert "guards are off" in told["systemMessage"]


def test_local_context_stays_out_of_git_even_after_uninstall(desk):
    desk.init()
    for folder in (".cuecard", ".opencode", "web/.opencode"):
        for name in ("context.local.md", "context.review.local.md"):
            desk.write(f"{folder}/{name}", "Mine.")
    assert "context" not in desk.git("status", "--porcelain", "-uall")
    desk.uninstall()
    assert desk.git("status", "--porcelain", "-uall") == ""


@pytest.mark.parametrize("content", SETTINGS.values(), ids=SETTINGS)
def test_init_only_inserts_is_safe_to_repeat_and_uninstall_restores_every_byte(desk, content):
    original = desk.write(desk.settings, content).read_bytes()
    desk.write(desk.state, {"userID": "u", "projects": {str(desk.root): {"mcpServers": {}}}})
    before = desk.snapshot()
    desk.init()
    written = desk.settings.read_bytes()
    if b'"' in original:
        remaining = iter(written)
        assert all(byte in remaining for byte in original if byte not in b" \n")
    settings = json.loads(written.replace(b"\xe9-", b"e-"))
    assert sorted(event for event, _ in our_hooks(settings)) == sorted(EVENTS)
    installed = desk.snapshot()
    assert "Nothing to change" in desk.succeed("init")
    assert desk.snapshot() == installed
    desk.uninstall()
    assert desk.snapshot() == before


def test_new_entries_follow_the_files_indentation_and_line_ends(desk):
    desk.write(desk.settings, PRETTY.replace("  ", "\t").replace("\n", "\r\n"))
    desk.init()
    expected = json.dumps(desk.read(desk.settings), indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    assert desk.settings.read_bytes() == expected.encode()


@pytest.mark.parametrize("form", [[], ["--shared"]])
@pytest.mark.parametrize("keep_record", [True, False])
@pytest.mark.parametrize("has_settings", [True, False])
def test_uninstall_leaves_no_trace_even_without_its_record(desk, form, keep_record, has_settings):
    desk.write("docs/guide.md", "# Guide")
    desk.write(".git/info/exclude", "*.log")
    if has_settings:
        for path in (desk.settings, ".claude/settings.json", ".mcp.json", desk.state):
            desk.write(path, THEIRS)
    before = desk.snapshot()
    desk.init(*form)
    assert desk.snapshot() != before
    if not keep_record:
        desk.lose_record()
    desk.uninstall()
    assert desk.snapshot() == before


def test_uninstall_keeps_what_was_added_since(desk):
    desk.init()
    settings = desk.read(desk.settings)
    settings["hooks"]["SessionStart"][0]["hooks"].append(THEIR_HOOK)
    settings["permissions"]["allow"].append("Read")
    desk.write(desk.settings, settings)
    desk.uninstall()
    assert desk.read(desk.settings) == {"hooks": THEIRS["hooks"], "permissions": {"allow": ["Read"]}}


def test_init_repairs_its_entries_after_the_install_moved_and_keeps_the_users_tuning(desk, move_install):
    move_install("old")
    desk.init()
    settings = desk.read(desk.settings)
    settings["hooks"]["SessionStart"][0]["hooks"][0]["timeout"] = 30
    settings["hooks"]["SessionStart"] *= 2
    settings["hooks"]["PostToolUse"][0]["matcher"] = "Read"
    desk.write(desk.settings, settings)
    desk.write(desk.state, desk.state.read_text(encoding="utf-8").replace('"mcp"', '"mcp", "--tools", "core"'))
    launcher = move_install("new")
    desk.init()
    settings = desk.read(desk.settings)
    assert [(event, str(launcher) in h["command"]) for event, h in our_hooks(settings)] == [
        (event, True) for event in EVENTS
    ]
    assert our_hooks(settings)[0][1]["timeout"] == 30
    assert settings["hooks"]["PostToolUse"][0]["matcher"].startswith("^(Bash|PowerShell|Shell|")
    server = desk.read(desk.state)["projects"][str(desk.root)]["mcpServers"]["cuecard"]
    assert server["args"][2:] == [str(launcher), "mcp", "--tools", "core"]


def test_the_server_follows_a_project_that_moved(desk, monkeypatch):
    desk.init()
    moved = desk.root.rename(desk.folder / "moved")
    monkeypatch.chdir(moved)
    desk.init()
    assert list(desk.read(desk.state)["projects"]) == [str(moved)]
    desk.uninstall()
    assert [path.name for path in moved.iterdir()] == [".git"]


def test_a_server_that_the_user_registered_is_left_alone(desk):
    servers = {"cuecard": {"command": "uvx", "args": ["cuecard", "mcp"]}}
    original = desk.write(desk.state, {"projects": {str(desk.root): {"mcpServers": servers}}}).read_bytes()
    assert "did not write" in desk.init()
    desk.uninstall()
    assert desk.state.read_bytes() == original


def test_without_a_terminal_the_plan_is_shown_and_nothing_changes(desk):
    assert "--yes" in desk.refusal("init")
    assert "create .claude/settings.local.json" in desk.run("init").stdout
    assert not (desk.folder / "state").exists()
    desk.init()
    assert "--yes" in desk.refusal("uninstall")


def test_a_dry_run_and_a_declined_plan_change_nothing(desk):
    before = desk.snapshot()
    report = json.loads(desk.init("--dry-run", "--json"))
    assert report["applied"] is False
    assert {change["path"]: change["action"] for change in report["changes"]}[str(desk.settings)] == "create"
    assert "Nothing was changed" in desk.succeed("init", typed="n\n")
    assert desk.snapshot() == before
    assert json.loads(desk.init("--json")) == report | {"applied": True}


def test_neither_the_diff_nor_the_record_holds_the_users_settings(desk):
    for path in (desk.settings, desk.state):
        desk.write(path, json.dumps(THEIRS))
    shown = desk.init("--diff")
    [record] = (desk.folder / "state").rglob("install.json")
    assert "SessionStart" in shown
    assert "-private" not in shown + record.read_text(encoding="utf-8") + desk.uninstall()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n  // why\n  "a": 1}', ":2: is not valid JSON"),
        ('{\n  "a": 1,}', ":2: is not valid JSON"),
        ('{"NaN": 1,\n"b": NaN}', ":2: NaN is not valid JSON"),
        ("[]", ":1: must hold one JSON object"),
        ('{\n\n"hooks": []}', ":3: `hooks` must be an object"),
        ('{"hooks": {"SessionStart": {}}}', ":1: `hooks.SessionStart` must be a list"),
        ('{"permissions": null}', ":1: `permissions` must be an object"),
        ("\ufeff{}".encode("utf-16-be"), "Save it as UTF-8"),
    ],
)
def test_settings_that_claude_code_cannot_read_are_refused_with_the_line(desk, content, message):
    desk.write(desk.settings, content)
    refusal = desk.refusal("init", "--yes")
    assert str(desk.settings) in refusal
    assert message in refusal


@pytest.mark.parametrize("content", [b"", "{}".encode("utf-16"), b'{"projects": {'])
def test_a_damaged_state_file_is_refused(desk, content):
    desk.write(desk.state, content)
    assert f"{desk.state}:1:" in desk.refusal("init", "--yes")


def test_a_failed_write_takes_back_the_earlier_ones(desk):
    desk.write(desk.settings, THEIRS)
    desk.write(".cuecard", "a file where a folder is needed")
    desk.write("docs/guide.md", "# Guide")
    assert "nothing was changed" in desk.refusal("init", "--yes")


def test_a_file_that_changed_after_planning_is_not_overwritten(desk):
    plan = setup.init(Project.around(desk.root), ["claude-code"], form="private", ask=lambda _: True)
    desk.write(desk.state, THEIRS)
    before = desk.snapshot()
    with pytest.raises(CuecardError, match="another program"):
        plan.apply()
    assert desk.snapshot() == before


def test_projects_set_up_at_once_all_get_their_server(desk):
    roots = [desk.write(desk.folder / name / "file", "").parent for name in "abcd"]

    def init(root):
        setup.init(Project.around(root), ["claude-code"], form="private", ask=lambda _: True, apply=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(init, roots))
    assert sorted(desk.read(desk.state)["projects"]) == list(map(str, roots))


def test_tracked_private_settings_are_refused_but_shared_works(desk):
    desk.write(desk.settings, THEIRS)
    desk.commit()
    assert "--shared" in desk.refusal("init", "--yes")
    desk.init("--shared")
    assert desk.read(desk.settings) == THEIRS


def test_settings_that_git_ignores_already_get_no_exclusion(desk):
    desk.write(".gitignore", ".claude/\n")
    assert "+ /.claude" not in desk.init()


def test_linked_settings_stay_a_link_and_their_target_stays_out_of_git(desk):
    target = desk.write("conf/[me].json", THEIRS)
    desk.settings.parent.mkdir()
    desk.settings.symlink_to(target)
    desk.state.symlink_to(desk.write(desk.home / "dotfiles/claude", "{}"))
    before = desk.snapshot()
    desk.init()
    assert len(our_hooks(desk.read(target))) == len(EVENTS)
    assert "projects" in desk.read(desk.home / "dotfiles/claude")
    assert "conf" not in desk.git("status", "--porcelain")
    desk.uninstall()
    assert desk.snapshot() == before


@pytest.mark.parametrize(
    ("link", "target", "form"),
    [
        (".claude", "../home", []),
        (".claude/settings.local.json", "../../home/new.json", []),
        (".claude/settings.local.json", "../.git/hooks/pre-commit", []),
        (".mcp.json", "../home/new.json", ["--shared"]),
        (".cuecard", "../home", []),
    ],
)
def test_a_link_cannot_lead_init_out_of_the_project(desk, link, target, form):
    (desk.root / link).parent.mkdir(exist_ok=True)
    (desk.root / link).symlink_to(target)
    assert "outside the project" in desk.refusal("init", "--yes", *form)


def test_shared_replaces_the_private_form_and_names_no_path(desk):
    before = desk.snapshot()
    desk.init()
    desk.init("--shared")
    assert not desk.settings.exists()
    assert not desk.state.exists()
    written = json.dumps([desk.read(".claude/settings.json"), desk.read(".mcp.json")])
    assert sys.executable not in written
    assert str(desk.folder) not in written
    desk.uninstall()
    assert desk.snapshot() == before


def test_the_shared_commands_are_silent_where_cuecard_is_absent(desk):
    desk.init("--shared")
    _, handler = our_hooks(desk.read(".claude/settings.json"))[0]
    for arguments in (["-c", handler["command"]], desk.read(".mcp.json")["mcpServers"]["cuecard"]["args"]):
        command = [shutil.which("sh"), *arguments]
        done = subprocess.run(command, env={"PATH": str(desk.home)}, input=b"", capture_output=True, timeout=30)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_teammate_gets_no_second_hook_and_uninstalls_only_their_own_part(desk):
    desk.init("--shared")
    desk.lose_record()
    desk.write(".git/info/exclude", "*.log\n")  # as a clone has its own
    shutil.rmtree(desk.home / ".claude")  # and a teammate has another home
    cloned = desk.snapshot()
    desk.init()
    assert our_hooks(desk.read(desk.settings)) == []
    assert "the team's" in desk.uninstall()
    assert desk.snapshot() == cloned
    desk.uninstall()
    assert not (desk.root / ".mcp.json").exists()


def test_permissions_that_init_did_not_add_are_never_removed(desk):
    own = desk.write(desk.settings, '{"permissions":{"allow":["mcp__cuecard__knowledge_search"]}}').read_bytes()
    for command in (["init", "--shared"], ["uninstall"], ["uninstall"]):
        desk.succeed(*command, "--yes")
        assert desk.settings.read_bytes() == own


def test_a_dry_run_of_uninstall_shows_the_plan_and_changes_nothing(desk):
    desk.init()
    before = desk.snapshot()
    assert "delete .claude/settings.local.json" in desk.succeed("uninstall", "--dry-run")
    assert desk.snapshot() == before


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_second_uninstall_is_offered_only_if_it_would_clear_something(desk, is_ours):
    words = commands.portable_server() if is_ours else ["my-wrapper"]
    desk.write(".mcp.json", {"mcpServers": {"cuecard": {"command": words[0], "args": words[1:]}}})
    desk.commit()
    desk.init()
    assert ("Uninstall again" in desk.uninstall()) == is_ours
    assert ("Nothing to change" not in desk.uninstall()) == is_ours
