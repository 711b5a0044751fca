"""Trades as CSV."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from decimal import Decimal

from django.db.models import QuerySet

from memory.amounts import plain
from memory.inputs.spreadsheets import as_text, csv_parts
from memory.models import Trade

COLUMNS = [
    *("trade_id", "status", "opened_at", "closed_at", "symbol", "direction", "quantity", "entry_price", "exit_price"),
    *("stop", "target", "fees", "funding", "net_pnl", "currency", "r", "result", "strategy", "session", "confidence"),
    *("sealed", "breached", "agent", "model_version", "market", "mode", "origin", "domain"),
    *("reasoning", "exit_reasoning", "lessons", "comment", "tags", "gaps"),
]
# `funding` is what was paid, and pages show what was received. These two headings say which sign is which.
_FUNDING_COLUMNS = ("funding_paid", "funding_received")


def trades_as_csv(trades: QuerySet[Trade], zone: tzinfo, fault: str) -> Iterator[str]:
    """An account that has failed a check gets one more column, which says what was found."""
    heading, warning = (["account_fault"], [as_text(fault)]) if fault else ([], [])
    rows = (_row(trade, zone) + warning for trade in trades.iterator(1000))
    return csv_parts([*COLUMNS, *_FUNDING_COLUMNS, "run", *heading], rows)


def _row(trade: Trade, zone: tzinfo) -> list[str]:
    received = None if trade.funding is None else trade.funding.copy_negate()
    values = (*(getattr(trade, name) for name in COLUMNS), trade.funding, received, trade.run)
    return [_cell(value, zone) for value in values]


def _cell(value: object, zone: tzinfo) -> str:
    if isinstance(value, Decimal):
        return plain(value)
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(timespec="seconds")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return as_text("; ".join(value) if isinstance(value, list) else str(value or ""))
