"""Exact totals, one for each currency."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.db.models import Count, QuerySet

from memory.amounts import ZERO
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
