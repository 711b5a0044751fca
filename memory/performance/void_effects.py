"""How much some transactions changed the figures: the rows that each began, less those that it ended."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.db.models import Count, QuerySet

from memory.amounts import total
from memory.models import Account, CashMovement, Rate, Run, Trade
from memory.models.exact import ExactSum
from memory.words import CashKind

Amounts = dict[str, dict[str, Decimal]]  # by mode, and then by currency


@dataclass
class Effect:
    net: Amounts = field(default_factory=dict)
    cash: Amounts = field(default_factory=dict)  # deposits, withdrawals and transfers
    trades: int = 0
    scores: int = 0  # withdrawn
    rates: int = 0  # withdrawn


def effects_of(account: Account, transactions: list[int]) -> dict[int, Effect]:
    effects: dict[int, Effect] = defaultdict(Effect)
    trades = Trade.objects.filter(account=account, status__in=Trade.COUNTED)
    movements = CashMovement.objects.filter(account=account, voided=False)
    for start, mode, currency, amount, count in _changes(trades, "net_pnl", transactions):
        _add(effects[start].net, mode, currency, amount)
        effects[start].trades += count
    # Funding in a position is already in its trade's net.
    loose = movements.filter(kind=CashKind.FUNDING, trade_id="")
    for start, mode, currency, amount, _ in _changes(loose, "amount", transactions):
        _add(effects[start].net, mode, currency, amount)
    for start, mode, currency, amount, _ in _changes(movements.exclude(kind=CashKind.FUNDING), "amount", transactions):
        _add(effects[start].cash, mode, currency, amount)
    return {start: effects[start] for start in transactions}


def effect_of_candles(account: Account, transaction: int) -> Effect:
    begun = {"account": account, "valid_from": transaction}
    scores, rates = Run.objects.filter(**begun, stale=True), Rate.objects.filter(**begun, voided=True)
    return Effect(scores=scores.count(), rates=rates.count())


def _changes(rows: QuerySet[Any], amount: str, transactions: list[int]) -> Iterator[tuple[int, str, str, Decimal, int]]:
    for edge, sign in (("valid_from", 1), ("valid_to", -1)):
        groups = rows.filter(**{f"{edge}__in": transactions}).order_by().values_list(edge, "mode", "currency")
        for start, mode, currency, summed, count in groups.annotate(summed=ExactSum(amount), n=Count("*")):
            change = total([summed])
            yield start, mode, currency, change if sign > 0 else change.copy_negate(), sign * count


def _add(amounts: Amounts, mode: str, currency: str, change: Decimal) -> None:
    """An amount that comes to nothing is dropped."""
    of_mode = amounts.setdefault(mode, {})
    if summed := total([of_mode.pop(currency, None), change]):
        of_mode[currency] = summed
    if not of_mode:
        del amounts[mode]
