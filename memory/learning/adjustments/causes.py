"""What the results call for now. Pure, so the answer does not depend on how often it is asked."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.learning.patterns.observations import Segment
from memory.learning.patterns.pattern import NEGATIVE, POSITIVE, Pattern
from memory.models import Adjustment
from memory.performance.equity import Curve
from memory.performance.frames import Floats, Frame, moment_of
from memory.performance.realisations import NO_TRADE
from memory.risk.adaptive import DRAWDOWNS, HALF, RECOVERING_WINS, STREAK_DAYS, STREAKS

RAISE = "size_raise"
UNTIL_REJECTED = "Once approved, it ends when a person rejects it."

_CUTS = {"direction": "direction_restrict", "strategy_session": "session_reduce"}
_SPARINGS = {"strategy": "strategy_prefer", "session": "session_increase", "strategy_session": "session_increase"}


@dataclass(frozen=True)
class Cause:
    name: str
    adjustment_type: str
    factor: Decimal
    reason: str
    recovery: str
    at: datetime
    evidence: Any  # the trades' rows in the trade table
    segment: Segment = field(default_factory=dict)
    pattern: Pattern | None = None
    lasts: timedelta | None = None
    since: datetime | None = None  # when its streak or drawdown began
    span: Any = ()  # the ids of the trades in it
    is_fading: bool = False  # it keeps an adjustment that stands, and is too weak to make one
    closes: Any = ()  # of the trades behind a raise
    traded_by: frozenset[tuple[str, str]] = frozenset()  # their agents and symbols

    def was_named(self, name: str, at: datetime) -> bool:
        """Say whether a name is of the same streak or drawdown, as another balance or a void can move its trigger."""
        kind, level, trigger = name.split(":", 2)
        if self.since is None or at < self.since or not self.name.startswith(f"{kind}:{level}:"):
            return False
        return trigger == at.isoformat() or trigger in self.span


def follows_reflection(row: Adjustment) -> bool:
    """Whether its cause is a pattern or an edge, which take too long to work out after every trade."""
    return not row.cause.startswith(("streak:", "drawdown:"))


def of_streaks(trades: Frame, ids: NDArray[Any]) -> Iterator[Cause]:
    """Runs of losses that too few wins have followed. A breakeven is passed over."""
    decided = trades[trades["won"] | trades["lost"]]
    edges = [-1, *np.flatnonzero(decided["won"])[-RECOVERING_WINS:].tolist(), len(decided)][-RECOVERING_WINS - 1 :]
    for win, next_win in pairwise(edges):
        for length, factor in STREAKS.items():
            if next_win - win > length:
                run = decided.iloc[win + 1 : next_win]
                losses = run.head(_latest_trigger(run["at"].to_numpy(), length - 1) + 1)
                yield Cause(
                    f"streak:{length}:{ids[losses.index[-1]]}",
                    "streak_reduce",
                    factor,
                    f"{len(losses)} losses in a row.",
                    f"It ends after {RECOVERING_WINS} wins, or {STREAK_DAYS} days.",
                    moment_of(losses["at"].iloc[-1]),
                    losses.index,
                    lasts=timedelta(days=STREAK_DAYS),
                    since=moment_of(run["at"].iloc[0]),
                    span=ids[run.index] if len(losses) == length else (),  # a later cut in a run is a new cause
                )


def _latest_trigger(closes: NDArray[np.datetime64], first: int) -> int:
    """A run that goes on after its cut has run out calls for another."""
    while (following := int(closes.searchsorted(closes[first] + np.timedelta64(STREAK_DAYS, "D")))) < len(closes):
        first = following
    return first


def of_drawdown(curve: Curve) -> Iterator[Cause]:
    if curve.drawdowns is None:
        return
    drawdowns = curve.drawdowns.round(12)
    caveat = f" That figure may be wrong: {curve.caveat}." if curve.caveat else ""
    for (deep, shallow), factor in DRAWDOWNS.items():
        start = np.flatnonzero(drawdowns < shallow).max(initial=-1) + 1
        if (is_deep := drawdowns[start:] >= deep).any():
            at = start + is_deep.argmax()
            since_peak = curve.points.iloc[np.flatnonzero(drawdowns[:at] == 0).max(initial=-1) + 1 : at + 1]
            moment = moment_of(since_peak["at"].iloc[-1])
            whole = curve.points.iloc[_beginning(drawdowns[:at], deep, shallow) :]
            yield Cause(
                f"drawdown:{deep}:{curve.trade_id(int(at)) or moment.isoformat()}",
                "drawdown_reduce",
                factor,
                f"Equity fell {drawdowns[at]:.1%} under its peak.{caveat}",
                f"It ends when the drawdown is under {shallow:.0%}.",
                moment,
                _trades(since_peak),
                since=moment_of(whole["at"].iloc[0]),
                span=curve.ids[_trades(whole)],
            )


def _beginning(before: Floats, deep: float, shallow: float) -> int:
    """Return where a drawdown began: after the last peak, or after the recovery from the last one that was as deep."""
    last = int(np.flatnonzero((before == 0) | (before >= deep)).max(initial=-1))
    if last >= 0 and before[last] >= deep:
        last += int((before[last:] < shallow).argmax())
    return last + 1


def _trades(points: Frame) -> Any:
    return points.loc[points["trade"] != NO_TRADE, "trade"].unique()


def of_pattern(pattern: Pattern) -> Iterator[Cause]:
    """It must be established. Doing worse than the rest is no cause while it still makes money."""
    found = pattern.at_discovery
    if found is None or not pattern.has_limit:
        return

    last_close = moment_of(pattern.observations.trades["at"][pattern.compared].iloc[-1])

    def cause(kind: str, factor: Decimal, recovery: str = "It ends when the pattern stops holding.") -> Cause:
        name, reason = f"pattern:{pattern.id}:{pattern.round}:{kind}", f"{pattern.name} {found.compared}"
        return Cause(name, kind, factor, reason, recovery, last_close, found.evidence.index, pattern.segment, pattern)

    if pattern.kind == NEGATIVE and pattern.mean < 0:
        yield cause(_CUTS.get(pattern.dimension, f"{pattern.dimension}_reduce"), HALF)
        if pattern.dimension == "strategy":
            yield cause(Adjustment.DISABLE, Decimal(0), UNTIL_REJECTED)
    elif pattern.kind == POSITIVE and pattern.mean > 0 and pattern.dimension in _SPARINGS:
        yield cause(_SPARINGS[pattern.dimension], Decimal(1))
