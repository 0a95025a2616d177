import json
import os

import pytest
from click.testing import CliRunner
from support.project import Project

from cuecard.doors.cli.main import cuecard

RETRIES = "---\ntags: [http]\n---\n# Retries\nRetry failed HTTP requests three times, with exponential backoff.\n"


@pytest.fixture
def vault(project):
    """Runs `cuecard vault` in this process, and gives its JSON."""
    before = os.getcwd()

    def run(*arguments, status=0, at=project):
        os.chdir(at.root)
        result = CliRunner().invoke(cuecard, ["--json", "vault", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    yield run
    os.chdir(before)


@pytest.fixture
def company(tmp_path):
    """Another repository, with a note in `knowledge/` and a README that is none."""
    company = Project(tmp_path.resolve() / "company")
    company.git("init", "-q", "-b", "main")
    company.write("retries.md", RETRIES)
    company.write("../README.md", "# Company\nHow to contribute.")
    company.commit()
    company.url = company.root.as_uri()
    return company


@pytest.fixture
def keywords_only(monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")


@pytest.fixture
def keyword_only():
    """These tests rank notes, so they keep the model."""
