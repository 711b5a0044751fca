"""The P&L calendar: one month by day and week, and every month."""

from calendar import Calendar
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import Any

from memory.pages.performance.results import Results
from memory.performance.figures import LOOSE_FUNDING, REALISED, Figures
from memory.selection.filters import Filters


@dataclass(frozen=True)
class Span:
    first: date
    trades: int
    total: float
    url: str


def calendar_of(results: Results, month: str | None) -> dict[str, Any]:
    filters, days = results.selection.filters, results.by_day()
    receipts, edges = results.of_measured, (min(days), max(days))

    def span(within: list[date]) -> Span:
        traded = [day for day in within if day in days]
        if not traded:
            return Span(within[0], 0, 0, "")
        figures = sum((days[day] for day in traded), Figures())
        behind = receipts.in_any_status if figures.only(status=(REALISED, LOOSE_FUNDING)).cells else receipts
        url = behind.url(**_bounds(traded, filters, *edges))
        return Span(within[0], figures.measured(results.unit).trades, figures.total(results.unit), url)

    months = [span(list(within)) for _, within in groupby(days, lambda day: (day.year, day.month))]
    at = next((at for at, one in enumerate(months) if f"{one.first:%Y-%m}" == month), len(months) - 1)
    shown = months[at].first
    weeks = [
        {
            "days": [span([day]) if day.month == shown.month else None for day in week],
            "total": span([day for day in week if day.month == shown.month]),
        }
        for week in Calendar().monthdatescalendar(shown.year, shown.month)
    ]
    return {
        "month": months[at],
        "weeks": weeks,
        "months": months[::-1],
        "previous": months[at - 1] if at else None,
        "next": months[at + 1] if at + 1 < len(months) else None,
    }


def _bounds(traded: list[date], filters: Filters, first: date, last: date) -> dict[str, date]:
    """The page's own period may begin or end within its first or last day."""
    start = {} if filters.start and traded[0] == first else {"start": traded[0]}
    return start | ({} if filters.end and traded[-1] == last else {"end": traded[-1]})
