"""What a line of PowerShell would run, read and write."""

from pathlib import Path

from cuecard.actions import powershell_syntax, shell
from cuecard.actions.action import Action


def of_command(text: str, folder: Path) -> Action:
    return shell.of_command(text, folder, powershell_syntax.parse)
