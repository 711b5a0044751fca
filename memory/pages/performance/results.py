"""A selection's results in one unit, R or a currency, taken apart by label, by time of entry and by day."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

from memory.pages.performance.receipts import Receipts
from memory.performance.equity import Curve, equity_curve, main_curve, r_curve
from memory.performance.figures import COLUMNS, Figures, R, figures
from memory.performance.frames import Column, Frame, local_times, moment_of
from memory.performance.realisations import realisations
from memory.performance.summary import Summary
from memory.performance.totals import by_strategy, totals
from memory.performance.trade_table import closed_trades
from memory.selection.entry_time import WEEKDAYS
from memory.selection.trades import Selection
from memory.words import Status

_UNKNOWN = 99  # in place of a weekday or an hour, so that it comes last


@dataclass(frozen=True)
class Results:
    """In a breakdown, the trades that lack the label go under an empty name."""

    summary: Summary
    unit: str
    any_currency: Receipts  # of the whole selection

    @cached_property
    def selection(self) -> Selection:
        """R has no currency, so results in R take in all of them."""
        return self.summary.selection if self.unit == R else self.summary.selection.having(currency=self.unit)

    @cached_property
    def figures(self) -> Figures:
        return self.summary.figures if self.unit == R else self.summary.figures.only(currency=self.unit)

    @cached_property
    def in_currency(self) -> Receipts:
        if len(self.summary.figures.by("currency")) > 1:
            return self.any_currency.having(currency=self.summary.currency)
        return self.any_currency

    @property
    def of_closed(self) -> Receipts:
        return (self.any_currency if self.unit == R else self.in_currency).having(status="closed")

    @property
    def of_measured(self) -> Receipts:
        """The closed trades that have a result in the unit."""
        if self.unit == R:
            return self.of_closed.having(with_r="yes")
        return self.of_closed.having(priced="yes" if self.figures.unpriced else None)

    @cached_property
    def curve(self) -> Curve:
        """The curve of equity and drawdown. In money it takes in every currency that has a rate."""
        return r_curve(self.selection) if self.unit == R else main_curve(self.summary.selection)

    @property
    def of_curve(self) -> Receipts:
        if not self.curve.is_converted:
            return self.of_measured
        return self.any_currency.having(status="closed", priced="yes" if self.summary.figures.unpriced else None)

    @cached_property
    def measured(self) -> Curve:
        """The curve of the closed trades alone, with their exact results in the unit."""
        curve = self.curve
        if curve.is_converted and self.summary.has_other_currencies:
            curve = equity_curve(self.selection, self.unit)
        return replace(curve, points=curve.points[curve.points["closed"]])

    @cached_property
    def closed(self) -> Frame:
        return closed_trades(self.selection, *COLUMNS, "at", "opened_at", "timed", "dated", in_order=False)

    def by_label(self, label: str) -> dict[str, Figures]:
        """Return the closed trades of each label, best first."""
        column = "product" if label == "symbol" else label
        closed = totals(self.selection.having(status__in=(Status.CLOSED,)), (column,))
        parts = by_strategy(self.selection.account, closed) if label == "strategy" else closed.by(column)
        return dict(sorted(parts.items(), key=lambda item: -item[1].total(self.unit)))

    def by_weekday(self) -> dict[str, Figures]:
        weekdays = self._entered.dt.day_of_week.where(self.closed["timed"] | self.closed["dated"], _UNKNOWN)
        return {"" if day == _UNKNOWN else WEEKDAYS[day]: part for day, part in _by(self.closed, weekdays).items()}

    def by_hour(self) -> dict[str, Figures]:
        hours = self._entered.dt.hour.where(self.closed["timed"], _UNKNOWN)
        return {"" if hour == _UNKNOWN else str(hour): part for hour, part in _by(self.closed, hours).items()}

    def by_weekday_and_hour(self) -> dict[tuple[int, int], Figures]:
        """Monday is 0. The trades with no known time of entry are in none."""
        timed = self.closed["timed"]
        hours_into_week = (self._entered.dt.day_of_week * 24 + self._entered.dt.hour)[timed]
        return {divmod(int(hour), 24): part for hour, part in _by(self.closed[timed], hours_into_week).items()}

    def by_tag(self) -> dict[str, Figures]:
        """Return the closed trades of each tag, worst first. A trade with several counts under each."""
        parts: dict[str, Figures] = {}
        for keys, part in self.by_label("tag_keys").items():
            for tag in [tag for tag in keys.split("\n") if tag] or [""]:
                parts[tag] = parts.get(tag, Figures()) + part
        return dict(sorted(parts.items(), key=lambda item: (not item[0], item[1].total(self.unit))))

    def by_day(self) -> dict[date, Figures]:
        """Return each day that has a result, with what open positions realised on it and its loose funding."""
        days: dict[date, Figures] = {}
        for rows in (self.closed, realisations(self.selection)):
            midnights = local_times(rows["at"], self.selection.settings.zone).dt.floor("D")
            for midnight, part in _by(rows, midnights).items():
                if part.measured(self.unit).trades or self.unit in part.net:
                    day = moment_of(midnight).date()
                    days[day] = days.get(day, Figures()) + part
        return dict(sorted(days.items()))

    @cached_property
    def _entered(self) -> Column:
        return local_times(self.closed["opened_at"], self.selection.settings.zone)


def _by(rows: Frame, labels: Column) -> dict[Any, Figures]:
    return figures(rows.assign(label=labels), ["label"]).by("label")
