"""Starting git, in a way that lets a repository neither run a program nor reach the network."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path


def run(
    root: Path, arguments: Sequence[str], *, given: bytes = b"", seconds: float
) -> subprocess.CompletedProcess[bytes] | None:
    """Never uses the network. None if git cannot be started, or does not end in time."""
    # A repository's `core.fsmonitor` names a program, which reading the index would run.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    # A daemon started from a git hook has variables that name that one repository.
    kept = {name: value for name, value in os.environ.items() if name.startswith("GIT_CONFIG") or name[:4] != "GIT_"}
    # A partial clone would fetch what it lacks, with a program that its settings may name.
    kept |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    try:
        return subprocess.run(command, cwd=root, env=kept, input=given, capture_output=True, timeout=seconds)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
