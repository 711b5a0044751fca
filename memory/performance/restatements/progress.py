"""How far a trade had got by a moment. Its row cannot say, since that holds only where it is now."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from memory.amounts import ZERO, rounded, total
from memory.executions.position import Position, fill_order
from memory.executions.splits import splits_of
from memory.facts.rows import Rows
from memory.models import CashMovement, Fill, Trade

_OF_FILLS = (
    *("key", "trade_id", "at", "sequence", "side", "quantity", "price", "fee_value"),
    *("money_so_far", "points_so_far"),
)
_PLACES = 12


@dataclass
class Progress:
    steps: dict[str, Any] = field(default_factory=dict)  # what each fill, payment and split said, by its name
    net: Decimal | None = None  # realised by those steps
    has_later_steps: bool = False


def progress_of(rows: Rows, trades: list[Trade], until: dict[str, datetime]) -> dict[str, Progress]:
    """`until` has each trade's moment. It takes a few queries for a chunk of trades."""
    filled = [trade.key for trade in trades if trade.position]
    funded = [trade.key for trade in trades if trade.funding_paid is not None]
    fills, payments = defaultdict(list), defaultdict(list)
    for fill in rows.select(Fill, _OF_FILLS, trade_id__in=filled, voided=False) if filled else ():
        fills[fill.trade_id].append(fill)
    for payment in rows.select(CashMovement, trade_id__in=funded, voided=False) if funded else ():
        payments[payment.trade_id].append(payment)
    return {one.key: _progress(rows, one, fills[one.key], payments[one.key], until[one.key]) for one in trades}


def _progress(rows: Rows, trade: Trade, fills: list[Fill], payments: list[CashMovement], until: datetime) -> Progress:
    paid = {f"funding {one.key}": one.amount for one in payments if one.at <= until}
    found = Progress(dict(paid), total(paid.values()) if paid else None, len(paid) < len(payments))
    if not trade.position:
        return found
    position = Position.model_validate(trade.position)
    if position.first.at > until:
        return found
    for split in splits_of(rows, position.instrument_id, position.mode):
        if split.at > until:
            found.has_later_steps = True
        elif split.at > position.first.at:
            found.steps[f"split {split.split_id}"] = (split.at, split.new, split.old)
    if position.carried:
        found.steps["dust from the trade before"] = position.carried
    traded: Decimal | None = ZERO
    if position.split:
        # The fill that opened it is filed under the trade that it closed.
        opening = rows.require(Fill, position.first.fill_id)
        traded = -rounded((opening.fee_value or ZERO) * position.split / opening.quantity, _PLACES)
        found.steps[f"fill {opening.key}"] = (opening.at, opening.side, position.split, opening.price, traded)
    for fill in sorted(fills, key=lambda one: fill_order(one.at, one.sequence or ZERO, one.key)):
        if fill.at <= until:
            traded = _realised_by(fill, trade)
            found.steps[f"fill {fill.key}"] = (fill.at, fill.side, fill.quantity, fill.price, traded)
    found.net = None if traded is None else total([found.net, traded])
    return found


def _realised_by(fill: Fill, trade: Trade) -> Decimal | None:
    if fill.points_so_far and trade.multiplier is None:
        return None
    return fill.money_so_far + fill.points_so_far * (trade.multiplier or ZERO)


def causes_between(before: Progress, now: Progress) -> list[str]:
    return [
        *(f"{name} was added" for name in now.steps if name not in before.steps),
        *(f"{name} was taken out" for name in before.steps if name not in now.steps),
        *(f"{name} counts differently" for name, said in now.steps.items() if before.steps.get(name, said) != said),
    ]
