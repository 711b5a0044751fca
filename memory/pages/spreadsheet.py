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


def trades_as_csv(trades: QuerySet[Trade], zone: tzinfo) -> Iterator[str]:
    return csv_parts(
        COLUMNS, ([_cell(getattr(trade, name), zone) for name in COLUMNS] for trade in trades.iterator(1000))
    )


def _cell(value: object, zone: tzinfo) -> str:
    if isinstance(value, Decimal):
        return plain(value)
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(timespec="seconds")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return as_text("; ".join(value) if isinstance(value, list) else str(value or ""))
