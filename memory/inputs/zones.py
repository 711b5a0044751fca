"""Time zones as people name them, and the days that they cut."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from memory.errors import quoted

_OFFSET = re.compile(r"(?:utc|gmt)?([+-])(\d{1,2})(?::?([0-5]\d))?", re.ASCII)
_NEW_YORK = ZoneInfo("America/New_York")
_SEVEN_HOURS = timedelta(hours=7)


class BrokerTime(tzinfo):
    """New York plus seven hours, which puts the daily close at midnight all year."""

    def utcoffset(self, dt: datetime | None) -> timedelta | None:
        if dt is None:
            return None
        new_york = (dt.replace(tzinfo=None) - _SEVEN_HOURS).replace(tzinfo=_NEW_YORK, fold=dt.fold)
        return (new_york.utcoffset() or timedelta()) + _SEVEN_HOURS

    def fromutc(self, dt: datetime) -> datetime:
        new_york = dt.replace(tzinfo=UTC).astimezone(_NEW_YORK)
        return (new_york + _SEVEN_HOURS).replace(tzinfo=self, fold=new_york.fold)

    def dst(self, dt: datetime | None) -> None:
        return None

    def tzname(self, dt: datetime | None) -> str:
        return "broker"

    def __str__(self) -> str:
        return "broker"


@cache
def _iana_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


@cache
def zone(name: str) -> tzinfo:
    """An IANA name, an offset such as +08:00, or `broker`. Its str() is the name to store."""
    wanted = name.strip().lower()
    if wanted == "utc":
        return UTC
    if wanted == "broker":
        return BrokerTime()
    if (offset := _OFFSET.fullmatch(wanted)) and int(offset[2]) <= 14:
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-shift if offset[1] == "-" else shift)
    if wanted in _iana_names():
        return ZoneInfo(_iana_names()[wanted])
    raise ValueError(f"must be a name such as Europe/London, an offset such as +08:00, or broker, not {quoted(name)}")


@lru_cache(maxsize=1024)
def day_start(day: date, where: tzinfo) -> datetime:
    return datetime.combine(day, time(), where).astimezone(UTC)
