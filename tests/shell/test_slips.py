"""A slip in the frontmatter never turns a guard off in silence."""

import pytest
from click.testing import CliRunner

from cuecard.doors.cli.main import cuecard

BOTH = "  - command: git push --force*\n  - command: rm -rf *"
PLAIN = [
    "guards:\n  - command: git push --force*\n    command: rm -rf *",
    "guards:\n  command: git push --force*\n  command: rm -rf *",
    "guards:\n  - command: git push --force*\n    command: ls x\n    except: rm\n    command: rm -rf *",
    "guards: [{command: git push --force*, command: rm -rf *}]",
    "guards:\n  - command: git push --force*, rm -rf *",
    "guards:\n  - command:\n      - git push --force*\n       - rm -rf *",
    'description: é日本\nguards:\n  - command:\n    - git push --force*\n\n        - "rm -rf *"\n    - ls x',
    "guards:\n  - command: git push --force*\n      - rm -rf *",
    "title: a: b\nguards:\n\t- command:\n\t\t- git push --force*\n\t\t - rm -rf *",
    "guards:\n  - command: git {push,pull} --force*\n  - write: b,*.{db, x}, a",
    *(f"{key}\n  guards:\n{BOTH}" for key in ("title: x", 'description: "x"', "tags:", "tags:\n  - a", "metadata:")),
    "metadata:\n  guards:\n    - command: git push --force*\n\n    - command: rm -rf *\n  owner: me",
    *(f"{key}:\n{BOTH}" for key in ("gaurds", "gards", "guardss", "Gaurd")),
]


@pytest.fixture
def blocks(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return lambda command: CliRunner().invoke(cuecard, ["guard", "test", command]).stdout.startswith("Blocked")


@pytest.mark.parametrize("front", PLAIN)
def test_a_guard_holds_where_the_meaning_is_plain(project, blocks, front):
    project.write("n.md", f"---\n{front}\n---\nNo.\n")
    assert [blocks(each) for each in ("git push -f", "rm -rf a", "git push")] == [True, True, False]


@pytest.mark.parametrize(
    "front",
    [
        'gaurds: ["git push"]',
        "title: x\n guards:\n- command: git push --force*\n- command: rm -rf *",
        'metadata:\n  guards: ["git push"]',
        f"description: |\n  Text.\n  guards:\n{BOTH}",
        "guards:\n  - command: psql *a, g*",
    ],
)
def test_otherwise_the_session_and_check_are_told(project, blocks, front):
    project.write("n.md", f"---\n{front}\n---\nNo.\n")
    assert not blocks("git push -f")
    assert "n.md" in project.hook("SessionStart", source="startup", env={"CUECARD_DAEMON": "0"})["systemMessage"]
    assert CliRunner().invoke(cuecard, ["check"]).exit_code == 1


def test_a_misspelt_guard_holds_when_the_hook_reads_the_files_itself(project):
    project.write("n.md", f"---\ngaurds:\n{BOTH}\n---\nNo.\n")
    reply = project.hook(
        "PreToolUse", tool_name="Bash", tool_input={"command": "rm -rf a"}, env={"CUECARD_DAEMON": "0"}
    )
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize("items", ["  - canary\n   - rollout", "\t- canary\n   - rollout", "- canary\n  - rollout"])
def test_an_item_that_is_indented_too_far_is_an_item_but_prose_may_have_dashes(project, items):
    project.write("n.md", f"---\ndescription: Slow\n  - very slow\ntags:\n{items}\naliases:\n- a - b\n  c\n---\nA.\n")
    note = project.knowledge.note("a - b c")
    assert (note.tags, note.description) == (("canary", "rollout"), "Slow - very slow")


def test_other_programs_keys_are_no_guards(project):
    project.write("n.md", "---\nguides: [a]\nguardians: [b]\nauth:\n  guards: [web]\nhooks: [{command: ls}]\n---\nA.\n")
    assert project.knowledge.problems() == []
