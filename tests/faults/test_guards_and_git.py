"""No guard goes in silence when git takes its note away, and the user can still remove one at once."""

import json
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import daemon, mcp_client
from support.project import Project
from support.session import Session as SessionInProcess

from cuecard.delivery import session_guards
from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.system import places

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


def test_a_write_of_the_sessions_guards_that_was_cut_short_leaves_nothing_for_long(shop):
    shop.write("rules.md", GUARDS)
    Session(shop)
    folder = Path(places.cache_dir(), "guards")
    (folder / "draft").write_text('[[["rules", ' + "half " * 999)
    (session := Session(shop, "s2")).git("stash -u")
    assert session.refuses("git push -f")
    assert all(json.loads(path.read_bytes()) for path in folder.iterdir())


def test_nothing_is_said_while_every_guard_still_holds(shop):
    note, session = shop.write("rules.md", LOOSER), Session(shop)
    note.rename(note.with_name("moved.md")).write_text(GUARDS)
    session.git("add .")
    session.git("commit -m Guard")
    session.git("switch -c topic")
    assert session.lines == []


@pytest.mark.parametrize("begin", [lambda note: note.write_text(""), lambda note: note.rename(f"{note}~")])
def test_a_guard_holds_in_silence_while_an_editor_saves_its_note(shop, monkeypatch, begin):
    note = shop.write("rules.md", GUARDS)
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: note.write_text(f"{GUARDS}More.\n"))
    monkeypatch.setattr(session_guards, "time", clock)  # the editor ends its work while the hook waits
    with closing(Workspaces(resident=True)) as desk:
        (session := SessionInProcess(desk, shop, "s1")).start()
        begin(note)
        assert session.blocked("cat .env")
        begin(note)
        assert "uards of" not in session.reply("UserPromptSubmit", prompt="Go on")


def test_only_a_pattern_that_covers_less_is_told_of(shop):
    wider = {
        "command": [("git push --force*", "git push"), ("rm -rf *", "rm -r *"), ("npm i", "{npm,yarn} i")],
        "read": [("id_rsa", "id_*"), ("db/applied/**", "db"), ("db/*.sql", "*.sql"), ("db/*/a.sql", "db/**/a.sql")],
    }
    wider["command"] += [("git push --force", "git push --force*")]
    wider["read"] += [("./a.pem", "a.pem"), ("a/?.pem", "a/*.pem")]
    with closing(Workspaces(resident=True)) as desk:
        for kind, pairs in wider.items():
            for narrow, wide in pairs:
                session, told = SessionInProcess(desk, shop, narrow), []
                for pattern in (narrow, wide, narrow):
                    shop.write("rules.md", f'---\nguards:\n  - {kind}: "{pattern}"\n---\nHands off.\n')
                    told.append("uards of" in session.reply("UserPromptSubmit", prompt="Go on"))
                assert told == [False, "?" in narrow, True], narrow


def test_a_kept_guard_holds_for_deliveries_and_cuecards_own_tools(shop):
    shop.write("pay.md", "---\nkeywords: [salary]\n---\nHer salary is a walrus.\n")
    shop.commit()
    shop.write("rules.md", "---\nguards:\n  - read: pay.md\n---\nHands off.\n")
    (session := Session(shop)).git("stash -u")
    assert "walrus" not in str(session.send("UserPromptSubmit", prompt="What is her salary?"))
    with mcp_client.connected(shop) as client:
        assert "Blocked" in client.edit("pay", append="More.", fails=True)
        assert "walrus" not in client.search(query="salary", session="s1")
        assert "Blocked" in client.load("pay", session="s1", fails=True)
        assert "Blocked" in client.edit("pay", append="More.", fails=True)
        assert "walrus" in client.load("pay", session="s2")


@pytest.mark.parametrize("by_agent", [True, False])
def test_a_package_that_stops_being_a_project_loses_no_guard_in_silence(shop, by_agent):
    package = Project(shop.root / "src")
    package.write("../.cuecard/config.toml", "\n")
    package.write("rules.md", GUARDS)
    session = Session(package)
    assert session.refuses("git push -f")
    session.git("stash -u") if by_agent else shop.git("stash", "-u")
    session.send("UserPromptSubmit", prompt="Go on")
    [line] = session.lines
    assert ("They hold" if by_agent else "Guards of rules were removed") in line
    assert [session.refuses("git push -f"), session.refuses("cat .env")] == [by_agent, by_agent]
    session.project = shop
    assert not session.refuses("git push -f; cat .env")


@pytest.mark.parametrize("before", ["", "git stash -u && "], ids=["an earlier call", "the same call"])
def test_a_kept_guard_holds_for_the_commands_that_the_sessions_agent_runs(shop, before):
    shop.write("pay.md", "---\nkeywords: [salary]\n---\nHer salary is a walrus.\n")
    shop.commit()
    shop.write("rules.md", "---\nguards:\n  - read: pay.md\n---\nHands off.\n")
    shop.run("init", "--host", "codex", "--yes")
    session, line = Session(shop), f"{before}cuecard search salary"

    def is_shown(**variables):
        return ["walrus" in str(shop.json(each, "salary", **variables)) for each in ("search", "context")]

    if not before:
        session.git("stash -u")
    assert not session.refuses(line)
    if before:
        shop.git("stash", "-u")
    assert is_shown(CLAUDECODE="1") == is_shown(CLAUDECODE="1", CUECARD_DAEMON="1") == [False, False]
    assert "Refused" in shop.run("uninstall", "--yes", status=2, CLAUDECODE="1").stderr
    assert "Blocked by rules" in shop.run("guard", "test", "--read", "pay.md", status=1, CLAUDECODE="1").stdout
    assert is_shown()[0]  # to the user
    session.send("PostToolUse", line, tool_response={"stdout": ""})
    assert not Session(shop, "s2").refuses(line)
    assert is_shown(CLAUDECODE="1") == [True, True]
