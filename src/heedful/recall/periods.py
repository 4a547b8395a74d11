"""The days that a question asks about. Patterns find the phrase, and dateutil reads it against the time of asking."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta, weekday

from heedful.core.notes import Period

_NAMES = parser.parserinfo()
_MONTH = "|".join(name for names in _NAMES.MONTHS for name in reversed(names))
_WHOLE_MONTH = "|".join(names[-1] for names in _NAMES.MONTHS)
_WEEKDAY = "|".join(names[-1] for names in _NAMES.WEEKDAYS)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_COUNTS = ("a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_VAGUE = {"one": 1, "a couple of": 2, "couple of": 2, "a few": 3, "few": 3}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join([*_VAGUE, *_COUNTS])})"
_UNIT = "(?P<unit>day|week|fortnight|month|year)"
_LOOKS_BACK = re.compile(
    r"\b(?:did|was|were|had|said|told|went|ago|last|past|yesterday|earlier|recap|happened|asked|talked|discussed"
    r"|mentioned|decided|(?:have|has) (?:i|we|you))\b",
    re.IGNORECASE,
)
_OF_TALK = re.compile(
    r"\b(?:i|we|you) (?:\w+ )?(?:ask|talk|discuss|sa(?:y|id)|t(?:ell|old)|chat|decide|agree|cover|mention|want)", re.I
)
_ONE_DAY = timedelta(days=1)


def _length(unit: str, count: int = 1) -> relativedelta:
    days = {"day": 1, "week": 7, "fortnight": 14}.get(unit, 0)
    return relativedelta(days=days, months={"month": 1, "year": 12}.get(unit, 0)) * count


def _count(match: re.Match[str]) -> int:
    said = (match["count"] or "a").lower()
    return int(said) if said.isdecimal() else _VAGUE.get(said) or _COUNTS.index(said) + 1


def _around(day: datetime, unit: str) -> Period:
    """The day, the week from Monday, the month or the year that holds this day."""
    starts = {"day": day, "month": day.replace(day=1), "year": day.replace(month=1, day=1)}
    start = starts.get(unit) or day + relativedelta(weekday=weekday(0, -1))
    return Period(start, start + _length(unit) - datetime.resolution)


def _by_name(unit: str) -> Callable[[re.Match[str], datetime], Period]:
    def read(match: re.Match[str], today: datetime) -> Period:
        day = parser.parse(match["date"], default=today.replace(month=1, day=1))
        is_ahead = day > today and not re.search(_YEAR, match["date"])
        return _around(day - relativedelta(years=is_ahead), unit)

    return read


def _ago(match: re.Match[str], today: datetime) -> Period:
    unit = match["unit"].lower()
    return _around(today - _length(unit, _count(match)), unit)


def _past(match: re.Match[str], today: datetime) -> Period:
    return Period(today - _length(match["unit"].lower(), _count(match)), _around(today, "day").until)


def _last_or_this(match: re.Match[str], today: datetime) -> Period:
    unit = match["unit"].lower()
    return _around(today - _length(unit, match["which"].lower() == "last"), unit)


def _weekday(match: re.Match[str], today: datetime) -> Period:
    before = today + relativedelta(weekday=weekday(0, -1)) if match["week"] else today
    return _around(before - _ONE_DAY + relativedelta(weekday=weekday(_NAMES.weekday(match["name"]) or 0, -1)), "day")


def _weekend(_: re.Match[str], today: datetime) -> Period:
    sunday = today - _ONE_DAY + relativedelta(weekday=weekday(6, -1))
    return Period(sunday - _ONE_DAY, _around(sunday, "day").until)


def _days_back(count: int) -> Callable[[re.Match[str], datetime], Period]:
    return lambda _, today: _around(today - count * _ONE_DAY, "day")


# The more exact come first.
_READERS = [
    (re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE), read)
    for pattern, read in (
        (rf"(?P<date>{_YEAR}-\d\d-\d\d)", _by_name("day")),
        (rf"(?P<date>(?:{_DAY}(?: of)? (?:{_MONTH})|(?:{_MONTH})\.? {_DAY})(?:,? ?{_YEAR})?)", _by_name("day")),
        (rf"(?P<date>(?:{_MONTH}),? {_YEAR})", _by_name("month")),
        (rf"(?:in|during|of|last|this|early|late|mid)[ -](?P<date>{_WHOLE_MONTH})", _by_name("month")),
        ("day before yesterday", _days_back(2)),
        ("yesterday|last night", _days_back(1)),
        ("today|this (?:morning|afternoon|evening)", _days_back(0)),
        (rf"(?:last|on|this past) (?P<name>{_WEEKDAY})(?P<week>,? (?:of )?last week)?", _weekday),
        ("(?:last|the|this past) weekend", _weekend),
        (rf"{_COUNT} {_UNIT}s? (?:ago|back)", _ago),
        (rf"(?:past|the last|last(?= \w+ \w+s\b))(?: {_COUNT})? {_UNIT}s?", _past),
        (rf"(?P<which>last|this) {_UNIT}", _last_or_this),
        (rf"(?:in|during) (?P<date>{_YEAR})", _by_name("year")),
    )
]


def asks_what_was_said(query: str) -> bool:
    """Then the date is that of the talk itself, and not that of something which was told of later."""
    return bool(_OF_TALK.search(query))


def asked_about(query: str, now: datetime) -> Period | None:
    """None unless it looks back: "book it on Tuesday" is not about what was said last Tuesday."""
    if not _LOOKS_BACK.search(query):
        return None
    today = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, read in _READERS:
        if match := pattern.search(query):
            try:
                return read(match, today)
            except (ValueError, OverflowError):
                return None  # No such day, so its words are searched for like any others.
    return None
