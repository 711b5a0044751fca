"""Laying a trade's fills and funding over what was reported about it. Nothing here touches the database."""

from decimal import Decimal

from memory.amounts import money, plain, rounded, total
from memory.executions.position import Position
from memory.instruments import format_1
from memory.instruments.instrument import Basis
from memory.instruments.overrides import setting_for
from memory.journal.discrepancies import WORTH_SHOWING
from memory.journal.origin import FillEvidence
from memory.journal.trade import NO_FEES, SEALING_TIME, check_outcome, conclude, identify, no_multiplier
from memory.models import AccountSettings, Trade
from memory.words import DecisionType, Direction, Market, OptionEvent, Status

_PRICE_PLACES = 12
VENUE_STANDS = "The venue's gross P&L"
_ENDINGS: dict[str, str] = {
    OptionEvent.EXPIRY: "It expired.",
    OptionEvent.EXERCISE: "It was exercised. What that bought or sold is a trade of its own.",
    OptionEvent.ASSIGNMENT: "It was assigned. What that bought or sold is a trade of its own.",
}


def begun_by(position: Position) -> Trade:
    """A trade of which only fills are known."""
    shared = {name: getattr(position, name) for name in ("symbol", "market", "mode", "currency", "session", "agent")}
    return Trade(
        key=position.trade_id, status=Status.OPEN, direction=position.direction, opened_at=position.first.at, **shared
    )


def execute(trade: Trade, position: Position | None, settings: AccountSettings) -> None:
    """A statement's close outranks the fills, and fills that are complete outrank an agent's outcome."""
    if position is None:
        if trade.status == Status.OPEN and trade.funding_paid is not None and not trade.import_id:
            trade.funding, trade.net_pnl = trade.funding_paid, -trade.funding_paid
            trade.claimed = trade.funding_claimed
        return
    trade.mismatch = _mismatch(trade, position)
    trade.market = position.market if trade.market != Market.PERP and position.market != Market.OTHER else trade.market
    trade.venue, trade.tx_hash = position.venue, position.tx_hash
    if not (trade.import_id and trade.closed_at):
        is_assumed = _size(trade, position, settings)
        trade.remarks = _remarks(trade, position, is_assumed=is_assumed)
        _enter(trade, position)
        gross = _gross(position, trade.multiplier)
        if trade.outcome_index is None or not (position.size or gross is None):
            _realise(trade, position, gross)
        else:
            check_outcome(trade)
    conclude(trade, FillEvidence(position.evidence, position.unproven, trade.mismatch))
    trade.at = trade.closed_at or position.last.at


def _size(trade: Trade, position: Position, settings: AccountSettings) -> bool:
    """Give the trade its multiplier. Returns whether that is only assumed to be 1."""
    instrument = position.instrument
    if instrument is None:
        known = position.multiplier or settings.multipliers.get(trade.symbol) or trade.multiplier
        trade.multiplier = Decimal(known) if known else format_1.implied_multiplier(trade.symbol, trade.market)
        return not (known or format_1.is_sized_in_units(trade.symbol, trade.market))
    own = setting_for(position.symbol, instrument, settings.multipliers, settings.point_values)
    own = own or settings.multipliers.get(trade.symbol)
    shown = instrument.multiplier if instrument.basis == Basis.VENUE else None
    if trade.instrument is None:
        decided = trade.multiplier
    else:
        decided = trade.instrument["multiplier"] if trade.instrument.get("basis") == Basis.CALLER else None
    stated = own or shown or position.multiplier or decided
    basis = Basis.ACCOUNT if own else Basis.CALLER if stated and not shown else instrument.basis
    multiplier = Decimal(stated) if stated else instrument.multiplier
    identify(trade, instrument.model_copy(update={"multiplier": multiplier, "basis": basis}), multiplier)
    return basis == Basis.ASSUMED


def _mismatch(trade: Trade, position: Position) -> str:
    if trade.decided_at is None or trade.import_id:
        return ""
    if trade.decision_type != DecisionType.ENTRY:
        return f"the decision was {trade.decision_type}, which opens nothing"
    if position.reversed or position.mid_position or (position.sign > 0) != (trade.direction == Direction.LONG):
        return f"they do not open the {trade.direction} that was decided"
    entered = (position.entered - (position.carried.size if position.carried else 0)) / position.split_ratio
    if trade.quantity is not None and entered > trade.quantity:
        return f"they enter {plain(entered)}, and {plain(trade.quantity)} was decided"
    return "no size was confirmed" if trade.quantity is None and trade.confirmed else ""


