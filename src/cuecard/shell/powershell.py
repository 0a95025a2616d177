"""What a line of PowerShell would run, read and write."""

from collections.abc import Mapping
from pathlib import Path

from cuecard.shell import powershell_syntax, walk
from cuecard.shell.action import Action


def of_command(text: str, folder: Path, *, variables: Mapping[str, str] = {}) -> Action:
    own = {f"env_{name.lower()}": value.replace("\\", "/") for name, value in variables.items()}
    return walk.of_command(text, folder, powershell_syntax.parse, variables=own)
