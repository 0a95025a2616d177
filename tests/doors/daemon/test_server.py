"""The daemon's life, in real processes."""

import json
import os
import shutil
import socket
import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
from support import daemon
from support.project import LAUNCHER, Project

from cuecard import __version__
from cuecard.system import places, transport

LOGGING = "Add logging to the label printer. Which log level should I use?"
IN_LOGGING = "Logs are kept for 18 days"


@contextmanager
def running(**variables):
    with subprocess.Popen([*LAUNCHER, "daemon", "run"], env=os.environ | variables) as process:
        try:
            yield process
        finally:
            process.kill()


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.fixture
def loopback(home, monkeypatch):
    """A home whose path is too long for a Unix socket."""
    monkeypatch.setenv("CUECARD_HOME", str(home / ("long" * 25)))


@pytest.fixture
def copy(project, tmp_path):
    """Runs a second installation of the package, which a test may change."""
    package = shutil.copytree(transport.PACKAGE, tmp_path / "site/cuecard")

    def run(*arguments):
        command = [*LAUNCHER[:-1], package / "launch.py", *arguments, "--json"]
        return json.loads(subprocess.run(command, cwd=project.root, capture_output=True, timeout=60).stdout)

    run.package = package
    return run


@daemon.posix_only
def test_a_hook_starts_it_on_a_private_socket_and_stop_ends_it(engineering):
    assert engineering.json("daemon", "status", status=1) == {"running": False}
    engineering.hook("SessionStart")
    daemon.wait_for(daemon.pid)
    assert engineering.json("daemon", "status")["version"] == __version__
    [address] = daemon.addresses()
    assert (address.suffix, mode(address), mode(address.parent)) == (".sock", 0o600, 0o700)
    assert engineering.json("daemon", "stop") == {"stopped": 1}
    assert daemon.addresses() == []
    assert engineering.run("daemon", "stop").stdout == "The daemon is not running.\n"


def test_of_many_that_start_at_once_one_stays():
    with running() as a, running() as b, running() as c, running() as d:
        daemon.wait_for(lambda: [process.poll() for process in (a, b, c, d)].count(0) == 3)
        assert [process.pid for process in (a, b, c, d) if process.poll() is None] == [daemon.pid()]


def test_hooks_that_race_from_cold_share_one_daemon_and_deliver_a_note_once(engineering):
    with ThreadPoolExecutor(5) as pool:
        told = list(pool.map(lambda _: engineering.told("UserPromptSubmit", prompt="audit_trail"), range(5)))
    assert sum(IN_LOGGING in text for text in told) == 1
    assert len(engineering.json("ledger")) == 5
    assert engineering.json("daemon", "stop") == {"stopped": 1}


def test_it_ends_when_idle():
    with running(CUECARD_IDLE_SECONDS="1") as process:
        daemon.wait_for(daemon.addresses)
        assert process.wait(30) == 0
    assert daemon.addresses() == []


@daemon.posix_only
def test_it_ends_once_its_address_is_gone(home):
    with running() as process:
        daemon.wait_for(daemon.pid)
        moved = Path(places.run_dir()).rename(home / "moved")
        assert transport.dial(str(moved / Path(transport.address()).name)) is None  # makes it look around now
        assert process.wait(30) == 0


def test_an_upgrade_replaces_it_and_leaves_other_installations_alone(project, copy):
    ours, old = project.json("daemon", "start"), copy("daemon", "start")
    assert old["pid"] != ours["pid"]
    source = copy.package / "__init__.py"
    source.write_bytes(source.read_bytes().replace(__version__.encode(), b"99.0"))
    new = copy("daemon", "start")
    assert (new["version"], new["pid"] == old["pid"], daemon.pid()) == ("99.0", False, ours["pid"])
    assert project.json("daemon", "stop") == {"stopped": 2}


def test_a_broken_installation_ends_it_with_the_cause_in_the_log(copy):
    (copy.package / "knowledge.py").write_bytes(b"import a_library_that_is_gone")
    copy("daemon", "start")
    daemon.wait_for(lambda: "a_library_that_is_gone" in daemon.log())
    assert copy("daemon", "status") == {"running": False}


