import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from cuecard.doors.cli.main import cuecard
from cuecard.errors import CuecardError


class Splitting:
    """`cuecard split` in a project, called in this process."""

    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def run(self, *arguments, **options):
        result = CliRunner().invoke(cuecard, ["split", *map(str, arguments)], catch_exceptions=False, **options)
        assert result.exit_code == 0, result.output
        return result.output

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json"))

    def refusal(self, *arguments):
        """The message, once it is certain that nothing changed."""
        before = self.snapshot()
        with pytest.raises(CuecardError) as raised:
            self.run(*arguments)
        assert self.snapshot() == before
        return str(raised.value)

    def snapshot(self):
        paths = (path for path in self.root.rglob("*") if ".git" not in path.relative_to(self.root).parts)
        return {path: path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes() for path in paths}

    def notes(self, vault="knowledge"):
        folder = self.root / vault
        paths = (path for path in sorted(folder.rglob("*.md")) if path.name not in ("index.md", "log.md"))
        return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}

    def holder(self, words):
        """The name of the one note that has these words."""
        (name,) = (name for name, text in self.notes().items() if words in text.partition("\n---\n")[2])
        return name


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project.root)
    return Splitting(project.root)


@pytest.fixture
def shop():
    return Path(__file__).with_name("shop.txt").read_text(encoding="utf-8")


@pytest.fixture
def fat(here, project, shop):
    """A committed CLAUDE.md that is worth splitting."""
    here.write("CLAUDE.md", shop)
    here.write("docs/deploy.md", "# Deploy\n")
    here.write("db/migrations/001.sql", "")
    project.commit()
    return here
