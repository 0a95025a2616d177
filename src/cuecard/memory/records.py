"""Recognise data about people: files of records, rows of CSV, and the values that errors quote."""

import re
from pathlib import Path

from cuecard.system.patterns import regex
from cuecard.system.redaction import MASK

PEOPLE = "customers|clients|users|members|people|contacts|employees|patients|students|salar(?:y|ies)|payroll"
_DATA_FILE = regex(
    rf"(?i)\.(?:csv|tsv|psv|jsonl|ndjson|vcf|ldif|eml|mbox|dump)$|(?:^|[/\\])(?:\w+[_-])?(?:{PEOPLE})(?:[_-]?\d[\d_-]*)?"
    r"\.(?:json|txt|xml|sql|ya?ml)$"
)
# A header and its rows, also as a patch adds them. Prose puts a space after a comma, and code holds brackets.
_COLUMN = r'"?[^\W\d][\w -]{0,30}"?'
_TABLE = regex(rf"^(\+?{_COLUMN}(?:[,;]{_COLUMN})+\r?\n\+?)(?:[^\n,;=(){{}}]*[,;][^\n=(){{}}]+(?:\n|$))+", re.MULTILINE)
_IN_OUTPUT = regex(
    r"(?<![\w.+:/-])(?!git@)[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,5}[A-Za-z]{2,}\b"  # a mail address
    r"|(?<=Duplicate entry ').{0,500}(?=' for key)|(?<=\)=\().{0,500}(?=\) (?:already|is))"
    r"|(?<=row contains \().{0,500}(?=\))"
    r"|(?<=duplicate key value is \().{0,500}(?=\))|(?<=dup key: \{).{0,500}(?=\})"
)
# A field that only a person has, with a quoted value or a number; and a full name after a word for a person.
_PERSONAL = regex(
    r"""(?x)((?<![a-z])(?i:salary|diagnosis|date.?of.?birth|birth.?date|dob|(?:first|last|full).?name|surname)
        ["']?(?::|\ ?=>?)\ ?["']?)(?:(?<=["'])[^"'\n]{1,200}|\d[\d,./-]*\d)
    | ((?<![a-z])(?:(?i:name)["']?(?::|\ ?=>?)|customer|patient|employee|student)\ ?["']?)
        [A-Z][^\W\dA-Z_]+(?:[ -][A-Z][^\W\dA-Z_]+){1,3}"""
)
_SQL_TEXT = regex(r"(?i)([=(,]\s*|\bi?like )'([^'\n]+)'")
_OF_A_ROW = regex(r".*@|.*\b[^\W\da-z_][^\W\dA-Z_]{2}|\+?\d[\d ./-]{5}")
_QUOTED = regex(r"""(?<!\w)(["'])([^"'\n]+)\1""")
_UNLIKE_CODE = regex(r"[^\W\d]+ [^\W\d]|^[^\W\da-z_][^\W\dA-Z_]+$|^\+?\d[\d ,./-]{5}")


def is_data_file(name: str | Path) -> bool:
    return _DATA_FILE.search(str(name)[-300:]) is not None


def is_of_people(path: Path) -> bool:
    return re.search(PEOPLE, path.name, re.IGNORECASE) is not None


def without_rows(text: str) -> str:
    """Mask the rows of each CSV table, and keep its header."""
    return _TABLE.sub(rf"\1{MASK}\n", text)


def without_values(output: str) -> str:
    """Mask mail addresses, people's fields, and what databases quote of a row that they refuse."""
    return _PERSONAL.sub(rf"\1\2{MASK}", _IN_OUTPUT.sub(MASK, output))


def without_literals(sql: str) -> str:
    """Mask the names, mail addresses and dates that a statement writes or looks for."""
    return _SQL_TEXT.sub(lambda found: f"{found[1]}'{MASK}'" if _OF_A_ROW.match(found[2]) else found[0], sql)


def without_quoted(error: str) -> str:
    """Mask what an error quotes, unless it could be a name in code or a path."""
    return _QUOTED.sub(
        lambda found: f"{found[1]}{MASK}{found[1]}" if _UNLIKE_CODE.search(found[2]) else found[0], error
    )
