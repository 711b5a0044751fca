"""The headline figures, each with its trades, its definition and what it leaves out."""

from dataclasses import dataclass

from memory.pages.performance.receipts import Receipts
from memory.performance import metrics
from memory.performance.metrics import Figure
from memory.performance.results import Results


@dataclass(frozen=True)
class Tile:
    name: str
    figure: Figure
    style: str  # a unit, or one of the styles of the `shown` tag
    url: str
    definition: str
    leaves_out: str
    note: str = ""


def tiles(results: Results, every: Receipts, closed: Receipts, priced: Receipts, measured: Receipts) -> list[Tile]:
    """`every` is in any currency. Of the `closed` trades, `priced` have a P&L and `measured` have the page's unit."""
    report, trades, values, unit = results.report, results.trades, results.values, results.unit
    unpriced = len(report.every_closed) - len(report.closed)
    unknown = "Open trades" + (f", and {unpriced:,} whose P&L is unknown" if unpriced else "")
    no_r = len(report.every_closed) - len(Results(report, in_r=True).trades)
    without_r = "Open trades" + (f", and {no_r:,} with no R" if no_r else "")
    unmeasured = without_r if results.in_r else unknown
    nothing = "no closed trade has an R" if results.in_r else "no closed trades"
    days = 0 if report.daily_returns is None else len(report.daily_returns)
    over_days = f"Over {days:,} day{'' if days == 1 else 's'}" if days else ""

    def average(name: str, result: str, chosen: metrics.Floats) -> Tile:
        mean, url = metrics.mean(chosen, f"no {name}"), measured.url(result=result)
        return Tile(
            f"Average {result}",
            mean,
            unit,
            url,
            f"The mean of the {name}.",
            f"{unmeasured}; breakevens",
            _of(len(chosen)),
        )

    return [
        Tile(
            "Win rate",
            report.win_rate,
            "percent",
            every.url(with_result="yes"),
            "Wins over closed trades in every currency, breakevens included. "
            "Breakeven is within ±0.05R, or with no R a net of zero.",
            "Open trades, and any with neither a P&L nor an R",
        ),
        Tile(
            "Profit factor",
            metrics.profit_factor(values),
            "ratio",
            measured.url(),
            "Net gains over net losses.",
            unmeasured,
            "Gains over losses",
        ),
        Tile(
            "Expectancy",
            metrics.mean(values, nothing),
            unit,
            measured.url(),
            "The mean result of a closed trade.",
            unmeasured,
            "Per trade",
        ),
        _drawdown(results, measured, unmeasured),
        Tile(
            "Return",
            report.return_pct,
            "%",
            priced.url(),
            "Each result over the equity just before it, compounded.",
            f"{unknown}; deposits and withdrawals",
            "Time-weighted",
        ),
        Tile(
            "Average R",
            report.average_r,
            "R",
            closed.url(with_r="yes"),
            "The mean of net over the loss at the initial stop, or of R as it was reported.",
            without_r,
            _of(len(report.every_closed) - no_r),
        ),
        average("wins", "win", values[trades.won]),
        average("losses", "loss", values[trades.lost]),
        Tile(
            "Worst trade",
            Figure(float(values.min())) if len(values) else Figure(None, nothing),
            unit,
            measured.between(trades, int(values.argmin()), int(values.argmin())) if len(values) else every.url(),
            "The lowest single result.",
            unmeasured,
        ),
        Tile(
            "Sharpe",
            report.sharpe,
            "ratio",
            priced.url(),
            "The mean daily return over its sample deviation, with idle days, no risk-free rate and 365 days a year.",
            f"{unknown}; moves within a trade",
            over_days,
        ),
        Tile(
            "Sortino",
            report.sortino,
            "ratio",
            priced.url(),
            "As Sharpe, but over the root mean square of each day's loss.",
            f"{unknown}; moves within a trade",
            over_days,
        ),
    ]


def _drawdown(results: Results, receipts: Receipts, leaves_out: str) -> Tile:
    depths, unit = results.underwater
    spells = metrics.deepest_spells(depths, 1)
    return Tile(
        "Max drawdown",
        Figure(-float(depths.max())) if len(depths) else Figure(None, "no closed trades"),
        unit,
        receipts.between(results.trades, *spells[0][:2]) if spells else receipts.url(),
        f"The deepest fall of {'the time-weighted return' if unit == '%' else 'the equity curve'} from a peak. "
        "The opening is the first peak.",
        f"{leaves_out}; moves within a trade",
        "Not recovered" if spells and spells[0][2] is None else "Recovered" if spells else "",
    )


def _of(trades: int) -> str:
    return f"Of {trades:,} trade{'s' * (trades != 1)}" if trades else ""
