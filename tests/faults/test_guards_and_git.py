"""No guard goes in silence when git takes its note away, and the user can still remove one at once."""

import pytest
from support import daemon
from support.project import Project

GUARDS = "---\nguards:\n  - command: git push --force*\n  - read: .env\n---\nHands off.\n"
LOOSER = GUARDS.replace("  - command: git push --force*\n", "")

pytestmark = pytest.mark.slow


class Session:
    """Sends what Claude Code would, and gathers the user's lines about guards."""

    def __init__(self, project, name="s1", env=None):
        self.project, self.name, self.env, self.lines = project, name, env or {"CUECARD_DAEMON": "1"}, []
        self.send("SessionStart")

    def send(self, event, command="", **fields):
        fields |= {"tool_name": "Bash", "tool_input": {"command": command}} if command else {}
        reply = self.project.hook(event, self.name, self.env, **fields)
        self.lines += [line for line in [reply.get("systemMessage", "")] if "uards of" in line]
        return reply

    def refuses(self, command):
        return self.send("PreToolUse", command).get("hookSpecificOutput", {}).get("permissionDecision") == "deny"

    def git(self, words):
        assert not self.refuses(f"git {words}")
        self.project.git(*words.split())
        self.send("PostToolUse", f"git {words}", tool_response={"stdout": ""})


@pytest.fixture
def shop(project):
    project.write("../src/app.py", "one\n")
    project.commit()
    project.git("branch", "old")
    return project


TAKERS = {  # what is committed of the note, and the command
    "stash -u": None,
    "stash -a": None,
    "stash": LOOSER,
    "switch old": GUARDS,
    "checkout HEAD~": GUARDS,
    "bisect start HEAD HEAD~3": GUARDS,
    "pull -q --ff-only . without": GUARDS,
    "sparse-checkout set src": GUARDS,
}


@pytest.mark.parametrize("words", TAKERS)
def test_a_guard_that_the_agents_git_takes_away_holds_for_the_session(shop, words):
    shop.commit()
    shop.commit()
    if committed := TAKERS[words]:
        shop.write("rules.md", committed)
        shop.commit()
        shop.git("switch", "-qc", "without")
        shop.git("rm", "knowledge/rules.md")
        shop.commit()
        shop.git("switch", "-")
    shop.write("rules.md", GUARDS)
    session = Session(shop)
    session.git(words)
    shop.run("guard", "test", "git push -f")
    session.send("UserPromptSubmit", prompt="Go on")
    assert session.refuses("git push -f")
    assert session.refuses("cat .env")
    assert not session.refuses("git push")
    [line] = session.lines
    assert "guards of rules. They hold" in line
    assert not Session(shop, "s2").refuses("git push -f")


@pytest.mark.parametrize("env", [None, {"CUECARD_DAEMON": "0"}], ids=["daemon", "no daemon"])
def test_a_guard_that_is_back_is_the_users_to_remove_again(shop, env):
    note, session = shop.write("rules.md", GUARDS), Session(shop, env=env)
    assert not session.refuses("git stash -u && make")
    shop.git("stash", "-u")
    assert session.refuses("git push -f")  # as a subagent might try while `make` runs
    session.git("stash pop")
    note.unlink()
    assert not session.refuses("git push -f")
    assert ["They hold" in line for line in session.lines] == [True, False]


@pytest.mark.parametrize("deed", ["delete", "loosen", "exempt", "commit", "stash"])
def test_what_the_user_does_counts_at_once_and_is_told_once(shop, deed):
    note, session = shop.write("rules.md", GUARDS), Session(shop)
    session.git("status")
    if deed == "stash":
        shop.git("stash", "-u")
    elif deed == "delete":
        assert not session.refuses("git status")  # which waits for the user's permission
        note.unlink()
    else:
        note.write_text(GUARDS.replace("*\n", "*\n    except: -f\n") if deed == "exempt" else LOOSER)
    if deed == "commit":
        shop.commit()
    assert not session.refuses("git push -f")
    session.send("UserPromptSubmit", prompt="Go on")
    [line] = session.lines
    assert "Guards of rules were removed or loosened" in line


def test_changing_a_notes_guards_by_hand_ends_those_that_were_kept(shop):
    note = shop.write("rules.md", LOOSER)
    shop.commit()
    note.write_text(GUARDS)
    session = Session(shop)
    session.git("stash")
    note.write_text(f"{LOOSER}More text.\n")
    assert session.refuses("git push -f")
    note.unlink()
    assert not session.refuses("git push -f")


@daemon.posix_only
def test_a_kept_guard_holds_while_the_daemon_is_stuck(shop):
    shop.write("rules.md", GUARDS)
    (session := Session(shop)).git("stash -u")
    with daemon.frozen():
        assert session.refuses("git push -f")


def test_nothing_is_said_while_every_guard_still_holds(shop):
    note, session = shop.write("rules.md", LOOSER), Session(shop)
    note.rename(note.with_name("moved.md")).write_text(GUARDS)
    session.git("add .")
    session.git("commit -m Guard")
    session.git("switch -c topic")
    assert session.lines == []


def test_the_user_is_told_when_a_package_stops_being_a_project(shop):
    package = Project(shop.root / "src")
    package.write("../.cuecard/config.toml", "\n")
    package.write("rules.md", GUARDS)
    session = Session(package)
    assert session.refuses("git push -f")
    session.git("stash -u")
    session.send("UserPromptSubmit", prompt="Go on")
    [line] = session.lines
    assert "Guards of rules were removed" in line
