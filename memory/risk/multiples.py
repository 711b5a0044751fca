"""More room for one session or strategy: its `size_multiple` widens the size limits that all trades share. Pure."""

from decimal import Decimal

from memory.amounts import EXACT
from memory.risk.limits import SIZE_LIMITS, Limits, SessionLimits, StrategyLimits

_MOST_PERCENT = Decimal(100)


def own_limits(limits: Limits, dimension: str, name: str) -> tuple[str, SessionLimits | StrategyLimits]:
    return limits.for_session(name) if dimension == "session" else limits.for_strategy(name)


def widened(limits: Limits, *, session: str, strategy: str) -> Limits:
    """The set as one trade meets it. Of two multiples the larger counts, and they do not multiply."""
    if not (limits.session_constraints or limits.strategy_constraints):
        return limits
    own = (limits.for_session(session)[1], limits.for_strategy(strategy)[1])
    multiple = max((one.size_multiple for one in own if one.size_multiple), default=None)
    if multiple is None:
        return limits
    shared = {name: _times(getattr(limits, name), multiple) for name in SIZE_LIMITS}
    if percent := shared["risk_per_trade_percent"]:
        shared["risk_per_trade_percent"] = min(percent, _MOST_PERCENT)
    return limits.model_copy(update=shared)


def raised(limits: Limits, dimension: str, name: str, multiple: Decimal) -> Limits:
    """The set with a session's or strategy's own lot size, and its share of the others, that many times as large."""
    spelt, own = own_limits(limits, dimension, name)
    changes = {"max_lot_size": _times(own.max_lot_size, multiple)}
    if any(getattr(limits, shared) for shared in SIZE_LIMITS):
        changes["size_multiple"] = multiple
    return _with(limits, dimension, spelt, own.model_copy(update=changes))


def spelt_out(several: list[Limits]) -> list[Limits]:
    """Give whatever has a multiple in any set a lot size of its own in each, so that the strictest can be taken."""
    subjects = [
        (dimension, name)
        for limits in several
        for dimension in ("session", "strategy")
        for name, own in getattr(limits, f"{dimension}_constraints").items()
        if own.size_multiple
    ]
    for dimension, name in subjects:
        several = [_with_own_size(limits, dimension, name) for limits in several]
    return several


def _with_own_size(limits: Limits, dimension: str, name: str) -> Limits:
    spelt, own = own_limits(limits, dimension, name)
    sizes = (own.max_lot_size, _times(limits.max_lot_size, own.size_multiple or Decimal(1)))
    size = min((size for size in sizes if size is not None), default=None)
    return _with(limits, dimension, spelt, own.model_copy(update={"max_lot_size": size}))


def _with(limits: Limits, dimension: str, name: str, own: SessionLimits | StrategyLimits) -> Limits:
    group = f"{dimension}_constraints"
    return limits.model_copy(update={group: getattr(limits, group) | {name: own}})


def _times(amount: Decimal | None, multiple: Decimal) -> Decimal | None:
    return None if amount is None else EXACT.multiply(amount, multiple)
