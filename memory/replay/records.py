"""Decision records: each trade and decision event with its context, as plain JSON values."""

import heapq
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from itertools import islice
from math import isinf
from operator import itemgetter
from typing import Annotated, Any

import orjson
from django.db.models import F, Min, QuerySet
from pydantic import Field

from audit import ledger
from audit.proofs.entry import Entry, leaf_hash
from memory.facts.rows import chunks
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.models import Account, DecisionEvent, Fill, Trade
from memory.models.planning import Unindexed
from memory.replay.damage import check_amounts
from memory.replay.integrity import Integrity
from memory.replay.record_rows import EVENT_COLUMNS, OF_TRADES, TRADE_COLUMNS, Row, data_hash, spelt_row, spelt_rows
from memory.selection.dating import DatedBy, moment_of
from memory.selection.filters import AnyDomain, Filters, lookups_of
from memory.words import Status

Record = dict[str, Any]

_EMPTY = dict.fromkeys(OF_TRADES)
_amounts_of = itemgetter(
    "entry_price", "stop", "target", "exit_price", "quantity", "confidence", "net_pnl", "r", "hold_duration"
)


class RecordFilters(AsOf):
    """Everything by default: refusals, voids and decision events too, in every mode and domain."""

    strategy: fields.Label | None = None
    symbol: fields.Symbol | None = None
    agent: fields.Label | None = None
    mode: fields.Mode | None = None
    domain: AnyDomain = Field("all", description="Decision events have none, and are listed only under all.")
    start: fields.DateOrTime | None = Field(None, description="A time, or a day in the account's zone.")
    end: fields.DateOrTime | None = Field(None, description="A time, or a day, which is included.")
    dated_by: DatedBy = Field("decision", description="Which moment of a trade `start` and `end` go by.")
    limit: Annotated[fields.Count, Field(ge=1)] | None = Field(None, description="Default: all of them.")


# A number that no float can hold stays text, since JSON has no infinity.
_careful = json.JSONDecoder(
    parse_constant=str, parse_float=lambda text: text if isinf(float(text)) else float(text)
).decode
_LONG_NUMBER = re.compile("[0-9][0-9]{18}")  # a pattern that starts with a plain set is searched for twice as fast

# Only an entry with checks, breaches or cited recalls adds to its trade's row, so most need no parsing. Its bytes are
# canonical: each field has one spelling, and a quote within a user's text is escaped.
_ADDS_TO_ITS_ROW = re.compile(rb's":(?:(?<=checks":)|(?<=(?:.recall|breache)s":)\[[^]])')


def _loads(text: str) -> Any:
    try:
        return _careful(text) if _LONG_NUMBER.search(text) else orjson.loads(text)
    except orjson.JSONDecodeError:
        return _careful(text)


