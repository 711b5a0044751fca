"""What Plotly draws. These are numbers, dates and addresses only: static/js/charts.js adds the look."""

from typing import Any

import numpy as np
from django.utils.timezone import get_current_timezone

from memory.amounts import money
from memory.models import Trade
from memory.performance import metrics
from memory.performance.cache import moment_of
from memory.performance.metrics import Floats
from memory.performance.report import Report

MOST_POINTS = 2000
R_STEP = 0.5
R_EDGE = 6


def equity(report: Report) -> dict[str, Any]:
    return _series(report, np.cumsum(report.net), suffix="") | {"kind": "equity"}


def drawdown(report: Report) -> dict[str, Any]:
    """In percent where equity is known, and otherwise in money."""
    if report.index is None:
        return _series(report, -metrics.drawdown_money(report.net), suffix="") | {"kind": "drawdown"}
    return _series(report, -metrics.drawdown_pct(report.index), suffix="%") | {"kind": "drawdown"}


def r_histogram(report: Report) -> dict[str, Any] | None:
    known = report.closed["r"][np.isfinite(report.closed["r"])]
    if not len(known):
        return None
    # Bars are centred on multiples of the step, so that stops at -1R stand in one bar. The outer two take the tails.
    nearest = np.floor(np.clip(known, -R_EDGE, R_EDGE) / R_STEP + 0.5) * R_STEP
    centres, counts = np.unique(nearest, return_counts=True)
    return {
        "kind": "r",
        "x": centres.tolist(),
        "y": counts.tolist(),
        "text": list(map(_r_range, centres)),
        "step": R_STEP,
    }


def _r_range(centre: float) -> str:
    low, high = centre - R_STEP / 2, centre + R_STEP / 2
    if abs(centre) == R_EDGE:
        return f"{low:+}R or more" if centre > 0 else f"under {high:+}R"
    return f"{low:+}R to {high:+}R"


def _series(report: Report, values: Floats, *, suffix: str) -> dict[str, Any]:
    drawn = metrics.thinned(values, MOST_POINTS)
    trades, zone = report.closed.only(drawn), get_current_timezone()
    times = [f"{moment_of(moment).astimezone(zone):%Y-%m-%d %H:%M:%S}" for moment in trades["at"]]
    unit = suffix or f" {report.currency}"
    links = [Trade.url_of("trades", report.selection.account, key) for key in trades["key"]]
    # It starts from zero, so that a first loss shows as one.
    points = [0.0, *values[drawn].round(8).tolist()]
    return {
        "x": times[:1] + times,
        "y": points,
        "text": [(f"{point + 0:.2f}" if suffix else money(point, signed=True)) + unit for point in points],
        "links": [None, *links],
        "suffix": suffix,
    }
