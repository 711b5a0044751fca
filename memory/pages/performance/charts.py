"""What Plotly draws, and the same as a table. No user's text goes in: static/js/charts.js adds the look."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from memory.currencies.wording import money_in
from memory.models import Trade
from memory.pages.performance.receipts import Receipts
from memory.pages.performance.results import Results
from memory.performance import metrics
from memory.performance.equity import Curve
from memory.performance.frames import Floats
from memory.performance.trade_table import closed_trades

MOST_POINTS = 1000
MOST_ROWS = 60
R_STEP = 0.5
R_EDGE = 6
WINDOW = 20


@dataclass(frozen=True)
class Chart:
    data: dict[str, Any]
    headings: tuple[str, str]
    rows: list[tuple[str, str, str]]  # a label, a value and an address
    is_thinned: bool = False


def amount(value: float, unit: str) -> str:
    if unit in ("%", "R"):
        return f"{value:+,.2f}{unit}" if round(value, 2) else f"0.00{unit}"
    return f"{money_in(value, unit)} {unit}"


def equity_chart(results: Results) -> Chart:
    curve = results.curve
    return _curve(curve, curve.results.cumsum(), curve.unit, "accent", partial(_to_trade, results))


def risk_charts(results: Results) -> dict[str, Chart | None]:
    depths, depth_unit = results.curve.underwater
    return {
        "drawdown": _curve(results.curve, -depths, depth_unit, "loss", partial(_to_trade, results)),
        "r": _r_histogram(results, results.of_closed),
        "rolling": _rolling_expectancy(results.measured, results.of_measured),
    }


def _to_trade(results: Results, position: int) -> str:
    if trade_id := results.curve.trade_id(position):
        return Trade.url_of("trades", results.selection.account, trade_id)
    return results.of_curve.behind(results.curve, position, position)


def _rolling_expectancy(curve: Curve, receipts: Receipts) -> Chart | None:
    if len(curve.results) < WINDOW:
        return None
    means = curve.points["result"].rolling(WINDOW).mean().to_numpy()[WINDOW - 1 :]
    return _curve(curve, means, curve.unit, "accent", lambda at: receipts.behind(curve, at - WINDOW + 1, at))


def _r_histogram(results: Results, receipts: Receipts) -> Chart | None:
    known = closed_trades(results.selection, "r", in_order=False)["r"].dropna().to_numpy()
    if not len(known):
        return None
    # Bars are centred on multiples of the step, so that stops at -1R stand in one bar. The outer two take the tails.
    edges = np.arange(-R_EDGE + R_STEP / 2, R_EDGE, R_STEP)
    counts = np.bincount(edges.searchsorted(known, "right"))
    bounds, bars = [None, *edges.tolist(), None], np.flatnonzero(counts).tolist()
    texts = [_r_range(bounds[bar], bounds[bar + 1]) for bar in bars]
    links = [receipts.url(r_from=bounds[bar], r_under=bounds[bar + 1]) for bar in bars]
    data = {"kind": "r", "x": [bar * R_STEP - R_EDGE for bar in bars], "y": counts[bars].tolist(), "step": R_STEP}
    rows = list(zip(texts, (f"{count:,}" for count in counts[bars]), links, strict=True))
    return Chart(data | {"text": texts, "links": links}, ("Result", "Trades"), rows)


def _r_range(low: float | None, high: float | None) -> str:
    return f"under {high:+}R" if low is None else f"{low:+}R or more" if high is None else f"{low:+}R to {high:+}R"


def _curve(curve: Curve, values: Floats, unit: str, colour: str, link: Callable[[int], str]) -> Chart:
    """`values` belong to the curve's last so many points."""
    skipped = len(curve.results) - len(values)

    def points(most: int) -> list[tuple[str, float, str]]:
        chosen = metrics.thinned(values, most)
        heights = [round(value, 8) for value in values[chosen].tolist()]
        links = map(link, (chosen + skipped).tolist())
        return list(zip(curve.clock_times(chosen + skipped), heights, links, strict=True))

    drawn = points(MOST_POINTS)
    if not skipped:
        drawn.insert(0, (drawn[0][0], 0.0, ""))  # so that a first loss shows as one
    times, heights, links = zip(*drawn, strict=True)
    data = {"kind": "curve", "colour": colour, "x": times, "y": heights, "links": links}
    data |= {"text": [amount(height, unit) for height in heights], "suffix": unit if unit in ("%", "R") else ""}
    table = [(time[:16], amount(height, unit), url) for time, height, url in points(MOST_ROWS)]
    return Chart(data, ("Time", "Value"), table, len(table) < len(values))
