"""Decision records: each trade and decision event with its context, as plain JSON values."""

import hashlib
import heapq
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from itertools import islice
from math import isinf
from typing import Annotated, Any

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce
from pydantic import Field

from audit import ledger
from audit.proofs.entry import Entry, stamp
from memory.amounts import plain
from memory.facts.rows import CHUNK, chunks
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.journal.selection import ALL, AnyDomain, Filters, Selection
from memory.models import Account, DecisionEvent, Trade
from memory.words import Status

Record = dict[str, Any]

# What data_hash covers.
HASHED = (
    *("key", "status", "mode", "domain", "origin", "agent", "model_version", "decision_type", "decided_at", "symbol"),
    *("direction", "strategy", "session", "confidence", "reasoning", "sealed", "market_context", "references"),
    *("quantity", "entry_price", "stop", "target", "opened_at", "closed_at", "exit_price", "exit_reasoning", "lessons"),
    *("net_pnl", "currency", "r", "fees", "funding", "hold_duration", "breached", "entries"),
)
_OF_EVENTS = (
    "key",
    "index",
    "at",
    "decision_type",
    "mode",
    "agent",
    "model_version",
    "strategy",
    "symbol",
    "direction",
)
_MARKET = {"spread_points": "spread_pts"} | {
    name: name for name in ("atr_m5", "atr_h1", "atr_d1", "ema_fast_h1", "ema_slow_h1")
}
_RISK = {
    "consecutive_losses": "consec_losses",
    "cooldown_active": "cooldown_active",
    "daily_loss_pct": "risk_daily_pct",
}
_EMPTY = dict.fromkeys(HASHED)


class RecordFilters(AsOf):
    """Everything by default: refusals, voids and decision events too, in every mode and domain."""

    strategy: fields.Label | None = None
    symbol: fields.Symbol | None = None
    agent: fields.Label | None = None
    mode: fields.Mode | None = None
    domain: AnyDomain = Field("all", description="Decision events have none, and are listed only under all.")
    start: fields.DateOrTime | None = Field(
        None, description="Of the decision: a time, or a day in the account's zone."
    )
    end: fields.DateOrTime | None = Field(None, description="A time, or a day, which is included.")
    limit: Annotated[fields.Count, Field(ge=1)] | None = Field(None, description="Default: all of them.")


def _spelt(value: object) -> str:
    return plain(value) if isinstance(value, Decimal) else stamp(value) if isinstance(value, datetime) else str(value)


_encode = json.JSONEncoder(separators=(",", ":"), default=_spelt).encode


# A number that no float can hold stays text, since JSON has no infinity.
_loads = json.JSONDecoder(
    parse_constant=str, parse_float=lambda text: text if isinf(float(text)) else float(text)
).decode


def data_hash(row: Trade | DecisionEvent | dict[str, Any]) -> str:
    values = row if isinstance(row, dict) else vars(row)
    return hashlib.sha256(
        _encode([values[name] for name in (HASHED if "status" in values else _OF_EVENTS)]).encode()
    ).hexdigest()


@dataclass(frozen=True)
class Records:
    """Newest decision first, as they stood at one ledger index."""

    account: Account
    filters: RecordFilters
    index: int
    key: str | None = None

    @cached_property
    def _rows(self) -> list[QuerySet[Any, dict[str, Any]]]:
        asked, own = self.filters, {"account": self.account} | ({"key": self.key} if self.key else {})
        period = Selection(self.account, Filters.model_construct(start=asked.start, end=asked.end)).period
        wanted = {name: value for name in ("symbol", "agent", "mode") if (value := getattr(asked, name))}
        wanted |= {name.replace("at", "timestamp", 1): bound for name, bound in period.items()}
        trades = Trade.objects.as_of(self.index).filter(**own).exclude(status__in=(Status.MERGED, Status.TRANSFER))
        events = DecisionEvent.objects.as_of(self.index).filter(**own)
        if asked.strategy:
            spellings = events.values_list("strategy", flat=True).distinct()
            trades = trades.filter(strategy_key=asked.strategy.casefold())
            events = events.filter(
                strategy__in=[one for one in spellings if one.casefold() == asked.strategy.casefold()]
            )
        if asked.domain != ALL:
            trades, events = trades.filter(domain=asked.domain), events.none()
        both = (
            trades.annotate(timestamp=Coalesce("decided_at", "opened_at")).values(
                "timestamp", "decision_index", *HASHED
            ),
            events.annotate(timestamp=F("at")).values("timestamp", "trade_id", *_OF_EVENTS),
        )
        return [rows.filter(**wanted).order_by("-timestamp", "-key") for rows in both]

    def count(self) -> int:
        """Before `limit`."""
        return sum(rows.count() for rows in self._rows)

    def __iter__(self) -> Iterator[Record]:
        streams = (rows.iterator(CHUNK) for rows in self._rows)
        merged = heapq.merge(*streams, key=lambda row: row["timestamp"], reverse=True)
        for rows in chunks(islice(merged, self.filters.limit)):
            entries = self._read([_first_index(row) for row in rows])
            recalls = self._read([index for entry in entries.values() for index in entry.body.get("recalls", ())])
            for row in rows:
                entry = entries.get(_first_index(row))
                yield _record(row, entry, [recalls[index] for index in entry.body.get("recalls", ())] if entry else [])

    def _read(self, indexes: list[int]) -> dict[int, Entry]:
        return {entry.index: entry for part in chunks(set(indexes)) for entry in ledger.read(self.account.log_id, part)}


