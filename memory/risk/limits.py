"""The limits that people set: their shape, how an edit merges, and the strictest of several."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from memory import sessions
from memory.errors import Forbidden, Invalid, quoted
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.instruments.matching import covers
from memory.models import Account, LimitSet
from memory.risk import wording
from memory.risk.facts import LimitsSet, scope_key
from memory.risk.trading_day import DayStart
from memory.words import DrawdownFrom

T = TypeVar("T")

_OTHER_NAMES = {"risk_per_trade_pct": "risk_per_trade_percent", "daily_loss_limit": "max_daily_loss"}
# How two spellings of one session or strategy are recognised.
_SUBJECTS: dict[str, Callable[[str], str]] = {
    "session_constraints": sessions.fold,
    "strategy_constraints": lambda name: name.strip().casefold(),
}


def _named_once(group: str) -> BeforeValidator:
    def check(subjects: Any) -> Any:
        seen: dict[str, str] = {}
        for name in subjects if isinstance(subjects, dict) else ():
            if seen.setdefault(_SUBJECTS[group](name), name) != name:
                raise ValueError(f"names {quoted(name)} twice, under two spellings")
        return subjects

    return BeforeValidator(check)


Session = Annotated[fields.Label, AfterValidator(sessions.fold)]
_Names = Annotated[list[T], Field(max_length=1000), AfterValidator(lambda names: list(dict.fromkeys(names)))]


class SessionLimits(Input):
    max_lot_size: fields.NotNegative | None = None
    max_trades_per_session: fields.Count | None = None


class StrategyLimits(Input):
    max_lot_size: fields.NotNegative | None = None
    min_confidence: fields.Fraction | None = None


_UNLIMITED = StrategyLimits()


class Limits(Input):
    """None, or nothing in a list, means no such limit."""

    max_lot_size: fields.NotNegative | None = None
    risk_per_trade_percent: fields.Percent | None = None
    max_daily_loss: fields.Positive | None = None
    max_open_trades: fields.Count | None = None
    max_notional: fields.Positive | None = None
    require_stop: bool | None = None
    max_open_risk_percent: fields.Percent | None = None
    max_daily_loss_percent: fields.Percent | None = None
    max_drawdown: fields.Positive | None = None
    max_drawdown_percent: fields.Percent | None = None
    drawdown_from: Annotated[DrawdownFrom, fields.any_case()] | None = None
    drawdown_stops_at: fields.Positive | None = None
    count_open_risk: bool | None = None
    day_starts: Annotated[fields.Label, AfterValidator(lambda text: str(DayStart.parse(text)))] | None = None
    allowed_sessions: _Names[Session] | None = None
    restricted_strategies: _Names[fields.Label] | None = None
    session_constraints: Annotated[dict[Session, SessionLimits], _named_once("session_constraints")] = {}
    strategy_constraints: Annotated[dict[fields.Label, StrategyLimits], _named_once("strategy_constraints")] = {}

    def stored(self) -> dict[str, Any]:
        """Only the limits that are set, with amounts as text."""
        return _pruned(self.model_dump(mode="json"))

    def for_strategy(self, strategy: str) -> tuple[str, StrategyLimits]:
        named = (item for item in self.strategy_constraints.items() if item[0].casefold() == strategy.casefold())
        return next(named, (strategy, _UNLIMITED))


class Scope(Input):
    agent: fields.Label | None = None
    symbol: fields.Symbol | None = None


class _Reason(Input):
    reason: fields.Text | None = None


def set_limits(
    *, account: Account, actor: Actor, changes: Any, scope: Scope | None = None, replace: bool = False
) -> LimitSet:
    """Apply `changes` as a JSON merge patch: what it leaves out stays, and null removes a limit.

    An assistant or a risk manager may only tighten.
    """
    if not isinstance(changes, dict):
        raise Invalid("Limits must be a JSON object.")
    patch = _under_our_names(changes)
    patch.pop("last_updated", None)
    reason = _Reason.parse({"reason": patch.pop("reason", None)}).reason or ""
    # The patch is checked alone first: a merge would hide a misspelt null or a doubled name.
    Limits.parse(_without_removed_subjects(patch))
    agent, symbol = (scope and scope.agent) or "", (scope and scope.symbol) or ""
    with writing(account, actor, Right.TIGHTEN) as writer:
        before = writer.rows.get(LimitSet, scope_key(agent, symbol))
        limits = Limits.parse(_merged(before.limits if before and not replace else {}, patch)).stored()
        looser = wording.changes(before.limits, limits, only_loosened=True) if before else []
        if looser and not actor.may(Right.EDIT):
            who = "an owner or a trader" if actor.is_person else "a person"
            raise Forbidden(f"Only {who} may loosen a limit. {'; '.join(looser)}.", code="loosens")
        if not before or limits != before.limits or reason not in ("", before.reason):
            writer.record(LimitsSet(agent=agent, symbol=symbol, limits=limits, reason=reason))
        return writer.rows.require(LimitSet, scope_key(agent, symbol))


def applies(limit_set: LimitSet, *, agent: str, symbol: str, market: str = "") -> bool:
    is_of_symbol = not limit_set.symbol or (bool(symbol) and covers(limit_set.symbol, symbol, market))
    return is_of_symbol and limit_set.agent.casefold() in ("", agent.casefold())


def strictest(several: Iterable[Limits]) -> Limits:
    """What a trade must meet to meet them all. Here an empty `allowed_sessions` allows none."""
    combined: dict[str, Any] = {}
    for limits in several:
        _tighten(combined, limits.model_dump(exclude_none=True), str)
    return Limits.parse(combined)


def _tighten(into: dict[str, Any], limits: dict[str, Any], fold: Callable[[str], str]) -> None:
    for name, value in limits.items():
        name = _spelling(name, into, fold)
        if name not in into:
            into[name] = value
        elif isinstance(value, dict):
            _tighten(into[name], value, _SUBJECTS.get(name, str))
        elif name == "allowed_sessions":
            into[name] = [session for session in into[name] if session in value]
        elif name == "restricted_strategies":
            into[name] = into[name] + value
        elif name in ("min_confidence", "require_stop", "count_open_risk", "drawdown_stops_at"):
            into[name] = max(into[name], value)
        elif name == "drawdown_from":
            into[name] = max(into[name], value, key=DrawdownFrom.values.index)
        elif name != "day_starts":  # no start of the day is stricter than another, so the first set's is shown
            into[name] = min(into[name], value)


def _under_our_names(changes: dict[str, Any]) -> dict[str, Any]:
    for other, ours in _OTHER_NAMES.items():
        if other in changes and ours in changes:
            raise Invalid(f"{other} and {ours} are the same limit. Give one of them.", field=other)
    return {_OTHER_NAMES.get(name, name): value for name, value in changes.items()}


def _without_removed_subjects(patch: dict[str, Any]) -> dict[str, Any]:
    kept = dict(patch)
    for group in _SUBJECTS.keys() & patch.keys():
        if patch[group] is None:
            del kept[group]
        elif isinstance(patch[group], dict):
            kept[group] = {name: limits for name, limits in patch[group].items() if limits is not None}
    return kept


def _merged(base: dict[str, Any], patch: dict[str, Any], fold: Callable[[str], str] = str) -> dict[str, Any]:
    merged = dict(base)
    for name, value in patch.items():
        name = _spelling(name, merged, fold)
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict):
            merged[name] = _merged(merged.get(name, {}), value, _SUBJECTS.get(name, str))
        else:
            merged[name] = value
    return merged


def _spelling(name: str, known: Iterable[str], fold: Callable[[str], str]) -> str:
    return next((other for other in known if fold(other) == fold(name)), name)


def _pruned(values: dict[str, Any]) -> dict[str, Any]:
    inner = {name: _pruned(value) if isinstance(value, dict) else value for name, value in values.items()}
    return {name: value for name, value in inner.items() if value not in (None, [], {}) and value is not False}
