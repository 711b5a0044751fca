"""Labels that a trade is broken down by: a journal's words for its setup, and how long it was held. Pure."""

from bisect import bisect_right
from decimal import Decimal
from typing import Any

from memory import sessions
from memory.amounts import plain
from memory.inputs import fields
from memory.models import Trade
from memory.words import HoldBand

SETUP_LABELS = ("fib", "pd", "narrative")
_BANDS = tuple(HoldBand.values)
# The minutes at which each band ends, but for the last.
_BAND_ENDS = (5, 30, 2 * 60, 8 * 60, 24 * 60, 7 * 24 * 60)
_JOURNAL_SESSIONS = {name.lower(): name for name in sessions.OF_JOURNALS}


def label_setup(trade: Trade, context: dict[str, Any]) -> None:
    trade.journal_session = _JOURNAL_SESSIONS.get(_label(context.get("session")).lower(), "")
    for name in SETUP_LABELS:
        setattr(trade, name, _label(context.get(name)))


def _label(value: Any) -> str:
    """Return what a filter can ask for: one short line. A journal writes N/A where it has nothing."""
    if value is None:
        return ""
    if isinstance(value, list):
        value = ", ".join(filter(None, map(_label, value)))
    elif type(value) in (int, float):
        value = plain(Decimal(str(value)))
    if not isinstance(value, str):
        return ""
    text = fields.as_label(value)
    return "" if text.upper() == "N/A" else text


def hold_band(trade: Trade) -> str:
    """Go by the hold that was reported, or else by the times. Without either there is no band."""
    if trade.closed_at and trade.hold_duration is not None:
        minutes = float(trade.hold_duration)
    elif (held := trade.held) is not None:
        minutes = held.total_seconds() / 60
    else:
        return ""
    return _BANDS[bisect_right(_BAND_ENDS, minutes)]
