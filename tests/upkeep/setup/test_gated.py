"""Hosts do not find a project's hooks from every folder of it. These run what each would, from the files it reads."""

import json
import os
import shutil
import subprocess

import pytest

GUARD = "---\nguards:\n  - command: git push --force*\n---\nAsk first.\n"
PUSH = {"command": "git push -f"}
# The project's file, the user's, the event before a tool, and what the host says of a forced push.
HOSTS = {
    "gemini": (".gemini/settings.json", ".gemini/settings.json", "BeforeTool", "run_shell_command"),
    "codex": (".codex/hooks.json", ".codex/hooks.json", "PreToolUse", "Bash"),
    "cursor": (".cursor/hooks.json", ".cursor/hooks.json", "preToolUse", "Shell"),
    "copilot": (".github/hooks/cuecard.json", ".copilot/hooks/cuecard.json", "preToolUse", "bash"),
    "vscode": (
        ".github/hooks/cuecard-vscode.json",
        ".copilot/hooks/cuecard-vscode.json",
        "PreToolUse",
        "run_in_terminal",
    ),
}
USERS = {host: files[1] for host, files in HOSTS.items()} | {"opencode": ".config/opencode/plugins/cuecard/index.js"}

with_hooks = pytest.mark.parametrize("host", HOSTS)
every_host = pytest.mark.parametrize("host", USERS)


@pytest.fixture(autouse=True)
def guarded(desk, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "true")
    desk.write("knowledge/index.md", "# Notes")
    desk.write("knowledge/pushes.md", GUARD)
    desk.write("packages/api/app.py", "")
    desk.commit()


def top_of(folder):
    return next(each for each in (folder, *folder.parents) if (each / ".git").exists())


def refusals(desk, host, folder):
    """How many of the hooks that a session in this folder has refuse a forced push."""
    in_project, for_user, event, tool = HOSTS[host]
    own = (top_of(folder) if host in ("codex", "copilot") else folder) / in_project
    if host == "codex" and own.parent.is_dir():
        own = desk.folder / "app" / in_project
    entries = [e for path in (desk.home / for_user, own) if path.exists() for e in hooks_in(desk, path).get(event, ())]
    lines = [hook.get("command") or hook["bash"] for entry in entries for hook in entry.get("hooks", [entry])]
    call = {"hook_event_name": event, "session_id": "s", "cwd": str(folder), "tool_name": tool, "tool_input": PUSH}
    if host == "copilot":
        call = {"sessionId": "s", "timestamp": 1, "cwd": str(folder), "toolName": tool, "toolArgs": PUSH}
    named = {"cursor": {"CURSOR_PROJECT_DIR": str(folder)}, "copilot": {"COPILOT_PROJECT_DIR": str(top_of(folder))}}
    place = {"cwd": desk.home if host in named else folder, "env": os.environ | named.get(host, {})}
    replies = (subprocess.check_output(["sh", "-c", line], input=json.dumps(call).encode(), **place) for line in lines)
    return sum(b'"deny"' in reply for reply in replies)


def hooks_in(desk, path):
    return desk.read(path).get("hooks", {})


def faults(desk):
    """Those that are not a step of the user's in Codex."""
    return [fault for fault in desk.faults() if "approval" not in fault and "trust" not in fault]


@with_hooks
def test_one_hook_answers_wherever_in_the_project_it_starts_and_whatever_else_is_set_up(desk, host):
    shown = desk.init("--host", host)
    assert f"create ~/{USERS[host]}" in shown and "other worktrees" in shown
    desk.git("worktree", "add", "../linked")
    folders = [desk.root, desk.root / "packages/api", desk.folder / "linked", desk.folder / "linked/packages"]
    assert [refusals(desk, host, each) for each in folders] == [1, 1, 1, 1]
    (folders[2] / ".codex").mkdir()  # with which Codex reads the main checkout's file
    assert refusals(desk, host, folders[2]) == 1
    (folders[2] / ".codex").rmdir()
    desk.init("--host", host, "--user")
    assert refusals(desk, host, folders[3]) == 1
    desk.uninstall("--user")
    assert refusals(desk, host, folders[3]) == 1


@with_hooks
def test_an_init_in_one_worktree_of_a_bare_repository_serves_the_others(desk, monkeypatch, host):
    desk.git("clone", "--bare", ".", "../bare.git")
    for name in ("one", "two"):
        desk.git("-C", "../bare.git", "worktree", "add", f"../{name}")
    monkeypatch.chdir(desk.folder / "one")
    desk.init("--host", host)
    assert refusals(desk, host, desk.folder / "two") == 1


