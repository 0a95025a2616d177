"""A project whose audit is run through the command line, in this process."""

import json

from click.testing import CliRunner

from cuecard.doors.cli.main import cuecard
from support.project import Project


class Audited(Project):
    def code(self, files):
        """Write files, named from the project's top, and commit everything. None removes one."""
        for name, text in files.items():
            if text is None:
                (self.root / name).unlink()
            else:
                self.write(f"../{name}", text)
        self.commit()

    def rename(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        self.commit()

    def cli(self, *arguments, status=0):
        result = CliRunner().invoke(cuecard, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def audit(self, *kinds):
        return json.loads(self.cli("audit", "--json", *(f"--kind={kind}" for kind in kinds)).stdout)

    def warning(self, note):
        return "; ".join(self.knowledge.note(note).warnings)


def audited(project, monkeypatch):
    monkeypatch.chdir(project.root)
    app = Audited(project.root)
    yield app
    app.close()
