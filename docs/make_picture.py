"""Make docs/ui.png: the timeline of a short session on the notes in examples/.

Run `python docs/make_picture.py`, with the dev extras installed and `chromium` on PATH.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright

from cuecard import Knowledge
from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.system import transport

DOCS = Path(__file__).resolve().parent
UI = [sys.executable, "-m", "cuecard", "ui", "--no-open"]
GUARD = """---
title: Never force-push to trunk
guards:
  - command: "git push --force*"
---
Other people build on trunk. Undo a commit with `git revert`.
"""
EVENTS = [
    ("SessionStart", {"source": "startup"}),
    ("UserPromptSubmit", {"prompt": "Write a migration that renames the weight column of shipments"}),
    ("PreToolUse", {"tool_name": "Bash", "tool_input": {"command": "git push --force origin trunk"}}),
    ("UserPromptSubmit", {"prompt": "Can I deploy this release to production on Friday?"}),
]


def run_session(project: Path) -> None:
    shutil.copytree(DOCS.parent / "examples", project / "knowledge")
    (project / "knowledge/no-force-push.md").write_text(GUARD, encoding="utf-8")
    with Knowledge.open(project) as knowledge:
        knowledge.index()
    # Hooks are answered by the daemon's code in this process, with no deadline to miss on a busy machine.
    with closing(Workspaces(resident=True)) as desk:
        for session, events in (("loads-the-model", EVENTS[:2]), ("demo", EVENTS)):
            for event, fields in events:
                payload = json.dumps({"hook_event_name": event, "session_id": session, "cwd": str(project), **fields})
                timing = {"began": time.time(), "deadline": time.time() + 120}
                desk.hook(transport.request("hook", host="claude-code", payload=payload.encode(), **timing))


def photograph(address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 780})
        page.goto(f"{address}session?id=demo", timeout=120_000)
        page.screenshot(path=DOCS / "ui.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CUECARD_HOME"], project = f"{folder}/home", Path(folder).resolve() / "parcel"
        run_session(project)
        with subprocess.Popen(UI, cwd=project, stdout=subprocess.PIPE, text=True) as server:
            try:
                photograph(server.stdout.readline().strip())
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
