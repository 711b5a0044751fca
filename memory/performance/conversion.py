"""A selection's money in the account's own currency, at the rates that its ledger holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.currencies.facts import recorded_quotes
from memory.currencies.par import at_par
from memory.currencies.rates import AT_PAR, Rates
from memory.currencies.sums import ConvertedSum
from memory.models import Rate
from memory.performance.answers import until_results_change
from memory.performance.figures import COLUMNS, coded, figures
from memory.performance.frames import Frame, frame_time
from memory.performance.realisations import realisations
from memory.performance.totals import totals
from memory.performance.trade_table import table_of
from memory.selection.trades import Selection


@until_results_change
def converted_total(selection: Selection) -> ConvertedSum:
    """Return the selection's net. All that shares a rate is added up exactly, and then converted once."""
    return converted_at(selection)


def converted_at(selection: Selection, given: Rates | None = None) -> ConvertedSum:
    """As `converted_total`, and at other rates than its own if they are given."""
    settings, found = selection.settings, ConvertedSum(selection.settings.currency)
    for currency, net in totals(selection).net.items():
        if currency in at_par(settings.currency, settings):
            found.add(net, currency, AT_PAR)
            continue
        of_currency, rates = selection.having(currency=currency), given or recorded_rates(selection)
        table = table_of(selection.account)
        trades = table.frame(np.flatnonzero(table.passing(of_currency)), *COLUMNS, "at")
        for rows in (trades, realisations(of_currency)):
            rated = rows.assign(rate=_rate_numbers(rates, currency, rows["at"].to_numpy()))
            for number, part in figures(rated, ["rate"]).by("rate").items():
                if currency in part.net:
                    found.add(part.net[currency], currency, rates.after_change(currency, number))
    return found


def recorded_rates(selection: Selection) -> Rates:
    return _recorded_rates(selection.keeping())


@until_results_change
def _recorded_rates(selection: Selection) -> Rates:
    rows = Rate.objects.as_of(selection.index).filter(account=selection.account)
    return Rates(recorded_quotes(rows), selection.settings)


class Converter:
    """Converts the floats of a curve, and notes each currency whose rate was missing or stale."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._at_par = at_par(selection.settings.currency, selection.settings)
        self.missing: set[str] = set()
        self.stale: set[str] = set()

    def results(self, points: Frame) -> Frame:
        """Convert the `result` of points that have an `at` and a `currency`. Those with no rate are left out."""
        codes, labels = coded(points["currency"])
        foreign = [one for code, one in enumerate(labels) if one not in self._at_par and (codes == code).any()]
        if not foreign:
            return points
        results, times = points["result"].to_numpy(copy=True), points["at"].to_numpy()
        for currency in foreign:
            rows = np.flatnonzero((points["currency"] == currency).to_numpy() & (results != 0))
            results[rows] *= self._factors(currency, times[rows])
        return points.assign(result=results)[~np.isnan(results)]

    def _factors(self, currency: str, times: NDArray[np.datetime64]) -> NDArray[np.float64]:
        rates = recorded_rates(self._selection)
        numbers, places = np.unique(_rate_numbers(rates, currency, times), return_inverse=True)
        conversions = [rates.after_change(currency, number) for number in numbers.tolist()]
        if not all(conversions):
            self.missing.add(currency)
        if any(one and one.is_stale for one in conversions):
            self.stale.add(currency)
        return np.array([float(one.times / one.over) if one else np.nan for one in conversions], float)[places]


def _rate_numbers(rates: Rates, currency: str, times: NDArray[np.datetime64]) -> NDArray[Any]:
    """Return how often the currency's rate had changed by each time."""
    changes = np.array([frame_time(moment) for moment in rates.changes(currency)], "datetime64[us]")
    return changes.searchsorted(times, "right")
