"""Times as callers give them and as the store keeps them: always UTC."""

from datetime import UTC, date, datetime, time, timedelta

from heedful.model.errors import InputError

When = datetime | date | str

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_utc(value: When, name: str, *, through_day: bool = False) -> datetime:
    """Read a time. One with no zone is UTC; with `through_day`, a bare date means that day's last moment."""
    if isinstance(value, str):
        value = _parse(value.strip(), name)
    if isinstance(value, datetime):
        try:
            return value.replace(tzinfo=UTC) if value.tzinfo is None else value.astimezone(UTC)
        except OverflowError:
            raise InputError(f"{name} is outside the years 1 to 9999 in UTC. Pass a time within them.") from None
    if isinstance(value, date):
        return datetime.combine(value, time.max if through_day else time.min, UTC)
    raise InputError(f"{name} must be a datetime, a date or an ISO string, not {type(value).__name__}.")


def _parse(text: str, name: str) -> date:
    for reader in (date, datetime):
        try:
            return reader.fromisoformat(text)
        except ValueError:
            continue
    raise InputError(f"{name} is not an ISO time. Write it like 2031-03-01 or 2031-03-01T08:00+09:00.")


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def optional_micros(moment: datetime | None) -> int | None:
    return None if moment is None else to_micros(moment)


def optional_time(micros: int | None) -> datetime | None:
    return None if micros is None else from_micros(micros)
