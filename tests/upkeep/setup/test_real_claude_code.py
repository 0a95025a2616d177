"""What init writes is picked up by the real program."""

import os
import shlex
import sys

import pytest
from support.claude_code import run_claude
from support.mock_model import MockModel, ToolCall

SEARCH = ToolCall("mcp__cuecard__knowledge_search")

pytestmark = pytest.mark.slow


def converse(desk, folder, steps=(), args=(), **env):
    with MockModel(steps) as model:
        env = {"HOME": str(desk.home), "PATH": os.defpath, **env}
        run_claude("Hello", cwd=folder, env=env, model=model, args=args)
    return model


def test_every_hook_and_the_server_run_unprompted_from_an_awkward_path(desk, move_install):
    move_install('it\'s "$HOME" ${HOME} `é`')
    desk.init()
    read = ToolCall("Read", {"file_path": str(desk.root / "knowledge/index.md")})
    task = {"description": "Look", "prompt": "Look", "subagent_type": "general-purpose"}
    model = converse(desk, desk.root, [SEARCH, read, ToolCall("Agent", task | {"run_in_background": False})])
    for name in ("SessionStart", "UserPromptSubmit", "search"):
        assert model.text().count(f"<{name} ran>") == 1
    for name in ("PreToolUse", "PostToolUse"):
        assert model.text().count(f"<{name} ran>") == 2  # the search, and the read
    assert "<SubagentStart ran>" in model.text(-2)
    desk.uninstall()
    assert " ran>" not in converse(desk, desk.root, [SEARCH]).text()


@pytest.mark.parametrize(("set_up_in", "started_in"), [("app", "linked/src"), ("linked/src", "app/src")])
def test_one_init_serves_subfolders_and_worktrees(desk, move_install, monkeypatch, set_up_in, started_in):
    move_install("here")
    desk.write("src/a.py", "")
    desk.commit()
    desk.git("worktree", "add", "../linked")
    monkeypatch.chdir(desk.folder / set_up_in)
    desk.init()
    text = converse(desk, desk.folder / started_in, [SEARCH]).text()
    assert (text.count("<UserPromptSubmit ran>"), text.count("<search ran>")) == (1, 1)


@pytest.mark.parametrize("layout", ["no git", "worktree of a bare repository"])
def test_other_layouts_work_with_a_moved_config_folder(desk, move_install, monkeypatch, layout):
    move_install("here")
    folder = desk.folder / "other"
    folder.mkdir()
    if layout != "no git":
        desk.commit()
        desk.git("clone", "--bare", ".", "../bare.git")
        desk.git("-C", "../bare.git", "worktree", "add", "../other")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(desk.home / "moved"))
    desk.init()
    text = converse(desk, folder, [SEARCH], CLAUDE_CONFIG_DIR=str(desk.home / "moved")).text()
    assert (text.count("<UserPromptSubmit ran>"), text.count("<search ran>")) == (1, 1)


def test_the_shared_form_runs_once_with_cuecard_on_the_path_and_is_unseen_without(desk, move_install):
    launcher = move_install("here")
    desk.init()
    desk.init("--shared")
    assert "cuecard" not in converse(desk, desk.root).text()
    script = f'#!/bin/sh\nexec {shlex.join([sys.executable, str(launcher)])} "$@"\n'
    desk.write(desk.home / "bin/cuecard", script).chmod(0o755)
    path = f"{desk.home / 'bin'}{os.pathsep}{os.defpath}"
    text = converse(desk, desk.root, [SEARCH], ["--allowedTools", SEARCH.name], PATH=path).text()
    assert (text.count("<UserPromptSubmit ran>"), text.count("<search ran>")) == (1, 1)


def test_the_user_form_runs_in_any_project_and_once_in_one_that_has_its_own(desk, move_install):
    move_install("here")
    desk.init()
    desk.init("--user")
    for folder in (desk.root, desk.write(desk.folder / "other/file", "").parent):
        text = converse(desk, folder, [SEARCH]).text()
        assert (text.count("<UserPromptSubmit ran>"), text.count("<search ran>")) == (1, 1)
