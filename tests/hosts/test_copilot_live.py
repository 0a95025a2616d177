"""What is particular to the real Copilot CLI. The shared suites cover the rest."""

import json
import os
import re

import pytest
from support import daemon
from support.copilot import Copilot
from support.driver import put
from support.mock_model import SUBTASK, MockModel, ToolCall
from support.project import Project

from cuecard import hosts
from cuecard.hosts.kit.headless import Place, Reply
from cuecard.upkeep import startup
from cuecard.upkeep.evaluation.headless import Headless

PROMPT, ANSWER = "What belongs in audit_trail?", "The labels are printed, and the crate is left open."
MAP, LOGS = "The user keeps standards and know-how in", "Logs are kept for 18 days"
STENCILS, ARCHIVE = "Stencils are 62 mm wide.", "The archive is kept for the auditors."
MARK = re.compile(r"MARK_(\w+)")

pytestmark = [pytest.mark.slow, daemon.posix_only]


@pytest.fixture
def copilot(project):
    with MockModel() as model:
        copilot = Copilot(project.root, model)
        copilot.approve()
        yield copilot


def init(project, *names):
    project.run("init", "--yes", *(f"--host={host}" for host in names))


@pytest.mark.parametrize(
    ("names", "place"),
    [
        (["claude-code"], "."),
        (["claude-code", "vscode"], "."),
        (["claude-code", "vscode", "copilot"], "."),
        (["vscode", "copilot"], "../linked"),
    ],
)
def test_each_event_is_answered_and_captured_once_whichever_hooks_it_runs(engineering, copilot, names, place):
    engineering.write("stencils.md", f'---\npaths: ["*.zpl"]\nagents: [copilot]\n---\n{STENCILS}\n')
    engineering.write("archive.md", f'---\nguards:\n  - write: "archive/**"\n---\n{ARCHIVE}\n')
    init(engineering, *names)
    if place != ".":
        engineering.commit()
        engineering.git("worktree", "add", "-q", place)
        engineering = Project((engineering.root / place).resolve())
        copilot.root = engineering.root
    daemon.warm(engineering)
    steps = [copilot.patch("box.zpl"), copilot.patch("archive/new.txt"), copilot.shell("make labels")]
    shown = copilot.say(PROMPT, [*steps, *copilot.delegate(SUBTASK), ANSWER], COPILOT_MODEL="gpt-5.4")

    main = copilot.model.main
    counts = [[text.count(each) for each in (MAP, LOGS, STENCILS, ARCHIVE)] for text in main]
    assert counts == [[1, 1, 0, 0], [1, 1, 1, 0], *[[1, 1, 1, 1]] * 3]
    assert copilot.model.subagent[0].count(MAP) == 1
    assert not (copilot.root / "archive").exists()
    assert len(re.findall(r"cuecard: .*logging", shown)) == 1
    knowledge = engineering.knowledge
    daemon.wait_for(lambda: knowledge.observations(source="answer"))
    captured = [(each.source, each.host, each.count) for each in knowledge.observations()]
    assert sorted(captured) == [(source, "copilot", 1) for source in ("answer", "edit", "failure", "prompt")]
    assert [each.text for each in knowledge.observations(source="prompt")] == [PROMPT]
    assert daemon.log() == ""


def test_it_loads_just_the_files_that_budget_names(project, home, copilot):
    def rule(key, value):
        return f"---\n{key}: {value}\n---\n"

    texts = dict.fromkeys(["a.md", "b.txt", "no1.md", "no2.md", "../no3.md", "no4.md", "d9.md", "../AGENTS.md"], "")
    texts |= dict.fromkeys(["CLAUDE.local.md", ".claude/CLAUDE.md", "claude.md", ".claude/rules/x/y.md"], "")
    texts |= dict.fromkeys(["api/AGENTS.md", "api/.claude/CLAUDE.md", "api/.github/copilot-instructions.md"], "")
    texts |= dict.fromkeys([home / ".copilot/copilot-instructions.md", home / ".claude/CLAUDE.md"], "")
    texts |= dict.fromkeys([home / ".copilot/instructions/u.instructions.md", ".github/instructions/no.md"], "")
    texts |= {f"d{depth}.md": f"@d{depth + 1}.md" for depth in range(1, 9)}
    texts |= {
        "AGENTS.md": f"@a.md, @b.txt `@no1.md` @../no3.md @{project.root}/no4.md @d1.md",
        "GEMINI.md": "@no2.md",
        ".github/copilot-instructions.md": "@../a.md",
        ".github/instructions/all.instructions.md": rule("applyTo", '"**/*"'),
        ".github/instructions/x/py.instructions.md": rule("applyTo", '"**/*.py"'),
        ".github/instructions/review.instructions.md": rule("excludeAgent", "coding-agent"),
        ".claude/rules/py.md": rule("paths", '["api/**"]'),
        ".cursor/rules/always.mdc": rule("alwaysApply", "true"),
    }
    for number, (name, text) in enumerate(texts.items()):
        put(project.root / name, f"{text}\nMARK_{number}\n")
    put(project.root / "api/rates.py", "VAT = 20\n")
    copilot.say("Hello", [copilot.read("api/rates.py")])

    loaded = startup.loaded_by("copilot", project.root)
    for request, files in zip(copilot.model.main, (loaded.files, loaded.files + loaded.later), strict=True):
        assert sorted(MARK.findall(request)) == sorted(MARK.findall("".join(file.sent for file in files)))
    assert len(loaded.later) == 5


