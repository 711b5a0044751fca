"""Prospective memory: plans, and which of them a reading of the market triggers."""

import json
import secrets
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any

from django.db.models import Q
from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from audit.proofs.entry import Entry
from memory import words
from memory.errors import Conflict, Invalid, NotFound, Problem, quoted
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields, strict_json
from memory.inputs.schema import Request
from memory.instruments.matching import is_same_product
from memory.journal.backtest_runs import OnARunsClock
from memory.journal.repeats import answered_under
from memory.learning.conditions import IN_WORDS, Reading, Test, all_met, tests_of
from memory.learning.facts import PlanEnded, PlanMade
from memory.models import Account, Plan
from memory.selection.filters import last_moment, time_of

MOST_DAYS = 3650


def _decoded(value: Any) -> Any:
    try:
        return strict_json.loads(value.encode()) if isinstance(value, str) else value
    except Problem as problem:
        raise ValueError(f"must be a JSON object, or one inside a string. {problem.message.rstrip('.')}") from None


def _worded(value: Any) -> Any:
    """Text that begins like JSON must be JSON, so that a slip in it is not kept as a plan that never triggers."""
    if isinstance(value, str) and value.strip() and not value.lstrip().startswith(("{", "[")):
        if len(value) > strict_json.MAX_TEXT:
            raise ValueError(f"is longer than {strict_json.MAX_TEXT:,} characters")
        return {IN_WORDS: value.strip()}
    return value


def _within_years(days: Decimal) -> Decimal:
    if days > MOST_DAYS:
        raise ValueError(f"must be at most {MOST_DAYS}")
    return days


JsonObject = Annotated[
    dict[str, Any], BeforeValidator(_decoded), WithJsonSchema({"anyOf": [{"type": "object"}, {"type": "string"}]})
]
_ObjectOrWords = Annotated[JsonObject, BeforeValidator(_worded)]
INDICATORS = 'For the plans: indicators by name, such as {"rsi_14": 28}.'


class NewPlan(OnARunsClock):
    trigger_type: fields.Label = Field(description="Any short name, such as market_condition.")
    trigger_condition: _ObjectOrWords = Field(
        description="A JSON object, all of which must hold: price_above, price_below, atr_d1_min, atr_d1_max, regime, "
        'session, or the level of any indicator. Example: {"symbol": "XAUUSD", "price_above": 5200, '
        '"rsi_14_below": 30, "session": ["london", "newyork"]}. Or plain words, which are kept and never trigger.'
    )
    planned_action: _ObjectOrWords = Field(
        description='Words, or an object such as {"action": "enter", "direction": "long"}.'
    )
    reasoning: fields.Text
    exit_condition: _ObjectOrWords | None = Field(None, description="Like trigger_condition, for when to get out.")
    risk_parameters: _ObjectOrWords | None = Field(None, description='Such as {"lot_size": 0.05, "stop": 5170}.')
    expiry_days: Annotated[fields.NotNegative, AfterValidator(_within_years)] = Decimal(30)
    priority: fields.Fraction = Decimal("0.5")
    symbol: fields.Symbol | None = Field(None, description="Default: the one in trigger_condition, or else any.")
    mode: fields.Mode = words.Mode.LIVE


class _About(Request):
    symbol: fields.Symbol | None = None


class EndPlan(Request):
    plan_id: fields.Label
    reason: fields.Text = Field("", description="Such as: carried out, or no longer valid.")
    at: fields.DateOrTime | None = Field(None, description="For a backtest run's plan: the time on its own clock.")


@dataclass(frozen=True)
class Checked:
    plan: Plan
    entry: list[Test]
    exit: list[Test]

    @property
    def triggered(self) -> bool:
        return all_met(self.entry)

    @property
    def exit_triggered(self) -> bool:
        return all_met(self.exit)


