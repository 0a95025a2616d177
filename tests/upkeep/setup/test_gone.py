"""Gemini CLI, Cursor and OpenCode tell the user when the installation has gone, as the other hosts do."""

import json
import shutil
import subprocess

import pytest
from support.gemini import Gemini
from support.mock_model import MockModel

TOLD = "cuecard: Notes and guards are off."
TWO_REQUESTS = """
const client = { session: { get: async () => ({}) }, tui: { showToast: async ({ body }) => console.log(body.message) } }
const hooks = await (await import(process.argv[1])).default.server({ client, directory: process.cwd() })
for (const _ of [1, 2]) await hooks["experimental.chat.system.transform"]({ sessionID: "s" }, { system: ["Host"] })
"""


@pytest.fixture
def init_and_remove(project):
    def run(host, file):
        project.run("init", "--host", host, "--yes")
        path = project.root / file
        path.write_text(path.read_text("utf-8").replace("cuecard/launch.py", "gone/launch.py"), "utf-8")
        return path

    return run


@pytest.mark.slow
def test_gemini_says_so_and_goes_on(project, init_and_remove):
    with MockModel() as model:
        gemini = Gemini(project.root, model)
        init_and_remove("gemini", ".gemini/settings.json")
        gemini.approve()
        assert TOLD in gemini.say("Name a colour")
        assert "Name a colour" in model.text() and TOLD not in model.text()


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_cursors_agent_is_asked_to_say_so(init_and_remove):
    hooks = json.loads(init_and_remove("cursor", ".cursor/hooks.json").read_text("utf-8"))["hooks"]
    said = {
        event: subprocess.check_output(["sh", "-c", f"echo {{}} | {handler['command']}"], text=True)
        for event, [handler] in hooks.items()
    }
    assert TOLD in json.loads(said.pop("sessionStart"))["additional_context"] and not any(said.values())


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_opencode_says_so_once_in_a_session(project, init_and_remove):
    plugin = init_and_remove("opencode", ".opencode/plugins/cuecard/index.js")
    project.write("../package.json", json.dumps({"type": "module"}))
    command = ["node", "--input-type=module", "-e", TWO_REQUESTS, plugin]
    assert subprocess.check_output(command, cwd=project.root, text=True, timeout=60).count(TOLD) == 1
