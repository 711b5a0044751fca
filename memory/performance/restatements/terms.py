"""The settings and rates under which unchanged trades give other figures."""

from decimal import Decimal

from memory.currencies.facts import recorded_quotes
from memory.currencies.rates import Rates
from memory.currencies.sums import ConvertedSum
from memory.models import AccountSettings, Rate
from memory.performance.conversion import converted_at, recorded_rates
from memory.performance.restatements.restatement import Restatement, Tellings, differences, moved
from memory.performance.totals import totals
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection
from memory.words import Mode

# A multiplier shows in the trades that it prices.
_SETTINGS = ("starting_balance", "currency", "timezone", "dollar_coins_apart")


def restated_settings(tellings: Tellings) -> list[Restatement]:
    before = tellings.earlier.get(AccountSettings, AccountSettings.KEY)
    if before is None:
        return []
    now = tellings.later.require(AccountSettings, AccountSettings.KEY)
    changes = differences(before, now, _SETTINGS)
    return [Restatement("setting", name, "changed", {name: pair}) for name, pair in changes.items()]


def have_rates_changed(tellings: Tellings, since: int) -> bool:
    return Rate.objects.filter(account=tellings.account, valid_from__gt=since, at__lte=tellings.moment).exists()


def restated_rates(tellings: Tellings) -> list[Restatement]:
    """Convert the money of the view at the rates of both tellings. A rate that only a later trade uses is no change."""
    found = []
    quotes = recorded_quotes(Rate.objects.as_of(tellings.now).filter(account=tellings.account))
    for mode in Mode.values:
        selection = Selection.of(tellings.account, Filters.parse({"domain": ALL, "mode": mode}), tellings.then)
        old, new = recorded_rates(selection), Rates(quotes, selection.settings)
        for currency in sorted({*totals(selection).net, *(one.currency for one in selection.cash())}):
            own = selection.having(currency=currency)
            net = _apart(converted_at(own, old), converted_at(own, new))
            cash = _apart(_cash_at(own, old), _cash_at(own, new))
            if net or cash:
                found.append(Restatement("rate", currency, "changed", mode=mode, net=net, cash=cash))
    return found


def _cash_at(selection: Selection, rates: Rates) -> ConvertedSum:
    found = ConvertedSum(selection.settings.currency)
    for one in selection.cash():
        found.add(one.amount, one.currency, rates.at(one.currency, one.at))
    return found


def _apart(before: ConvertedSum, now: ConvertedSum) -> dict[str, Decimal]:
    return moved({before.currency: before.net}, {now.currency: now.net})
