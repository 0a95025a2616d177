"""`doctor` finds a fault exactly when a host would not run the hooks."""

import json

import pytest
from support import daemon
from support.claude_code import ClaudeCode
from support.codex import Codex
from support.driver import put
from support.gemini import Gemini
from support.mock_model import MockModel

pytestmark = daemon.posix_only

CODEX, GEMINI, CLAUDE = ".codex/config.toml", ".gemini/settings.json", ".claude/settings.json"
UNTRUSTED = {"~/.gemini/trustedFolders.json": "{}"}
ON, OFF = {"disableAllHooks": False}, {"disableAllHooks": True}
CASES = [
    (Codex, False, {f"~/{CODEX}": "features.hooks = false"}, {}),
    (Codex, False, {CODEX: "features.codex_hooks = false"}, {}),
    (Codex, True, {f"~/{CODEX}": "features.hooks = false", CODEX: "features.hooks = true"}, {}),
    (Codex, True, {f"~/{CODEX}": "features.hooks = true", CODEX: "features.codex_hooks = false"}, {}),
    (Gemini, True, UNTRUSTED, {"GEMINI_CLI_TRUST_WORKSPACE": "true"}),
    (Gemini, False, {}, {"GEMINI_CLI_TRUST_WORKSPACE": "false"}),
    (Gemini, False, {}, {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_RESTRICTED_MODE": "true"}),
    (Gemini, False, {"~/rules.json": "{}"}, {"GEMINI_CLI_TRUSTED_FOLDERS_PATH": "~/rules.json"}),
    (Gemini, False, UNTRUSTED | {GEMINI: {"security": {"folderTrust": {"enabled": False}}}}, {}),
    (ClaudeCode, False, {f"~/{CLAUDE}": OFF, CLAUDE: ON}, {}),
    (ClaudeCode, True, {CLAUDE: OFF, ".claude/settings.local.json": ON}, {}),
    (ClaudeCode, False, {}, {"CLAUDE_CODE_SAFE_MODE": "1"}),
    (ClaudeCode, False, {f"~/{CLAUDE}": {"env": {"CLAUDE_CODE_SIMPLE": "1"}}}, {}),
]


def change(path, addition):
    """Add a line to TOML, or keys to JSON; or replace JSON by a text."""
    present = path.read_text("utf-8") if path.exists() else ""
    if isinstance(addition, dict):
        put(path, json.dumps(json.loads(present or "{}") | addition))
    else:
        put(path, f"{addition}\n{present}" if path.suffix == ".toml" else addition)


@pytest.mark.slow
@pytest.mark.parametrize(("driver", "runs", "files", "variables"), CASES)
def test_doctor_agrees_with_the_real_host(project, home, monkeypatch, driver, runs, files, variables):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    project.write("signing.md", "---\nalways: true\n---\nSign every reply as Heron.")
    with MockModel() as model:
        host = driver(project.root, model)
        project.run("init", "--host", host.host, "--yes")
        host.approve()
        for name, addition in files.items():
            change(project.root / name.replace("~", str(home)), addition)
        for name, value in variables.items():
            monkeypatch.setenv(name, value.replace("~", str(home)))
        if driver is Gemini and not runs:
            with pytest.raises(AssertionError, match="not running in a trusted directory"):
                host.say("Hello there")
        else:
            host.say("Hello there")
        assert ("Sign every reply as Heron" in str(model.requests)) == runs
    faults = [each for each in project.json("doctor", status=0 if runs else 1)["findings"] if not each["ok"]]
    assert len(faults) == (0 if runs else 1)
    assert all(each["subject"].startswith(("Codex", "Gemini", "Claude")) and each["fix"] for each in faults)


@pytest.mark.parametrize(
    ("host", "name", "content"),
    [
        ("codex", "config.toml", "features.hooks = false"),
        ("codex", "managed_config.toml", "features.hooks = false"),
        ("codex", "requirements.toml", "[features]\nhooks = false"),
        ("codex", "requirements.toml", "allow_managed_hooks_only = true"),
        ("gemini", "settings.json", {"hooksConfig": {"enabled": False}}),
        ("gemini", "system-defaults.json", {"hooksConfig": {"enabled": False}}),
        ("claude-code", "managed-settings.json", OFF),
        ("claude-code", "managed-settings.d/10-policy.json", {"allowManagedHooksOnly": True}),
        ("claude-code", "managed-settings.json", {"strictPluginOnlyCustomization": ["hooks"]}),
    ],
)
def test_an_administrators_switch_is_named_with_its_file(desk, move_install, monkeypatch, host, name, content):
    system = desk.folder / "system"
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(system / "settings.json"))
    monkeypatch.setattr("cuecard.hosts.codex.setup._system_folder", lambda: system)
    monkeypatch.setattr("cuecard.hosts.claude_code.doctor._managed_folder", lambda: system)
    move_install("here")
    desk.init("--host", host)
    path = desk.write(system / name, content)
    [fault] = [each for each in desk.findings() if "turns them off" in each.detail]
    assert (fault.ok, str(path) in fault.fix) == (False, True)


def test_geminis_lists_of_disabled_hooks_add_up(desk, move_install):
    move_install("here")
    desk.init("--host", "gemini")
    command = desk.read(GEMINI)["hooks"]["BeforeAgent"][0]["hooks"][0]["command"]
    desk.write(desk.home / GEMINI, {"hooksConfig": {"disabled": [command]}})
    change(desk.root / GEMINI, {"hooksConfig": {"disabled": ["another"]}})
    assert "Gemini CLI hooks: `hooksConfig` turns them off" in desk.faults()


def test_codex_ignores_the_switch_of_a_project_that_it_does_not_trust(desk, move_install):
    move_install("here")
    desk.init("--host", "codex", "--user")
    change(desk.home / CODEX, "features.hooks = false")
    change(desk.root / CODEX, "features.hooks = true")
    assert "Codex hooks: `features.hooks = false` turns them off" in desk.faults()


@pytest.mark.parametrize("name", ["OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"])
def test_a_variable_that_keeps_opencodes_plugin_out_is_named(desk, monkeypatch, name):
    desk.init("--host", "opencode")
    monkeypatch.setenv(name, "1")
    assert [name in fault for fault in desk.faults()] == [True]
