"""The limits that people set: their shape, how an edit merges, and the strictest of several."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field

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
from memory.risk.wording import NAME_KEYS
from memory.spelling import each_once, name_key
from memory.words import DrawdownFrom

T = TypeVar("T")

SIZE_LIMITS = ("max_lot_size", "risk_per_trade_percent", "max_notional")

_OTHER_NAMES = {"risk_per_trade_pct": "risk_per_trade_percent", "daily_loss_limit": "max_daily_loss"}
_GROUPS = ("session_constraints", "strategy_constraints")


def _session_name(name: str) -> str:
    return key if (key := sessions.key(name)) in sessions.STANDARD else sessions.fold(name)


def _listed_once(limit: str) -> AfterValidator:
    return AfterValidator(lambda names: each_once(names, NAME_KEYS[limit]))


def _limited_once(group: str, spell: Callable[[str], str] = str) -> AfterValidator:
    """Release 0.1.0 stored some spellings of one name apart. The strictest of them holds."""

    def combined(subjects: dict[str, Input]) -> dict[str, Input]:
        first: dict[str, tuple[str, Input]] = {}
        for name, own in subjects.items():
            key = NAME_KEYS[group](name)
            spelt, earlier = first.get(key, (spell(name), own))
            values = earlier.model_dump(exclude_none=True)
            _tighten(values, own.model_dump(exclude_none=True), str)
            first[key] = spelt, earlier.model_copy(update=values)
        return dict(first.values())

    return AfterValidator(combined)


Session = Annotated[fields.Label, AfterValidator(_session_name)]
_Names = Annotated[list[T], Field(max_length=1000)]


class SessionLimits(Input):
    max_lot_size: fields.NotNegative | None = None
    max_trades_per_session: fields.Count | None = None
    size_multiple: fields.Multiple | None = None

    @property
    def is_capped(self) -> bool:
        return self.max_lot_size is not None or self.max_trades_per_session is not None


class StrategyLimits(Input):
    max_lot_size: fields.NotNegative | None = None
    min_confidence: fields.Fraction | None = None
    size_multiple: fields.Multiple | None = None


_UNLIMITED_SESSION, _UNLIMITED_STRATEGY = SessionLimits.model_construct(), StrategyLimits.model_construct()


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
    allowed_sessions: Annotated[_Names[Session], _listed_once("allowed_sessions")] | None = None
    restricted_strategies: Annotated[_Names[fields.Label], _listed_once("restricted_strategies")] | None = None
    session_constraints: Annotated[
        dict[fields.Label, SessionLimits], _limited_once("session_constraints", _session_name)
    ] = {}
    strategy_constraints: Annotated[dict[fields.Label, StrategyLimits], _limited_once("strategy_constraints")] = {}

    def stored(self) -> dict[str, Any]:
        """Only the limits that are set, with amounts as text."""
        return _pruned(self.model_dump(mode="json"))

    def for_session(self, session: str) -> tuple[str, SessionLimits]:
        """Return the session as these limits spell it, and its own limits."""
        name = _spelling(_session_name(session), self.session_constraints, sessions.key)
        return name, self.session_constraints.get(name, _UNLIMITED_SESSION)

    def for_strategy(self, strategy: str) -> tuple[str, StrategyLimits]:
        name = _spelling(strategy, self.strategy_constraints, name_key)
        return name, self.strategy_constraints.get(name, _UNLIMITED_STRATEGY)

    def lists_session(self, session: str) -> bool:
        return sessions.key(session) in map(sessions.key, self.allowed_sessions or ())

    def restricts(self, strategy: str) -> bool:
        return name_key(strategy) in map(name_key, self.restricted_strategies or ())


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
    is_echo = patch.pop("last_updated", None) is not None  # of what get_constraints returned
    reason = _Reason.parse({"reason": patch.pop("reason", None)}).reason or ""
    # The patch is checked alone first: a merge would hide a misspelt null or a doubled name.
    Limits.parse(_without_removed_subjects(patch))
    _check_named_once(patch)
    agent, symbol = (scope and scope.agent) or "", (scope and scope.symbol) or ""
    with writing(account, actor, Right.TIGHTEN) as writer:
        before = writer.rows.get(LimitSet, scope_key(agent, symbol))
        old = Limits.parse(before.limits).stored() if before else {}
        limits = Limits.parse(_merged({} if replace else old, patch)).stored()
        looser = wording.changes(old, limits, only_loosened=True)
        if looser and not actor.may(Right.EDIT):
            who = "an owner or a trader" if actor.is_person else "a person"
            raise Forbidden(f"Only {who} may loosen a limit. {'; '.join(looser)}.", code="loosens")
        if is_echo and before and reason == before.reason:
            reason = ""  # it was given for the last change, and not for this one
        if not before or limits != old or reason not in ("", before.reason):
            writer.record(LimitsSet(agent=agent, symbol=symbol, limits=limits, reason=reason))
        return writer.rows.require(LimitSet, scope_key(agent, symbol))


def _check_named_once(changes: dict[str, Any]) -> None:
    """An edit must not say two things of one session or strategy."""
    for group in _GROUPS:
        first: dict[str, tuple[str, Any]] = {}
        for name, own in (changes.get(group) or {}).items():
            spelt, earlier = first.setdefault(NAME_KEYS[group](name), (name, own))
            if earlier != own:
                message = f"{group} names {quoted(name)} twice, under two spellings. The other is {quoted(spelt)}."
                raise Invalid(message, field=group)


def applies(limit_set: LimitSet, *, agent: str, symbol: str, market: str = "") -> bool:
    is_of_symbol = not limit_set.symbol or (bool(symbol) and covers(limit_set.symbol, symbol, market))
    return is_of_symbol and limit_set.agent.casefold() in ("", agent.casefold())


def strictest(several: Iterable[Limits]) -> Limits:
    """What a trade must meet to meet them all. Here an empty `allowed_sessions` allows none."""
    combined: dict[str, Any] = {}
    drawdowns = []
    for limits in several:
        own = limits.model_dump(exclude_none=True, exclude={"drawdown_from", "drawdown_stops_at"})
        _tighten(combined, own, str)
        if not wording.DRAWDOWNS.isdisjoint(own):
            drawdowns.append(limits)
    # A drawdown limit that leaves these out has the strictest of each: it counts from the peak, and never stops.
    if any(one.drawdown_from for one in drawdowns):
        starts = [one.drawdown_from or DrawdownFrom.PEAK for one in drawdowns]
        combined["drawdown_from"] = max(starts, key=DrawdownFrom.values.index)
    stops = [one.drawdown_stops_at for one in drawdowns if one.drawdown_stops_at]
    if stops and len(stops) == len(drawdowns):
        combined["drawdown_stops_at"] = max(stops)
    return Limits.parse(combined)


def _tighten(into: dict[str, Any], limits: dict[str, Any], fold: Callable[[str], str]) -> None:
    for name, value in limits.items():
        name = _spelling(name, into, fold)
        if name not in into:
            into[name] = value
        elif isinstance(value, dict):
            _tighten(into[name], value, NAME_KEYS.get(name, str))
        elif name == "allowed_sessions":
            shared = set(map(sessions.key, value))
            into[name] = [session for session in into[name] if sessions.key(session) in shared]
        elif name == "restricted_strategies":
            into[name] = into[name] + value
        elif name in ("min_confidence", "require_stop", "count_open_risk"):
            into[name] = max(into[name], value)
        elif name != "day_starts":  # no start of the day is stricter than another, so the first set's is shown
            into[name] = min(into[name], value)


def _under_our_names(changes: dict[str, Any]) -> dict[str, Any]:
    for other, ours in _OTHER_NAMES.items():
        if other in changes and ours in changes:
            raise Invalid(f"{other} and {ours} are the same limit. Give one of them.", field=other)
    return {_OTHER_NAMES.get(name, name): value for name, value in changes.items()}


def _without_removed_subjects(patch: dict[str, Any]) -> dict[str, Any]:
    kept = dict(patch)
    for group in patch.keys() & _GROUPS:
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
            merged[name] = _merged(merged.get(name, {}), value, NAME_KEYS.get(name, str))
        else:
            merged[name] = value
    return merged


def _spelling(name: str, known: Iterable[str], fold: Callable[[str], str]) -> str:
    for other in known:
        if fold(other) == fold(name):
            return other
    return name


def _pruned(values: dict[str, Any]) -> dict[str, Any]:
    inner = {name: _pruned(value) if isinstance(value, dict) else value for name, value in values.items()}
    return {name: value for name, value in inner.items() if value not in (None, [], {}) and value is not False}
