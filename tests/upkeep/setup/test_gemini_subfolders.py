"""Gemini CLI reads only the user's settings and those of the folder in which it starts. These run what it would."""

import json
import subprocess

import pytest

GUARD = "---\nguards:\n  - command: git push --force*\n---\nAsk first.\n"


@pytest.fixture(autouse=True)
def guarded(desk):
    desk.write("knowledge/index.md", "# Notes")
    desk.write("knowledge/pushes.md", GUARD)
    desk.write("packages/api/app.py", "")
    desk.commit()


def refusals(desk, folder):
    """How many of the hooks that a session in this folder has refuse a forced push."""
    files = [path for each in (desk.home, folder) if (path := each / ".gemini/settings.json").exists()]
    groups = [group for path in files for group in desk.read(path).get("hooks", {}).get("BeforeTool", ())]
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "git push -f"}}
    payload = json.dumps({"hook_event_name": "BeforeTool", "session_id": "s", "cwd": str(folder), **call}).encode()
    lines = (["sh", "-c", hook["command"]] for group in groups for hook in group["hooks"])
    return sum(b'"deny"' in subprocess.check_output(line, cwd=folder, input=payload) for line in lines)


def test_one_hook_answers_wherever_in_the_project_it_starts_and_whatever_else_is_set_up(desk):
    desk.git("worktree", "add", "../linked")
    folders = [desk.root, desk.root / "packages/api", desk.folder / "linked", desk.folder / "linked/packages"]
    shown = desk.init("--host", "gemini")
    assert "create ~/.gemini/settings.json" in shown and "subfolder" in shown
    assert [refusals(desk, each) for each in folders] == [1, 1, 1, 1]
    desk.init("--host", "gemini", "--user")
    assert refusals(desk, folders[1]) == 1
    desk.uninstall("--user")
    assert refusals(desk, folders[1]) == 1


def test_doctor_in_another_worktree_says_whether_its_hooks_answer(desk, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    desk.git("worktree", "add", "../linked")
    desk.git("clone", ".", "../other")
    desk.init("--host", "gemini")
    nothing = ["hosts: none is set up."]
    desk.root = desk.folder / "other"
    assert (refusals(desk, desk.root), desk.faults()) == (0, nothing)
    desk.root = desk.folder / "linked"
    assert (refusals(desk, desk.root), desk.faults()) == (1, [])
    path = desk.home / ".gemini/settings.json"
    desk.write(path, desk.read(path) | {"hooksConfig": {"disabled": ["cuecard-subfolders"]}})
    assert desk.faults() == ["Gemini CLI hooks: `hooksConfig` turns them off"]
    path.unlink()
    assert (refusals(desk, desk.root), desk.faults()) == (0, nothing)


def test_a_package_that_was_set_up_is_served_in_another_worktree_too(desk, monkeypatch):
    desk.write("packages/api/.cuecard/config.toml", "")
    desk.write("packages/api/src/a.py", "")
    desk.commit()
    desk.git("worktree", "add", "../linked")
    monkeypatch.chdir(desk.root / "packages/api")
    desk.init("--host", "gemini")
    assert [refusals(desk, desk.folder / "linked" / each) for each in ("packages/api/src", "packages")] == [1, 0]


@pytest.mark.parametrize("name", ["other", "app/vendor/clone"])
def test_nothing_happens_in_a_project_that_was_not_set_up(desk, name):
    desk.init("--host", "gemini")
    other = desk.write(desk.folder / name / "knowledge/index.md", GUARD).parents[1]
    desk.write(other / "knowledge/pushes.md", GUARD)
    desk.git("init", str(other))
    before = set(desk.folder.rglob("*"))
    assert refusals(desk, other) == refusals(desk, other / "knowledge") == 0
    assert set(desk.folder.rglob("*")) == before


@pytest.mark.parametrize("order", [("app", "other"), ("other", "app")])
@pytest.mark.parametrize("theirs", ['{\n  // mine\n  "hooks": {"BeforeTool": []}\n}\n', "{ }"])
def test_the_users_file_is_restored_with_the_last_project(desk, monkeypatch, order, theirs):
    path = desk.write(desk.home / ".gemini/settings.json", theirs)
    desk.git("clone", ".", "../other")
    for name in ("app", "other"):
        monkeypatch.chdir(desk.folder / name)
        desk.init("--host", "gemini")
    for name in order:
        assert path.read_bytes().count(b"gate.py") == 4
        monkeypatch.chdir(desk.folder / name)
        desk.uninstall()
    assert path.read_bytes() == theirs.encode()


def test_a_fault_in_the_users_file_stops_no_init_and_doctor_says_what_is_missing(desk):
    path = desk.write(desk.home / ".gemini/settings.json", "{")
    assert "Until then, Gemini CLI has no notes and no guards" in desk.init("--host", "gemini")
    path.unlink()
    assert any("subfolder" in fault for fault in desk.faults())
    desk.init("--host", "gemini")
    assert not any("subfolder" in finding.detail for finding in desk.findings())
