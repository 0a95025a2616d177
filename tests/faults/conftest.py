import os

import pytest
from support.session import Session

from cuecard.doors.daemon.workspaces import Workspaces

_FUZZ = int(os.environ.get("FUZZ", "1"))  # read on import, before any fixture cleans the environment


@pytest.fixture(autouse=True)
def keyword_only(home, project, monkeypatch):
    """Commands run in the project and in this process, with no model to load."""
    monkeypatch.setenv("CUECARD_MODEL", "none")
    monkeypatch.setenv("CUECARD_DAEMON", "0")
    monkeypatch.chdir(project.root)


@pytest.fixture
def session(project):
    """Makes sessions, by name, that one daemon's code answers."""
    desk = Workspaces(resident=True)
    yield lambda name, host="claude-code", project=project: Session(desk, project, name, host)
    desk.close()


@pytest.fixture
def rounds():
    """How many random cases to try: `FUZZ=100 pytest tests/faults` tries a hundred times as many."""
    return lambda usual: usual * _FUZZ
