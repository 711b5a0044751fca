"""Trades as CSV."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from decimal import Decimal

from django.db.models import QuerySet

from memory.amounts import plain
from memory.evaluation.states import Outcomes, OutcomeState
from memory.facts.rows import chunks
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
_LATER_COLUMNS = ("run", "outcome", "frameworks", "outcome_value", "outcome_caveat")


def trades_as_csv(trades: QuerySet[Trade], outcomes: Outcomes, zone: tzinfo, fault: str) -> Iterator[str]:
    """An account that has failed a check gets one more column, which says what was found."""
    heading, warning = (["account_fault"], [as_text(fault)]) if fault else ([], [])
    rows = (row + warning for row in _rows(trades, outcomes, zone))
    return csv_parts([*COLUMNS, *_FUNDING_COLUMNS, *_LATER_COLUMNS, *heading], rows)


def _rows(trades: QuerySet[Trade], outcomes: Outcomes, zone: tzinfo) -> Iterator[list[str]]:
    for some in chunks(trades.iterator(1000)):
        states = outcomes.of(some)
        for trade in some:
            yield _row(trade, states[trade.key], zone)


def _row(trade: Trade, outcome: OutcomeState, zone: tzinfo) -> list[str]:
    received = None if trade.funding is None else trade.funding.copy_negate()
    values = (*(getattr(trade, name) for name in COLUMNS), trade.funding, received, trade.run)
    frameworks = [framework["name"] for framework in trade.frameworks]
    score = (Decimal(str(outcome.run.value)), outcome.reason) if outcome.run else (None, None)
    return [_cell(value, zone) for value in (*values, outcome.label, frameworks, *score)]


def _cell(value: object, zone: tzinfo) -> str:
    if isinstance(value, Decimal):
        return plain(value)
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(timespec="seconds")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return as_text("; ".join(value) if isinstance(value, list) else str(value or ""))