def _enter(trade: Trade, position: Position) -> None:
    trade.direction, trade.opened_at, trade.timed = position.direction, position.first.at, True
    trade.session = trade.session or position.session
    is_open = position.size and trade.outcome_index is None
    trade.quantity = abs(position.size) if is_open else position.entered
    value = position.cost if is_open else None if position.mid_position else position.entered_value
    trade.entry_price = None if value is None else rounded(position.price_of(value, trade.quantity), _PRICE_PLACES)
    for level in ("stop", "target", "decided_price") if position.split_ratio != 1 else ():
        if (price := getattr(trade, level)) and level not in trade.annotated:
            setattr(trade, level, rounded(price / position.split_ratio, _PRICE_PLACES))
    if trade.closed_at:
        trade.closed_at = max(trade.closed_at, trade.opened_at)


def _gross(position: Position, multiplier: Decimal | None) -> Decimal | None:
    points = position.unreported_points
    if points is None or (points and multiplier is None):
        return None
    by_price = points * (multiplier or 0)
    return total([position.venue_pnl, rounded(by_price, _PRICE_PLACES) if position.inverse else by_price])


def _realise(trade: Trade, position: Position, gross: Decimal | None) -> None:
    reported, currency = trade.net_pnl if trade.outcome_index is not None else None, trade.currency
    trade.currency, trade.fees, trade.funding = position.currency, position.fees, trade.funding_paid
    trade.net_pnl = None if gross is None else gross - total([trade.fees, trade.funding])
    trade.claimed = None if gross is None else trade.funding_claimed
    trade.other_fees = position.stored()["other_fees"]
    trade.status, trade.closed_at, trade.contradiction = Status.OPEN, None, ""
    if not position.size:
        trade.status, trade.closed_at = Status.CLOSED, position.closed_at or position.last.at
        trade.exit_price = rounded(position.price_of(position.exited_value, position.exited), _PRICE_PLACES)
    if reported is not None and trade.net_pnl is not None and abs(reported - trade.net_pnl) > WORTH_SHOWING:
        trade.remarks += [f"Its outcome reported {money(reported)} {currency}. The fills give {money(trade.net_pnl)}."]
        trade.reported_r = None

    trade.gaps = [f"a fee of {amount} {coin} has no rate" for coin, amount in sorted(trade.other_fees.items())]
    if position.fills_without_fee:
        trade.gaps += [
            NO_FEES if position.fees is None else f"{position.fills_without_fee} of its fills reported no fee"
        ]
    if gross is None:
        no_cost = position.unreported_points is None
        trade.gaps.insert(0, "its cost is unknown" if no_cost else no_multiplier(trade.symbol))


def _remarks(trade: Trade, position: Position, *, is_assumed: bool) -> list[str]:
    remarks = []
    if position.mid_position:
        remarks.append("The history starts mid-position: some of it was opened before its first recorded fill.")
    if position.gap_at:
        remarks.append(f"The venue held another size before fill {position.gap_at}, so a fill may be missing.")
    if trade.confirmed and trade.decided_at and position.first.at + SEALING_TIME < trade.decided_at:
        remarks.append("Its first fill is dated before its preview, so the confirmation came after the fact.")
    if position.reversed:
        remarks.append("Its fills went through flat to the other side.")
    if position.carried:
        remarks.append(f"It began with {plain(position.carried.size)} of dust from the trade before, at its cost.")
    if position.left:
        remarks.append(f"Its last sale left {plain(position.left.size)} of dust, whose cost is not in its P&L.")
    if position.split_ratio != 1:
        remarks.append(f"A split made each share {plain(position.split_ratio)}. Its size and prices are in new shares.")
    if position.event:
        remarks.append(_ENDINGS[position.event])
    if is_assumed and trade.multiplier and position.unreported_points:
        remarks.append("No market or multiplier was given, so its quantity was taken to count units.")
    venues = _gross(position, trade.multiplier)
    if position.venue_pnl is not None and venues is not None and position.points is not None and trade.multiplier:
        ours = position.points * trade.multiplier
        if abs(ours - venues) > (abs(ours) / 1000 if position.inverse else WORTH_SHOWING):
            difference = money(venues - ours, signed=True)
            remarks.append(f"{VENUE_STANDS} of {money(venues)} stands. Prices give {money(ours)}: {difference} apart.")
    return remarks