@dataclass(frozen=True)
class Records:
    """Newest decision first, as they stood at one ledger index."""

    account: Account
    filters: RecordFilters
    index: int
    key: str | None = None

    @cached_property
    def _rows(self) -> list[QuerySet[Any]]:
        # Unchecked, since only here may the mode be left out.
        lookups = lookups_of(self.account, Filters.model_construct(**vars(self.filters)), self.account.settings)
        wanted = {name.replace("at__", "dated_at__"): value for name, value in lookups}
        own = {"account": self.account} | ({"key": self.key} if self.key else {})
        trades = Trade.objects.as_of(self.index).filter(**own).exclude(status__in=(Status.MERGED, Status.TRANSFER))
        trades = trades.alias(timestamp=moment_of("decision"), dated_at=moment_of(self.filters.dated_by)).filter(
            **wanted
        )
        events = DecisionEvent.objects.as_of(self.index).filter(**own).alias(timestamp=F("at"), dated_at=F("at"))
        if "strategy_key" in wanted:
            strategy = wanted.pop("strategy_key")
            spellings = events.values_list("strategy", flat=True).distinct()
            events = events.filter(strategy__in=[one for one in spellings if one.casefold() == strategy])
        if "domain" in wanted:
            del wanted["domain"]
            events = events.none()
        return [rows.order_by("-timestamp", "-key") for rows in (trades, events.filter(**wanted))]

    def count(self) -> int:
        """Before `limit`."""
        return sum(rows.count() for rows in self._rows)

    def check_amounts(self) -> None:
        """Call it before `fault` is read. An amount that is no number would go out as null, with a receipt."""
        check_amounts(self.account, self._rows[0])

    def __iter__(self) -> Iterator[Record]:
        trades, events = self._rows
        streams = spelt_rows(trades, TRADE_COLUMNS), spelt_rows(events, EVENT_COLUMNS)
        for rows in chunks(islice(heapq.merge(*streams, key=_timestamp, reverse=True), self.filters.limit)):
            yield from self._records(rows)

    def of(self, row: Trade | DecisionEvent) -> Record:
        return next(self._records([spelt_row(row)]))

    @cached_property
    def fault(self) -> str:
        """Any row of an account that has failed may be the edited one, so none of them gets a hash or a receipt."""
        return Integrity.of(self.account).fault

    def _records(self, rows: list[Row]) -> Iterator[Record]:
        indexes = list(map(_first_index, rows))
        fills = self._first_fills([row["key"] for row, index in zip(rows, indexes, strict=True) if index < 0])
        stored = ledger.stored_bytes(self.account.log_id, {*indexes, *fills.values()})
        events = {row["index"] for row in rows if "index" in row}
        bodies = {
            index: orjson.loads(data)["body"]
            for index, data in stored.items()
            if index in events or _ADDS_TO_ITS_ROW.search(data)
        }
        recalls = self._read([index for body in bodies.values() for index in body.get("recalls", ())])
        unproved = {"receipt": None, "data_hash": "", "account_fault": self.fault} if self.fault else None
        for row, index in zip(rows, indexes, strict=True):
            body, first = bodies.get(index, {}), index if index >= 0 else fills.get(row["key"], -1)
            receipt = {"index": first, "leaf_hash": leaf_hash(stored[first])} if first in stored else None
            cited = [recalls[index] for index in body["recalls"]] if "recalls" in body else []
            record = _record(row, body, receipt, cited)
            yield record | unproved if unproved else record

    def _first_fills(self, trade_ids: list[str]) -> dict[str, int]:
        """Return the entry of the first fill to be recorded, for each of these trades that has or had any."""
        first: dict[str, int] = {}
        if not trade_ids:
            return first
        fills = Fill.objects.filter(account=self.account).alias(began=Unindexed("valid_from"))
        for name in ("trade_id", "next_trade_id"):
            own = fills.filter(began__lte=self.index, **{f"{name}__in": trade_ids})
            for trade_id, index in own.values_list(name).annotate(Min("index")):
                first[trade_id] = min(index, first.get(trade_id, index))
        return first

    def _read(self, indexes: list[int]) -> dict[int, Entry]:
        return {entry.index: entry for part in chunks(set(indexes)) for entry in ledger.read(self.account.log_id, part)}


def _timestamp(row: Row) -> str:
    """These sort as the times do."""
    return str(row.get("at") or row["decided_at"] or row["opened_at"])


def _first_index(row: Row) -> int:
    """The entry of its decision, or else its first. A trade made of fills alone has none."""
    return int(row.get("index") or row["decision_index"] or next(iter(row["entries"]), -1))


def _number(text: str | None) -> float | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return None  # only an edit from outside puts other text here, and verify names it


def _minutes_held(row: Row, reported: float | None) -> int | None:
    if not row["closed_at"]:
        return None
    if reported is not None:
        return int(reported)
    held = datetime.fromisoformat(row["closed_at"]) - datetime.fromisoformat(row["opened_at"])
    return int(held.total_seconds() / 60)


