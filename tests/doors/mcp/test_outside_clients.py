"""Clients that share no code with the server: the TypeScript SDK, and the conformance suite."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support.mcp_bridge import bridged
from support.project import LAUNCHER

_HOSTS = Path(__file__).parents[3] / ".hosts"
_IN_CI = bool(os.environ.get("CI"))  # read on import, before any fixture cleans the environment

pytestmark = pytest.mark.slow


def installed(name):
    path = _HOSTS / name
    if not path.exists():
        (pytest.fail if _IN_CI else pytest.skip)(f"{path} is missing. Run: .ci/install-mcp-clients")
    return path


def node(*arguments, cwd, **variables):
    command = [installed("mcp-conformance/node_modules/.bin/node"), *arguments]
    env = os.environ | variables
    finished = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8", timeout=120)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_the_typescript_sdk_writes_and_reads(project):
    modules = installed("mcp-sdk/node_modules")
    script = Path(__file__).with_name("outside_client.cjs")
    seen = json.loads(node(script, *LAUNCHER, "mcp", "--tools", "core,kb", cwd=project.root, NODE_PATH=str(modules)))
    assert (seen["tools"], seen["templates"]) == (18, 2)
    assert [seen[step]["isError"] for step in ("saved", "edited", "refused")] == [False, False, True]
    assert seen["read"]["contents"][0]["text"].endswith("Łódź → Đà Nẵng\n\nBy train.\n")
    assert "author: typescript/1.0" in project.knowledge.note("route").path.read_text(encoding="utf-8")


def test_the_generic_scenarios_of_the_conformance_suite_pass(engineering, tmp_path):
    """The others need tools made for the suite, or test HTTP or capabilities that the server does not declare."""
    suite = installed("mcp-conformance/node_modules/.bin/conformance")
    for scenario in ("server-initialize", "ping", "tools-list", "resources-list"):
        with bridged(engineering, "--tools", "core,kb") as url:
            report = node(suite, "server", "--url", url, "--scenario", scenario, cwd=tmp_path)
        assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", report), report
