import pytest


def test_init_clears_the_faults_of_a_new_project(desk, move_install):
    move_install("${HOME}")
    assert desk.faults() == ["hosts: none is set up."]
    desk.init()
    assert desk.faults() == []


def test_a_vanished_launcher_is_named(desk, move_install):
    launcher = move_install("old")
    desk.init()
    launcher.unlink()
    assert [fault.partition(": ")[2] for fault in desk.faults()] == [f"the launcher {launcher} does not exist"] * 2


def test_a_missing_event_is_named(desk, move_install):
    move_install("here")
    desk.init()
    settings = desk.read(desk.settings)
    del settings["hooks"]["SubagentStart"]
    desk.write(desk.settings, settings)
    assert desk.faults() == ["Claude Code hooks: not registered for SubagentStart"]


def test_hooks_that_are_switched_off_are_a_fault_unless_the_user_switches_them_on(desk, move_install):
    move_install("here")
    desk.init()
    desk.write(desk.home / ".claude/settings.json", {"disableAllHooks": True})
    assert desk.faults() == ["Claude Code hooks: `disableAllHooks` turns them off"]
    desk.write(desk.settings, desk.read(desk.settings) | {"disableAllHooks": False})
    assert desk.faults() == []


def test_unreadable_settings_are_a_finding_with_the_line(desk):
    desk.write(desk.settings, "{\n,}")
    assert f"{desk.settings}:2: is not valid JSON" in desk.faults()[0]


def test_shared_hooks_pulled_in_beside_private_ones_are_a_fault_that_init_mends(desk, move_install):
    move_install("here")
    desk.init("--shared")
    pulled = desk.read(".claude/settings.json")
    desk.uninstall()
    desk.init()
    desk.write(".claude/settings.json", pulled)
    assert "run twice" in desk.faults()[0]
    desk.init()
    assert not any("run twice" in fault for fault in desk.faults())


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini", "cursor", "vscode", "claude-desktop"])
def test_the_registered_commands_are_really_run(desk, move_install, host):
    launcher = move_install("here")
    desk.init("--host", host)
    assert any("lists 1 tools" in finding.detail for finding in desk.findings())
    assert "no answer" not in str(desk.faults())
    launcher.write_text("raise SystemExit(1)", encoding="utf-8")
    faults = str(desk.faults())
    assert "lists no tools" in faults
    assert ("gives no answer" in faults) == (host != "claude-desktop")


def test_a_command_that_init_would_not_write_is_not_run(desk, move_install):
    launcher = move_install("other")
    desk.init()
    launcher.write_text("open('ran', 'w')", encoding="utf-8")
    move_install("this")
    assert ["not tried" in finding.detail for finding in desk.findings()] == [True, True]
    assert not (desk.root / "ran").exists()


def test_the_steps_that_are_the_users_are_named(desk, move_install):
    move_install("here")
    desk.init("--host", "codex", "--host", "gemini")
    assert desk.faults() == [
        "Codex: does not trust this folder yet",
        "Codex hooks: wait for your approval: SessionStart, UserPromptSubmit, SubagentStart, PreToolUse, PostToolUse, "
        "PostCompact, Stop",
        "Gemini CLI: does not trust this folder yet",
    ]
    desk.write(desk.home / ".codex/config.toml", f"[projects.'{desk.root}']\ntrust_level = 'trusted'")
    desk.write(desk.home / ".gemini/trustedFolders.json", {str(desk.folder): "TRUST_FOLDER"})
    assert len(desk.faults()) == 1
    path = desk.home / ".gemini/settings.json"
    desk.write(path, desk.read(path) | {"hooksConfig": {"enabled": False}})
    assert desk.faults()[1:] == ["Gemini CLI hooks: `hooksConfig` turns them off"]


def test_a_host_that_was_left_out_is_mentioned_but_is_no_fault(desk, move_install):
    move_install("here")
    desk.init()
    (desk.home / ".codex").mkdir()
    assert (desk.faults(), desk.findings()[-1].fix) == ([], "Run `cuecard init --host codex`.")
