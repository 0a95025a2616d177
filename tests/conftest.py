"""Every test gets an empty home and a clean environment. Only the model's cache is shared."""

import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from support.project import Project

from cuecard.doors.daemon import control
from cuecard.index import model
from cuecard.system.config import DEFAULT_MODEL

_KEPT = ("PATH", "LANG", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "COMSPEC", "PATHEXT", "PYTEST_CURRENT_TEST")
_SLOW_FIXTURES = {"chromium", "postgres", "claude", "hub"}  # the last two: the real Claude Code, and model downloads


def pytest_report_header():
    return f"sqlite {sqlite3.sqlite_version}"


def pytest_itemcollected(item):
    if _SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def hub_cache():
    """Downloads the model once, before any test loses the network settings."""
    files = model.locate(DEFAULT_MODEL)
    if files is None:
        subprocess.run([sys.executable, "-m", "cuecard", "model", "pull"], check=True, env=os.environ | _DEFAULT_MODEL)
        files = model.locate(DEFAULT_MODEL)
    return files.tokenizer.parents[3]


_DEFAULT_MODEL = {"CUECARD_MODEL": DEFAULT_MODEL}


@pytest.fixture(autouse=True)
def home(hub_cache, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("h").resolve()  # short, so that a socket's path fits
    for name in set(os.environ) - set(_KEPT):
        monkeypatch.delenv(name)
    variables = {"HOME": folder, "USERPROFILE": folder, "CUECARD_HOME": folder / "c", "HF_HUB_CACHE": hub_cache}
    for name, value in (variables | {"HF_HUB_OFFLINE": 1, "GIT_CONFIG_NOSYSTEM": 1}).items():
        monkeypatch.setenv(name, str(value))
    yield folder
    control.stop_all()


@pytest.fixture
def project(tmp_path):
    """An empty git repository, whose notes go in `knowledge/`."""
    project = Project(tmp_path.resolve() / "app")
    project.git("init", "-q", "-b", "main")
    yield project
    project.close()


@pytest.fixture
def engineering(project):
    """The project, holding the example vault of engineering standards."""
    for path in (Path(__file__).parents[1] / "examples/engineering").iterdir():
        project.write(path.name, path.read_bytes())
    return project
