"""The adjustments that the results call for now, each with the limit that it would scale."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

from memory.instruments.matching import covers
from memory.learning.adjustments import causes, raises
from memory.learning.adjustments.causes import RAISE, Cause
from memory.learning.adjustments.edges import of_edges
from memory.learning.patterns.search import search_for_limits
from memory.learning.scope import Memory
from memory.models import Account, Adjustment, LimitSet
from memory.performance.agents_cash import LEFT_OUT, has_agents_cash, limiting_curves
from memory.performance.equity import watched_curves
from memory.performance.trade_table import table_of, trade_ids, unclaimed_trades
from memory.risk.adaptive import MOST_EVIDENCE
from memory.risk.limits import SIZE_LIMITS, Limits
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection
from memory.spelling import name_key
from memory.words import Mode, ReviewStatus


@dataclass(frozen=True)
class Wanted:
    mode: str
    cause: Cause
    evidence: list[str]
    parameter: str
    own: Decimal  # the user's limit
    reviewed: Adjustment | None = None  # the last one for this cause that a person reviewed
    limit_sets: list[str] | None = None  # the keys of those that a raise would change

    @property
    def has_limit(self) -> bool:
        return self.parameter != Adjustment.NO_LIMIT

    @property
    def is_worth_making(self) -> bool:
        """With no limit to scale, only a pattern lasts long enough to be proposed."""
        return (self.has_limit or self.cause.pattern is not None) and not self.cause.is_fading

    @property
    def applies_at_once(self) -> bool:
        if self.reviewed:
            return self.has_limit and self.reviewed.status in (ReviewStatus.APPROVED, ReviewStatus.APPLIED)
        return self.has_limit and 0 < self.cause.factor < 1

    @property
    def name(self) -> str:
        return self.cause.name if self.has_limit else f"{self.cause.name}:{Adjustment.NO_LIMIT}"


def wanted_in(account: Account, mode: str, index: int, sets: list[LimitSet], patterns: bool) -> Iterator[Wanted]:
    table = table_of(account)
    if mode not in table.labels["mode"]:
        return
    selection = Selection.of(account, Filters(domain=ALL, mode=mode), index)
    found = list(causes.of_streaks(unclaimed_trades(selection, "at", "won", "lost"), table.columns["key"]))
    if patterns:
        found += _of_reflection(Memory.of(account, index, mode=mode).history, table.has_claims)
    if table.has_claims:
        found = [_without_claims(cause) for cause in found]
    for cause in found + _drawdowns(selection):
        wanted = partial(Wanted, mode, cause, trade_ids(account, cause.evidence[-MOST_EVIDENCE:]))
        if cause.adjustment_type == Adjustment.DISABLE:
            yield wanted(f"strategy_constraints.{cause.segment['strategy']}.enabled", Decimal(1))
        elif cause.adjustment_type == RAISE:
            # Every mode shares the limits, so paper results must not raise them.
            if mode == Mode.LIVE and (chosen := raises.sets_to_raise(cause, sets)):
                raised = wanted(*next(_size_limits(chosen, cause.segment)), limit_sets=[row.key for row in chosen])
                yield replace(raised, cause=raises.offer(cause, chosen, sets))
        elif limit := next(_size_limits(sets, cause.segment), None):
            yield wanted(*limit)
        else:
            yield wanted(Adjustment.NO_LIMIT, Decimal(1))


def explanations(account: Account, mode: str, index: int) -> dict[str, str]:
    """By the id of each pattern that another explains, the sentence that says so."""
    if mode not in table_of(account).labels["mode"]:
        return {}
    done = search_for_limits(Memory.of(account, index, mode=mode).history)
    return {pattern.id: pattern.explanation for pattern in done.explained}


def retired_by(adjustment_type: str, segment: dict[str, str]) -> str | None:
    """Return the key of the strategy, if it is a retirement."""
    return name_key(segment["strategy"]) if adjustment_type == Adjustment.DISABLE else None


def _of_reflection(history: Selection, without_claims: bool) -> Iterator[Cause]:
    """A strategy gets one retirement, although its pattern and its edge may both call for it."""
    done, retired = search_for_limits(history), set()
    found = [cause for pattern in done.established for cause in causes.of_pattern(pattern)]
    for cause in found + sorted(of_edges(history, without_claims, done), key=lambda cause: cause.is_fading):
        strategy = retired_by(cause.adjustment_type, cause.segment)
        if strategy is None or strategy not in retired:
            retired.add(strategy)
            yield cause


def _drawdowns(selection: Selection) -> list[Cause]:
    if not has_agents_cash(selection):
        return [cause for curve in watched_curves(selection) for cause in causes.of_drawdown(curve)]
    found: dict[tuple[str, Decimal], Cause] = {}
    for curve in limiting_curves(selection):
        for cause in causes.of_drawdown(curve):
            # The curve with least of the agent's word comes first, and so names the cause.
            found.setdefault((curve.unit, cause.factor), _without_claims(cause))
    return list(found.values())


def _without_claims(cause: Cause) -> Cause:
    """Its figures may differ from those on the pages, so its reason says why."""
    return replace(cause, reason=f"{cause.reason} {LEFT_OUT}")


def has_size_limit(sets: list[LimitSet]) -> bool:
    """Whether a streak or a drawdown would have any limit to scale."""
    return any(_size_limits(sets, {}))


def _size_limits(sets: list[LimitSet], segment: dict[str, str]) -> Iterator[tuple[str, Decimal]]:
    """The user's limits that a cause would scale, the most telling first, each under its path for that segment."""
    path = "".join(f"{name}_constraints.{value}." for name, value in segment.items())
    for row in sets:
        if row.symbol and "symbol" in segment and not covers(row.symbol, segment["symbol"]):
            continue
        limits, scope = Limits.parse(row.limits), f" ({row})" if row.agent or row.symbol else ""
        _, of_session = limits.for_session(segment.get("session", ""))
        own = (limits, of_session, limits.for_strategy(segment.get("strategy", ""))[1])
        if sizes := [one.max_lot_size for one in own if one.max_lot_size is not None]:
            yield f"{path}max_lot_size{scope}", min(sizes)
        for name in SIZE_LIMITS:
            if amount := getattr(limits, name):
                yield f"{path}{name}{scope}", amount
        for group in {"session", "strategy"} - segment.keys():
            for name, inner in getattr(limits, f"{group}_constraints").items():
                if inner.max_lot_size is not None:
                    yield f"{path}{group}_constraints.{name}.max_lot_size{scope}", inner.max_lot_size
