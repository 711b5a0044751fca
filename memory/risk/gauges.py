"""How much of each limit is used up, and so how much room is left. Pure.

Refusals, `room`, the gauges on Your notes and the alerts all read these.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal

from memory.amounts import EXACT, ZERO, rounded
from memory.currencies.sums import ConvertedSum
from memory.risk.limits import Limits
from memory.risk.wording import rule_name

DAILY = ("max_daily_loss", "max_daily_loss_percent")
DRAWDOWN = ("max_drawdown", "max_drawdown_percent")
OPEN_RISK = ("max_open_risk_percent",)
NEARLY_FULL = 0.8
NO_EQUITY = "the account has no starting balance or deposit"


class Gap(str):
    """A doubt by which money is missing from a figure. Any other only qualifies it."""


def doubts_of(money: ConvertedSum) -> tuple[str, ...]:
    if money.missing:
        return (Gap(money.caveat),)
    return (money.caveat,) if money.stale else ()


@dataclass(frozen=True)
class Open:
    """The open trades of a scope. `risk` takes each at its stop, or at its mark if that is worse."""

    risk: Decimal = ZERO
    pnl: Decimal = ZERO
    doubts_of_stops: tuple[str, ...] = ()
    doubts_of_marks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Amount:
    """With no value it is unknown, and its doubts say why."""

    value: Decimal | None
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Gauge:
    limit_set: str
    limit: str
    allowed: Decimal | None  # None if it cannot be worked out
    realised: Decimal  # the part that is lost for good. A gain is negative
    at_stake: Decimal = ZERO  # the part that open trades take
    currency: str = ""  # empty for a count
    base: Decimal | None = None  # what a percent is of
    floor: Decimal | None = None  # the balance at which a drawdown is used up
    day: datetime | None = None  # when the day of a daily limit began
    counts_risk: bool = False  # open trades count at their stops, and so does a new one
    doubts: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return rule_name(self.limit)

    @property
    def used(self) -> Decimal:
        return EXACT.add(self.realised, self.at_stake)

    @property
    def left(self) -> Decimal | None:
        return None if self.allowed is None else max(ZERO, EXACT.subtract(self.allowed, self.used))

    @property
    def share(self) -> float:
        if self.allowed is None:
            return 0
        return max(0, float(self.used / self.allowed)) if self.allowed > 0 else 1

    @property
    def is_nearly_full(self) -> bool:
        return self.share >= NEARLY_FULL

    @property
    def warnings(self) -> list[str]:
        if self.allowed is None:
            return [f"{self.limit} was not checked: {'; '.join(self.doubts)}."]
        return [warning_about(self.limit, doubt) for doubt in self.doubts]

    def as_set(self, amount: Decimal) -> Decimal | None:
        """Return money in the limit's own unit."""
        if self.base is None:
            return amount
        return rounded(EXACT.divide(amount * 100, self.base), 4) if self.base > 0 else None


def warning_about(limit: str, doubt: str) -> str:
    return f"{limit} was {'not checked in full' if isinstance(doubt, Gap) else 'checked'}: {doubt}."


def is_set(limits: Limits, names: Iterable[str]) -> bool:
    return any(getattr(limits, name) for name in names)


def daily_gauges(blank: Gauge, limits: Limits, opening: Amount, held: Open) -> list[Gauge]:
    """`blank` has the day's realised loss. `max_daily_loss` counts open trades only where it is told to."""
    gauges = []
    if limits.max_daily_loss:
        plain = _with_open(blank, limits, held) if limits.count_open_risk else blank
        gauges.append(replace(plain, limit="max_daily_loss", allowed=limits.max_daily_loss))
    if percent := limits.max_daily_loss_percent:
        with_open = replace(_with_open(blank, limits, held), limit="max_daily_loss_percent")
        gauges.append(_in_percent(with_open, percent, opening))
    return gauges


def drawdown_gauges(
    blank: Gauge, limits: Limits, reference: Amount, held: Open, capital: Decimal | None
) -> list[Gauge]:
    """`blank` has how far the balance is under `reference`, the level that the drawdown counts from.

    `capital` is what has been paid in, unless only an agent vouches for it.
    """
    gauges, with_open = [], _with_open(blank, limits, held)
    if limits.max_drawdown:
        gauges.append(replace(with_open, limit="max_drawdown", allowed=limits.max_drawdown))
    if percent := limits.max_drawdown_percent:
        gauges.append(_in_percent(replace(with_open, limit="max_drawdown_percent"), percent, reference))
    return [_with_floor(one, reference.value, _highest_floor(one, limits, capital)) for one in gauges]


def open_risk_gauge(blank: Gauge, percent: Decimal, equity: Amount, held: Open) -> Gauge:
    gauge = replace(blank, limit="max_open_risk_percent", at_stake=held.risk, counts_risk=True)
    # A mark only matters here where there is no stop to go by.
    doubts = held.doubts_of_stops
    if any(isinstance(doubt, Gap) for doubt in doubts):
        doubts += held.doubts_of_marks
    return _in_percent(replace(gauge, doubts=doubts), percent, equity)


def room_under(gauges: Iterable[Gauge], limits: tuple[str, ...]) -> Decimal | None:
    return min((one.left for one in gauges if one.limit in limits and one.left is not None), default=None)


def _with_open(gauge: Gauge, limits: Limits, held: Open) -> Gauge:
    """An open gain makes no room, since it can go before the next mark comes."""
    if limits.count_open_risk:
        doubts = tuple(dict.fromkeys(gauge.doubts + held.doubts_of_stops + held.doubts_of_marks))
        return replace(gauge, at_stake=held.risk, counts_risk=True, doubts=doubts)
    return replace(gauge, at_stake=max(ZERO, -held.pnl), doubts=gauge.doubts + held.doubts_of_marks)


def _in_percent(gauge: Gauge, percent: Decimal, base: Amount) -> Gauge:
    if base.value is None:
        return replace(gauge, allowed=None, doubts=base.doubts)
    allowed = max(ZERO, EXACT.divide(EXACT.multiply(base.value, percent), 100))
    return replace(gauge, allowed=allowed, base=base.value, doubts=tuple(dict.fromkeys(gauge.doubts + base.doubts)))


def _highest_floor(gauge: Gauge, limits: Limits, capital: Decimal | None) -> Decimal | None:
    """`drawdown_stops_at` ends the trailing. It never takes the floor under that of an account with no results."""
    # A floor that stops trailing is looser, so an agent's word on the balance cannot bring that about.
    if capital is None or gauge.allowed is None or not limits.drawdown_stops_at:
        return None
    fall = EXACT.divide(EXACT.multiply(capital, gauge.allowed), gauge.base) if gauge.base else gauge.allowed
    return max(limits.drawdown_stops_at, EXACT.subtract(capital, fall))


def _with_floor(gauge: Gauge, reference: Decimal | None, stops_at: Decimal | None) -> Gauge:
    if reference is None or gauge.allowed is None:
        return gauge
    floor = EXACT.subtract(reference, gauge.allowed)
    floor = min(floor, stops_at or floor)
    return replace(gauge, allowed=EXACT.subtract(reference, floor), floor=floor)
