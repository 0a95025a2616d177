"""Masking passwords that no label marks, by how much they look like one and by what their line is about."""

import re

from cuecard.index.query import STOP_WORDS
from cuecard.system.patterns import regex
from cuecard.system.redaction import MASK, values

# A word of its own with letters and a digit: no part of a path, an address, an option, a call or an assignment.
_WORD = regex(r"""(?<![^\s"'`])(?=[^\s\d]{0,40}\d)[A-Za-z][\w!@#$%^&*-]{7,40}(?=[.,;]?(?:[\s"'`]|$))""", re.ASCII)
# What a form asks for: both cases, digits and a sign. Not a version, a ticket or an escape in a URL.
_BY_THE_RULES = regex(
    r"(?=.*[a-z]{2})(?=.*[A-Z])(?!.*%[2-7][\dA-F])(?:.*\d\d[!@#$%]+|.*[!@$%^&][A-Za-z\d]*[a-z]{2}\d*)"
)
# "Tundra_Walnut37". A name in code is written in one way throughout.
_DRESSED_UP = regex(r"[A-Z][a-z]{2,}(?:[-_][A-Za-z][a-z]{2,})+[-_]?\d{2,4}")
_SPEAKS_OF_PASSWORDS = regex(
    r"(?i)pass(?:w|phrase|code)|\b(?:pwd?|creds|wi-?fi|auth)\b|\buser\b.*\bpass\b"
    r"|\b(?:log|sign) in(?:to)?\b.* as \S+ (?:with|using) $"
)
_SPEAKS_OF_ACCOUNTS = regex(r"\b(?:log|sign)\w* ?in\b|\baccount\b|\breset\b|\bvpn\b|://", re.IGNORECASE)
_INTRODUCES = regex(r"""(?i)(?:\b(?:is|was|to|with|use|using|try|and|auth|pass)|[:,/]) +["'`]?\Z""")
_NEARBY = 120


def masked(text: str) -> str:
    return _WORD.sub(lambda word: MASK if _is_password(word) else word[0], text)


def _is_password(word: re.Match[str]) -> bool:
    text, (start, end) = word.string, word.span()
    found = values.Candidate(b"", word[0].encode(), b"")
    if _BY_THE_RULES.fullmatch(word[0]):
        return values.is_literal(found)
    before = text[max(start - _NEARBY, 0) : start].rpartition("\n")[2]
    after = text[end : end + _NEARBY].partition("\n")[0]
    if _DRESSED_UP.fullmatch(word[0]):
        is_about = _SPEAKS_OF_PASSWORDS.search(before + after) or _SPEAKS_OF_ACCOUNTS.search(before + after)
    else:
        is_about = _SPEAKS_OF_PASSWORDS.search(before)
    ends_command = not after.strip("\"'` ") and STOP_WORDS.isdisjoint(before.split()[-3:])
    return bool(is_about and (ends_command or _INTRODUCES.search(before))) and values.is_made_up(found)
