"""Whether later facts, or a change of time zone, have overtaken a written report."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.models import Min, Q

from memory.amounts import ZERO
from memory.learning.reflection.periods import Period
from memory.models import Account, Adjustment, CashMovement, ReflectionReport, Trade
from memory.performance.answers import until_results_change
from memory.performance.figures import AMOUNTS, Figures, figures
from memory.performance.frames import Frame, frame_time
from memory.performance.realisations import realisations
from memory.performance.trade_table import closed_trades
from memory.selection.trades import Selection
from memory.words import CashKind, Status


@dataclass(frozen=True)
class Line:
    """A report in a list: its period's figures as they are now, and the last version that was written, if any."""

    period: Period
    row: ReflectionReport | None
    trades: int
    winners: int
    net: dict[str, Decimal]
    in_another_zone: bool

    @property
    def is_overtaken(self) -> bool:
        if (row := self.row) is None:
            return False
        now = (self.trades, self.winners, self.net.get(row.currency, ZERO))
        return self.in_another_zone or now != (row.total_trades, row.winners, row.net_pnl)


def lines_of(history: Selection, reports: Iterable[ReflectionReport | Period]) -> list[Line]:
    """It reads no entry and searches for no pattern, so a long list is cheap."""
    zone, lines = history.settings.zone, []
    pairs = [(one, None) if isinstance(one, Period) else (Period.of_report(one.key), one) for one in reports]
    for (period, row), now in zip(pairs, _figures(history, tuple(period for period, _ in pairs)), strict=True):
        moved = row is not None and (row.period_start, row.period_end) != (period.start(zone), period.end(zone))
        lines.append(Line(period, row, now.closed, now.wins, now.net, moved))
    return lines


@until_results_change
def _figures(history: Selection, periods: tuple[Period, ...]) -> list[Figures]:
    if not periods:
        return []
    zone = history.settings.zone
    closed, realised = closed_trades(history, "at", "kind", "r", *AMOUNTS), realisations(history)

    def within(results: Frame, period: Period) -> Figures:
        times = results["at"].to_numpy()
        first = times.searchsorted(frame_time(period.start(zone)))
        return figures(results.iloc[first : times.searchsorted(frame_time(period.end(zone)), "right")])

    return [within(closed, period) + within(realised, period) for period in periods]


def earliest_change(account: Account, mode: str, since: int) -> datetime | None:
    """Return the earliest time that the facts after an entry bear on. A position may realise from its first fill."""
    changed = (Q(valid_from__gt=since) | Q(valid_to__gt=since)) & Q(account=account, mode=mode)
    dated = (
        (Trade.objects.filter(status=Status.CLOSED), "at"),
        (Trade.objects.filter(status=Status.OPEN, net_pnl__isnull=False), "opened_at"),
        (CashMovement.objects.filter(kind=CashKind.FUNDING), "at"),
        (Adjustment.objects.all(), "at"),
    )
    times = (rows.filter(changed).aggregate(first=Min(field))["first"] for rows, field in dated)
    return min(filter(None, times), default=None)
