import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")


@pytest.fixture
def k(project, no_model):
    """The project's `Knowledge`, by keyword only."""
    return project.knowledge


@pytest.fixture
def files():
    """Gives every file under a folder, apart from git's."""

    def read(folder):
        paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

    return read


@pytest.fixture
def check_bundle():
    """The outside validator, and then what it does not check: the log's order, and one line for each note."""

    def check(vault):
        command = [Path(sys.executable).with_name("okf"), "validate", vault]
        validated = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        assert validated.returncode == 0, validated.stdout + validated.stderr
        days = re.findall(r"^## (.*)", (vault / "log.md").read_text(encoding="utf-8"), re.MULTILINE)
        assert days == sorted(set(days), reverse=True)
        assert all(re.fullmatch(r"\d{4}-\d\d-\d\d", day) for day in days)
        for folder in {vault, *(path.parent for path in vault.rglob("*.md"))}:
            listed = re.findall(
                r"^\* \[(?:\\.|[^]\\])*\]\((.*?)\)", (folder / "index.md").read_text("utf-8"), re.MULTILINE
            )
            notes = [path.name for path in folder.glob("*.md") if path.name not in ("index.md", "log.md")]
            below = [f"{path.parent.name}/index.md" for path in folder.glob("*/index.md")]
            assert sorted(name.replace("%20", " ") for name in listed) == sorted(notes + below)

    return check
