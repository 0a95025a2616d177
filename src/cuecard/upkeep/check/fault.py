"""A problem that `cuecard check --fix` can mend."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cuecard.edits.source import Source
from cuecard.results import Problem


@dataclass(frozen=True, slots=True)
class Fixable(Problem):
    # Changes the file. It finds its own place in the text, since other mends may have run before it.
    # Without one, the fix is to bring the vault's indexes up to date.
    mend: Callable[[Source], Source] | None = field(default=None, compare=False)


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
