"""The operations on an agent's state between sessions."""

from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db.models import Q
from pydantic import BaseModel, Field

from audit import ledger
from memory import words
from memory.evaluation.prices.marks import Marks
from memory.executions.valuation import Mark
from memory.facts.actor import Right
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.journal.backtest_runs import OnARunsClock
from memory.learning import state
from memory.learning.affective import form
from memory.learning.guidance import notes_about
from memory.learning.patterns.search import search
from memory.learning.scope import Memory
from memory.models import Trade
from memory.operations import notes
from memory.operations.base import Call, Output, Reply, operation
from memory.operations.notes import NoteRecord
from memory.operations.replies import Written, written
from memory.operations.risk import ProtocolConstraints, constraints_of, exposure_for
from memory.performance.summary import Summary
from memory.performance.trade_table import trade_ids
from memory.selection.filters import time_of

MOST_EVIDENCE = 20


class StateQuery(AsOf, OnARunsClock):
    agent_id: fields.Label | None = Field(None, description="Default: the token's agent.")
    mode: fields.Mode = words.Mode.LIVE


class OpenPosition(Output):
    trade_id: str
    symbol: str
    direction: words.Direction
    lot_size: float | None
    entry_price: float | None
    entry_time: datetime
    unrealized_pnl: float | None = Field(description="Before costs, at the last stored close after its entry.")
    priced_at: datetime | None


class Insight(BaseModel):
    """An established pattern, in all of the account's memory."""

    pattern: str
    confidence: float
    evidence: list[str] = Field(description=f"The last {MOST_EVIDENCE} of its trades at most.")
    created_at: datetime


class Performance(BaseModel):
    """Of the agent's own closed trades in memory."""

    total_trades: int
    win_rate: float | None
    avg_pnl_r: float | None
    current_streak: int = Field(description="Wins in a row, or below 0 losses.")
    sharpe_ratio: float | None
    reasons: dict[str, str] = Field(description="Why a figure is null, or rests on too little.")


class _Kept(BaseModel):
    agent_id: str
    agent_name: str
    personality: str | None
    session_id: str
    last_active: datetime
    warm_memory: dict[str, Any]
    curated_insights: list[Insight]
    risk_constraints: ProtocolConstraints
    performance: Performance


class ProtocolState(_Kept):
    active_positions: list[str]


class SessionState(Reply, _Kept):
    notes: list[NoteRecord]
    active_positions: list[OpenPosition]
    saved: dict[str, Any] = Field(description="What was last saved, whole.")
    state: ProtocolState = Field(description="The same as clients of tradememory-protocol read it.")


class SavedReply(Written):
    agent_id: str


@operation()
def load_state(call: Call, request: StateQuery) -> SessionState:
    """Start a session with this: the person's notes, open positions, limits, insights, performance and warm memory."""
    agent_id = request.agent_id or call.actor.name
    run, at = request.own_run, time_of(request, call.account.settings)
    saved = state.saved_state(call.account, call.actor, agent_id, run, at)
    memory = Memory.of(call.account, mode=request.mode, run=run, end=at, agent=saved.agent)
    trades, is_open = memory.selection.keeping_run("mode").trades(), Q(status=words.Status.OPEN)
    if at:
        trades, is_open = trades.filter(opened_at__lte=at), is_open | Q(status=words.Status.CLOSED, at__gt=at)
    still_open = sorted(trades.filter(is_open, agent=saved.agent), key=attrgetter("opened_at", "key"))
    # The last stored price, and a note that was written later, would tell a run of its future.
    marks = None if at else Marks(call.account)
    noted_by = min(memory.index, ledger.index_at(call.account.log_id, at)) if at else None
    # A client may list positions that it reports only after their close.
    listed = [one for one in saved.content.get("active_positions") or [] if isinstance(one, str)]
    known = set(trades.filter(key__in=listed[:1000]).values_list("key", flat=True))
    protocol = ProtocolState(
        agent_id=agent_id,
        agent_name=saved.content.get("agent_name") or agent_id,
        personality=saved.content.get("personality"),
        session_id=str(saved.content.get("session_id") or f"sess-{memory.now:%Y-%m-%d}-001"),
        last_active=saved.at or memory.now,
        warm_memory=saved.content.get("warm_memory") or {},
        curated_insights=_insights(memory),
        risk_constraints=constraints_of(exposure_for(call, request), agent=saved.agent, mode=request.mode),
        performance=_performance(memory),
        active_positions=[trade.key for trade in still_open] + [one for one in listed if one not in known],
    )
    return SessionState.of(
        protocol,
        notes=notes.described(notes_about(call.account, None, noted_by)),
        active_positions=[_position(trade, marks) for trade in still_open],
        saved=saved.content,
        state=protocol,
        warnings=request.unknown_fields("ignored") + memory.runs_left_out,
    )


@operation(Right.PLAN)
def save_state(call: Call, request: state.SaveState) -> SavedReply:
    """End a session with this, to keep a name, a personality, a session id and warm memory for the next."""
    entry, duplicate = state.save_state(request=request, **call.writing)
    return SavedReply(**written(entry, duplicate), agent_id=entry.body["agent_id"])


def _insights(memory: Memory) -> list[Insight]:
    return [
        Insight(
            pattern=one.description,
            confidence=round(one.confidence, 4),
            evidence=trade_ids(memory.account, one.evidence.index[-MOST_EVIDENCE:]),
            created_at=one.established_at,
        )
        for one in search(memory.history).established
    ]


def _position(trade: Trade, marks: Marks | None) -> OpenPosition:
    mark = (marks and marks.of(trade)) or Mark()
    pnl, priced_at = (mark.pnl, mark.priced_at) if mark.currency == trade.currency else (None, None)
    return OpenPosition.of(
        trade, lot_size=trade.quantity, entry_time=trade.opened_at, unrealized_pnl=pnl, priced_at=priced_at
    )


def _performance(memory: Memory) -> Performance:
    summary = Summary(memory.selection)
    figures = {
        "win_rate": summary.figures.win_rate,
        "avg_pnl_r": summary.figures.average_r,
        "sharpe_ratio": summary.returns.sharpe,
    }
    return Performance(
        **{name: figure.value for name, figure in figures.items()},
        total_trades=summary.figures.closed,
        current_streak=form(memory.selection).streak,
        reasons={name: figure.reason for name, figure in figures.items() if figure.reason},
    )
