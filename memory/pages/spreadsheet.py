"""Trades as CSV that a spreadsheet opens without running anything."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from decimal import Decimal

from django.db.models import QuerySet

from memory.amounts import plain
from memory.models import Trade

COLUMNS = [
    *("trade_id", "status", "opened_at", "closed_at", "symbol", "direction", "quantity", "entry_price", "exit_price"),
    *("stop", "target", "fees", "funding", "net_pnl", "currency", "r", "result", "strategy", "session", "confidence"),
    *("sealed", "breached", "agent", "market", "mode", "origin", "domain"),
    *("reasoning", "exit_reasoning", "lessons", "comment", "tags", "gaps"),
]


def trades_as_csv(trades: QuerySet[Trade], zone: tzinfo) -> Iterator[str]:
    yield "\ufeff" + _line(COLUMNS)  # without the mark, Excel does not read UTF-8
    for trade in trades.iterator(1000):
        yield _line(_cell(getattr(trade, name), zone) for name in COLUMNS)


def _cell(value: object, zone: tzinfo) -> str:
    if isinstance(value, Decimal):
        return plain(value)
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(timespec="seconds")
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = "; ".join(value) if isinstance(value, list) else str(value or "")
    return f"'{text}" if text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(("=", "+", "-", "@")) else text


def _line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    # Every cell is quoted, or a semicolon in a text would start a new cell where that is the separator.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()
