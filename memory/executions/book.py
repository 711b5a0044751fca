"""Netting fills into positions, at average cost. Nothing here touches the database."""

from collections.abc import Callable
from decimal import Decimal

from memory.amounts import ZERO, total
from memory.executions.position import DUST_SHARE, KEPT_EVERY, Dust, Place, Position
from memory.executions.splits import Split
from memory.instruments.instrument import Kind
from memory.models import Fill
from memory.words import Direction, FillAction, Market, Side


class Book:
    """Takes fills in order. With an `owner` they make that one trade, and otherwise one from flat to flat."""

    def __init__(
        self,
        owner: str = "",
        resume: Position | None = None,
        dust: Dust | None = None,
        splits_of: Callable[[Position], list[Split]] = lambda position: [],
    ) -> None:
        """`dust` is what the position before the first one left."""
        self.owner, self.dust, self.splits_of = owner, dust, splits_of
        self.positions = [resume] if resume else []

    def take(self, fill: Fill) -> Fill:
        """Return a copy of the fill, with the fields that netting decides."""
        sign, quantity = _change(fill)
        position = self.positions[-1] if self.positions else None
        if position:
            position.go_through(self.splits_of(position), fill.at)
            position.reopened |= not position.size and bool(self.owner or (position.left and sign < 0))
        # One order may close in several fills, so a sale of the dust belongs to the trade that left it.
        if position and position.left and (sign < 0 or self.owner):
            position.take_back_dust(fill, is_sale=sign < 0)
        if position is None or not (position.size or self.owner):
            position = self._begin(fill, sign, quantity, position.left if position else self.dust)
        elif not (self.owner or fill.inferred) and _start_position(fill) not in (None, position.size):
            position.gap_at = position.gap_at or fill.key
        if fill.event:
            sign, quantity = _ending(position, fill, sign, quantity)

        had = position.size
        closing = min(quantity, abs(had)) if had * sign < 0 else ZERO
        splits = 0 < closing < quantity and not self.owner
        position.charge(fill, ZERO, closing / quantity if splits else Decimal(1))
        if closing:
            position.reduce(fill, closing)
        if splits:
            return _allocated(fill, position, FillAction.FLIP, self.take_rest(fill, quantity - closing).trade_id)
        if closing < quantity:
            _enter(position, fill, sign, quantity - closing)
        elif _leaves_dust(fill):
            position.close_if_dust(fill)
        is_first = position.carried is not None and position.first.fill_id == fill.key
        return _allocated(fill, position, _action(ZERO if is_first else had, position.size))

    def take_rest(self, fill: Fill, rest: Decimal) -> Position:
        """Open a trade with what is left of a fill that closed another."""
        sign, quantity = _change(fill)
        position = self._open(fill, _only_side(fill) or sign)
        position.split = rest
        position.charge(fill, (quantity - rest) / quantity, Decimal(1))
        _enter(position, fill, sign, rest)
        return position

    def _begin(self, fill: Fill, sign: int, quantity: Decimal, dust: Dust | None) -> Position:
        held = _start_position(fill)
        if dust and held != 0 and (held or dust.size) < dust.size + quantity * DUST_SHARE:
            position = self._open(fill, sign)
            position.carry(dust)
            return position
        # The size is the whole account's. Of one trade among several it tells only that a fill is an exit.
        if self.owner and (fill.owner or not held or held * sign > 0):
            held = None
        # A fill that realises something must have had something to close.
        if held is None and (fill.realized_pnl or fill.event):
            held = -sign * quantity
        if not held:
            return self._open(fill, _only_side(fill) or sign)
        is_overrun = held * sign < 0 and abs(held) < quantity
        position = self._open(fill, 1 if held > 0 else -1, f"fill:{fill.key}:before" if is_overrun else "")
        position.inherit(held, fill)
        return position

    def _open(self, fill: Fill, sign: int, trade_id: str = "") -> Position:
        shared = {name: getattr(fill, name) for name in ("symbol", "market", "mode", "currency", "session", "agent")}
        place, is_inverse = Place.of(fill), bool(fill.instrument and fill.instrument.get("inverse"))
        trade_id = self.owner or trade_id or fill.linked or f"fill:{fill.key}"
        self.positions.append(
            Position(trade_id=trade_id, sign=sign, first=place, last=place, inverse=is_inverse, **shared)
        )
        return self.positions[-1]


def _allocated(fill: Fill, position: Position, action: FillAction, next_id: str = "") -> Fill:
    points, money = position.unreported_points or ZERO, total([position.venue_pnl, -(position.fees or ZERO)])
    is_kept = position.fill_count % KEPT_EVERY == 0 and not next_id
    return fill.replaced(
        trade_id=position.trade_id,
        action=action,
        next_trade_id=next_id,
        points_so_far=points,
        money_so_far=money,
        position_so_far=position.stored() if is_kept else None,
    )


def _enter(position: Position, fill: Fill, sign: int, quantity: Decimal) -> None:
    if _only_side(fill) in (0, sign) or (fill.only_closes and position.size):
        position.add(fill, quantity, sign)
    else:
        # There is no going short on spot, or long on a hedge's short side. It closes what we never saw opened.
        position.inherit(-sign * quantity, fill)
        position.reduce(fill, quantity)


def _ending(position: Position, fill: Fill, sign: int, quantity: Decimal) -> tuple[int, Decimal]:
    """An expiry, an exercise or an assignment closes what is held, whatever side it names, and opens nothing."""
    if not position.size:
        position.inherit(-sign * quantity, fill)
    if quantity > abs(position.size):
        position.gap_at = position.gap_at or fill.key
    return -1 if position.size > 0 else 1, min(quantity, abs(position.size))


def _leaves_dust(fill: Fill) -> bool:
    """Release 0.1.0 had no such rule, so its fills close a position only when nothing is left."""
    if fill.instrument is None:
        return False
    return fill.market == Market.SPOT or (fill.market == Market.OTHER and fill.instrument["kind"] == Kind.CRYPTO)


def _change(fill: Fill) -> tuple[int, Decimal]:
    sign = 1 if fill.side == Side.BUY else -1
    return sign, fill.quantity - sign * (fill.fee_quantity or ZERO)


def _only_side(fill: Fill) -> int:
    """The one sign that its position can have, or 0."""
    if fill.position_side:
        return 1 if fill.position_side == Direction.LONG else -1
    if fill.market == Market.SPOT:
        return 1
    if fill.only_closes:
        return 1 if fill.side == Side.SELL else -1
    return 0


def _start_position(fill: Fill) -> Decimal | None:
    held: Decimal | None = fill.start_position
    return abs(held) * _only_side(fill) if held and fill.position_side else held


def _action(before: Decimal, after: Decimal) -> FillAction:
    if before * after < 0:
        return FillAction.FLIP
    if not after:
        return FillAction.CLOSE
    return FillAction.OPEN if not before else FillAction.ADD if abs(after) > abs(before) else FillAction.REDUCE
