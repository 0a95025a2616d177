"""How to run OpenCode with no terminal, and read what it reports."""

import json
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from cuecard.hosts.kit.headless import READING_TOOLS, Place, Reply, Run


def run(program: str, place: Place) -> Run:
    arguments = ["run", "--format=json"]
    if _is_version_2(program):  # which would otherwise start a service that stays
        arguments.append("--standalone")
    allowed = ("read", "grep", "glob", "list", *(f"cuecard_{name}" for name in READING_TOOLS))
    permission = {"*": "deny"} | dict.fromkeys(allowed, "allow")
    return arguments, {"OPENCODE_CONFIG_CONTENT": json.dumps({"permission": permission})} if place.reads_only else {}


@cache
def _is_version_2(program: str) -> bool:
    asked = subprocess.run(
        [program, "--version"], cwd=Path.home(), input="", capture_output=True, text=True, timeout=60
    )
    return not asked.stdout.strip().rpartition(" ")[2].lstrip("v").startswith(("0.", "1."))


def reply(events: list[dict[str, Any]]) -> Reply:
    steps = [event["part"] for event in events if event.get("type") == "step_finish"]
    last = steps[-1]["messageID"]
    texts = [e["part"]["text"] for e in events if e.get("type") == "text" and e["part"]["messageID"] == last]
    counts = [step["tokens"] for step in steps]
    read = sum(each["input"] + each["cache"]["read"] + each["cache"]["write"] for each in counts)
    written = sum(each["output"] + each["reasoning"] for each in counts)
    return Reply("\n".join(texts), read, written, sum(step["cost"] for step in steps))
