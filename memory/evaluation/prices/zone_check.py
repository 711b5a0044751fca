"""Noticing that trades and candles were imported on different clocks."""

from collections import Counter, defaultdict

from memory.amounts import ZERO
from memory.evaluation.prices.reading import Prices
from memory.models import Account, Trade

SAMPLE = 150
_SHIFTS = range(-14, 15)
_FEWEST = 3


def zone_warnings(account: Account, import_id: str | None = None) -> list[str]:
    """For each import whose entry prices miss their candles, but fit them some whole hours away."""
    prices, by_import = Prices(account), defaultdict(list)
    imported = Trade.objects.current().filter(account=account, status__in=Trade.COUNTED).exclude(import_id="")
    imported = imported.filter(import_id=import_id) if import_id else imported
    priced = [symbol for symbol in imported.values_list("symbol", flat=True).distinct() if prices.series(symbol)]
    for trade in imported.filter(symbol__in=priced).values_list(
        "import_id", "symbol", "opened_at", "entry_price", named=True
    ):
        by_import[trade.import_id].append(trade)

    warnings = []
    for name, entries in sorted(by_import.items()):
        sample = entries[:: len(entries) // SAMPLE + 1]
        verdicts = [prices.has_traded_at(one.symbol, one.opened_at, one.entry_price or ZERO, _SHIFTS) for one in sample]
        checked = sum(map(bool, verdicts))
        fits = Counter(shift for verdict in verdicts for shift, fit in verdict.items() if fit)
        best = max(_SHIFTS, key=lambda shift: (fits[shift], -abs(shift)))
        # Under a wrong fixed offset, daylight saving splits the fits between two shifts.
        if checked >= _FEWEST and fits[best] >= 0.6 * checked and fits[best] - fits[0] >= 0.25 * checked:
            hours = f"{abs(best)} hour{'s' * (abs(best) > 1)} {'later' if best > 0 else 'earlier'}"
            warnings.append(
                f"The time zone of import {name}, or of its candles, looks wrong. Of {checked} entry prices, "
                f"{fits[0]} lie in their candles, and {fits[best]} would if the trades were {hours}. "
                "Void the wrong one and import it again."
            )
    return warnings