def make_plan(
    *, account: Account, actor: Actor, request: NewPlan, idempotency_key: str | None = None
) -> tuple[Entry, bool]:
    """Its entry, and whether that was there before."""
    conditions = {"trigger_condition": request.trigger_condition, "exit_condition": request.exit_condition}
    warnings = request.unknown_fields("kept")
    tests = {
        name: tests_of(one, Reading(), reads_indicators=True) for name, one in conditions.items() if one is not None
    }
    warnings += [caution for name, own in tests.items() for caution in _cautions(name, own)]
    symbol = _symbol(request)
    if not symbol and any(name.startswith("price") for one in conditions.values() for name in one or ()):
        warnings.append("The plan names no symbol, so the price of any symbol can meet it.")
    elif not symbol and any(test.indicator for own in tests.values() for test in own):
        warnings.append("The plan names no symbol, so the indicators of any symbol can meet it.")
    objects = {name: getattr(request, name) for name in (*conditions, "planned_action", "risk_parameters")}
    with writing(account, actor, Right.PLAN) as writer:
        if first := answered_under(writer, idempotency_key, request.digest()):
            return first, True
        made_at = time_of(request, writer.settings)
        fact = PlanMade(
            **{name: "" if value is None else strict_json.dumps(value) for name, value in objects.items()},
            **{name: getattr(request, name) for name in ("mode", "trigger_type", "reasoning", "priority")},
            plan_id=f"plan-{secrets.token_hex(6)}",
            symbol=symbol,
            reads_indicators=True,
            run=request.own_run or None,
            expires_at=(made_at or writer.now) + timedelta(days=float(request.expiry_days)),
            unknown_fields=request.unknown_as_json(),
            request_digest=request.digest(),
            idempotency_key=idempotency_key,
            warnings=warnings,
        )
        return writer.record(fact, made_at), False


def _cautions(name: str, tests: list[Test]) -> list[str]:
    cautions = [
        f"{name} is in plain words. It is kept and shown, and can never be met by a check."
        if test.is_in_words
        else f"{name} can never be met. {test.text}: {test.why}."
        for test in tests
        if not test.understood
    ]
    # A misspelt key reads as an indicator, so the reply names each.
    if indicators := ", ".join(dict.fromkeys(quoted(test.indicator) for test in tests if test.indicator)):
        cautions.append(f"{name} can never be met unless a check gives {indicators} in its indicators.")
    return cautions


def _symbol(request: NewPlan) -> str:
    try:
        within = _About.parse(request.trigger_condition).symbol
    except Problem as problem:
        raise problem.within("trigger_condition") from None
    if request.symbol and within and not is_same_product(request.symbol, within):
        raise Invalid(f"symbol is {request.symbol}, but trigger_condition names {within}.", field="symbol")
    named = request.planned_action.get("symbol")
    return request.symbol or within or (named.strip().upper()[:200] if isinstance(named, str) else "")


def end_plan(*, account: Account, actor: Actor, request: EndPlan) -> tuple[Entry, bool]:
    with writing(account, actor, Right.PLAN) as writer:
        plan = writer.rows.get(Plan, request.plan_id)
        if plan is None:
            raise NotFound(f"There is no plan {quoted(request.plan_id)}.", field="plan_id")
        if plan.ended_at and plan.end_reason != request.reason:
            raise Conflict(f"Plan {plan.key} has already ended.", field="plan_id")
        if plan.ended_at:
            return writer.log.entry(plan.valid_from), True
        if plan.run and not request.at and plan.expires_at <= writer.now:
            raise Invalid(f"Plan {plan.key} is on the clock of a backtest run. Send at.", field="at", code="required")
        ended_at = last_moment(request.at, writer.settings) if plan.run and request.at else None
        return writer.record(PlanEnded(plan_id=plan.key, reason=request.reason), ended_at), False


def check_plans(
    account: Account, reading: Reading, *, mode: str, now: datetime, index: int | None = None, run: str = ""
) -> list[Checked]:
    """The plans that are active at `now`, highest priority first. Those about another symbol are left out."""
    has_not_ended = Q(ended_at=None) | Q(ended_at__gt=now) if run else Q(ended_at=None)
    active = Plan.objects.as_of(index).filter(
        has_not_ended, account=account, mode=mode, run=run, created_at__lte=now, expires_at__gt=now
    )
    return [
        checked(plan, reading)
        for plan in sorted(active, key=lambda plan: (-plan.priority, plan.index))
        if not (plan.symbol and reading.symbol) or is_same_product(plan.symbol, reading.symbol)
    ]


def checked(plan: Plan, reading: Reading) -> Checked:
    if plan.symbol and not reading.symbol:
        reading = replace(reading, price=None, atr=None, indicators={})  # they could be any symbol's
    entry, leave = (
        tests_of(json.loads(condition), reading, reads_indicators=plan.reads_indicators) if condition else []
        for condition in (plan.trigger_condition, plan.exit_condition)
    )
    return Checked(plan, entry, leave)
