"""The benchmarks run `init`, which writes to the hosts' own settings."""

import os
import subprocess
import sys
from pathlib import Path

from cuecard import hosts

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
SET_UP = """
import subprocess, sys
from common import scratch

with scratch(None) as folder:
    subprocess.run(["git", "init", "-q", folder / "app"], check=True)
    named = [f"--host={name}" for name in sys.argv[1:]]
    subprocess.run([sys.executable, "-m", "cuecard", "init", *named, "--yes"], cwd=folder / "app", check=True)
    assert (folder / ".codex/hooks.json").exists()
    subprocess.run([sys.executable, "-m", "cuecard", "daemon", "stop"], cwd=folder / "app", check=True)
"""


def test_a_benchmark_leaves_the_users_own_settings_alone(tmp_path):
    real = tmp_path / "real"
    real.mkdir()
    moved = dict.fromkeys(("HOME", "APPDATA", *hosts.variables()), str(real))
    command = [sys.executable, "-c", SET_UP, *hosts.every()]
    done = subprocess.run(command, cwd=BENCHMARKS, env=os.environ | moved, capture_output=True, encoding="utf-8")
    assert list(real.iterdir()) == []
    assert done.returncode == 0, done.stderr
