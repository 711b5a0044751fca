from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, Field

from audit import ledger
from memory import sessions
from memory.facts.actor import Right
from memory.inputs import fields
from memory.inputs.other_names import Lenient
from memory.inputs.past import AsOf
from memory.inputs.schema import Request
from memory.instruments.resolver import Said
from memory.journal.backtest_runs import OnARunsClock
from memory.journal.field_names import PRICE, SESSION, SIZE, STOP
from memory.operations.adjustments import AdjustmentRecord, described
from memory.operations.base import Call, Reply, operation
from memory.operations.replies import Violation, Written, written
from memory.recording.exposure import Exposure
from memory.recording.instruments import resolve_in
from memory.risk.adaptive import STREAKS
from memory.risk.gauges import DAILY, DRAWDOWN, OPEN_RISK, room_under
from memory.risk.halts import violation_of
from memory.risk.idle_limits import limit_warnings
from memory.risk.judge import Candidate, Risk, Verdict
from memory.risk.limits import Limits, Scope, set_limits, strictest
from memory.risk.multiples import own_limits, spelt_out
from memory.risk.stops import Order, stop_fault
from memory.selection.filters import time_of
from memory.words import DrawdownFrom, Mode


class ConstraintsQuery(AsOf, OnARunsClock):
    agent_id: fields.Label | None = Field(None, description="Default: the token's agent.")
    symbol: fields.Symbol | None = Field(None, description="Adds the limits that are narrowed to this symbol.")
    mode: fields.Mode = Mode.LIVE
    strategy: fields.Label | None = Field(None, description="No effect: every strategy's limits are returned.")
    recalculate: bool = Field(False, description="No effect: the reply is always current.")


class _OwnSizes(BaseModel):
    """Risk and notional are given only where a raise or an adjustment applies. They replace the shared ones."""

    max_lot_size: float | None = None
    risk_per_trade_percent: float | None = Field(None, exclude_if=lambda value: value is None)
    max_notional: float | None = Field(None, exclude_if=lambda value: value is None)


class SessionConstraints(_OwnSizes):
    max_trades_per_session: int | None = None


class StrategyConstraints(_OwnSizes):
    min_confidence: float | None = None


class Room(BaseModel):
    """The money left under each limit, in the account's currency. Null if none is set or it cannot be checked."""

    daily_loss: float | None
    drawdown: float | None
    open_risk: float | None


class RiskConstraints(BaseModel):
    """The strictest of the limits that apply, as adjusted. Null means no such limit."""

    max_lot_size: float | None
    risk_per_trade_percent: float | None
    max_daily_loss: float | None
    max_open_trades: int | None
    max_notional: float | None
    require_stop: bool | None
    max_open_risk_percent: float | None
    max_daily_loss_percent: float | None
    max_drawdown: float | None
    max_drawdown_percent: float | None
    drawdown_from: DrawdownFrom | None
    drawdown_stops_at: float | None
    count_open_risk: bool | None
    day_starts: str | None
    allowed_sessions: list[str] | None
    restricted_strategies: list[str]
    session_constraints: dict[str, SessionConstraints]
    strategy_constraints: dict[str, StrategyConstraints]
    room: Room
    halts: list[str] = Field(description="Why entries are refused until a person resumes. Stop if there is any.")
    last_updated: datetime | None
    reason: str
    adjustments: list[AdjustmentRecord] = Field(description="Those in force. A cut for a direction shows only here.")


class ProtocolConstraints(RiskConstraints):
    """The same, with the names that clients of tradememory-protocol read."""

    risk_per_trade_pct: float | None
    daily_loss_limit: float | None
    updated_at: datetime | None
    status: Literal["active", "reduced", "stopped"] = Field(
        description="Stopped by a halt, or once a loss has reached a limit. Reduced while an adjustment cuts any."
    )
    session_adjustments: dict[str, float] = Field(description="A session's own factor, or 0 if it is not allowed.")
    scale_factor: float = Field(description="The share of the person's size limits that is left. It has been applied.")
    consecutive_loss_limit: int = Field(min(STREAKS), description="The losing streak at which sizes are cut.")
    kelly_fraction: float = 0


