"""The operations on plans."""

import json
from datetime import datetime
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field

from audit import clock
from memory import sessions, words
from memory.facts.actor import Right
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.journal.backtest_runs import OnARunsClock
from memory.journal.setups import label
from memory.learning import plans
from memory.learning.conditions import Reading
from memory.operations.base import Call, Output, Reply, operation
from memory.operations.replies import Written, written
from memory.selection.filters import time_of


class PlanReply(Written):
    plan_id: str
    status: Literal["active", "expired"]
    expiry: datetime
    message: str


class EndedReply(Written):
    plan_id: str
    status: Literal["ended"] = "ended"


class MarketNow(AsOf, OnARunsClock):
    context_regime: fields.Text | None = Field(
        None, validation_alias=AliasChoices("context_regime", "regime"), description="Also read from regime."
    )
    context_atr_d1: fields.NotNegative | None = Field(
        None, validation_alias=AliasChoices("context_atr_d1", "atr_d1"), description="Also read from atr_d1."
    )
    symbol: fields.Symbol | None = Field(None, description="Needed with price, for a plan that is about one symbol.")
    price: fields.NotNegative | None = None
    session: fields.Label | None = None
    indicators: plans.JsonObject | None = Field(None, description=plans.INDICATORS)
    mode: fields.Mode = words.Mode.LIVE


class ConditionCheck(BaseModel):
    condition: str
    met: bool | None = Field(description="Null where it could not be evaluated.")
    why: str


class PlanRecord(Output):
    plan_id: str
    agent: str
    symbol: str | None
    trigger_type: str
    trigger_condition: dict[str, Any]
    planned_action: dict[str, Any]
    exit_condition: dict[str, Any] | None
    risk_parameters: dict[str, Any] | None
    priority: float
    reasoning: str
    expiry: datetime
    checks: list[ConditionCheck]
    exit_checks: list[ConditionCheck]
    exit_triggered: bool
    in_words: bool = Field(description="Its trigger is in plain words, for you to judge. It never triggers.")
    missing_indicators: list[str] = Field(description="Those that it names, and that this check had no number for.")


class Plans(BaseModel):
    active_count: int
    triggered: list[PlanRecord]
    pending: list[PlanRecord]


class PlansReply(Reply, Plans):
    pass


def described(checked: list[plans.Checked]) -> dict[str, Any]:
    """The fields of Plans."""
    return {
        "active_count": len(checked),
        "triggered": [_record(one) for one in checked if one.triggered],
        "pending": [_record(one) for one in checked if not one.triggered],
    }


def _record(checked: plans.Checked) -> PlanRecord:
    plan = checked.plan
    objects = ("trigger_condition", "planned_action", "exit_condition", "risk_parameters")
    entry, leave = (
        [ConditionCheck(condition=test.text, met=test.met, why=test.why) for test in tests]
        for tests in (checked.entry, checked.exit)
    )
    missing = [test.indicator for test in (*checked.entry, *checked.exit) if test.indicator and test.met is None]
    return PlanRecord.of(
        plan,
        **{name: json.loads(getattr(plan, name) or "null") for name in objects},
        plan_id=plan.key,
        symbol=plan.symbol or None,
        expiry=plan.expires_at,
        checks=entry,
        exit_checks=leave,
        exit_triggered=checked.exit_triggered,
        in_words=any(test.is_in_words for test in checked.entry),
        missing_indicators=list(dict.fromkeys(missing)),
    )


@operation(Right.PLAN)
def create_trading_plan(call: Call, request: plans.NewPlan) -> PlanReply:
    """Save an if-then plan with its entry and exit conditions, risk parameters and expiry. It places no order.

    check_active_plans says when its conditions hold.
    """
    entry, duplicate = plans.make_plan(request=request, **call.writing)
    expiry = datetime.fromisoformat(entry.body["expires_at"])
    return PlanReply(
        **written(entry, duplicate),
        plan_id=entry.body["plan_id"],
        status="active" if expiry > entry.occurred_at else "expired",
        expiry=expiry,
        message=f"The plan is active until {expiry:%Y-%m-%d %H:%M} UTC.",
    )


@operation(Right.PLAN, keyed=False)
def end_trading_plan(call: Call, request: plans.EndPlan) -> EndedReply:
    """End a plan that was carried out or no longer holds. Until then it triggers whenever its conditions do."""
    entry, duplicate = plans.end_plan(request=request, **call.by)
    return EndedReply(**written(entry, duplicate, request.unknown_fields("ignored")), plan_id=request.plan_id)


@operation()
def check_active_plans(call: Call, request: MarketNow) -> PlansReply:
    """Check the active plans against the market now. A condition on anything that you leave out is not met."""
    reading = Reading(
        request.symbol or "",
        request.price,
        request.context_atr_d1,
        label("regime", request.context_regime or ""),
        sessions.fold(request.session or ""),
        request.indicators or {},
    )
    now = time_of(request, call.account.settings) or clock.now()
    checked = plans.check_plans(call.account, reading, mode=request.mode, now=now, run=request.own_run)
    return PlansReply(**described(checked), warnings=request.unknown_fields("ignored"))
