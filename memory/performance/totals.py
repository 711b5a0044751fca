"""Exact totals, one for each currency."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.db.models import Count, QuerySet

from memory.amounts import ZERO, total
from memory.journal.selection import Selection
from memory.models import Trade
from memory.models.exact import ExactSum


@dataclass
class Subtotal:
    trades: int = 0
    net: dict[str, Decimal] = field(default_factory=dict)

    def add(self, currency: str, trades: int, net: Decimal | None) -> None:
        self.trades += trades
        if net is not None:
            self.net[currency] = net


def subtotal(rows: QuerySet[Any], field: str = "net_pnl") -> Subtotal:
    result = Subtotal()
    for row in rows.order_by("currency").values_list("currency").annotate(n=Count("*"), net=ExactSum(field)):
        result.add(*row)
    return result


def left_out(selection: Selection) -> dict[str, Subtotal]:
    """By domain, the trades that the selection's domain hides."""
    by_domain: dict[str, Subtotal] = defaultdict(Subtotal)
    groups = selection.left_out().order_by("domain", "currency").values_list("domain", "currency")
    for domain, *row in groups.annotate(n=Count("*"), net=ExactSum("net_pnl")):
        by_domain[domain].add(*row)
    return dict(by_domain)


@dataclass(frozen=True)
class Costs:
    """Net = gross − fees − funding paid. A cost that no trade reported is None, not zero."""

    net: Decimal
    fees: Decimal | None
    funding: Decimal | None
    without_fees: int = 0

    @property
    def gross(self) -> Decimal:
        return self.net + (self.fees or ZERO) + (self.funding or ZERO)


def costs(trades: QuerySet[Trade], received: Decimal | None) -> Costs:
    """`received` is funding that belongs to no trade."""
    sums = trades.filter(net_pnl__isnull=False).aggregate(
        net=ExactSum("net_pnl"), paid=ExactSum("fees"), carry=ExactSum("funding"), silent=Count("*") - Count("fees")
    )
    funding = sums["carry"] if received is None else total([sums["carry"], received.copy_negate()])
    return Costs(total([sums["net"], received]), sums["paid"], funding, sums["silent"])
