"""The one spelling of a number, a date or a name, since an agent seldom writes them as a program printed them."""

from collections.abc import Iterator
from typing import NamedTuple

from cuecard.memory.periods import MONTHS
from cuecard.system.patterns import regex

# A full stop groups only thousands, so that a version or a network address is no number.
_NUMBER = regex(
    r"(?<![\w.,/-])(\d{1,3}(?:\.\d{3}){1,2}|\d{1,20}(?:(?:[,'’\xa0\u202f -]|\) ?)\d{2,10}){0,5})(?:[.,]\d\d?)?"
    r"(?![\w/]|[.,]\d)"
)
_CENTS = regex(r"(?<=\d{3}),\d\d$")
_DAY, _YEAR = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"
_DATES = [
    regex(rf"(?ai)\b{pattern}(?!\d)")
    for pattern in (
        rf"{_YEAR}[-/](?P<month>\d\d)[-/](?P<day>\d\d)",
        rf"{_DAY}[ -](?:of )?{_MONTH},?[ -]{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_DAY}[./-](?P<month>[01]?\d)[./-]{_YEAR}",
        rf"(?P<month>[01]?\d)/{_DAY}/{_YEAR}",
    )
]
_CAPITALS = regex(r"(?<![\w./-])[^\W\da-z_]{3,30}(?![\w/:=]|[\"']:|\.\w)")
_FEWEST_DIGITS = 5  # more than a year or a port has


class Spelling(NamedTuple):
    span: tuple[int, int]
    text: str


def of_figures(text: str) -> Iterator[Spelling]:
    """Each long number as its digits, and each date in ISO form. `03/09/1984` has two."""
    for found in _NUMBER.finditer(text):
        if len(digits := "".join(filter(str.isdigit, _CENTS.sub("", found[1])))) >= _FEWEST_DIGITS:
            yield Spelling(found.span(), digits)
    for found in (each for pattern in _DATES for each in pattern.finditer(text)):
        month = int(name) if (name := found["month"]).isdigit() else MONTHS.index(name.casefold()) + 1
        yield Spelling(found.span(), f"{found['year']}-{month:02}-{int(found['day']):02}")


def of_capitals(text: str) -> Iterator[Spelling]:
    """Each word in capitals, other than a label, as a name is written."""
    return (Spelling(found.span(), found[0].title()) for found in _CAPITALS.finditer(text) if found[0].isupper())
