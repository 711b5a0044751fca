"""An account's net in a desk's currency, each close at its own last earlier rate."""

from dataclasses import replace

import numpy as np
from django.db.models import Max

from memory.currencies import ecb
from memory.currencies.par import at_par
from memory.currencies.rates import AT_PAR, Conversion
from memory.currencies.sources import Sources
from memory.currencies.sums import ConvertedSum
from memory.models import PriceBatch
from memory.performance.answers import until_results_change
from memory.performance.conversion import converted_total
from memory.performance.figures import COLUMNS, figures
from memory.performance.frames import Frame, moment_of
from memory.performance.realisations import realisations
from memory.performance.totals import totals
from memory.performance.trade_table import table_of
from memory.selection.trades import Selection


def net_in(selection: Selection, currency: str) -> ConvertedSum:
    if currency in at_par(selection.settings.currency, selection.settings):
        return replace(converted_total(selection), currency=currency)
    candles = PriceBatch.objects.filter(account=selection.account).aggregate(last=Max("valid_from"))["last"]
    return _at_unrecorded_rates(selection, currency, (ecb.edition(), candles))


@until_results_change
def _at_unrecorded_rates(selection: Selection, into: str, edition: object) -> ConvertedSum:
    """A ledger holds rates into its own currency only, so these are looked up again with each `edition` of them."""
    settings, found = selection.settings.replaced(currency=into), ConvertedSum(into)
    sources, table = Sources(selection.account, settings), table_of(selection.account)
    for currency, net in totals(selection).net.items():
        if currency in at_par(into, settings):
            found.add(net, currency, AT_PAR)
            continue
        of_currency = selection.having(currency=currency)
        trades = table.frame(np.flatnonzero(table.passing(of_currency)), *COLUMNS, "at")
        for rows in (trades, realisations(of_currency)):
            _add(found, rows, currency, sources)
    return found


def _add(found: ConvertedSum, rows: Frame, currency: str, sources: Sources) -> None:
    """All that shares a rate is added up exactly, and then converted once."""
    times, places = np.unique(rows["at"].to_numpy(), return_inverse=True)
    numbers: dict[Conversion | None, int] = {}
    of_times = [numbers.setdefault(sources.at(currency, moment_of(time)), len(numbers)) for time in times]
    conversions = list(numbers)
    for number, part in figures(rows.assign(rate=np.array(of_times, int)[places]), ["rate"]).by("rate").items():
        if currency in part.net:
            found.add(part.net[currency], currency, conversions[number])
