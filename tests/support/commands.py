"""Run a command in this process, and stand the real hosts on PATH."""

import json
import os

from click.testing import CliRunner

from cuecard.doors.cli.main import cuecard
from support.driver import CHECKOUT, put
from support.mock_model import MockModel


def invoke(*arguments, status=0):
    """In the current folder. An error meant for people is raised."""
    result = CliRunner().invoke(cuecard, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(*arguments, status=0):
    return json.loads(invoke(*arguments, "--json", status=status).stdout)


def lay_out(root, files):
    for name, text in files.items():
        put(root / name, text)


class CountingModel(MockModel):
    """Reports a token for each 4 bytes of a request, as a provider would report its own count."""

    def answer(self, protocol, request):
        self.input_tokens = len(json.dumps(request, ensure_ascii=False).replace("\\n", "\n").encode()) // 4
        return super().answer(protocol, request)


def put_on_path(driver, monkeypatch):
    """As a user has it: on PATH, and signed in, but to the mock."""
    monkeypatch.setenv("PATH", f"{driver.path.parent}{os.pathsep}{os.environ['PATH']}")
    for name, value in driver.variables().items():
        monkeypatch.setenv(name, value)


def fat_instructions():
    """A CLAUDE.md that is worth splitting, made of the example notes."""
    notes = sorted(path for path in (CHECKOUT / "examples").glob("*/*.md") if path.name != "index.md")
    bodies = (path.read_text(encoding="utf-8").split("---\n", 2)[2].strip() for path in notes)
    return (
        "# Shop\n\n" + "\n\n".join(f"## {path.stem}\n\n{body}" for path, body in zip(notes, bodies, strict=True)) + "\n"
    )