@every_host
def test_doctor_says_whether_another_worktree_is_served(desk, host):
    desk.git("worktree", "add", "../linked")
    desk.git("clone", ".", "../other")
    desk.init("--host", host)
    nothing = ["hosts: none is set up."]
    assert faults(desk) == []
    desk.root = desk.folder / "other"
    assert faults(desk) == nothing
    desk.root = desk.folder / "linked"
    assert faults(desk) == [] and any(f"{desk.home}" in finding.detail for finding in desk.findings())
    path = desk.home / USERS[host]
    path.write_bytes(path.read_bytes().replace(b"/cuecard/hosts/", b"/gone/cuecard/hosts/"))
    assert faults(desk) != []
    desk.root = desk.folder / "app"
    [fault] = faults(desk)
    assert "no guards" in fault and "another worktree" in fault
    desk.init("--host", host)
    assert faults(desk) == []


def test_doctor_names_a_switch_or_an_approval_that_holds_back_the_users_entries(desk):
    desk.git("worktree", "add", "../linked")
    desk.init("--host", "gemini", "--host", "codex")
    desk.root = desk.folder / "linked"
    path = desk.home / USERS["gemini"]
    command = hooks_in(desk, path)["BeforeTool"][0]["hooks"][0]["command"]
    desk.write(path, desk.read(path) | {"hooksConfig": {"disabled": [command]}})
    waiting, switched_off = desk.faults()
    assert "wait for your approval" in waiting and switched_off == "Gemini CLI hooks: `hooksConfig` turns them off"


def test_a_package_that_was_set_up_is_served_in_another_worktree_too(desk, monkeypatch):
    desk.write("packages/api/.cuecard/config.toml", "")
    desk.write("packages/api/src/a.py", "")
    desk.commit()
    desk.git("worktree", "add", "../linked")
    monkeypatch.chdir(desk.root / "packages/api")
    desk.init("--host", "gemini")
    folders = (desk.folder / "linked" / each for each in ("packages/api/src", "packages"))
    assert [refusals(desk, "gemini", folder) for folder in folders] == [1, 0]


@with_hooks
def test_nothing_happens_in_a_project_that_was_not_set_up(desk, host):
    desk.init("--host", host)
    for other in (desk.folder / "other", desk.root / "vendor/clone"):
        desk.write(other / "knowledge/index.md", "# Notes")
        desk.write(other / "knowledge/pushes.md", GUARD)
        desk.git("init", str(other))
        before = set(desk.folder.rglob("*"))
        assert refusals(desk, host, other) == refusals(desk, host, other / "knowledge") == 0
        assert set(desk.folder.rglob("*")) == before


def test_a_large_payload_is_taken_where_nothing_happens(desk):
    desk.init("--host", "codex")
    command = hooks_in(desk, desk.home / USERS["codex"])["PostToolUse"][0]["hooks"][0]["command"]
    with subprocess.Popen(["sh", "-c", command], cwd=desk.home, stdin=subprocess.PIPE) as hook:
        assert hook.stdin.write(b" " * 2**20) == 2**20
    assert hook.returncode == 0


@pytest.mark.parametrize("order", [("app", "other"), ("other", "app")])
@pytest.mark.parametrize("theirs", [None, "{ }", '{"version": 1, "hooks": {"Stop": []}}\r\n'])
def test_the_users_files_are_restored_with_the_last_project(desk, monkeypatch, order, theirs):
    for host in ("gemini", "codex", "cursor", "vscode") if theirs else ():
        desk.write(desk.home / USERS[host], theirs)
    desk.git("clone", ".", "../other")
    before = desk.snapshot()
    for name in ("app", "other"):
        monkeypatch.chdir(desk.folder / name)
        desk.init(*(f"--host={host}" for host in USERS))
    for name in order:
        assert all(b"gate.py" in (desk.home / path).read_bytes() for path in USERS.values())
        monkeypatch.chdir(desk.folder / name)
        desk.uninstall()
    assert desk.snapshot() == before


@pytest.mark.parametrize("order", [([], ["--user"]), (["--user"], [])])
def test_they_are_restored_after_an_init_for_the_user_too(desk, order):
    before = desk.snapshot()
    for form in ([], ["--user"]):
        desk.init(*form, *(f"--host={host}" for host in USERS))
    assert not any(b"gate.py" in (desk.home / path).read_bytes() for path in USERS.values())
    for form in order:
        desk.uninstall(*form)
    assert desk.snapshot() == before


