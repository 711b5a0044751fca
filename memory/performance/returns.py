"""The return, drawdown and ratios that follow from an equity curve."""

from dataclasses import dataclass

from memory.performance import metrics
from memory.performance.answers import until_results_change
from memory.performance.equity import UNKNOWN, Curve, equity_curve, main_curve
from memory.performance.metrics import Figure
from memory.selection.trades import Selection


@dataclass(frozen=True)
class Returns:
    return_pct: Figure
    max_drawdown: Figure  # in money
    max_drawdown_pct: Figure
    sharpe: Figure
    sortino: Figure
    drawdown_now: Figure  # in percent, or in money while equity is unknown
    currency: str  # of the money
    caveat: str = ""  # about rates that were missing or stale
    days: int = 0

    @classmethod
    def of(cls, curve: Curve) -> "Returns":
        if curve.points.empty:
            nothing = Figure(None, "no closed trades")
            return cls(nothing, nothing, nothing, nothing, nothing, nothing, curve.unit)
        depths, caveat = curve.underwater[0], curve.caveat
        of_money = depths if curve.growth is None else metrics.drawdown_money(curve.results)
        in_money = Figure(float(of_money.max()), caveat)
        now = Figure(float(depths[-1]), caveat)
        if curve.growth is None:
            unknown = Figure(None, ", and ".join(filter(None, [UNKNOWN, caveat])))
            return cls(unknown, in_money, unknown, unknown, unknown, now, curve.unit, caveat)
        earned, daily = Figure(float(curve.growth[-1] - 1) * 100, caveat), curve.daily_returns()
        deepest = Figure(float(depths.max()), caveat)
        sharpe, sortino = (_noting(ratio(daily), caveat) for ratio in (metrics.sharpe, metrics.sortino))
        return cls(earned, in_money, deepest, sharpe, sortino, now, curve.unit, caveat, len(daily))


def _noting(figure: Figure, caveat: str) -> Figure:
    return Figure(figure.value, ", and ".join(filter(None, [figure.reason, caveat])))


@until_results_change
def returns(selection: Selection, currency: str | None = None) -> Returns:
    """Return those of one currency, or else of the main curve."""
    return Returns.of(equity_curve(selection, currency) if currency else main_curve(selection))
