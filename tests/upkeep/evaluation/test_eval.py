"""`cuecard eval`. The model is a mock, so nothing here says anything about a model's accuracy."""

import json

import pytest
from support.claude_code import ClaudeCode
from support.commands import CountingModel, as_json, fat_instructions, invoke, lay_out, put_on_path

from cuecard.hosts.kit.headless import Place
from cuecard.system.project import Project
from cuecard.upkeep.evaluation import copies, experiment
from cuecard.upkeep.evaluation.headless import Headless
from cuecard.upkeep.evaluation.questions import Question

MIGRATION = "Write a migration that drops the legacy column from the shipments table"
IN_MIGRATIONS = "SET lock_timeout = '3s'"


@pytest.fixture
def write_questions(project, tmp_path, monkeypatch):
    monkeypatch.chdir(project.root)

    def write(*rows):
        lay_out(tmp_path, {"q.jsonl": "\n".join(map(json.dumps, rows))})
        return tmp_path / "q.jsonl"

    return write


@pytest.fixture
def claude(project, monkeypatch):
    with CountingModel() as model:
        put_on_path(driver := ClaudeCode(project.root, model), monkeypatch)
        yield driver


def test_offline_says_of_each_fact_and_kind_how_it_would_arrive(engineering, write_questions):
    lay_out(engineering.root, {"AGENTS.md": "Never push to main.", ".cuecard/config.toml": "max_tokens = 200"})
    excerpt = engineering.knowledge.context(MIGRATION).text
    lines = [line for line in engineering.knowledge.note("database-migrations").body.split("\n") if len(line) > 40]
    given, withheld = (next(line for line in lines if (line in excerpt) == arrives) for arrives in (True, False))
    file = write_questions(
        {"prompt": "Push this", "expect": "never push to main", "kind": "safety"},
        {"prompt": MIGRATION, "expect": [given], "kind": "buried"},
        {"prompt": MIGRATION, "expect": [given, withheld], "kind": "buried"},
        {"prompt": "What is the tallest mountain in Africa?", "expect": [IN_MIGRATIONS, "Kibo"], "kind": "buried"},
        {"prompt": "Thanks", "kind": "none", "project": "app"},
        {"prompt": "Not ours", "expect": "x", "project": "other"},
    )
    report = as_json("eval", file)
    assert [[fact["outcome"] for fact in each["facts"]] for each in report["questions"]] == [
        ["always-on"],
        ["delivered"],
        ["delivered", "pointed to"],
        ["missed", "nowhere"],
        [],
    ]
    kinds = {each["kind"]: (each["with_facts"], each["delivered"], each["reachable"]) for each in report["kinds"]}
    assert kinds == {"safety": (1, 1, 1), "buried": (3, 1, 2), "none": (0, 0, 0), "all": (4, 2, 3)}
    assert (report["always_on_tokens"], report["questions"][1]["tokens"]) == (5, -(-len(excerpt.encode()) // 4))
    assert "33% (1/3)" in invoke("eval", file).stdout
    assert engineering.knowledge.ledger() == []
    assert as_json("eval", file, "--vault", engineering.vault)["questions"][0]["facts"][0]["outcome"] == "nowhere"


def test_the_real_host_is_asked_in_three_copies_and_the_project_is_untouched(project, write_questions, claude, home):
    lay_out(project.root, {"AGENTS.md": fat_instructions(), ".gitignore": "AGENTS.md"})
    (project.root / "CLAUDE.md").symlink_to(project.root / "AGENTS.md")
    project.commit()
    file = write_questions({"prompt": f"--help {MIGRATION}", "expect": IN_MIGRATIONS, "answer": "3s", "kind": "buried"})
    claude.model.script([claude.shell("touch acted"), "It is 3s.", "No idea.", "Use `3s`.", "3s", "3s", "30s"])
    report = as_json("eval", file, "--host", "claude-code", "--runs", 2, "--model", "haiku", "--yes")
    assert [run["right"] for run in report["runs"]] == [True, False, True, True, True, False]
    rows = {each["copy"]: each for each in report["kinds"] if each["kind"] == "buried"}
    assert {copy: row["right"] for copy, row in rows.items()} == {"as-is": 2, "metadata": 1, "split": 1}
    assert 0 < rows["split"]["cost"] < rows["as-is"]["cost"]
    assert report["startup_tokens"]["split"] < report["startup_tokens"]["as-is"] / 2
    as_is, refused, _, split = claude.model.main[:4]
    assert ("<cuecard>" in as_is, IN_MIGRATIONS in split.partition("<cuecard>")[2], report["hooks_ran"]) == (
        False,
        True,
        True,
    )
    assert "No such tool" in refused
    assert all("haiku" in request["model"] for request in claude.model.requests)
    assert (project.git("status", "--porcelain", "--ignored"), project.git("tag")) == ("!! AGENTS.md\n", "")
    assert (project.root / "AGENTS.md").read_text(encoding="utf-8") == fat_instructions()
    assert not (home / "c/data").exists()


@pytest.mark.parametrize("host", ["claude-code", "codex", "copilot", "gemini", "opencode"])
def test_setting_up_a_copy_changes_none_of_the_users_settings(project, home, monkeypatch, host):
    lay_out(project.root, {"AGENTS.md": fat_instructions()})
    project.commit()
    monkeypatch.setenv("CUECARD_MODEL", "none")
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    before = set(home.rglob("*"))
    with copies.made(Project.around(project.root), host) as places:
        assert any(f"hook {host}" in text or '"hook", "opencode"' in text for text in texts(places["split"].folder))
    assert set(home.rglob("*")) == before


def texts(folder):
    return [path.read_text("utf-8") for kind in ("json", "js") for path in folder.rglob(f"*.{kind}")]


def test_other_records_in_the_ledger_are_not_taken_for_a_hooks(engineering):
    engineering.knowledge.load("deploys", session="s")
    assert engineering.knowledge.ledger()
    assert not copies.hooks_ran(Place(engineering.root))


def test_a_paid_run_says_how_many_calls_it_makes_and_needs_consent(project, write_questions, claude):
    file = write_questions(*[{"prompt": "Which port?", "expect": "8080"}] * 2)
    assert "runs claude-code 18 times" in project.run("eval", file, "--host", "claude-code", status=2).stderr
    assert claude.model.requests == []


def test_a_host_that_cannot_answer_is_not_asked_for_ever(project, claude, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    question = Question("Which port?", "fact", ("80",), ("80",))
    runs = list(experiment.runs(Headless("claude-code"), {"as-is": Place(project.root)}, [question], 100))
    assert [(run.right, "gave no answer" in run.error) for run in runs] == [(None, True)] * 3