def test_each_request_brings_its_own_project_and_settings(engineering, tmp_path):
    def delivered(project, **variables):
        return [note["id"] for note in project.json("context", "write a database migration", **variables)["notes"]]

    first = daemon.warm(engineering, CUECARD_MAX_NOTES="1", CUECARD_OFF="1")
    assert delivered(engineering) == ["database-migrations", "backups"]
    assert delivered(engineering, CUECARD_MAX_NOTES="1") == ["database-migrations"]
    assert delivered(engineering, CUECARD_OFF="1") == []
    engineering.write("../.cuecard/config.toml", "max_notes = 1")
    assert delivered(engineering) == ["database-migrations"]
    other = Project(tmp_path / "other/app")
    other.write("ours.md", "# Database migrations\n\nWrite each database migration by hand.")
    assert delivered(other) == ["ours"]
    assert daemon.pid() == first


def test_a_long_home_is_served_on_loopback_to_those_who_know_the_secret(engineering, loopback):
    daemon.warm(engineering)
    [address] = daemon.addresses()
    assert address.suffix == ".port"
    assert mode(address) == 0o600 or os.name == "nt"
    with closing(socket.create_connection(("127.0.0.1", int(address.read_bytes().split()[0])), 30)) as stranger:
        stranger.sendall(b"0" * transport.SECRET_BYTES)
        assert stranger.recv(100) == b""
    assert IN_LOGGING in engineering.told("UserPromptSubmit", prompt=LOGGING)
    assert engineering.json("daemon", "stop") == {"stopped": 1}


@pytest.mark.parametrize("greeting", [b"", b"9" * transport.SECRET_BYTES + transport.GREETING], ids=["silent", "wrong"])
def test_a_program_on_a_dead_daemons_port_hears_no_prompt_and_blocks_no_start(engineering, loopback, greeting):
    def listen():
        heard = b""
        with listener.accept()[0] as connection, suppress(ConnectionError):
            connection.sendall(greeting)
            while part := connection.recv(4096):
                heard += part
        return heard

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(30)
        places.make_private(places.run_dir())
        stale = b"%d %s %s" % (listener.getsockname()[1], b"1" * transport.SECRET_BYTES, b"2" * transport.SECRET_BYTES)
        Path(f"{transport.address()}.port").write_bytes(stale)
        heard = pool.submit(listen)
        assert IN_LOGGING in engineering.told("UserPromptSubmit", prompt="audit_trail")
        assert heard.result(30) == b"1" * transport.SECRET_BYTES
        assert daemon.wait_for(daemon.pid)


def test_events_that_were_answered_but_not_yet_stored_outlive_a_killed_daemon(project):
    def stored():
        return {each.text: each.count for each in project.knowledge.observations()}

    project.knowledge.observe("The store exists")
    project.run("daemon", "start")
    [store] = Path(places.data_dir()).rglob("observations.sqlite")
    with closing(sqlite3.connect(store)) as busy:
        busy.execute("BEGIN IMMEDIATE")
        for text in ("The tax is rounded per line.", "Refunds go to the first card."):
            project.hook("Stop", last_assistant_message=text)
        daemon.kill()
    daemon.wait_for(lambda: len(stored()) == 3)
    assert set(stored().values()) == {1}


@daemon.posix_only
def test_an_event_is_stored_even_if_its_hook_gave_up(project, copy):
    project.write("a.md", "# A")
    hook = copy.package / "doors/hook.py"  # as on a machine too busy to answer in time
    hook.write_bytes(
        hook.read_bytes().replace(b"for _ in range(2):", b"for _ in time.sleep(60) or range(2):")
        + b"\nDEADLINE_SECONDS = _SLOW_SECONDS = 1\n_LAST_STEP_SECONDS = 30\n"
    )
    payload = {
        "hook_event_name": "Stop",
        "cwd": str(project.root),
        "last_assistant_message": "Tax is rounded per line.",
    }
    command = [*LAUNCHER[:-1], copy.package / "launch.py", "hook", "claude-code"]
    subprocess.run(command, input=json.dumps(payload).encode(), check=True, timeout=50)
    assert "gave up" in daemon.log()
    assert [each.text for each in daemon.wait_for(project.knowledge.observations)] == ["Tax is rounded per line."]
