"""`forget` runs in the daemon, as it would by itself, and is finished by the command if the daemon dies."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from support import daemon
from support.session import stored_bytes

pytestmark = daemon.posix_only

FACT = "The build server wombat42 stands in Marrowby Road."


@pytest.fixture
def memory(project, monkeypatch):
    """A memory that is also in an observation and in the ledger, beside a running daemon."""
    monkeypatch.setenv("CUECARD_MODEL", "none")
    project.write("other.md", "# Another\n\nNothing much.\n")
    saved = project.knowledge.remember(FACT)
    project.knowledge.observe(f"As I said: {FACT}", "s1", "answer")
    project.knowledge.context(f"Note that {FACT}", "s1")
    project.run("daemon", "start")
    return saved


@contextmanager
def forgetting(project, *arguments):
    """The command at a terminal, and the keyboard."""
    keyboard, terminal = os.openpty()
    command = [sys.executable, "-X", "importtime", "-m", "cuecard", "forget", *arguments]
    with (
        open(keyboard, "wb", buffering=0) as keys,
        open(terminal, "rb") as stdin,
        open(project.root.parent / "stderr", "wb") as stderr,
        subprocess.Popen(command, cwd=project.root, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr) as process,
    ):
        try:
            yield process, keys
        finally:
            process.kill()


def ran_by_itself(project):
    return "cuecard.knowledge" in (project.root.parent / "stderr").read_text(encoding="utf-8")


def assert_erased(process, observations):
    printed = process.communicate(timeout=60)[0].decode().partition("Erased ")[2]
    assert (process.returncode, printed.count("  obs-")) == (0, observations)
    assert not any(word in stored_bytes().lower() for word in (b"wombat", b"marrowby"))


def test_the_daemon_erases_nothing_unless_the_user_agrees_and_the_guards_allow_it(project, memory):
    assert [each["source"] for each in project.json("forget", memory.id, "--dry-run")] == ["answer"]
    with forgetting(project, memory.id) as (process, keys):
        keys.write(b"n\n")
        assert process.communicate(timeout=60)[0].startswith(b"Would erase")
    assert not ran_by_itself(project)
    project.write("rules.md", "---\nguards: [{write: '~/c/**/memories/**'}]\n---\nAsk first.\n")
    assert "Ask first." in project.run("forget", memory.id, status=2, CLAUDECODE="1").stderr
    assert memory.path.exists() and project.knowledge.observations() and project.knowledge.ledger()[0].prompt
    with forgetting(project, memory.id, "--yes") as (process, _):
        assert_erased(process, 1)
    assert not ran_by_itself(project)
    project.run("forget", memory.id, status=1)


@pytest.mark.parametrize("is_killed", [False, True])
def test_what_is_captured_during_the_question_goes_too(project, memory, is_killed):
    with forgetting(project, memory.id) as (process, keys):
        assert process.stdout.read(11) == b"Would erase"
        project.knowledge.observe(f"Once more: {FACT}", "s2", "answer")
        if is_killed:
            daemon.kill()
        keys.write(b"y\n")
        assert_erased(process, 2)
    assert ran_by_itself(project) == is_killed


@pytest.mark.parametrize("store", ["observations.sqlite", "ledger.sqlite"])
def test_the_command_finishes_what_a_killed_daemon_began(project, memory, store):
    [path] = Path(os.environ["CUECARD_HOME"]).rglob(store)
    with closing(sqlite3.connect(path)) as obstacle:
        obstacle.execute("BEGIN IMMEDIATE")
        with forgetting(project, memory.id, "--yes") as (process, _):
            is_stuck = (lambda: not project.knowledge.observations()) if "ledger" in store else lambda: True
            daemon.wait_for(lambda: not memory.path.exists() and is_stuck())
            daemon.kill()
            obstacle.rollback()
            assert_erased(process, 1)
    assert ran_by_itself(project)
