"""Context that was derived from candles, and how it is laid under what was said of a trade. Pure."""

from decimal import Decimal
from typing import Any

from audit.proofs.entry import stamp
from memory.facts.base import Amount, Fact, Moment, Part
from memory.journal.atr_bands import atr_band
from memory.models import Trade

FIELDS = ("atr", "volatility", "trend", "regime")


class Context(Part):
    symbol: str  # it holds while the trade has this symbol and time of entry
    entered_at: Moment
    atr: Amount
    volatility: str
    trend: str
    regime: str
    candles: str  # the symbol that they are stored under
    seconds: int
    days: int  # of unbroken history
    since: Moment  # the end of the first candle that was used


_KEPT = tuple(Context.model_fields)


class ContextDerived(Fact):
    KIND = "context.derived"

    method: str
    trades: dict[str, Context]
    withdrawn: list[str]  # trades of which the candles no longer tell


def context_of(trade: Trade) -> Context | None:
    """Return what the candles showed, if that was for the entry as it is now."""
    kept = _still_holding(trade)
    return Context.model_validate({name: kept[name] for name in _KEPT}) if kept else None


def _still_holding(trade: Trade) -> dict[str, Any] | None:
    kept: dict[str, Any] | None = trade.from_candles
    if not kept or not trade.timed or trade.dated:
        return None
    return kept if (kept["symbol"], kept["entered_at"]) == (trade.symbol, stamp(trade.opened_at)) else None


def said(trade: Trade, field: str) -> str:
    """Return a label, unless it was derived."""
    return "" if field in trade.derived_fields else getattr(trade, field)


def fill_context(trade: Trade) -> None:
    """Give the fields that nobody stated their derived values, and take back those that no longer hold."""
    for field in trade.derived_fields:
        setattr(trade, field, None if field == "atr" else "")
    trade.derived = ""
    if kept := _still_holding(trade):
        context = kept | {"atr": Decimal(kept["atr"])}
        lacking = [field for field in FIELDS if context[field] and not getattr(trade, field)]
        if "regime" in lacking and trade.trend not in ("", context["trend"]):
            lacking.remove("regime")  # it names a direction, which would contradict the stated trend
        for field in lacking:
            setattr(trade, field, context[field])
        trade.derived = " ".join(lacking)
    trade.atr_band = atr_band(trade.atr)
