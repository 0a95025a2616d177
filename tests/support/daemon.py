"""Start, await and disturb the daemon of the test's own home."""

import os
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from cuecard.doors.daemon import control
from cuecard.errors import CuecardError
from cuecard.system import places

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals, Unix sockets or a pty")


def wait_for(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never came true"
        time.sleep(0.02)
    return result


def pid():
    """None unless a daemon answers. Asking keeps it from being idle."""
    try:
        return (control.status() or {}).get("pid")
    except CuecardError:
        return None


def addresses():
    """The socket or port files, which can be watched without waking the daemon."""
    return [path for path in Path(places.run_dir()).glob("*") if path.suffix in (".sock", ".port")]


def log():
    path = Path(places.log_file())
    return path.read_text(encoding="utf-8") if path.exists() else ""


def warm(project, **variables):
    """Start a daemon, and return its process id once it has the model and the notes."""
    project.run("daemon", "start", **variables)
    project.run("search", "anything", **variables)
    return wait_for(pid)


def kill():
    os.kill(wait_for(pid), getattr(signal, "SIGKILL", signal.SIGTERM))
    wait_for(lambda: pid() is None)


@contextmanager
def frozen():
    process = wait_for(pid)
    os.kill(process, signal.SIGSTOP)
    try:
        # The signal is taken by one thread, and until that one runs the others go on answering.
        wait_for(lambda: psutil.Process(process).status() == psutil.STATUS_STOPPED)
        yield process
    finally:
        os.kill(process, signal.SIGCONT)
