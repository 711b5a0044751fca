"""A selection's results in one unit, R or a currency, taken apart by label, by time of entry and by day."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

from memory.pages.performance.receipts import Receipts
from memory.performance.equity import Curve, equity_curve, main_curve, r_curve
from memory.performance.figures import KNOWN, LOOSE_FUNDING, REALISED, Figures, R
from memory.performance.summary import Summary
from memory.performance.totals import BY_DAY, BY_ENTRY_TIME, UNTIMED, by_strategy, totals
from memory.selection.entry_time import WEEKDAYS
from memory.selection.trades import Selection
from memory.words import Status

_FIRST_DAY = date(1970, 1, 1)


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
    def exact_curve(self) -> Curve:
        """The curve of the results that are in the unit, with nothing converted."""
        if self.curve.is_converted and self.summary.has_other_currencies:
            return equity_curve(self.selection, self.unit)
        return self.curve

    @property
    def measured(self) -> Curve:
        """The same, of the closed trades alone."""
        return replace(self.exact_curve, points=self.exact_curve.points[self.exact_curve.is_closed])

    def closed_by(self, *columns: str) -> Figures:
        return totals(self.selection.having(status__in=(Status.CLOSED,)), columns)

    def by_label(self, label: str) -> dict[str, Figures]:
        """Return the closed trades of each label, best first."""
        column = "product" if label == "symbol" else label
        closed = self.closed_by(column)
        parts = by_strategy(self.selection.account, closed) if label == "strategy" else closed.by(column)
        return dict(sorted(parts.items(), key=lambda item: -item[1].total(self.unit)))

    def by_weekday(self) -> dict[str, Figures]:
        return {"" if day == UNTIMED else WEEKDAYS[day]: part for day, part in self._entered.by("weekday").items()}

    def by_hour(self) -> dict[str, Figures]:
        return {"" if hour == UNTIMED else str(hour): part for hour, part in self._entered.by("hour").items()}

    def by_weekday_and_hour(self) -> dict[tuple[int, int], Figures]:
        """Monday is 0. The trades with no known time of entry are in none."""
        days = self._entered.by("weekday").items()
        return {(day, hour): part for day, whole in days for hour, part in whole.by("hour").items() if hour != UNTIMED}

    def by_tag(self) -> dict[str, Figures]:
        """Return the closed trades of each tag, worst first. A trade with several counts under each."""
        parts: dict[str, Figures] = {}
        for keys, part in self.by_label("tag_keys").items():
            for tag in [tag for tag in keys.split("\n") if tag] or [""]:
                parts[tag] = parts.get(tag, Figures()) + part
        return dict(sorted(parts.items(), key=lambda item: (not item[0], item[1].total(self.unit))))

    def by_day(self) -> dict[date, Figures]:
        """Return each day that has a result, with what open positions realised on it and its loose funding."""
        every = totals(self.selection, BY_DAY)
        if self.unit == R:
            results = every.measured(R)
        else:
            results = every.only(status=(Status.CLOSED, REALISED, LOOSE_FUNDING), pnl=KNOWN)
        return {_FIRST_DAY + timedelta(int(day)): part for day, part in results.by("day").items()}

    @cached_property
    def _entered(self) -> Figures:
        return self.closed_by(*BY_ENTRY_TIME)
