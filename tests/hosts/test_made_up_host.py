"""A host is one file. This one is made up, and is added to a copy of the package."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import cuecard

HERON = """
import json
from pathlib import Path

from cuecard.events import Audience, BeforeTool, Caller, ContextId, Prompt, ToolCall
from cuecard.hosts.host import Agent, Report
from cuecard.hosts.kit import commands
from cuecard.hosts.kit.checks import Finding


class Heron(Agent):
    name = "heron"
    title = "Heron"
    programs = ("heron",)
    instruction_files = ("HERON.md",)
    before_tool = ("on", "run")

    def user_folder(self):
        return Path.home() / ".heron"

    def install(self, plan):
        with plan.edit_json(plan.project.root / "heron.json") as file:
            file.add(("hooks",), commands.hook(self.name, portable=plan.form == "shared"))

    def uninstall(self, plan):
        if plan.mentions(plan.project.root / "heron.json", "cuecard"):
            with plan.edit_json(plan.project.root / "heron.json") as file:
                file.remove(("hooks", 0))

    def inspect(self, project):
        return [Finding(True, "Heron hooks", "set up")] if (project.root / "heron.json").exists() else []

    def parse(self, data, variables):
        payload = json.loads(data)
        caller = Caller(payload["cwd"], ContextId(payload["chat"]), Audience(self.name))
        call = ToolCall(caller.folder, command=payload["text"])
        event = BeforeTool(call, can_tell=False) if payload["on"] == "run" else Prompt(payload["text"])
        return Report(caller, (event,), payload)

    def render(self, report, response):
        return self.deny(response) if response.blocked else json.dumps({"add": response.for_model}).encode()

    def deny(self, response):
        return json.dumps({"stop": response.for_model}).encode()


HOST = Heron()
"""


def test_a_host_in_one_file_is_set_up_and_gets_notes_and_guards(engineering, tmp_path):
    package = shutil.copytree(Path(cuecard.__file__).parent, tmp_path / "installed/cuecard")
    (package / "hosts/heron.py").write_text(HERON, encoding="utf-8")
    engineering.write("../HERON.md", "Wade slowly.\n")
    engineering.write("history.md", "---\nguards:\n  - command: git push --force*\n---\nNever rewrite history.\n")

    def run(*command, **options):
        return subprocess.run(
            command, cwd=engineering.root, capture_output=True, text=True, check=True, **options
        ).stdout

    def cli(*arguments):
        return run(sys.executable, "-S", "-I", package / "launch.py", *arguments)

    def send(on, text):
        [hook] = json.loads((engineering.root / "heron.json").read_bytes())["hooks"]
        payload = {"on": on, "text": text, "chat": "c", "cwd": str(engineering.root)}
        return json.loads(run("sh", "-c", hook, input=json.dumps(payload)))

    try:
        cli("init", "--host", "heron", "--yes")
        assert "HERON.md" in cli("budget", "--host", "heron")
        first, again = (send("ask", "what belongs in audit_trail?")["add"] for _ in range(2))
        assert ("Logs are kept for 18 days" in first, again) == (True, "")
        assert "Never rewrite history." in send("run", "git push -f")["stop"]
        cli("uninstall", "--yes")
        assert not (engineering.root / "heron.json").exists()
    finally:
        cli("daemon", "stop")
