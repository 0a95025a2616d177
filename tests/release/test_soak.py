"""A short run of benchmarks/soak.py, over the transport that Windows uses."""

import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "benchmarks/soak.py"

pytestmark = pytest.mark.slow


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_nothing_is_lost_through_kills_branch_switches_and_an_upgrade():
    options = ["--events=120", "--agents=3", "--kills=2", "--switches=4", "--loopback", "--deadline=60"]
    finished = subprocess.run([sys.executable, SOAK, *options], capture_output=True, encoding="utf-8", timeout=600)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "'kill': 2" in finished.stdout
