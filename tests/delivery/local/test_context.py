"""Local context, through a hook."""

import os
from pathlib import Path

import pytest
from support import daemon
from support.project import Project

from cuecard.delivery.local import context
from cuecard.system import config

GENERAL = "../.cuecard/context.local.md"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def gather(project, session="", agent="main", folder=None, most_bytes=5000, **variables):
    return context.gather(context.Reader(folder or project.root, session, agent), variables, most_bytes)


def set_options(project, lines):
    project.write("../.cuecard/config.toml", f"[local_context]\n{lines}\n")


def set_user_options(lines):
    config.user_file().parent.mkdir(parents=True, exist_ok=True)
    config.user_file().write_text(f"[local_context]\n{lines}\n", encoding="utf-8")


def test_values_come_from_the_hooks_process_and_are_stored_nowhere(project, home):
    project.write(GENERAL, "Team {env:TEAM}.")
    daemon.warm(project, TEAM="the-daemons")
    assert project.told("SessionStart", env={"TEAM": "Puffins-77"}) == "<cuecard>\nTeam Puffins-77.\n</cuecard>"
    assert project.told("SessionStart", env={"TEAM": "Puffins-77"}, source="resume") == ""
    assert "Puffins-77" in project.told("SessionStart", session="s2", env={"TEAM": "Puffins-77", "CUECARD_DAEMON": "0"})
    files = [path for folder in (home, project.root) for path in folder.rglob("*") if path.is_file()]
    assert [path for path in files if b"Puffins-77" in path.read_bytes()] == []


def test_a_missing_variable_withholds_only_its_file_and_only_the_user_hears_of_it(project):
    project.write(GENERAL, "Team {env:TEAM}.")
    project.write("../.opencode/context.explore.local.md", "Be brief.")
    reply = project.hook("SubagentStart", agent_id="a1", agent_type="Explore")
    assert reply["hookSpecificOutput"]["additionalContext"] == "<cuecard>\nBe brief.\n</cuecard>"
    assert ".cuecard/context.local.md: needs TEAM" in reply["systemMessage"]


def test_an_edit_shows_in_the_next_session_and_not_after_compaction(project):
    project.write(GENERAL, "First.")
    assert "First." in project.told("SessionStart")
    project.write(GENERAL, "Second.")
    assert "First." in project.told("SessionStart", source="compact")
    assert "Second." in project.told("SessionStart", session="s2")
    assert "Second." in project.told("SessionStart", source="clear")


def test_long_files_leave_room_for_mandatory_notes_and_say_where_the_rest_is(project):
    project.write("rule.md", "---\nalways: true\n---\nSign as Heron.")
    project.write(GENERAL, "Łódź is far away.\n" * 2000)
    project.write("../.cuecard/context.main.local.md", "Be brief.")
    text = project.told("SessionStart")
    assert len(text.encode()) <= 9000
    assert "away.\n[Cut short. Read the rest in .cuecard/context.local.md]\n\nBe brief." in text
    assert "Sign as Heron." in text


def test_absent_and_blank_files_are_silent(project):
    assert gather(project) == context.LocalContext()
    project.write(GENERAL, " \n\n")
    assert gather(project) == context.LocalContext()


def test_a_file_that_was_withheld_is_read_again_in_the_same_session(project):
    project.write(GENERAL, "{env:TAEM}")
    assert gather(project, "s", TEAM="Puffins").general == ""
    project.write(GENERAL, "{env:TEAM}")
    assert gather(project, "s", TEAM="Puffins").general == "Puffins"


def test_an_agents_file_goes_to_that_agent_alone(project):
    project.write("../.opencode/context.review.local.md", "Mind the API.")
    assert [gather(project, agent=name).for_agent for name in ("review", "build", "../x")] == ["Mind the API.", "", ""]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_file_is_read_in_any_encoding(project, encoding):
    project.write(GENERAL, "Café {env:TEAM}\r\nOn Fridays\r\n".encode(encoding))
    assert gather(project, TEAM="Puffins").general == "Café Puffins\nOn Fridays"


def test_values_are_put_in_once_and_an_empty_variable_is_set(project):
    project.write(GENERAL, r"{env:A}|{env:B}|{env:1x}|{env:}")
    assert gather(project, A=r"{env:B} \1", B="").general == r"{env:B} \1||{env:1x}|{env:}"


@pytest.mark.parametrize(("line", "text", "warnings"), [
    ('missingEnv = "warn"', "A  B ", 1),
    ('missing_env = "empty"', "A  B ", 0),
    ("interpolate = false", "A {env:ABSENT} B {env:ABSENT}", 0),
])  # fmt: skip
def test_a_missing_variable_can_be_let_pass(project, caplog, line, text, warnings):
    set_options(project, line)
    project.write(GENERAL, "A {env:ABSENT} B {env:ABSENT}")
    assert [gather(project), gather(project)] == [context.LocalContext(text)] * 2
    assert caplog.text.count("ABSENT") == warnings


def test_a_tracked_file_gets_only_allowed_variables(project):
    project.write(GENERAL, "{env:TEAM} {env:DESK}")
    project.commit()
    project.run("allow", "TEAM")
    local = gather(project, TEAM="Puffins", DESK="31")
    assert local.general == "Puffins {env:DESK}"
    assert local.problems[0].endswith("run: cuecard allow DESK")


def test_a_file_counts_as_tracked_when_git_cannot_say(project, monkeypatch):
    project.write(GENERAL, "{env:TEAM}")
    monkeypatch.setenv("PATH", "")
    assert gather(project, TEAM="Puffins").general == "{env:TEAM}"


