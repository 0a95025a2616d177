"""Masking secrets in text before it is stored, in linear time.

Only the value goes: the variable's name, the URL's host and every other character stay. A false alarm
destroys someone's text, so a value that reads as a placeholder, a reference or code is left alone.
Captured text, which nobody chose to save, is masked further by `memory.privacy`.
"""

from collections.abc import Iterator
from dataclasses import field
from functools import cache
from typing import Any, NamedTuple

import re2

from cuecard.system.classes import dataclass
from cuecard.system.redaction.rules import RULES
from cuecard.system.redaction.values import Candidate, compiled, options

MASK = "[masked]"
_MASK = MASK.encode()
# A mask can join the text around it into a new match. The cap keeps contrived chains of those linear.
_MAX_PASSES = 4


@dataclass(frozen=True, slots=True)
class Masked:
    """Text without its secrets, and the kind of each one removed."""

    text: str
    kinds: tuple[str, ...]
    values: tuple[str, ...] = field(default=(), compare=False, repr=False)


def mask(text: str, *, guess: bool = False) -> Masked:
    """Replace each secret's value with `[masked]`. Masking the result again changes nothing.

    With `guess`, what is only likely to be a password goes too.
    """
    # On bytes, re2's wrapper neither converts offsets for each match nor rejects lone surrogates.
    data = text.encode("utf-8", "surrogatepass")
    kinds: list[str] = []
    values: list[str] = []
    for _ in range(_MAX_PASSES):
        secrets = sorted([*_private_spans(data), *_rule_matches(data, guess)], key=lambda secret: secret.start)
        if not secrets:
            break
        pieces, position = [], 0
        for start, end, kind in secrets:
            if start >= position:
                pieces += [data[position:start], _MASK]
                kinds.append(kind)
                values.append(data[start:end].decode(errors="replace"))
            position = max(position, end)
        data = b"".join([*pieces, data[position:]])
    return Masked(data.decode("utf-8", "surrogatepass") if kinds else text, tuple(kinds), tuple(values))


class _Secret(NamedTuple):
    start: int
    end: int
    kind: str


def _rule_matches(data: bytes, guess: bool) -> Iterator[_Secret]:
    for index in sorted(_all_rules().Match(data) or ()):
        rule, position = RULES[index], 0
        while (guess or not rule.is_guess) and (match := compiled(rule.pattern).search(data, position)):
            # Resume after the value, not the match: what ended it may be the next secret's name.
            start, position = match.span(match.lastindex)
            found = Candidate(data[match.start() : start], data[start:position], data[position : position + 2])
            # Without its bracket, which a bare value sheds as punctuation.
            if _MASK[:-1] not in found.value and rule.is_secret(found):
                yield _Secret(start, position, rule.kind)


def _private_spans(data: bytes) -> Iterator[_Secret]:
    """Closed spans only: a lone tag, or one in backticks, is someone writing about the tag."""
    openings = []
    for tag in compiled(r"(?i)`</?private>`|<(/?)private>").finditer(data):
        if tag[1] == b"":
            openings.append(tag.end())
        elif tag[1] and openings:
            start, end = openings.pop(), tag.start()
            if end - start > len(_MASK) or data[start:end].strip() not in (b"", b"...", "…".encode(), _MASK):
                yield _Secret(start, end, "private text")


@cache
def _all_rules() -> Any:
    """Tells in one pass which rules can match, so that the rest are never compiled or run."""
    rules = re2.Set.SearchSet(options())
    for rule in RULES:
        rules.Add(rule.pattern.encode())
    rules.Compile()
    return rules
