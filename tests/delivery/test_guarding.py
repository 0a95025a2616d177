"""A guard blocks the call, with its note as the reason, whatever else is broken."""

import os
from pathlib import Path

import pytest

NOTE = """---
guards:
  - command: "git push --force*"
    except: --force-with-lease
  - write: "db/applied/**"
  - read: .env
---
Shared history is never rewritten.
"""


@pytest.fixture
def guarded(project):
    project.write("history.md", NOTE)
    return project


def reason(project, tool="Bash", env=None, **fields):
    tool_input = fields.pop("tool_input", {"command": "cd . && git push origin main --force"})
    reply = project.hook("PreToolUse", tool_name=tool, tool_input=tool_input, env=env, **fields)
    specific = reply.get("hookSpecificOutput", {})
    assert specific.get("permissionDecision") in (None, "deny")
    return specific.get("permissionDecisionReason", "")


def test_a_forbidden_command_is_blocked_each_time_and_is_on_record(guarded):
    for _ in range(2):
        assert "Shared history is never rewritten." in reason(guarded)
    assert reason(guarded, tool_input={"command": "git push --force-with-lease"}) == ""
    assert [record.event for record in guarded.knowledge.ledger("s1")] == ["block", "block"]


def test_file_tools_are_guarded_through_dots_and_links(guarded):
    guarded.write("../db/applied/1.sql", "select 1;\n")
    (guarded.root / "shortcut").symlink_to("db/applied")
    assert reason(guarded, "Write", tool_input={"file_path": str(guarded.root / "shortcut/2.sql")})
    assert reason(guarded, "Read", tool_input={"file_path": str(guarded.root / "db/../.env")})
    assert not reason(guarded, "Read", tool_input={"file_path": str(guarded.root / "db/applied/1.sql")})


@pytest.mark.parametrize("fault", ["no daemon", "bad settings", "garbage stores", "no home", "muted", "first index"])
def test_a_guard_holds(guarded, fault, tmp_path):
    env = {"CUECARD_DAEMON": "0"}
    if fault == "bad settings":
        guarded.write("../.cuecard/config.toml", "max_notes = [")
    elif fault == "garbage stores":
        reason(guarded, env=env)
        for path in Path(os.environ["CUECARD_HOME"]).rglob("*.sqlite"):
            path.write_bytes(b"garbage" * 999)
    elif fault == "no home":
        (tmp_path / "file").touch()
        env = {"CUECARD_HOME": str(tmp_path / "file")}
    elif fault == "muted":
        guarded.knowledge.mute("history")
    elif fault == "first index":
        for number in range(1500):
            guarded.write(f"a/{number}.md", " ".join(f"word{number}x{at}" for at in range(200)))
    assert "never rewritten" in reason(guarded, env=env)


def test_a_project_cannot_supersede_the_users_guard(project):
    project.write(Path(project.json("path", "user")) / "history.md", NOTE)
    project.write("free.md", "---\nsupersedes: ['user:history']\n---\nAnything goes.\n")
    assert reason(project)


def test_a_guard_for_named_agents_binds_only_them(project):
    project.write("history.md", NOTE.replace("guards:", "agents: [review]\nguards:"))
    assert not reason(project)
    assert reason(project, agent_id="a1", agent_type="review")


def test_guard_test_says_what_would_happen(guarded):
    assert guarded.json("guard", "test", "sudo git -C x push --force", status=1)["id"] == "history"
    assert guarded.json("guard", "test", 'echo "git push --force"') == {"blocked": False}
    assert "Blocked by history" in guarded.run("guard", "test", "--write", "db/applied/1.sql", status=1).stdout


@pytest.mark.parametrize(
    "rest", ["\nNever destroy.\n", f"x: {'a' * 70_000}\n---\nNever destroy.\n"], ids=["open", "huge"]
)
def test_a_guard_in_frontmatter_that_is_not_closed_or_too_long_holds_and_is_reported(project, rest):
    project.write("a.md", f'---\nguards:\n  - command: "terraform destroy"\n{rest}')
    assert project.json("guard", "test", "terraform destroy", status=1)["id"] == "a"
    assert ["frontmatter" in each.message for each in project.knowledge.problems()] == [True]


@pytest.mark.parametrize("key", ["guards", "guard"])
def test_an_unquoted_glob_is_reported_with_its_fix_and_costs_no_guard_or_exemption(project, key):
    project.write("history.md", NOTE.replace("guards", key).replace("read: .env", "read: *.pem"))
    [problem] = project.knowledge.problems()
    assert (problem.line, problem.message.endswith('Write - read: "*.pem"')) == (6, True)
    project.run("guard", "test", "cat keys/a.pem", status=1)
    project.run("guard", "test", "git push --force-with-lease")


@pytest.mark.parametrize("slip", ['max_tokens = "lots"', "max_notes = [", "model = 'x"])
def test_guards_in_a_further_vault_hold_through_a_slip_in_the_settings(project, slip):
    project.write("../docs/rules/history.md", NOTE)
    if "lots" not in slip:  # what is not TOML at all counts as it last was
        project.write("../.cuecard/config.toml", 'vaults = ["docs/rules"]')
        project.hook("SessionStart", env={"CUECARD_DAEMON": "0"})
    project.write("../.cuecard/config.toml", f'{slip}\nvaults = [\n  "docs/rules",\n]\n')
    assert reason(project, env={"CUECARD_DAEMON": "0"})


def test_a_vault_that_was_taken_out_does_not_come_back_with_a_later_slip(project):
    project.write("../docs/rules/history.md", NOTE)
    for text, holds in (('vaults = ["docs/rules"]', True), ("vaults = [1]", True), ("", False), ("a = [", False)):
        project.write("../.cuecard/config.toml", text)
        assert bool(reason(project, env={"CUECARD_DAEMON": "0"})) == holds, text


def test_a_path_guard_holds_in_the_other_worktrees_but_not_in_another_repository(guarded):
    guarded.commit()
    guarded.git("worktree", "add", "-q", "trees/w")
    guarded.git("init", "-q", "vendor")
    worktree = guarded.root / "trees/w"

    def write(top, **fields):
        return reason(guarded, "Write", tool_input={"file_path": str(top / "db/applied/1.sql")}, **fields)

    assert write(worktree)
    assert write(guarded.root, cwd=str(worktree))
    assert not write(guarded.root / "vendor")