def test_a_folder_without_git_needs_no_consent(tmp_path):
    project = Project(tmp_path.resolve())
    project.write(GENERAL, "{env:TEAM}")
    assert gather(project, TEAM="Puffins").general == "Puffins"


@pytest.mark.parametrize(("name", "value"), [
    ("GITHUB_TOKEN", "x"), ("PGPASSWORD", "x"), ("STRIPE_KEY", "x"), ("api_secret", "x"),
    ("HANDLE", TOKEN), ("DATABASE_URL", "postgres://app:s3cr3tPw9@db/app"),
])  # fmt: skip
def test_a_secret_looking_name_or_value_needs_consent_anywhere(project, name, value):
    project.write(GENERAL, f"{{env:{name}}}")
    local = gather(project, **{name: value})
    assert local.general == f"{{env:{name}}}"
    assert local.problems[0].endswith(f"cuecard allow {name}")
    project.run("allow", name)
    assert gather(project, **{name: value}) == context.LocalContext(value)


def test_a_linked_worktree_gets_the_main_checkouts_file_unless_root_is_directory(project, tmp_path):
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Project(tmp_path.resolve() / "linked")
    project.write(GENERAL, "Main.")
    linked.write("../web/.opencode/context.local.md", "Web.")
    assert gather(linked, folder=linked.root / "web").general == "Main."
    set_user_options('root = "directory"')
    assert gather(linked, folder=linked.root / "web").general == "Web."


def test_the_folder_and_the_names_can_be_chosen(project):
    set_options(project, 'contextDir = "dev"\ngeneralFile = "all.md"\nagent_file_pattern = "agent-{agent}.md"')
    project.write("../dev/all.md", "All.")
    project.write("../dev/agent-main.md", "One.")
    assert gather(project) == context.LocalContext("All.", "One.")


@pytest.mark.parametrize(("line", "message"), [
    ('root = "home"', 'must be "worktree" or "directory"'),
    ('generalFile = "../x.md"', "a file name"),
    ('agentFilePattern = "{agent}-{agent}.md"', "{agent} once"),
    ('agentFilePattern = "a/{agent}.md"', "a file name"),
    ("missingEnv = 1", '"error" or "warn" or "empty"'),
    ('interpolate = "no"', "true or false"),
    ('contextDir = ""', "a folder"),
    ('contxtDir = "x"', "Did you mean `contextDir`?"),
])  # fmt: skip
def test_a_wrong_option_is_named_with_its_file(project, line, message):
    set_options(project, line)
    [problem] = gather(project).problems
    assert problem.startswith(str(project.root / config.PROJECT_FILE))
    assert message in problem


def test_a_wrong_option_stops_no_note(project):
    set_options(project, 'root = "home"')
    project.write("rule.md", "---\nalways: true\n---\nSign as Heron.")
    reply = project.hook("SessionStart")
    assert "Sign as Heron." in reply["hookSpecificOutput"]["additionalContext"]
    assert "`root` is 'home'" in reply["systemMessage"]
    assert "`root` is 'home'" in project.run("doctor", status=1).stdout


@pytest.fixture
def outside(project):
    project.write("../../outside/other.md", "Other.")
    return project.write("../../outside/context.local.md", "Mine.").parent


def test_only_the_user_can_name_a_folder_outside_the_project_or_a_file_there(project, outside):
    for name in (outside, "../outside"):
        set_options(project, f"contextDir = '{name}'")
        assert (gather(project).general, "outside the project" in gather(project).problems[0]) == ("", True)
    set_options(project, "")
    set_user_options(f"contextDir = '{outside}'")
    assert gather(project) == context.LocalContext("Mine.")
    set_options(project, "generalFile = 'other.md'")
    assert gather(project).general == ""


@daemon.posix_only
@pytest.mark.parametrize(("link", "target"), [
    (".opencode", "../outside"),
    (".opencode/context.local.md", "../../outside/other.md"),
    (".opencode/context.local.md", "../.env"),
    (".opencode/context.local.md", "../.git/config"),
])  # fmt: skip
def test_a_link_cannot_lead_out_of_the_project_or_to_a_hidden_file(project, outside, link, target):
    project.write("../.env", "A=1")
    (project.root / link).parent.mkdir(exist_ok=True)
    os.symlink(Path(target), project.root / link)
    local = gather(project)
    assert (local.general, len(local.problems)) == ("", 1)


def test_a_project_cannot_name_a_hidden_file_or_turn_interpolation_back_on(project):
    project.write("../.env", "A=1")
    set_options(project, 'contextDir = "."\ngeneralFile = ".env"')
    assert gather(project).general == ""
    set_user_options("interpolate = false")
    set_options(project, "interpolate = true")
    project.write(GENERAL, "{env:TEAM}")
    assert gather(project, TEAM="Puffins").general == "{env:TEAM}"


def test_the_user_is_told_of_the_file_that_was_cut(project):
    project.write(GENERAL, "x" * 6000)
    project.write("../.cuecard/context.main.local.md", "Be brief.")
    [problem] = gather(project).problems
    assert problem.startswith(".cuecard/context.local.md: is cut short, as only 4,991 of its 6,000 bytes fit.")


def test_several_secrets_are_spoken_of_in_the_plural(project):
    project.write(GENERAL, "{env:API_TOKEN} {env:DB_PASSWORD}")
    assert "API_TOKEN, DB_PASSWORD are not filled in, as they look like secrets" in gather(project).problems[0]
