"""What a line of PowerShell would run, read and write."""

from pathlib import Path

from cuecard.shell import powershell_syntax, walk
from cuecard.shell.action import Action


def of_command(text: str, folder: Path) -> Action:
    return walk.of_command(text, folder, powershell_syntax.parse)
