"""The date ranges that a review usually covers."""

from datetime import date, timedelta

from django.utils.timezone import localdate

from audit import clock
from memory.models.base import past


def usual_periods() -> list[tuple[str, str, str]]:
    """Each name with its first and last day."""
    today, day = localdate(view.moment if (view := past.get()) else clock.now()), timedelta(days=1)
    monday, first = today - today.weekday() * day, today.replace(day=1)
    periods = {
        "This week": (monday, today),
        "Last week": (monday - 7 * day, monday - day),
        "This month": (first, today),
        "Last month": ((first - day).replace(day=1), first - day),
        "This year": (date(today.year, 1, 1), today),
    }
    return [(name, str(start), str(end)) for name, (start, end) in periods.items()]
