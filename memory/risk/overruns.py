"""The verdict on a gauge that is full, in words. Pure."""

from decimal import Decimal

from memory.amounts import ZERO, money, plain
from memory.risk.facts import Violation
from memory.risk.gauges import DAILY, OPEN_RISK, Gauge


def of_entry(gauge: Gauge, own: Decimal | None, *, is_least: bool) -> Violation | None:
    """An entry is over a limit that has been reached, or that its `own` risk would pass."""
    after = gauge.used + (own or ZERO)
    if gauge.allowed is None or (gauge.used < gauge.allowed and after <= gauge.allowed):
        return None
    if not (own or gauge.at_stake):
        message = f"{_subject(gauge).capitalize()} of {money(after)} {gauge.currency} had reached {_limit(gauge)}."
        return _violation(gauge, after, message)
    parts = []
    if gauge.limit not in OPEN_RISK:
        parts.append(f"{_subject(gauge)} of {money(gauge.realised)}")
    if gauge.at_stake:
        parts.append(f"{money(gauge.at_stake)} {'at risk in' if gauge.counts_risk else 'lost in'} open trades")
    if own:
        parts.append(f"this trade's risk of {'at least ' if is_least else ''}{money(own)}")
    summed = " plus ".join(parts)
    message = f"{summed[0].upper()}{summed[1:]} comes to {money(after)} {gauge.currency}, against {_limit(gauge)}."
    return _violation(gauge, after, message)


def of_loss(gauge: Gauge) -> Violation | None:
    """A losing exit is a breach when it ends up past the limit."""
    if gauge.allowed is None or gauge.realised <= gauge.allowed:
        return None
    message = f"This loss took {_subject(gauge)} to {money(gauge.realised)} {gauge.currency}, past {_limit(gauge)}."
    return _violation(gauge, gauge.realised, message).model_copy(update={"by_result": True})


def _subject(gauge: Gauge) -> str:
    return "the day's loss" if gauge.limit in DAILY else "open risk" if gauge.limit in OPEN_RISK else "the drawdown"


def _limit(gauge: Gauge) -> str:
    allowed = gauge.allowed or ZERO
    percent = gauge.base and gauge.as_set(allowed)
    of_base = f" ({plain(percent)}% of {money(gauge.base)})" if percent and gauge.base else ""
    return f"the limit of {money(allowed)}{of_base}"


def _violation(gauge: Gauge, actual: Decimal, message: str) -> Violation:
    figures = {"allowed": gauge.as_set(gauge.allowed or ZERO), "actual": gauge.as_set(actual)}
    return Violation(limit_set=gauge.limit_set, limit=gauge.limit, message=message, **figures)
