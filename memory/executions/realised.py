"""When a position realised its money. Its row holds only the total, dated by its last fill."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import Max

from memory.amounts import EXACT, ZERO, total
from memory.executions.position import fill_order
from memory.facts.rows import Rows, chunks
from memory.models import CashMovement, Fill, Trade
from memory.words import Status

# The columns of a trade that `steps_of` reads.
STEP_FIELDS = (
    *("key", "status", "currency", "at", "opened_at", "book", "import_id", "multiplier"),
    *("net_pnl", "claimed", "funding_paid", "funding_claimed"),
)
_OF_FILLS = ("key", "trade_id", "at", "sequence", "money_so_far", "points_so_far")
_OF_PAYMENTS = ("key", "trade_id", "at", "amount", "claimed")


class Step(NamedTuple):
    at: datetime
    amount: Decimal
    currency: str
    claimed: bool = False  # funding that only an agent vouches for


def vouched_net(trade: Trade) -> Decimal:
    return EXACT.subtract(trade.net_pnl or ZERO, trade.claimed or ZERO)


def is_made_of_fills(trade: Trade) -> bool:
    return bool(trade.book) and not trade.import_id


def steps_of(
    rows: Rows, trades: Iterable[Trade], span: tuple[datetime, datetime] | None = None, whole: Container[str] = ()
) -> Iterator[tuple[Trade, list[Step]]]:
    """Yield each trade with its fills and payments, which add up to its net, or with those in [start, stop).

    It takes a few queries for every 500 trades. For the ids in `whole`, the last fill's step stands for all of the
    fills since the start, which are not read.
    """
    within = {"at__gte": span[0], "at__lt": span[1]} if span else {}
    for chunk in chunks(trade for trade in trades if trade.net_pnl is not None):
        filled = [trade for trade in chunk if is_made_of_fills(trade) and trade.key not in whole]
        fills = _by_trade(rows, Fill, _OF_FILLS, filled, within)
        payments = _by_trade(rows, CashMovement, _OF_PAYMENTS, [one for one in chunk if _pays(one)], within)
        earlier = _last_fills(rows, [one for one in filled if one.opened_at < span[0]], span[0]) if span else {}
        for trade in chunk:
            before = earlier.get(trade.key)
            if span and trade.key in whole:
                before = _last_fill(rows, trade, span[0])
            steps = _steps(trade, before, fills[trade.key], payments[trade.key])
            yield trade, [step for step in steps if step.amount and (not span or span[0] <= step.at < span[1])]


def traded_before(rows: Rows, trade: Trade, moment: datetime) -> Decimal:
    """Return what a position's fills had realised, after fees."""
    fill = _last_fill(rows, trade, moment)
    return _so_far(fill, trade) if fill else ZERO


def _pays(trade: Trade) -> bool:
    """Whether its payments count one by one. Any other trade reports its costs with its close."""
    is_open_decision = trade.status == Status.OPEN and not trade.import_id
    return trade.funding_paid is not None and (is_made_of_fills(trade) or is_open_decision)


def _steps(trade: Trade, earlier: Fill | None, fills: list[Fill], payments: list[CashMovement]) -> Iterator[Step]:
    for payment in payments:
        if trade.claimed or not payment.claimed:
            yield Step(payment.at, payment.amount, trade.currency, payment.claimed)
    traded = _so_far(earlier, trade) if earlier else ZERO
    for fill in sorted((fill for fill in fills if fill.at < trade.at), key=_order):
        yield Step(fill.at, EXACT.subtract(_so_far(fill, trade), traded), trade.currency)
        traded = _so_far(fill, trade)
    # The last fill or the close takes what is left, so the steps add up to the row exactly.
    paid = total([trade.funding_paid, trade.funding_claimed]) if _pays(trade) else ZERO
    yield Step(trade.at, EXACT.subtract(EXACT.add(vouched_net(trade), paid), traded), trade.currency)


def _so_far(fill: Fill, trade: Trade) -> Decimal:
    return EXACT.add(fill.money_so_far, EXACT.multiply(fill.points_so_far, trade.multiplier or ZERO))


def _order(fill: Fill) -> tuple[Any, ...]:
    return fill_order(fill.at, fill.sequence or ZERO, fill.key)


def _by_trade(
    rows: Rows, model: Any, fields: tuple[str, ...], trades: list[Trade], within: dict[str, datetime]
) -> dict[str, list[Any]]:
    grouped = defaultdict(list)
    keys = frozenset(trade.key for trade in trades)
    for row in rows.find(model, fields, trade_id__in=keys, voided=False, **within) if keys else ():
        grouped[row.trade_id].append(row)
    return grouped


def _last_fill(rows: Rows, trade: Trade, before: datetime) -> Fill | None:
    if before <= trade.opened_at:
        return None
    earlier: dict[str, Any] = {"trade_id": trade.key, "voided": False, "at__lt": before}
    hint = rows.stored(Fill).filter(**earlier).order_by("-at").values_list("at", flat=True).first()
    fills = rows.find(Fill, _OF_FILLS, **earlier, at__gte=hint) if hint else []
    # An earlier change in this same transaction may have taken the hinted fill away.
    return max(fills or rows.find(Fill, _OF_FILLS, **earlier), key=_order, default=None)


def _last_fills(rows: Rows, trades: list[Trade], before: datetime) -> dict[str, Fill]:
    if not trades:
        return {}
    earlier = rows.stored(Fill).filter(trade_id__in=[trade.key for trade in trades], voided=False, at__lt=before)
    times = earlier.values("trade_id").annotate(latest=Max("at")).values_list("latest", flat=True)
    return {fill.trade_id: fill for fill in sorted(earlier.filter(at__in=set(times)).only(*_OF_FILLS), key=_order)}
