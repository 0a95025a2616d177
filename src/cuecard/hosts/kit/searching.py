"""A host's tool for searching in files."""

import re
import shlex
from pathlib import Path

from cuecard.actions import filters
from cuecard.cues.events import ToolCall

_GLOB = re.compile(r"(?:\{[^{}]*\}|[^\s,])+")  # Claude Code takes several, between spaces or commas


def search_call(folder: str, path: str, globs: str, shown: str = "", *, ignores_case: bool = False) -> ToolCall | None:
    """A search reads the path that it is given, what its filter names, and each line that fits the pattern `shown`."""
    searched, patterns = [path] if path else [], _GLOB.findall(globs)
    named = filters.named(patterns, searched, Path(folder)) if globs else []
    options = [*(f"--glob={each}" for each in patterns), *(["-i"] if ignores_case else [])]
    search = shlex.join(["rg", "--hidden", *options, "-e", shown, "--", path or "."]) if shown else ""
    return ToolCall(folder, reads=(*searched, *named), search=search) if searched or named or search else None
