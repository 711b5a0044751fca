"""The user's limits under the adjustments that are in force. Pure. A factor is never above 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from memory import sessions
from memory.amounts import EXACT
from memory.instruments.matching import covers, is_same_product
from memory.models import Adjustment
from memory.risk.facts import Violation, scope_key
from memory.risk.judge import Candidate
from memory.risk.limits import SIZE_LIMITS as SIZE_LIMITS
from memory.risk.limits import Limits, SessionLimits, StrategyLimits, strictest
from memory.risk.multiples import widened
from memory.spelling import each_once, name_key

HALF, QUARTER = Decimal("0.5"), Decimal("0.25")

STREAKS = {4: HALF, 8: QUARTER}
RECOVERING_WINS = 2
STREAK_DAYS = 7
DRAWDOWNS = {(0.10, 0.05): HALF, (0.20, 0.15): QUARTER}  # from this depth, until under that one
MOST_EVIDENCE = 200


def scaled(amount: Decimal | None, cut: Adjustment | None) -> Decimal | None:
    return amount if amount is None or cut is None else EXACT.multiply(amount, cut.factor)


@dataclass(frozen=True)
class Adaptation:
    """`about` is always some of a trade's session, strategy, symbol and direction."""

    in_force: Sequence[Adjustment]

    def cut(self, **about: str) -> Adjustment | None:
        """The deepest that applies. Cuts do not multiply."""
        applying = [one for one in self.in_force if _covers(one, about)]
        is_spared = any(one.factor == 1 for one in applying)
        cuts = [one for one in applying if 0 < one.factor < 1 and (one.segment or not is_spared)]
        return min(cuts, key=lambda one: one.factor, default=None)

    def cut_for(self, trade: Candidate) -> Adjustment | None:
        if not self.in_force:
            return None
        about = {"strategy": trade.strategy, "symbol": trade.symbol, "direction": trade.direction}
        # An intention that names no session could be in any of them.
        possible = [trade.session] if trade.session or trade.executed else ["", *self._named("session")]
        cuts = filter(None, (self.cut(session=session, **about) for session in possible))
        return min(cuts, key=lambda one: one.factor, default=None)

    def retirements(self, strategy: str) -> list[Violation]:
        return [
            Violation(
                limit_set=scope_key("", ""),
                limit="restricted_strategies",
                field="strategy",
                message=f"The strategy {strategy} was retired by {one.reviewed_by} ({one.key}).",
            )
            for one in self.in_force
            if not one.factor and _covers(one, {"strategy": strategy})
        ]

    def shown(self, limits: Limits, symbol: str) -> Limits:
        """With a size for each session and strategy that an adjustment is about."""
        by_session, by_strategy = dict(limits.session_constraints), dict(limits.strategy_constraints)
        for name, own in map(limits.for_session, each_once([*by_session, *self._named("session")], sessions.key)):
            size = self._size(limits, own, symbol=symbol, session=name)
            if size is not None:
                by_session[name] = own.model_copy(update={"max_lot_size": size})
        strategies = each_once([*by_strategy, *self._named("strategy")], name_key)
        for name, of_strategy in map(limits.for_strategy, strategies):
            if (size := self._size(limits, of_strategy, symbol=symbol, strategy=name)) is not None:
                by_strategy[name] = of_strategy.model_copy(update={"max_lot_size": size})
        retired = [one.segment["strategy"] for one in self.in_force if not one.factor]
        return _general(limits, self.cut(symbol=symbol)).model_copy(
            update={
                "session_constraints": dict(sorted(by_session.items())),
                "strategy_constraints": dict(sorted(by_strategy.items())),
                "restricted_strategies": each_once([*(limits.restricted_strategies or ()), *retired], name_key),
            }
        )

    def own_amounts(self, sets: list[Limits], symbol: str, dimension: str) -> dict[str, dict[str, Decimal]]:
        """For each session or strategy that a multiple or an adjustment is about, its limits on risk and notional."""
        with_multiple = [
            name
            for limits in sets
            for name, own in getattr(limits, f"{dimension}_constraints").items()
            if own.size_multiple
        ]
        found: dict[str, dict[str, Decimal]] = {}
        for name in [*with_multiple, *self._named(dimension)]:
            about = {"session": "", "strategy": "", dimension: name}
            met = strictest(widened(limits, **about) for limits in sets)
            met = _general(met, self.cut(symbol=symbol, **about))
            if amounts := met.model_dump(include={"max_notional", "risk_per_trade_percent"}, exclude_none=True):
                found[name] = amounts
        return found

    def _size(
        self, limits: Limits, own: SessionLimits | StrategyLimits, *, symbol: str, **about: str
    ) -> Decimal | None:
        cut = self.cut(symbol=symbol, **about)
        # With a multiple, its own size has been spelt out, and takes in the shared one.
        if own.size_multiple or cut is self.cut(symbol=symbol):
            return scaled(own.max_lot_size, cut)
        sizes = (own.max_lot_size, limits.max_lot_size)
        return scaled(min((size for size in sizes if size is not None), default=None), cut)

    def _named(self, dimension: str) -> list[str]:
        return [one.segment[dimension] for one in self.in_force if dimension in one.segment]


def narrowed(limits: Limits, cut: Adjustment) -> Limits:
    """Every size limit under one cut."""
    inner: dict[str, Any] = {"session_constraints": {}, "strategy_constraints": {}}
    for group, subjects in inner.items():
        for name, own in getattr(limits, group).items():
            subjects[name] = own.model_copy(update={"max_lot_size": scaled(own.max_lot_size, cut)})
    return _general(limits, cut).model_copy(update=inner)


def explained(violation: Violation, cut: Adjustment) -> Violation:
    if violation.code not in SIZE_LIMITS or violation.allowed is None:
        return violation
    why = f"That is {cut.factor:.0%} of your own limit, under {cut.key}: {cut.reason}"
    return violation.model_copy(update={"message": f"{violation.message} {why}"})


def _general(limits: Limits, cut: Adjustment | None) -> Limits:
    return limits.model_copy(update={name: scaled(getattr(limits, name), cut) for name in SIZE_LIMITS})


def _covers(adjustment: Adjustment, about: dict[str, str]) -> bool:
    return all(_is_named(name, value, about.get(name, "")) for name, value in adjustment.segment.items())


def _is_named(dimension: str, named: str, own: str) -> bool:
    if dimension == "symbol" and own:
        return covers(named, own) or is_same_product(named, own)
    key = sessions.key if dimension == "session" else name_key
    return key(own) == key(named)