class ConstraintsReply(Reply, RiskConstraints):
    agent_id: str
    constraints: ProtocolConstraints


class Proposal(Lenient, OnARunsClock):
    other_names = (STOP, SIZE, PRICE, SESSION)

    symbol: fields.Symbol
    direction: fields.Direction
    lot_size: fields.Positive
    strategy: fields.Label
    confidence: fields.Fraction
    session: fields.Label | None = Field(None, description="Default: the session that is open now.")
    price: fields.Positive | None = Field(None, description="With stop, it lets risk and notional be checked.")
    stop: fields.NotNegative | None = None
    multiplier: fields.Positive | None = None
    market: fields.Market | None = None
    mode: fields.Mode = Mode.LIVE
    agent_id: fields.Label | None = Field(None, description="No effect: the token's own limits apply.")


class CheckReply(Reply):
    approved: bool = Field(description="A decision of adjusted_lot_size would be recorded now.")
    within_limits: bool = Field(description="So would one of the size that was sent.")
    adjusted_lot_size: float = Field(description="Never more than was sent, and 0 if it is not approved.")
    reasons: list[str]
    violations: list[Violation]
    room: Room = Field(description="Before this trade.")
    constraints: ProtocolConstraints


class Tightening(Request):
    limits: dict[str, Any] = Field(
        description="Such as max_lot_size, max_daily_loss or max_drawdown, shaped as get_constraints returns them."
    )
    reason: fields.Text = ""
    agent_id: fields.Label | None = Field(None, description="Narrow them to one agent.")
    symbol: fields.Symbol | None = Field(None, description="Narrow them to one symbol.")


class TightenedReply(Written):
    constraints: ProtocolConstraints


def exposure_for(call: Call, request: OnARunsClock) -> Exposure:
    exposure = Exposure.now_of(call.account)
    return exposure.in_run(request.own_run, time_of(request, exposure.settings))


def enforced_limits(exposure: Exposure, *, agent: str, symbol: str, mode: str) -> Limits:
    own = strictest(spelt_out([limits for _, limits in exposure.limits_for(agent=agent, symbol=symbol)]))
    return exposure.adaptation(mode).shown(own, symbol)


def constraints_of(exposure: Exposure, *, agent: str, symbol: str = "", mode: str = Mode.LIVE) -> ProtocolConstraints:
    sets, adaptation = [row for row, _ in exposure.limits_for(agent=agent, symbol=symbol)], exposure.adaptation(mode)
    limits, in_force = enforced_limits(exposure, agent=agent, symbol=symbol, mode=mode), adaptation.in_force
    changed_at = max(
        [*(row.changed_at for row in sets), *(one.applied_at for one in in_force if one.applied_at)], default=None
    )
    reasons = [*(row.reason for row in sets if row.reason), *(f"{one.key}: {one.reason}" for one in in_force)]
    allowed = sessions.STANDARD if limits.allowed_sessions is None else limits.allowed_sessions
    status = "reduced" if any(one.factor < 1 for one in in_force) else "active"
    general = adaptation.cut(symbol=symbol)
    by_session = [one for one in in_force if one.segment.keys() == {"session"}]
    deepest_last = sorted(by_session, key=lambda one: one.factor, reverse=True)
    of_session = {sessions.key(one.segment["session"]): one.factor for one in deepest_last}
    gauges = exposure.gauges_for(agent=agent, symbol=symbol, mode=mode)
    rooms = {"daily_loss": DAILY, "drawdown": DRAWDOWN, "open_risk": OPEN_RISK}
    shown, own_sets = limits.model_dump(), [own for _, own in exposure.limits_for(agent=agent, symbol=symbol)]
    for dimension in ("session", "strategy"):
        subjects = shown[f"{dimension}_constraints"]
        for name, amounts in adaptation.own_amounts(own_sets, symbol, dimension).items():
            spelt, _ = own_limits(limits, dimension, name)
            subjects[spelt] = subjects.get(spelt, {}) | amounts
    return ProtocolConstraints(
        **shown,
        room=Room(**{name: room_under(gauges, of_limits) for name, of_limits in rooms.items()}),
        halts=[violation_of(halt).message for halt in exposure.halts(agent, exposure.now)],
        last_updated=changed_at,
        updated_at=changed_at,
        reason=" ".join(reasons) if sets or in_force else "No limits are set.",
        adjustments=[described(one, exposure.moment) for one in in_force],
        risk_per_trade_pct=limits.risk_per_trade_percent,
        daily_loss_limit=limits.max_daily_loss,
        status="stopped" if exposure.is_stopped(agent=agent, symbol=symbol, mode=mode) else status,
        scale_factor=general.factor if general else 1,
        session_adjustments={name: of_session.get(name, 1) * (name in allowed) for name in sessions.STANDARD},
    )


