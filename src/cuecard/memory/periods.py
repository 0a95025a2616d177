"""The stretch of time that a query names, such as "last Tuesday" or "in May 2026". Days are local ones."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3} | {
    word: number
    for number, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1)
}
_SECONDS = {"minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "month": 2_630_000, "year": 31_560_000}
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY, _YEAR = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_AMOUNT = rf"(?P<count>\d{{1,4}}|{'|'.join(_COUNTS)}) (?P<unit>{'|'.join(_SECONDS)})s?"
_PART = rf"(?P<part>{'|'.join(_HOURS)})"

_Span = tuple[datetime, datetime]
_Found = dict[str, str]


@dataclass(frozen=True, slots=True)
class Period:
    start: float
    end: float
    words: str  # as they were typed
    rest: str  # the query without them
    dated: bool  # by the calendar, and not by how long ago it was


def named_in(query: str, now: float) -> Period | None:
    if not _ANY.search(query):
        return None
    for pattern, span_of in _FORMS:
        for match in pattern.finditer(query):
            found = {name: text.lower() for name, text in match.groupdict().items() if text}
            with suppress(ValueError, OverflowError, OSError):  # such as 31 February
                start, end = (moment.timestamp() for moment in span_of(found, datetime.fromtimestamp(now)))
                rest = f"{query[: match.start()]} {query[match.end() :]}"
                return Period(start, max(end, now + 1) if "since" in found else end, match[0], rest, span_of is _date)
    return None


def _date(found: _Found, now: datetime) -> _Span:
    """The day, month or year that a date names. Without a year, the latest such day or month that has begun."""
    name = found.get("month", "1")
    month, day = int(name) if name.isdigit() else MONTHS.index(name[:3]) + 1, int(found.get("day", 1))
    start = datetime(int(found.get("year", now.year - ((month, day) > (now.month, now.day)))), month, day)
    return _whole("day" if "day" in found else "month" if "month" in found else "year", start)


def _ago(found: _Found, now: datetime) -> _Span:
    """The span for "two weeks ago" and the like. People round, so it is as wide as its unit, wider for "a few"."""
    unit = timedelta(seconds=_SECONDS[found["unit"]])
    then, vague = now - _count(found) * unit, "few" in found["count"] or "couple" in found["count"]
    if found["unit"] == "day" and not vague:
        return _whole("day", then)
    slack = max(unit * (2 if vague else 0.6), timedelta(minutes=10))
    return then - slack, then + slack


def _past(found: _Found, now: datetime) -> _Span:
    return now - timedelta(seconds=_count(found) * _SECONDS[found["unit"]]), now + timedelta(seconds=1)


def _calendar(found: _Found, now: datetime) -> _Span:
    if found["unit"] == "weekend":
        start = _whole("week", now)[0] + timedelta(days=5 if found["which"] == "this" and now.weekday() > 4 else -2)
        return start, start + timedelta(days=2)
    this = _whole(found["unit"], now)
    return this if found["which"] == "this" else _whole(found["unit"], this[0] - timedelta(days=1))


def _day(found: _Found, now: datetime) -> _Span:
    name = found["name"]
    if name in _DAYS:
        back = (now.weekday() - _DAYS.index(name)) % 7 or 7 * (found.get("which") == "last")
    else:
        back = {"today": 0, "this": 0, "yesterday": 1, "last": 1}.get(name, 2)
    midnight, (first, last) = _whole("day", now - timedelta(days=back))[0], _HOURS.get(found.get("part", ""), (0, 24))
    return midnight + timedelta(hours=first), midnight + timedelta(hours=last)


def _whole(unit: str, moment: datetime) -> _Span:
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit == "day":
        return day, day + timedelta(days=1)
    if unit == "week":
        return (monday := day - timedelta(days=day.weekday())), monday + timedelta(days=7)
    if unit == "month":
        return (first := day.replace(day=1)), (first + timedelta(days=32)).replace(day=1)
    return datetime(day.year, 1, 1), datetime(day.year + 1, 1, 1)


def _count(found: _Found) -> int:
    count = found.get("count", "1")
    return int(count) if count.isdigit() else _COUNTS[count]


_SPELLINGS: tuple[tuple[str, Callable[[_Found, datetime], _Span]], ...] = (
    (rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _date),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _date),
    (rf"{_MONTH}\.? {_DAY}(?:,? ?{_YEAR})?", _date),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _date),
    (rf"{_AMOUNT} ago", _ago),
    (rf"(?:the )?(?:last|past) {_AMOUNT}", _past),
    (rf"(?:the last|(?:the )?past) (?P<unit>{'|'.join(_SECONDS)})(?! of)", _past),
    (r"(?P<which>last|this) (?P<unit>weekend|week|month|year)(?! of)", _calendar),
    (rf"(?:(?P<which>last|this|on) )?(?P<name>{'|'.join(_DAYS)})(?: {_PART})?", _day),
    (rf"(?P<name>(?:the )?day before yesterday|yesterday|today)(?: {_PART})?", _day),
    (rf"(?P<name>this|last) {_PART}", _day),
    (rf"(?:in|during|last|(?<=since )|of) ?{_MONTH}", _date),
    (rf"(?:in|during) {_YEAR}", _date),
)
_FORMS = [(regex(rf"\b(?P<since>since )?{form}\b(?![-/_])", re.I | re.A), span) for form, span in _SPELLINGS]
_ANY = regex(rf"\d|day\b|\b(?:ago|last|past|this|{_MONTH})\b", re.IGNORECASE)  # most queries stop here