def _first_index(row: dict[str, Any]) -> int:
    """The entry of its decision, or else its first. A trade made of fills alone has none."""
    return int(row.get("index") or row["decision_index"] or next(iter(row["entries"]), -1))


def _number(value: Any) -> float | None:
    return None if value is None else float(value)


def _time(value: datetime | None) -> str | None:
    return value.isoformat() if value else None


def _record(row: dict[str, Any], entry: Entry | None, recalls: list[Entry]) -> Record:
    digest, is_event, body = data_hash(row), "status" not in row, entry.body if entry else {}
    row = _EMPTY | row
    context = _loads(body["content"] if is_event else row["market_context"] or "{}")
    found = _by_name(context, _loads(body.get("checks", "{}")))
    held = (row["closed_at"] - row["opened_at"]).total_seconds() / 60 if row["closed_at"] else None
    price, stop, regime = _number(row["entry_price"]), _number(row["stop"]), found.get("regime")
    return {
        "record_id": row["key"],
        "kind": "event" if is_event else "trade",
        "trade_id": (row["trade_id"] or None) if is_event else row["key"],
        "timestamp": _time(row["timestamp"]),
        "agent_id": row["agent"] or None,
        "model_version": row["model_version"] or None,
        "decision_type": row["decision_type"] or "ENTRY",
        **{
            name: row[name] or None
            for name in ("symbol", "direction", "strategy", "status", "mode", "origin", "domain")
        },
        "signal_source": row["reasoning"] or (found.get("reasoning") if is_event else None) or "",
        "confidence_score": _number(row["confidence"]),
        "sealed": row["sealed"],
        "breached": row["breached"],
        **{name: _listed(found, name) for name in ("conditions", "filters")},
        **{name: found.get(name) for name in ("indicators", "execution")},
        "market": {
            "price": found.get("price", price),
            "session": found.get("session", row["session"]),
            "regime": regime.get("regime") if isinstance(regime, dict) else regime,
            **{ours: found.get(ours, found.get(theirs)) for ours, theirs in _MARKET.items()},
        },
        "market_context": context,
        "memory": _memory(row["references"] or [], recalls, found.get("memory_context")),
        "risk": {
            "position_size": _number(row["quantity"]),
            "stop": stop,
            "target": _number(row["target"]),
            "risk_per_trade": None,
            "risk_percent": None,
            "max_loss_points": None if stop is None or price is None else float(abs(row["entry_price"] - row["stop"])),
            **{ours: found.get(ours, found.get(theirs)) for ours, theirs in _RISK.items()},
            "state": found.get("risk_state"),
            "violations": [one["message"] for one in body.get("breaches", ())],
        },
        "entry_price": price,
        "exit_price": _number(row["exit_price"]),
        "exit_timestamp": _time(row["closed_at"]),
        "exit_reason": row["exit_reasoning"] or None,
        "pnl": _number(row["net_pnl"]),
        "currency": row["currency"],
        "pnl_r": _number(row["r"]),
        "hold_duration_minutes": None
        if held is None
        else int(held if row["hold_duration"] is None else row["hold_duration"]),
        "receipt": entry and {"index": entry.index, "leaf_hash": entry.receipt.leaf_hash},
        "data_hash": digest,
    }


def _by_name(*contexts: dict[str, Any]) -> dict[str, Any]:
    """Clients nest these to different depths, and some as JSON text. The shallowest of a name wins."""
    found: dict[str, Any] = {}
    level = list(contexts)
    for _ in range(3):
        pairs = [(name.removesuffix("_json"), _opened(name, value)) for one in level for name, value in one.items()]
        found = dict(reversed(pairs)) | found
        level = [value for _, value in pairs if isinstance(value, dict)]
    return found


def _opened(name: str, value: Any) -> Any:
    if name.endswith("_json") and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return _loads(value)
    return value


def _listed(found: dict[str, Any], name: str) -> Any:
    value = found.get(name) or []
    return value.get(name, value) if isinstance(value, dict) else value


def _memory(references: list[str], recalls: list[Entry], reported: Any) -> Record:
    """What the cited recalls showed when they were made."""
    shown = [one for entry in recalls for one in entry.body["memories"]]
    episodes = [one for one in shown if one["memory_type"] == "episodic"]
    wins, losses = (sum(one.get("result") == result for one in episodes) for result in ("win", "loss"))
    return {
        "similar_trades": list(dict.fromkeys([*(one["memory_id"] for one in episodes), *references])),
        "relevant_beliefs": [one["proposition"] for one in shown if "proposition" in one],
        "recall_count": len(shown),
        "evidence_supporting_count": wins,
        "evidence_opposing_count": losses,
        "negative_ratio": losses / len(episodes) if episodes else None,
        "recall_consonance_score": None,
        "anti_resonance_applied": False,
        "suppression_recommended": False,
        "recalls": [_recall(entry) for entry in recalls],
        "reported": reported,
    }


def _recall(entry: Entry) -> Record:
    body, numbers = entry.body, ("score", "similarity", "pnl", "pnl_r")
    lists = {
        name: [one | {key: float(one[key]) for key in numbers if key in one} for one in body[name]]
        for name in ("memories", "similar_losses")
    }
    kept = {name: body[name] for name in ("recall_id", "base_rate", "methodologies", "notes")}
    return kept | lists | {"at": _time(entry.recorded_at), "query": _loads(body["query"])}