@every_host
def test_a_fault_in_the_users_file_stops_no_init_and_doctor_says_what_is_missing(desk, host):
    path = desk.write(desk.home / USERS[host], "{")
    assert "has no notes and no guards" in " ".join(desk.init("--host", host).split())
    assert path.read_bytes() == b"{"
    path.unlink()
    assert any("another worktree" in fault for fault in desk.faults())
    desk.init("--host", host)
    assert faults(desk) == []


def test_vs_codes_entries_are_no_sign_that_copilot_cli_is_installed(desk):
    desk.init("--host", "vscode")
    assert "Nothing to change" in desk.init()


@every_host
def test_the_teams_hooks_reach_a_worktree_whose_branch_lacks_them(desk, host):
    desk.git("worktree", "add", "../linked")
    desk.init("--host", host, "--shared")
    desk.commit()
    desk.root = desk.folder / "linked"
    assert faults(desk) == [] and any(str(desk.home) in finding.detail for finding in desk.findings())
    assert host == "opencode" or refusals(desk, host, desk.root) == 1


def test_claude_codes_own_settings_change_only_where_it_would_miss_the_projects(desk):
    desk.init("--host", "claude-code")
    assert not (desk.home / ".claude").exists() and desk.faults() == []
    desk.write(".gitmodules", "")
    [fault] = desk.faults()
    assert "no guards" in fault and "submodule" in fault
    desk.init("--host", "claude-code")
    assert desk.faults() == []


@pytest.mark.parametrize(
    ("kept", "other", "is_other_set_up"), [("app", "linked", False), ("app", "linked", True), ("linked", "app", True)]
)
def test_an_uninstall_in_one_worktree_takes_nothing_from_another(desk, monkeypatch, kept, other, is_other_set_up):
    hosts = [f"--host={host}" for host in ("claude-code", *USERS)]
    desk.git("worktree", "add", "../linked")
    clean = desk.snapshot()
    monkeypatch.chdir(desk.folder / kept)
    desk.init(*hosts)
    before = desk.snapshot()
    monkeypatch.chdir(desk.folder / other)
    if is_other_set_up:
        desk.init(*hosts)
    said = " ".join(desk.uninstall().split())
    assert f"{kept} is set up too" in said
    assert desk.snapshot() == before
    monkeypatch.chdir(desk.folder / kept)
    desk.uninstall()
    assert desk.snapshot() == clean


def test_the_users_own_hook_keeps_its_place_in_codex_and_so_its_approval(desk):
    desk.init("--host", "codex")
    path, theirs = desk.home / USERS["codex"], {"hooks": [{"type": "command", "command": "./audit.sh"}]}
    written = desk.read(path)
    written["hooks"]["Stop"].append(theirs)
    desk.write(path, written)
    desk.init("--host", "codex", "--user")
    assert hooks_in(desk, path)["Stop"][1:] == [theirs]
    desk.uninstall("--user")
    assert desk.read(path) == written
    desk.uninstall()
    assert hooks_in(desk, path) == {"Stop": [{"hooks": []}, theirs]}


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("branch_has_them", [False, True])
def test_an_uninstall_in_a_worktree_leaves_the_teams_files_in_the_main_checkout(
    desk, monkeypatch, is_committed, branch_has_them
):
    start = desk.git("rev-parse", "HEAD").strip()
    desk.init("--shared", *(f"--host={host}" for host in ("claude-code", *USERS)))
    if is_committed:
        desk.commit()
    desk.git("worktree", "add", "--detach", "../linked", "HEAD" if branch_has_them else start)
    before = {path: data for path, data in desk.snapshot().items() if path.parts[0] != "linked"}
    monkeypatch.chdir(desk.folder / "linked")
    desk.uninstall()
    assert {path: data for path, data in desk.snapshot().items() if path.parts[0] != "linked"} == before


def test_an_uninstall_for_the_user_clears_what_a_deleted_project_left(desk, monkeypatch):
    before = desk.snapshot()
    desk.git("clone", ".", "../other")
    monkeypatch.chdir(desk.folder / "other")
    desk.init(*(f"--host={host}" for host in USERS))
    monkeypatch.chdir(desk.root)
    shutil.rmtree(desk.folder / "other")
    assert "no notes and no guards" in " ".join(desk.uninstall("--user").split())
    assert desk.snapshot() == before
