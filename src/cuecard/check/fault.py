"""One thing that is wrong."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cuecard.writing.source import Source

Rule = Literal["budget", "index", "okf", "link", "description", "cue", "conflict", "secret", "file"]
Severity = Literal["error", "warning"]
Mend = Callable[[Source], Source]


@dataclass(frozen=True, slots=True)
class Fault:
    path: Path
    line: int | None
    rule: Rule
    severity: Severity
    message: str  # the cause and the fix, without a full stop
    # It finds its own place in the text, since other mends may have run before it.
    mend: Mend | None = field(default=None, compare=False)
    relists: bool = False  # bringing the vault's indexes up to date mends it

    @property
    def fixable(self) -> bool:
        return self.relists or self.mend is not None


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