@operation()
def get_constraints(call: Call, request: ConstraintsQuery) -> ConstraintsReply:
    """The limits that an agent's decisions must meet. Null means no such limit."""
    own, warnings = call.actor.name, request.unknown_fields("ignored")
    agent = own if (request.agent_id or own).casefold() == own.casefold() else request.agent_id or own
    if agent != own:
        warnings.append(f"These are the limits of {agent}. This token's decisions meet those of {own}.")
    exposure, symbol = exposure_for(call, request), request.symbol or ""
    constraints = constraints_of(exposure, agent=agent, symbol=symbol, mode=request.mode)
    warnings += exposure.doubts(agent=agent, symbol=symbol, mode=request.mode)
    return ConstraintsReply.of(constraints, agent_id=agent, constraints=constraints, warnings=warnings)


@operation()
def check_trade(call: Call, request: Proposal) -> CheckReply:
    """Whether a trade would pass the limits now, and at what size. It records nothing, and says nothing of merit."""
    exposure, agent = exposure_for(call, request), call.actor.name
    said = Said(request.market, multiplier=request.multiplier, year=exposure.moment.year)
    instrument, warnings = resolve_in(exposure.settings, request.symbol, said)
    session = sessions.fold(request.session) if request.session else sessions.session_at(exposure.moment)

    def judged(size: Decimal) -> Verdict:
        order, stop = Order(request.symbol, instrument, request.price, size, exposure.settings), request.stop or None
        unpriced = Risk(None, "no price was given")
        risk, notional = (order.risk_at(stop, request.direction), order.notional()) if request.price else [unpriced] * 2
        has_stop = not stop_fault(request.direction, request.price, stop) if request.price else bool(stop)
        about = (
            agent,
            request.symbol,
            request.direction,
            request.mode,
            size,
            session,
            request.strategy,
            request.confidence,
        )
        candidate = Candidate(*about, risk, False, instrument.market, notional, has_stop, exposure.run)
        return exposure.judge_entry(candidate, at=exposure.moment)

    verdict = judged(request.lot_size)
    caps = [one.allowed for one in verdict.violations if one.code == "max_lot_size" and one.allowed is not None]
    size = min([request.lot_size, *caps])
    approved = size > 0 and not (judged(size) if caps else verdict).violations
    constraints = constraints_of(exposure, agent=agent, symbol=request.symbol, mode=request.mode)
    return CheckReply(
        approved=approved,
        within_limits=not verdict.violations,
        adjusted_lot_size=size if approved else 0,
        reasons=[one.message for one in verdict.violations],
        violations=verdict.violations,
        room=constraints.room,
        constraints=constraints,
        warnings=[*request.unknown_fields("ignored"), *warnings, *verdict.warnings],
    )


@operation(Right.TIGHTEN, keyed=False)
def tighten_constraints(call: Call, request: Tightening) -> TightenedReply:
    """Add a limit or make one stricter, when the person asks. Only they can loosen it again, in Memory settings."""
    size, scope = ledger.size(call.account.log_id), Scope(agent=request.agent_id, symbol=request.symbol)
    changes = request.limits | ({"reason": request.reason} if request.reason else {})
    row = set_limits(changes=changes, scope=scope, **call.by)
    entry = ledger.read(call.account.log_id, [row.valid_from])[0]
    constraints = constraints_of(Exposure.now_of(call.account), agent=row.agent or call.actor.name, symbol=row.symbol)
    warnings = [*request.unknown_fields("ignored"), *limit_warnings(call.account, row)]
    return TightenedReply(**written(entry, entry.index < size, warnings), constraints=constraints)
