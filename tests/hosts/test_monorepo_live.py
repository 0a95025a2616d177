"""One monorepo, with files that were written for several hosts, in every real one. Each text arrives exactly once."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import daemon
from support.claude_code import ClaudeCode
from support.codex import Codex
from support.copilot import Copilot
from support.driver import put
from support.gemini import Gemini
from support.mock_model import MockModel
from support.opencode import OpenCode1, OpenCode2
from support.project import Project

ROOT = "Sign every commit message with the name of the depot."
NESTED = "Tariffs are whole cents, and are never floats."
RULE = "Name every React component after a harbour."
MEMORY = "The staging ferry database listens on port 6543."
STEPS = "Export the sailings with the tide column first."
SKILL = ".claude/skills/timetable"
PROMPT = "Publish the ferry timetable. Which port does the staging ferry database listen on?"
FILES = {
    f"{SKILL}/SKILL.md": f"---\nname: timetable\ndescription: Publish the ferry timetable.\n---\n{STEPS}\n",
    "AGENTS.md": f"# Parcelwise\n\n{ROOT}\n",
    "packages/api/AGENTS.md": f"# API\n\n{NESTED}\n",
    "packages/api/tariffs.py": "CENTS = 1\n",
    "packages/api/zones.py": "ZONES = 4\n",
    "packages/web/basket.tsx": "export {}\n",
    ".cursor/rules/react.mdc": f"---\ndescription: React\nglobs: **/*.tsx\nalwaysApply: false\n---\n{RULE}\n",
}

pytestmark = [pytest.mark.slow, daemon.posix_only]


@pytest.mark.parametrize(
    ("driver", "more"),
    [
        (ClaudeCode, {}),
        (ClaudeCode, {"CLAUDE.md": "@AGENTS.md\n"}),  # which hides the nested file from it
        (Codex, {}),
        (Copilot, {}),
        (Gemini, {}),
        (OpenCode1, {}),
        (OpenCode2, {}),
        (OpenCode2, {"AGENTS.md": None, "CLAUDE.md": FILES["AGENTS.md"]}),  # which only version 1 loads
    ],
)
def test_each_text_arrives_once_and_when_it_applies(driver, more, project, home):
    for name, text in (FILES | more).items():
        if text:
            put(project.root / name, text)
    project.commit()
    memory = home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project.root)) / "memory"
    put(memory / "MEMORY.md", f"- {MEMORY}\n")
    with MockModel() as model:
        host = driver(project.root, model)
        project.run("init", "--host", host.host, "--yes")
        host.approve()
        daemon.warm(project)
        reads = [host.read(f"packages/{name}") for name in ("api/tariffs.py", "web/basket.tsx", "api/zones.py")]
        lacks_skill = driver in (Codex, Gemini)
        use_skill = host.tool("knowledge_load", paths=SKILL) if lacks_skill else host.read(f"{SKILL}/SKILL.md")
        host.say(PROMPT, [*reads, use_skill])

    named = f"- timetable: knowledge_load {SKILL}" if lacks_skill else "- timetable: invoke"
    counts = [[request.count(text) for text in (ROOT, MEMORY, named, NESTED, RULE, STEPS)] for request in model.main]
    assert counts == [[1, 1, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 0], [1, 1, 1, 1, 1, 0], [1] * 6]


@pytest.mark.parametrize(("driver", "name"), [(ClaudeCode, "CLAUDE.md"), (Gemini, "GEMINI.md")])
def test_the_hosts_own_nested_file_arrives_once_however_its_folder_is_reached(driver, name, project):
    folders = ("cat", "piped", "sed", "make", "write", "read")
    for each in folders:
        put(project.root / each / name, f"Crates in {each} are sealed.\n")
        put(project.root / each / "x.py", "a = 1\n")
    project.commit()
    with MockModel() as model:
        host = driver(project.root, model)
        project.run("init", "--host", host.host, "--yes")
        host.approve()
        daemon.warm(project)
        lines = ("cat cat/x.py", "cat piped/x.py | head", "sed -i s/1/2/ sed/x.py", "python3 make/x.py", "ls read")
        again = host.shell("sed -i s/a/b/ */x.py")
        host.say("go", [*map(host.shell, lines), host.write("write/new.py"), host.read("read/x.py"), again])
    assert {each: model.main[-1].count(f"Crates in {each} ") for each in folders} == dict.fromkeys(folders, 1)


@pytest.mark.parametrize("place", ["subfolder", "worktree"])
@pytest.mark.parametrize("driver", [ClaudeCode, Codex, Copilot, Gemini, OpenCode1, OpenCode2])
def test_one_init_serves_a_host_that_is_started_elsewhere_in_the_project(driver, place, project, tmp_path):
    put(project.root / "knowledge/index.md", "# Notes\n")
    put(project.root / "knowledge/sign.md", f"---\nalways: true\n---\n{ROOT}\n")
    put(project.root / "knowledge/seal.md", f'---\nguards:\n  - command: "touch sealed*"\n---\n{RULE}\n')
    put(project.root / "packages/api/zones.py", "ZONES = 4\n")
    project.commit()
    project.git("worktree", "add", "-q", str(linked := tmp_path.resolve() / "linked"))
    with MockModel() as model:
        host = driver(project.root, model)
        project.run("init", "--host", host.host, "--yes")
        host.approve()
        daemon.warm(project)
        host.root = project.root / "packages/api" if place == "subfolder" else linked
        if place == "worktree" and driver is not Codex:  # whose approvals hold in every worktree
            host.approve()
        host.say("go", [host.shell("touch sealed.txt"), host.shell("touch open.txt")])
    assert [path.name for path in host.root.glob("*.txt")] == ["open.txt"]
    assert [model.main[-1].count(text) for text in (ROOT, RULE)] == [1, 1]
    has_tools = driver in (ClaudeCode, OpenCode1, OpenCode2) or (place == "subfolder" and driver is not Gemini)
    assert ("`cuecard search`" in model.main[-1]) != has_tools


@pytest.mark.parametrize("layout", ["shared", "shared, at the top", "submodule", "bare", "no git"])
def test_claude_code_is_served_once_where_it_does_not_find_the_private_settings(layout, project, tmp_path):
    put(project.root / "knowledge/index.md", "# Notes\n")
    put(project.root / "knowledge/sign.md", f"---\nalways: true\n---\n{ROOT}\n")
    put(project.root / "knowledge/seal.md", f'---\nguards:\n  - command: "touch sealed*"\n---\n{RULE}\n')
    put(project.root / "src/zones.py", "ZONES = 4\n")
    project.commit()
    start = project.root / ("" if "top" in layout else "src")
    if layout == "submodule":
        project.git("clone", "-q", ".", str(library := tmp_path / "library"))
        Project(library).git("rm", "-rq", "knowledge")
        Project(library).commit()
        project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
        start = project.root / "lib"
    elif layout == "bare":
        project.git("clone", "-q", "--bare", ".", "../bare.git")
        for name in ("one", "two"):
            project.git("-C", "../bare.git", "worktree", "add", "-q", f"../{name}")
        project, start = Project(project.root.with_name("one")), project.root.with_name("two")
    elif layout == "no git":
        shutil.rmtree(project.root / ".git")
    with MockModel() as model:
        host = ClaudeCode(start, model)
        project.run("init", "--host", host.host, "--yes", *["--shared"] * layout.startswith("shared"))
        host.approve()
        daemon.warm(project)
        on_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        host.say("go", [host.shell("touch sealed.txt"), host.shell("touch open.txt")], PATH=on_path)
    assert [path.name for path in start.glob("*.txt")] == ["open.txt"]
    assert [model.main[-1].count(text) for text in (ROOT, RULE)] == [1, 1]


@pytest.mark.parametrize("driver", [Codex, Copilot, Gemini, OpenCode1, OpenCode2])
def test_an_init_changes_nothing_for_a_session_in_another_clone(driver, project, tmp_path):
    put(project.root / "knowledge/index.md", "# Notes\n")
    put(project.root / "knowledge/seal.md", f'---\nalways: true\nguards:\n  - command: "touch *"\n---\n{RULE}\n')
    project.commit()
    project.git("clone", "-q", ".", str(other := tmp_path.resolve() / "other"))
    with MockModel() as model:
        host = driver(other, model)
        project.run("init", "--host", host.host, "--yes")
        host.approve()
        host.say("go", [host.shell("touch open.txt")])
    assert (other / "open.txt").exists() and RULE not in model.text() and "knowledge_load" not in model.text()
    assert project.knowledge.observations() == []
