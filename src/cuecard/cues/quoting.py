"""Reasons quote the prompt's words, and are stored. So they may quote only what is stored of the prompt."""

import re
from dataclasses import replace

from cuecard.redaction import MASK
from cuecard.results import Context, Decision
from cuecard.search.terms import terms

_QUOTED = re.compile(r"(?:(?<=words: )|(?<=exact match: ))(?!the name )[^;]+")


def only_from(kept: str, context: Context) -> Context:
    """The context, with each word that its reasons quote masked unless `kept` has it."""
    known = set(terms(kept))

    def masked(quoted: re.Match[str]) -> str:
        words = (word if known.issuperset(terms(word.partition(" (")[0])) else MASK for word in quoted[0].split(", "))
        return ", ".join(dict.fromkeys(words))

    def screened(decisions: tuple[Decision, ...]) -> tuple[Decision, ...]:
        return tuple(replace(each, reason=_QUOTED.sub(masked, each.reason)) for each in decisions)

    return replace(
        context,
        notes=screened(context.notes),
        pointers=screened(context.pointers),
        withheld=screened(context.withheld),
        reason=_QUOTED.sub(masked, context.reason),
    )
