"""Lines of ours in a text file of the user's, which come out again without a trace."""

import re
from collections.abc import Callable
from pathlib import Path

from cuecard.hosts.kit.plan import Plan
from cuecard.system.files import decode, decode_text

MARK = "# added by cuecard init"
NEWLINE = r"(?:\r\n|\n|\r(?!\n))"


def add(plan: Plan, path: Path, lines: str, *, first: bool = False) -> None:
    """Add lines under the mark, at the end of the file or at its start."""
    data = plan.read(path)
    text = decode(data or b"").text
    if data is not None and not text:
        plan.trace(path).blanks.file = ""
    newline = found[0] if (found := re.search(NEWLINE, text)) else "\n"
    block = f"{MARK}\n{lines}".replace("\n", newline)
    if first or not text:
        text = block + newline + text
    else:
        text += block + newline if text.endswith(("\n", "\r")) else newline + block
    _write(plan, path, text)


def edit(plan: Plan, path: Path, pattern: str, change: Callable[[str], str]) -> None:
    text = decode(plan.read(path) or b"").text
    _write(plan, path, re.sub(rf"{MARK}{NEWLINE}(?:{pattern})", lambda found: change(found[0]), text))


def remove(plan: Plan, path: Path, pattern: str) -> None:
    """Remove the marked lines that match, and the file if we made it and nothing else is in it."""
    text = decode(plan.read(path) or b"").text
    block = rf"{MARK}{NEWLINE}(?:{pattern})"
    left = re.sub(rf"(?:{NEWLINE}?{block})+\Z|{block}{NEWLINE}", "", text)
    if left == text:
        return
    if left or path.is_symlink() or plan.trace(path).blanks.file is not None:
        _write(plan, path, left)
    else:
        plan.write(path, None)


def _write(plan: Plan, path: Path, text: str) -> None:
    plan.write(path, decode_text(plan.read(path) or b"", path).encode(text, path))
