"""The rows behind decision records, with amounts and times as text, and the hash of one."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from operator import itemgetter
from typing import Any

import orjson
from django.db import models
from django.db.models.functions import Cast

from memory.amounts import plain
from memory.facts.rows import CHUNK
from memory.models import DecisionEvent, Trade
from memory.models.exact import ExactDecimalField
from memory.models.raw import IsoTime, raw_chunks

Row = dict[str, Any]

# What data_hash covers.
OF_TRADES = (
    *("key", "status", "mode", "domain", "origin", "agent", "model_version", "decision_type", "decided_at", "symbol"),
    *("direction", "strategy", "session", "confidence", "reasoning", "sealed", "market_context", "references"),
    *("quantity", "entry_price", "stop", "target", "opened_at", "closed_at", "exit_price", "exit_reasoning", "lessons"),
    *("net_pnl", "currency", "r", "fees", "funding", "hold_duration", "breached", "entries"),
)
OF_EVENTS = ("key", "index", "at", "decision_type", "mode", "agent", "model_version", "strategy", "symbol", "direction")
TRADE_COLUMNS, EVENT_COLUMNS = (*OF_TRADES, "decision_index"), (*OF_EVENTS, "trade_id")

_of_trade, _of_event = itemgetter(*OF_TRADES), itemgetter(*OF_EVENTS)


def data_hash(row: Trade | DecisionEvent | Row) -> str:
    values = row if isinstance(row, dict) else vars(row)
    hashed = _of_trade(values) if "status" in values else _of_event(values)
    return hashlib.sha256(orjson.dumps(hashed, _spelt, orjson.OPT_PASSTHROUGH_DATETIME)).hexdigest()


def _spelt(value: object) -> str:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    return plain(value) if isinstance(value, Decimal) else str(value)


def spelt_row(row: Trade | DecisionEvent) -> Row:
    """Return a row that is in memory as `spelt_rows` would give it."""
    values = {name: getattr(row, name) for name in (TRADE_COLUMNS if isinstance(row, Trade) else EVENT_COLUMNS)}
    return {name: _spelt(one) if isinstance(one, datetime | Decimal) else one for name, one in values.items()}


def spelt_rows(rows: models.QuerySet[Any], names: tuple[str, ...]) -> Iterator[Row]:
    fields = [rows.model._meta.get_field(name) for name in names]
    lists = [field.name for field in fields if isinstance(field, models.JSONField)]
    for chunk in raw_chunks(rows.values_list(*map(_as_text, fields)), CHUNK):
        for values in chunk:
            row = dict(zip(names, values, strict=False))
            for name in lists:
                row[name] = orjson.loads(row[name])
            yield row


def _as_text(field: Any) -> Any:
    if isinstance(field, models.DateTimeField):
        return IsoTime(field.name)
    is_cast = isinstance(field, ExactDecimalField | models.JSONField)
    return Cast(field.name, models.TextField()) if is_cast else field.name
