"""When a trading day starts. Prop firms and futures exchanges keep days of their own."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from memory.errors import quoted
from memory.inputs.zones import zone

_SPELT = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?:\s+(\S+))?", re.ASCII)
_A_DAY = timedelta(days=1)


class DayStart(NamedTuple):
    """A time on a zone's own clock, so a day has 23 or 25 hours when the clocks change."""

    clock: time
    zone_name: str = ""  # empty for the account's own zone

    @staticmethod
    @lru_cache(maxsize=256)
    def parse(text: str) -> "DayStart":
        if not (spelt := _SPELT.fullmatch(text.strip())):
            raise ValueError(f"must be a time and a zone, such as 17:00 America/Chicago, not {quoted(text)}")
        return DayStart(time(int(spelt[1]), int(spelt[2])), str(zone(spelt[3])) if spelt[3] else "")

    def __str__(self) -> str:
        return f"{self.clock:%H:%M} {self.zone_name}".strip()


def trading_day(moment: datetime, day_starts: str | None, home: tzinfo) -> tuple[datetime, datetime]:
    """Return when the trading day that holds `moment` starts, and when the next one does."""
    clock, zone_name = DayStart.parse(day_starts or "00:00")
    where = zone(zone_name) if zone_name else home
    day = moment.astimezone(where).date()
    if moment < _start_of(day, clock, where):
        day -= _A_DAY
    return _start_of(day, clock, where), _start_of(day + _A_DAY, clock, where)


@lru_cache(maxsize=1024)
def _start_of(day: date, clock: time, where: tzinfo) -> datetime:
    return datetime.combine(day, clock, where).astimezone(UTC)
