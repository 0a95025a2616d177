"""The repository's last commits, replayed by `cuecard split` and `cuecard eval`."""

import pytest
from support.commands import as_json, lay_out

FILLER = "The page lists each parcel with its route, and the list is sorted by the hour of collection. "
BILLING = "---\npaths: [billing/**]\n---\n# Billing\n\nAlways round tax on each line.\n"
GARDEN = "---\npaths: [garden/**]\n---\n# Garden\n\nAlways water the ferns at dusk.\n"


@pytest.fixture
def history(project, monkeypatch):
    """Three tasks, and three commits that are none: the first, a large one, and one of notes alone."""
    monkeypatch.chdir(project.root)
    for subject, files in (
        ("Start", {"billing/tax.py": "a = 1\n"}),
        ("Round the tax", {"billing/tax.py": "a = 2\n"}),
        ("Add the vendor's code", {f"vendor/{n}.py": "" for n in range(9)}),
        ("Add a page", {"web/ä [1].html": "<p>Hello</p>\n"}),
        ("Write notes", {"knowledge/old.md": "# Old\n", "CLAUDE.md": "# Shop\n"}),
        ("Fix the page", {"web/ä [1].html": "<p>Bye</p>\n", "CLAUDE.md": "# The shop\n"}),
    ):
        lay_out(project.root, files)
        project.git("add", "-A")
        project.git("commit", "-q", "-m", subject)
    return project


def instructions(sections):
    topics = (f"## Area {number}\n\n{FILLER * 8}\n\n" for number in range(sections))
    return f"# Shop\n\nGarden tools.\n\n{''.join(topics)}"


def test_eval_replays_each_task_and_names_the_rules_that_never_arrive(history):
    lay_out(history.root, {"knowledge/billing.md": BILLING, "knowledge/garden.md": GARDEN})
    lay_out(history.root, {"knowledge/pages.md": f"# Pages\n\n{FILLER * 30}\n"})  # too much to give at the start
    result = as_json("eval")
    tasks = result["replay"]["tasks"]
    assert [(task["subject"], task["files"], task["rules"]) for task in tasks] == [
        ("Fix the page", ["web/ä [1].html"], 0),
        ("Add a page", ["web/ä [1].html"], 0),
        ("Round the tax", ["billing/tax.py"], 1),
    ]
    assert result["replay"]["never_arrived"] == [{"note": "garden", "text": "Always water the ferns at dusk."}]
    assert result["task_tokens"] > result["always_on_tokens"] > 0
    assert "billing: Always round tax" in history.run("eval", "--commits", 2).stdout
    assert as_json("ledger") == []


@pytest.mark.parametrize("subject", ["chore: tidy the page", "chore(web)!: tidy the page", "Tidy the page (#12)"])
def test_the_labels_of_a_subject_are_no_part_of_its_prompt(history, subject):
    lay_out(history.root, {"web/index.html": "<p>Hi</p>\n"})
    history.git("add", "-A")
    history.git("commit", "-q", "-m", subject)
    lay_out(history.root, {"knowledge/labels.md": "---\nkeywords: [chore, '12']\n---\nAlways label a change.\n"})
    lay_out(history.root, {"knowledge/tidy.md": "---\nkeywords: [tidy]\n---\nAlways sweep up.\n"})
    assert [rule["note"] for rule in as_json("eval", "--commits", 1)["replay"]["never_arrived"]] == ["labels"]


@pytest.mark.parametrize("title", ["Always check the pump", "Document ingestion"])
def test_a_title_that_reads_like_an_order_is_no_rule_of_its_own(history, title):
    front = f"title: {title}\ndescription: The pump in the cellar\npaths: [pump/**]"
    lay_out(history.root, {"knowledge/pump.md": f"---\n{front}\n---\nNever run it dry.\n"})
    assert as_json("eval")["replay"]["never_arrived"] == [{"note": "pump", "text": "Never run it dry."}]


def test_eval_says_when_there_is_nothing_to_replay(project):
    assert "no commit of a few files" in project.run("eval", status=1).stderr
    assert "need QUESTIONS" in project.run("eval", "--host", "codex", status=2).stderr


def test_the_plan_shows_what_a_task_would_carry_and_writes_nothing(history):
    rule = "Always give a Haskell function a signature."
    lay_out(history.root, {"CLAUDE.md": f"{instructions(20)}## Flowers\n\n{FILLER * 4}\n\n### Haskell\n\n{rule}\n"})
    before = history.git("status", "--porcelain")
    forecast = as_json("split")["forecast"]
    assert forecast["is_worth_it"]
    assert 0 < forecast["tokens_after"] < forecast["tokens_before"] / 2
    assert len(forecast["replay"]["tasks"]) == 3
    shown = history.run("split").stdout
    assert rule in shown.partition("arrive in none of these commits")[2]
    assert "Do not split" not in shown
    assert history.git("status", "--porcelain") == before


def test_a_split_that_saves_little_is_advised_against_and_yes_still_applies_it(history):
    rules = "".join(f"- Never delete the backups of service {n}, whatever the ticket says.\n" for n in range(130))
    lay_out(history.root, {"CLAUDE.md": f"{instructions(3)}## Backups\n\n{rules}"})
    assert "Do not split" in history.run("split", "--yes").stdout
    assert FILLER not in (history.root / "CLAUDE.md").read_text(encoding="utf-8")


def test_a_nested_file_counts_only_for_the_tasks_in_its_folder(history):
    lay_out(history.root, {"CLAUDE.md": instructions(10), "billing/CLAUDE.md": instructions(30)})
    result = as_json("split")
    top, nested = (each["tokens_before"] for each in result["outcomes"])
    assert result["forecast"]["tokens_before"] == round(top + nested / 3)


def test_with_too_little_history_the_plan_counts_the_stub_and_the_map(project, monkeypatch):
    monkeypatch.chdir(project.root)
    lay_out(project.root, {"CLAUDE.md": instructions(20)})
    result = as_json("split", "--yes")
    assert (result["applied"], result["forecast"]["replay"]) == (True, None)
    assert result["forecast"]["tokens_after"] > result["outcomes"][0]["tokens_after"]


def test_the_plan_and_eval_after_it_agree_and_list_the_firmest_rules_first(history):
    python = "## Python\n\nAlways give each Python function type annotations, and run `pytest` before you finish.\n\n"
    haskell = f"## Haskell\n\nUse a signature for each Haskell function. {FILLER * 2}\n\n"
    lisp = f"## Lisp\n\nDo not indent Lisp macros with tabs. {FILLER * 6}\n\n"
    lay_out(history.root, {"CLAUDE.md": instructions(20) + python.replace(".\n", f". {FILLER * 6}\n") + haskell + lisp})
    (history.root / "knowledge/old.md").unlink()  # which eval would count, and the plan does not
    forecast, after = as_json("split", "--yes")["forecast"], as_json("eval")
    assert forecast["replay"] == after["replay"]
    assert any(task["rules"] for task in after["replay"]["tasks"])
    assert forecast["tokens_after"] == after["task_tokens"]
    assert [rule["text"][:6] for rule in after["replay"]["never_arrived"]] == ["Do not", "Use a "]


def test_a_root_file_that_saves_little_at_start_up_is_advised_against_though_nested_ones_save(history):
    rules = "".join(f"- Never delete the backups of service {n}, whatever the ticket says.\n" for n in range(60))
    lay_out(history.root, {"CLAUDE.md": f"{instructions(4)}## Backups\n\n{rules}", "web/CLAUDE.md": instructions(40)})
    assert "Do not split the files that load at start-up" in history.run("split").stdout
