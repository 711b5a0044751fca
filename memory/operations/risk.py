from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from memory import sessions
from memory.inputs import fields
from memory.inputs.schema import Request
from memory.journal.exposure import Exposure
from memory.operations.base import Call, operation
from memory.risk.limits import strictest
from memory.words import Mode


class ConstraintsQuery(Request):
    agent_id: fields.Label | None = Field(None, description="Default: the token's agent.")
    symbol: fields.Symbol | None = Field(None, description="Adds the limits that are narrowed to this symbol.")
    strategy: fields.Label | None = Field(None, description="No effect: every strategy's limits are returned.")
    recalculate: bool = Field(False, description="No effect: the reply is always current.")


class SessionConstraints(BaseModel):
    max_lot_size: float | None
    max_trades_per_session: int | None


class StrategyConstraints(BaseModel):
    max_lot_size: float | None
    min_confidence: float | None


class RiskConstraints(BaseModel):
    """The strictest of the limits that apply. Null means no such limit."""

    max_lot_size: float | None
    risk_per_trade_percent: float | None
    max_daily_loss: float | None
    max_open_trades: int | None
    allowed_sessions: list[str] | None
    restricted_strategies: list[str]
    session_constraints: dict[str, SessionConstraints]
    strategy_constraints: dict[str, StrategyConstraints]
    last_updated: datetime | None
    reason: str


class ProtocolConstraints(RiskConstraints):
    """The same, with the names that clients of tradememory-protocol read."""

    risk_per_trade_pct: float | None
    daily_loss_limit: float | None
    updated_at: datetime | None
    status: Literal["active", "stopped"] = Field(description="Stopped once today's live loss has reached a limit.")
    session_adjustments: dict[str, float] = Field(description="0 for a session that is not allowed, and otherwise 1.")
    scale_factor: float = Field(1, description="Limits are never scaled.")
    consecutive_loss_limit: int | None = None
    kelly_fraction: float = 0


class ConstraintsReply(RiskConstraints):
    success: bool = True
    agent_id: str
    constraints: ProtocolConstraints
    warnings: list[str]


@operation()
def get_constraints(call: Call, request: ConstraintsQuery) -> ConstraintsReply:
    """The limits that an agent's decisions must meet."""
    query, own = request, call.actor.name
    agent, symbol = query.agent_id or own, query.symbol or ""
    warnings = query.unknown_fields("ignored")
    if agent.casefold() == own.casefold():
        agent = own
    else:
        warnings.append(f"These are the limits of {agent}. This token's decisions meet those of {own}.")

    exposure = Exposure.now_of(call.account)
    applying = exposure.limits_for(agent=agent, symbol=symbol)
    limits = strictest(limits for _, limits in applying)
    shared: dict[str, Any] = limits.model_dump() | {
        "restricted_strategies": limits.restricted_strategies or [],
        "last_updated": max((row.changed_at for row, _ in applying), default=None),
        "reason": " ".join(row.reason for row, _ in applying if row.reason) if applying else "No limits are set.",
    }
    allowed = sessions.STANDARD if limits.allowed_sessions is None else limits.allowed_sessions
    constraints = ProtocolConstraints(
        **shared,
        risk_per_trade_pct=limits.risk_per_trade_percent,
        daily_loss_limit=limits.max_daily_loss,
        updated_at=shared["last_updated"],
        status="stopped" if exposure.is_stopped(agent=agent, symbol=symbol, mode=Mode.LIVE) else "active",
        session_adjustments={session: session in allowed for session in sessions.STANDARD},
    )
    return ConstraintsReply(**shared, agent_id=agent, constraints=constraints, warnings=warnings)
