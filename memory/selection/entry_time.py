"""The weekday and hour of an entry on the account's clock, in SQL. Databases do not know the `broker` zone."""

from bisect import bisect_left
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any, Literal, get_args

from django.db.models import BigIntegerField, Case, Func, Max, Min, QuerySet, Value, When

from memory.models import Trade

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS: tuple[str, ...] = get_args(Weekday)
HOUR, DAY = 3600, 86_400
THURSDAY = 3  # 1 January 1970


class _Seconds(Func):
    output_field = BigIntegerField()
    template = "FLOOR(EXTRACT(EPOCH FROM %(expressions)s))::bigint"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "CAST(strftime('%%%%s', substr(%(expressions)s, 1, 19)) AS INTEGER)"
        return self.as_sql(compiler, connection, template=template, **context)


def _offset(second: int, zone: tzinfo) -> int:
    shift = datetime.fromtimestamp(second, zone).utcoffset()
    return int(shift.total_seconds()) if shift else 0


@lru_cache(maxsize=1024)
def _changes_in(year: int, zone: tzinfo) -> list[tuple[int, int]]:
    start, end = (int(datetime(one, 1, 1, tzinfo=UTC).timestamp()) for one in (year, year + 1))
    changes = [(start, _offset(start, zone))]
    for day in range(start, end, DAY):
        if (after := _offset(day + DAY, zone)) != changes[-1][1]:
            into = bisect_left(range(DAY + 1), True, key=lambda second: _offset(day + second, zone) == after)
            changes.append((day + into, after))
    return changes


def offsets(first: datetime, last: datetime, zone: tzinfo) -> list[tuple[int, int]]:
    """From which second each offset from UTC holds, over a span."""
    every = [change for year in range(first.year, last.year + 1) for change in _changes_in(year, zone)]
    return [change for at, change in enumerate(every) if not at or change[1] != every[at - 1][1]]


def entered(trades: QuerySet[Trade], zone: tzinfo, weekday: str | None, hour: int | None) -> QuerySet[Trade]:
    span = trades.aggregate(first=Min("opened_at"), last=Max("opened_at"))
    if span["first"] is None:
        return trades.none()
    shifts = (
        When(opened_at__gte=datetime.fromtimestamp(since, UTC), then=Value(offset))
        for since, offset in reversed(offsets(span["first"], span["last"], zone))
    )
    local = _Seconds("opened_at") + Case(*shifts, output_field=BigIntegerField())
    if weekday:
        trades = trades.exclude(timed=False, dated=False).alias(weekday=(local / DAY + THURSDAY) % 7)
        trades = trades.filter(weekday=WEEKDAYS.index(weekday))
    if hour is not None:
        trades = trades.alias(hour=local / HOUR % 24).filter(timed=True, hour=hour)
    return trades
