"""A trade that is told after its close becomes the same two facts as any other: a decision and an outcome."""

import secrets
from datetime import datetime
from typing import Any

from memory import sessions
from memory.errors import Conflict, Invalid, quoted
from memory.instruments.matching import is_same_instrument
from memory.journal.requests import Decision, MarketContext, Outcome, Remembrance
from memory.journal.setups import setup_of
from memory.models import Trade
from memory.words import Market

# What a recorded decision already says, so a later telling cannot change it.
_OF_THE_ENTRY = {
    *("strategy_name", "market_context", "entry_price", "context_regime", "context_atr_d1", "confidence"),
    *("entry_timestamp", "lot_size", "stop", "session", "run"),
}


def new_id() -> str:
    return f"owm-{secrets.token_hex(6)}"


def times(told: Remembrance, now: datetime) -> tuple[datetime | None, datetime]:
    """The entry, if it is known, and the exit. `timestamp` is whichever of them is missing."""
    entered, closed, other = told.entry_timestamp, told.exit_timestamp, told.timestamp
    if closed is None:
        closed = other if other and not (entered and other <= entered) else max(now, entered or now)
    elif entered is None and other and other < closed:
        entered = other
    if entered and told.exit_timestamp and closed <= entered:
        message = "exit_timestamp must be after entry_timestamp."
        raise Invalid(message, field="exit_timestamp", code="exit_before_entry")
    return entered, closed


def decision_in(told: Remembrance, entered: datetime | None, closed: datetime) -> Decision:
    stated: dict[str, Any] = {
        "price": told.entry_price,
        "description": told.market_context,
        "session": told.session,
        "regime": told.context_regime,
        "atr": told.context_atr_d1,
    }
    context = {name: value for name, value in stated.items() if value is not None}
    if session := told.session or setup_of(context).session or (entered and sessions.session_at(entered)):
        context["session"] = session
    # Its fields are checked already, and unlike a decision it may lack a confidence and a reason.
    return Decision.model_construct(
        **{name: getattr(told, name) for name in ("symbol", "direction", "confidence", "stop", "market", "mode")},
        timestamp=entered or closed,
        lot_size=told.lot_size or None,
        strategy=told.strategy_name,
        reasoning=told.market_context,
        market_context=MarketContext.parse(context),
        sources=told.sources,
        recall_ids=told.recall_ids,
        run=told.run,
        executed=True,
    )


def outcome_in(told: Remembrance, trade_id: str, *, closes: Trade | None = None) -> Outcome:
    """`closes` is the trade, if it was recorded before."""
    is_same_thing = closes and is_same_instrument((closes.symbol, closes.market), (told.symbol, Market.OTHER))
    if closes and not (is_same_thing and closes.direction == told.direction):
        recorded = f"a {closes.direction} in {closes.symbol}"
        raise Conflict(f"Trade {quoted(trade_id)} is {recorded}. Use a new trade_id.", field="trade_id")
    if closes and "mode" in told.model_fields_set and closes.mode != told.mode:
        raise Conflict(f"Trade {quoted(trade_id)} is a {closes.mode} trade. Use a new trade_id.", field="trade_id")
    result = {name: getattr(told, name) for name in ("exit_price", "pnl", "pnl_r", "max_adverse_excursion")}
    result |= {"trade_id": trade_id, "lessons": told.reflection}
    if closes:
        is_later = told.timestamp and told.timestamp > closes.opened_at
        result["exit_timestamp"] = told.exit_timestamp or (told.timestamp if is_later else None)
    return Outcome.parse(result)


def kept_beside(told: Remembrance) -> dict[str, Any]:
    """What it says of an entry that was already recorded."""
    said = {name: getattr(told, name) for name in sorted(_OF_THE_ENTRY & told.model_fields_set)}
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in said.items()}
