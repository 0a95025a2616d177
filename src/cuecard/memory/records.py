"""Recognise data about people: files of records, rows of CSV, and the values that errors quote."""

import re
from pathlib import Path

from cuecard.redaction import MASK

PEOPLE = "customers|clients|users|members|people|contacts|employees|patients|students|salar(?:y|ies)|payroll"
_DATA_FILE = re.compile(
    rf"(?i)\.(?:csv|tsv|psv|jsonl|ndjson|vcf|ldif|eml|mbox|dump)$|(?:^|[/\\])(?:\w+[_-])?(?:{PEOPLE})(?:[_-]?\d[\d_-]*)?"
    r"\.(?:json|txt|xml|sql|ya?ml)$"
)
# Prose and code put a space after a comma, or hold brackets.
_CELL = r"[^\s,;\t=(){}\[\]<>][^\n,;\t=(){}\[\]<>]{0,200}"
_ROW = rf"{_CELL}(?:[,;\t]{{1,9}}{_CELL}){{1,99}}"
_ROWS = re.compile(rf"^{_ROW}(?:\n{_ROW})+$", re.MULTILINE)
_IN_OUTPUT = re.compile(
    r"(?<![\w.+:/-])(?!git@)[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,5}[A-Za-z]{2,}\b"  # a mail address
    r"|(?<=Duplicate entry ').*(?=' for key)|(?<=\)=\().*(?=\) (?:already|is))|(?<=row contains \().*(?=\))"
    r"|(?<=duplicate key value is \().*(?=\))|(?<=dup key: \{).*(?=\})"
)
_QUOTED = re.compile(r"""(?<!\w)(["'])([^"'\n]+)\1""")
_UNLIKE_CODE = re.compile(r"[^\W\d]+ [^\W\d]|^[^\W\da-z_][^\W\dA-Z_]+$|^\+?\d[\d ./-]{5}")


def is_data_file(name: str | Path) -> bool:
    return _DATA_FILE.search(str(name)[-300:]) is not None


def without_rows(text: str) -> str:
    """Two or more lines of CSV in a row are masked."""
    return _ROWS.sub(MASK, text)


def without_values(output: str) -> str:
    """Without mail addresses, and what databases quote of a row that they refuse."""
    return _IN_OUTPUT.sub(MASK, output)


def without_quoted(error: str) -> str:
    """What it quotes stays only if it could be a name in code or a path."""
    return _QUOTED.sub(
        lambda found: f"{found[1]}{MASK}{found[1]}" if _UNLIKE_CODE.search(found[2]) else found[0], error
    )
