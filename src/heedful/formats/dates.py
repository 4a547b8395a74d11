"""Times as people and programs spell them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cached_property

from dateutil import parser

from heedful.core.errors import InputError

_NUMERIC = re.compile(r"(\d{1,2})([/.\- ]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d:])")
_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d{1,12})?")
_SPREADSHEET_DAYS = range(20_000, 80_000)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# Only the names that mean one offset everywhere, or in all the programs that write them.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "JST": 9, "EST": -5, "EDT": -4, "CDT": -5}
_ZONES |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


class Dates:
    """Reads one file's times. `others` gives all of them, and is asked only if one could be read two ways."""

    def __init__(self, order: str | None, others: Callable[[], Iterable[object]]) -> None:
        self._given = order
        self._others = others

    def read(self, value: object, name: str) -> date:
        """A `date` where no time of day is given."""
        text = " ".join(str(value).split()).removeprefix("'")
        try:
            if len(text) > 100:
                raise ValueError
            return self._parse(text, name)
        except InputError:
            raise
        except (ValueError, OverflowError, OSError):
            raise InputError(f"Its {name} is not a time. Write it like 2031-03-01 or 2031-03-01T08:00+09:00.") from None

    def _parse(self, text: str, name: str) -> date:
        if _NUMBER.fullmatch(text) and not (text.isdecimal() and len(text) in (8, 14)):
            return _from_number(float(text.replace(",", ".")))
        for kind in (date, datetime):
            try:
                return kind.fromisoformat(text)
            except ValueError:
                continue
        if numeric := _NUMERIC.match(text):
            text = self._in_iso_order(numeric, name) + text[numeric.end() :]
        # JavaScript writes "GMT+0100 (Central European Time)", and dateutil would reverse that sign.
        text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)| \([A-Za-z ]+\)$", " ", text)
        first, second = (
            parser.parse(text, default=default, tzinfos=_zone)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3, 1))
        )
        if first.date() != second.date():
            raise ValueError("a part is missing")
        return first if first == second else first.date()

    def _in_iso_order(self, numeric: re.Match[str], name: str) -> str:
        first, _, second, last = numeric.groups()
        order = self._given or _only_order(numeric) or ("dmy" if int(first) == int(second) else self._usual_order)
        if order is None:
            raise InputError(
                f"Its {name}, {numeric[0]}, could have the day or the month first. Pass --date-order dmy or mdy."
            )
        parts = dict(zip(order, map(int, (first, second, last)), strict=True))
        year = parts["y"] + (0 if parts["y"] > 99 else 2000 if parts["y"] < 70 else 1900)
        return date(year, parts["m"], parts["d"]).isoformat()

    @cached_property
    def _usual_order(self) -> str | None:
        shown = {_only_order(found) for value in self._others() if (found := _NUMERIC.match(str(value).strip()))}
        shown.discard(None)
        return shown.pop() if len(shown) == 1 else None


def _only_order(numeric: re.Match[str]) -> str | None:
    if int(numeric[3]) > 12:
        return "mdy"
    return "dmy" if int(numeric[1]) > 12 or numeric[2] == "." else None


def _from_number(number: float) -> date:
    if int(number) in _SPREADSHEET_DAYS:
        moment = _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
        return moment.date() if number.is_integer() else moment
    if number < 1e8:
        raise ValueError("too small for a Unix time")
    while number > 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _ZONES:
        raise ValueError("unknown zone")
    return timezone(timedelta(hours=_ZONES[name])) if name else None