def test_it_has_just_the_skills_that_we_take_it_to_have(project, home, copilot):
    places = [project.root / f".{name}/skills" for name in ("github", "agents", "claude", "gemini")]
    places += [home / name for name in (".copilot/skills", ".agents/skills", ".claude/skills", "more")]
    places += [places[0] / "a/b/c", places[0]]
    for number, place in enumerate(places):
        put(place / f"s{number}/SKILL.md", f"---\nname: bird {number}\ndescription: Count birds\n---\nCount.\n")
    settings = {"skillDirectories": [str(home / "more")], "disabledSkills": ["bird-9"]}
    put(home / ".copilot/settings.json", json.dumps(settings))
    copilot.say("Hello")

    host = hosts.named("copilot")
    found = (path for folder in host.skill_folders(project.root) for path in folder.rglob("SKILL.md"))
    names = {f"bird-{path.parent.name[1:]}" for path in found}
    expected = {name for name in names if not host.skills.is_off(None, name, None)}
    assert set(re.findall(r"<name>(bird.*)</name>", copilot.model.main[0])) == expected
    assert len(expected) == 7


def test_files_that_it_loads_only_on_a_view_come_once_however_the_agent_gets_there(project, copilot):
    files = {f"{name}/AGENTS.md": f"Follow MARK_{name} here." for name in ("viewed", "written", "printed")}
    files |= {f"{name}/x.txt": "old\n" for name in ("viewed", "printed")}
    for ending in ("txt", "sql"):
        files[f".github/instructions/{ending}.instructions.md"] = f"---\napplyTo: '**/*.{ending}'\n---\nMARK_{ending}"
    for name, text in files.items():
        put(project.root / name, text)
    init(project, "copilot")
    daemon.warm(project)
    view, idle = copilot.read("viewed/x.txt"), copilot.shell("true")
    steps = [view, copilot.edit("viewed/x.txt", "old", "new"), copilot.write("written/a.sql")]
    steps += [copilot.shell("cat printed/x.txt"), copilot.model.filling(copilot.full_context, idle), idle, idle, view]
    helping = [view, copilot.shell("sed -i s/new/old/ viewed/x.txt"), copilot.write("written/b.sql")]
    copilot.say("Hello", [*steps, *copilot.delegate(SUBTASK)], helping)

    marks = [sorted(MARK.findall(text)) for text in copilot.model.main]
    first, written = ["txt", "viewed"], ["sql", "txt", "viewed", "written"]
    assert marks[:5] == [[], first, first, written, ["printed", *written]]
    assert marks[-3:-1] == [[], first], "it does not load them again after a compaction"
    assert sorted(MARK.findall(copilot.model.subagent[-1])) == written


def test_a_slow_command_counts_once_when_the_agent_has_only_waited_for_it(project, copilot):
    def started(target):
        return ToolCall("bash", copilot.shell(f"make {target}").input | {"mode": "async", "shellId": target})

    def read(target, seconds):
        return ToolCall("read_bash", {"shellId": target, "delay": seconds})

    put(project.root / "Makefile", "test lint:\n\tsleep 1; echo 'error: no tape' >&2; false\n")
    init(project, "copilot")
    daemon.warm(project)
    waited = [started("test"), read("test", 0), read("test", 30), read("test", 0)]
    copilot.say("Hello", [*waited, started("lint"), copilot.write("a.txt"), read("lint", 30), ANSWER])
    daemon.wait_for(lambda: project.knowledge.observations(source="answer"))
    [failure] = project.knowledge.observations(source="failure")
    assert ("make test" in failure.text, "no tape" in failure.text, failure.count) == (True, True, 1)


def test_it_says_that_the_installation_has_gone_and_goes_on(project, copilot):
    init(project, "copilot")
    for path in (project.root / ".github").rglob("*.json"):
        path.write_text(path.read_text("utf-8").replace("/cuecard/launch.py", "/gone/cuecard/launch.py"), "utf-8")
    assert "cuecard: Notes and guards are off." in copilot.say("Hello", [copilot.shell("touch private")])

    project.run("init", "--host=copilot", "--yes", "--shared")
    shown = copilot.say("Hello", [copilot.shell("touch shared")], PATH=without_cuecard())
    assert [(project.root / name).exists() for name in ("private", "shared")] == [True, True]
    assert "cuecard" not in shown.replace(str(project.root), "")


def without_cuecard():
    return os.pathsep.join(each for each in os.get_exec_path() if not os.path.exists(f"{each}/cuecard"))


def test_a_headless_run_can_read_notes_and_change_nothing(project, home, copilot, monkeypatch):
    project.write("otters.md", "Otters are counted on Tuesdays.\n")
    init(project, "copilot")
    (home / ".copilot/config.json").unlink()
    for name, value in copilot.variables().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", f"{copilot.path.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "true")
    save = copilot.tool("knowledge_save", title="Made", content="Made up.")
    look = copilot.tool("knowledge_load", paths="otters", force=True)
    copilot.model.script([copilot.shell("touch made"), copilot.write("made.txt"), save, look, "OK"])
    assert Headless("copilot").ask("--Hello", Place(project.root, reads_only=True)) == Reply("OK", 50, 5)
    assert copilot.model.main[-1].count("on Tuesdays") == copilot.model.main[-2].count("on Tuesdays") + 1
    assert list(project.root.rglob("made*")) == []
