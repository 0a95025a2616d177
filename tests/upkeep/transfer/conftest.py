import json
import os

import pytest
from click.testing import CliRunner

from cuecard.doors.cli.main import cuecard


@pytest.fixture
def run(project, monkeypatch):
    """Runs a command in this process, and gives its JSON."""
    monkeypatch.setenv("CUECARD_MODEL", "none")
    before = os.getcwd()

    def run(*arguments, status=0, at=project):
        os.chdir(at.root)
        result = CliRunner().invoke(cuecard, ["--json", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    yield run
    os.chdir(before)


@pytest.fixture
def stored(home):
    """Every byte under CUECARD_HOME."""
    return lambda: b"".join(path.read_bytes() for path in (home / "c").rglob("*") if path.is_file())
