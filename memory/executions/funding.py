"""Attributing each funding payment to the position that was open."""

from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal

from memory.amounts import total
from memory.executions.restatement import restate
from memory.facts.rows import Rows
from memory.instruments.traded import resolved_alike
from memory.models import CashMovement, Trade
from memory.words import CashKind, Market, Status

# The comment of a payment that sums the 24 hours from its time on.
WHOLE_DAY = "The sum of a day's funding"
_A_DAY = timedelta(days=1)


def pays_funding(trade: Trade) -> bool:
    """Spot pays none, and a trade without fills reports its costs with its close, unless it is a perp."""
    return trade.market == Market.PERP or (trade.position is not None and trade.market in (Market.CFD, Market.OTHER))


def pays_alike(before: Trade, after: Trade) -> bool:
    """Whether two versions of a position take the same payments, up to the earlier of their closes."""
    for trade in (before, after):
        # Its side or its close may have moved since a payment was last looked at.
        if not trade.position or trade.position["reversed"] or trade.position["reopened"] or trade.outcome_index:
            return False
    names = ("symbol", "market", "currency", "direction", "opened_at", "merged_into")
    return all(getattr(before, name) == getattr(after, name) for name in names)


def attribute_funding(rows: Rows, symbol: str, mode: str, since: datetime) -> None:
    """Look again at the payments from `since` on, after they or the positions around them have changed."""
    of_symbol = {"symbol__in": resolved_alike(rows, symbol), "mode": mode}
    funding = {"kind": CashKind.FUNDING, **of_symbol}
    payments = rows.find(CashMovement, comment=WHOLE_DAY, at__gte=since - _A_DAY, at__lt=since, **funding)
    payments += rows.find(CashMovement, at__gte=since, **funding)
    if not payments:
        return
    since = min(since, *(one.at for one in payments))
    trades = rows.find(Trade, status=Status.OPEN, **of_symbol)
    trades += rows.find(Trade, status=Status.CLOSED, at__gte=since, **of_symbol)
    waiting = sorted(filter(pays_funding, trades), key=lambda trade: (trade.opened_at, trade.key), reverse=True)
    held: list[Trade] = []
    paid: dict[str, Decimal] = defaultdict(Decimal)
    claimed: dict[str, Decimal] = defaultdict(Decimal)
    for payment in sorted(payments, key=lambda payment: payment.at):
        while waiting and waiting[-1].opened_at <= payment.at:
            held.append(waiting.pop())
        held = [trade for trade in held if not trade.closed_at or trade.closed_at >= payment.at]
        payers = _longest_first(payment.at, held + waiting) if payment.comment == WHOLE_DAY else held
        payer = "" if payment.voided else _payer(payment, payers)
        if payer != payment.trade_id:
            paid[payment.trade_id] += payment.amount or 0
            paid[payer] -= payment.amount or 0
            if payment.claimed:
                claimed[payment.trade_id] -= payment.amount
                claimed[payer] += payment.amount
            rows.put(payment.replaced(trade_id=payer))
    for trade_id in filter(None, paid):
        draft = rows.require(Trade, trade_id)
        amount = total([draft.funding_paid, paid[trade_id]])
        # No payment is not a payment of zero.
        draft.funding_paid = amount if amount or rows.count(CashMovement, trade_id=trade_id) else None
        draft.funding_claimed = total([draft.funding_claimed, claimed[trade_id]]) or None
        restate(rows, draft)


def _longest_first(start: datetime, trades: list[Trade]) -> list[Trade]:
    """Return the trades that were open in the day from `start` on, by how much of it they took."""
    end = start + _A_DAY
    within = [trade for trade in trades if trade.opened_at < end]
    return sorted(within, key=lambda one: (max(one.opened_at, start) - min(one.closed_at or end, end), one.key))


def _payer(payment: CashMovement, held: list[Trade]) -> str:
    """The trade that it cites, or else the first on its side."""
    fitting = [
        trade.key
        for trade in sorted(held, key=lambda trade: trade.market != Market.PERP)
        if trade.currency == payment.currency and payment.position_side in ("", trade.direction)
    ]
    return payment.cites if payment.cites in fitting else next(iter(fitting), "")
