"""Wildcards and braces, at a bounded cost.

Paths are matched name by name with `fnmatch`, whose stars never backtrack into each other, so no pattern takes
exponential time.
"""

import os
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase

MAX_LENGTH = 512
MAX_EXPANSIONS = 128  # of a pattern
MAX_SPELLINGS = 100_000  # of a word in a command
_MAX_BRACES = 64
IGNORES_CASE = sys.platform in ("darwin", "win32")

Names = tuple[str, ...]


def names_in(path: str | os.PathLike[str]) -> Names:
    return tuple((str(path).lower() if IGNORES_CASE else str(path)).rstrip(os.sep).split(os.sep))


def is_wild(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def name_matches(pattern: str, name: str) -> bool:
    # Equal text counts too, for folders such as `app/[id]`.
    return pattern == name or (is_wild(pattern) and fnmatchcase(name, pattern.replace("[^", "[!")))


def names_match(patterns: Sequence[str], names: Sequence[str]) -> bool:
    """Whether `patterns` account for all of `names`, with `**` standing for any number of them."""
    if len(patterns) == 2 and patterns[0] == "**" != patterns[1]:  # `*.sql`, asked of every file in a folder
        return bool(names) and name_matches(patterns[1], names[-1])
    reached = {0}
    for pattern in patterns:
        if pattern == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif not (reached := {at + 1 for at in reached if at < len(names) and name_matches(pattern, names[at])}):
            return False
    return len(names) in reached


def expand_braces(text: str, limit: int = MAX_EXPANSIONS) -> list[str] | None:
    """The spellings of `a.{b,c}`, with backslashes kept, or None if there are too many."""
    if "{" not in text or ("," not in text and ".." not in text):
        return [text]
    if text.count("{") > _MAX_BRACES or len(text) > 128 * MAX_LENGTH:
        return None
    import bracex  # most calls see no braces

    try:
        return bracex.expand(text, keep_escapes=True, limit=limit)
    except (bracex.ExpansionLimitException, ValueError, OverflowError):
        return None