def _record(row: Row, body: dict[str, Any], receipt: Record | None, recalls: list[Entry]) -> Record:
    """Spelt out in full, since a loop over the names would double the time of an export."""
    digest, is_event = data_hash(row), "status" not in row
    row = _EMPTY | row if is_event else row
    context = _loads(body["content"] if is_event else row["market_context"] or "{}")
    found = _by_name(context, _loads(body["checks"])) if "checks" in body else _by_name(context)
    get = found.get
    price, stop, target, exit_price, size, confidence, pnl, r, minutes = map(_number, _amounts_of(row))
    regime = get("regime")
    to_stop = None if stop is None or price is None else abs(Decimal(row["entry_price"]) - Decimal(row["stop"]))
    return {
        "record_id": row["key"],
        "kind": "event" if is_event else "trade",
        "trade_id": (row["trade_id"] or None) if is_event else row["key"],
        "timestamp": _timestamp(row),
        "agent_id": row["agent"] or None,
        "model_version": row["model_version"] or None,
        "decision_type": row["decision_type"] or "ENTRY",
        "symbol": row["symbol"] or None,
        "direction": row["direction"] or None,
        "strategy": row["strategy"] or None,
        "status": row["status"] or None,
        "mode": row["mode"] or None,
        "origin": row["origin"] or None,
        "domain": row["domain"] or None,
        "signal_source": row["reasoning"] or (get("reasoning") if is_event else None) or "",
        "confidence_score": confidence,
        "sealed": row["sealed"],
        "breached": row["breached"],
        "conditions": _listed(found, "conditions") if "conditions" in found else [],
        "filters": _listed(found, "filters") if "filters" in found else [],
        "indicators": get("indicators"),
        "execution": get("execution"),
        "market": {
            "price": get("price", price),
            "session": get("session", row["session"]),
            "regime": regime.get("regime") if isinstance(regime, dict) else regime,
            "spread_points": get("spread_points", get("spread_pts")),
            "atr_m5": get("atr_m5"),
            "atr_h1": get("atr_h1"),
            "atr_d1": get("atr_d1"),
            "ema_fast_h1": get("ema_fast_h1"),
            "ema_slow_h1": get("ema_slow_h1"),
        },
        "market_context": context,
        "memory": _memory(row["references"] or [], recalls, get("memory_context")),
        "risk": {
            "position_size": size,
            "stop": stop,
            "target": target,
            "risk_per_trade": None,
            "risk_percent": None,
            "max_loss_points": None if to_stop is None else float(to_stop),
            "consecutive_losses": get("consecutive_losses", get("consec_losses")),
            "cooldown_active": get("cooldown_active"),
            "daily_loss_pct": get("daily_loss_pct", get("risk_daily_pct")),
            "state": get("risk_state"),
            "violations": [one["message"] for one in body["breaches"]] if "breaches" in body else [],
        },
        "entry_price": price,
        "exit_price": exit_price,
        "exit_timestamp": row["closed_at"],
        "exit_reason": row["exit_reasoning"] or None,
        "pnl": pnl,
        "currency": row["currency"],
        "pnl_r": r,
        "hold_duration_minutes": _minutes_held(row, minutes),
        "receipt": receipt,
        "data_hash": digest,
    }


def _by_name(*contexts: dict[str, Any]) -> dict[str, Any]:
    """Clients nest these to different depths, and some as JSON text. The shallowest of a name wins."""
    if len(contexts) == 1 and dict not in map(type, contexts[0].values()) and "_json" not in "".join(contexts[0]):
        return contexts[0]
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
    value = found[name] or []
    return value.get(name, value) if isinstance(value, dict) else value


def _memory(references: list[str], recalls: list[Entry], reported: Any) -> Record:
    """What the cited recalls showed when they were made."""
    if not (references or recalls):
        return _NOTHING_RECALLED | {"reported": reported}
    return _recalled(references, recalls) | {"reported": reported}


def _recalled(references: list[str], recalls: list[Entry]) -> Record:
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
    }


_NOTHING_RECALLED = _recalled([], [])


def _recall(entry: Entry) -> Record:
    body, numbers = entry.body, ("score", "similarity", "pnl", "pnl_r")
    lists = {
        name: [one | {key: float(one[key]) for key in numbers if key in one} for one in body[name]]
        for name in ("memories", "similar_losses")
    }
    kept = {name: body[name] for name in ("recall_id", "base_rate", "methodologies", "notes")}
    return kept | lists | {"at": entry.recorded_at.isoformat(), "query": _loads(body["query"])}
