"""Edges as an interval plot, and the evidence for one as it grew."""

from typing import Any, NamedTuple

from memory.amounts import counted
from memory.learning.edge.growth import growth
from memory.learning.edge.results import Edges, edges
from memory.learning.edge.uncounted import still_open
from memory.learning.edge.verdict import NEGATIVE, POSITIVE, Edge
from memory.pages.intervals import Estimate, Plot, Row
from memory.pages.performance.charts import Chart, amount
from memory.pages.performance.receipts import Receipts
from memory.performance.doubts import doubt_notice
from memory.performance.figures import R
from memory.selection.trades import Selection

MOST_STRATEGIES = 6

_REACH = 2  # times the narrowest interval or the largest mean. Wider intervals are cut, so that they hide no other
_FINDINGS = {
    POSITIVE: ("has shown an edge", "have shown an edge"),
    NEGATIVE: ("loses more than luck explains", "lose more than luck explains"),
}
_TONES = {POSITIVE: "win", NEGATIVE: "loss"}


class Named(NamedTuple):
    name: str
    edge: Edge
    url: str


def named(name: str, edge: Edge, receipts: Receipts, **label: object) -> Named:
    """Its link opens the trades that the mean is of. Where there is no mean, it opens those that were left out."""
    known = {"with_r" if edge.unit == R else "priced": "yes"} if edge.n else {}
    return Named(name, edge, receipts.url(status="closed", **known, **label))


def edge_plot(found: list[Named], *, is_hindsight: bool = False) -> Plot | None:
    """A row in another unit than the scale's has its figures and no bar."""
    if not found:
        return None
    unit = R if any(one.edge.unit == R for one in found) else found[0].edge.unit
    reach = _reach([one.edge for one in found if one.edge.unit == unit])
    caption = (
        f"The dot is the mean result of a trade after costs, in {'R, the amount risked' if unit == R else unit}. "
        "The bar is a 95% interval that stays valid however often you look. "
        "A verdict needs all of it on one side of zero."
    )
    rows = [_row(one, unit, is_hindsight=is_hindsight) for one in found]
    return Plot(rows, caption, -reach, reach, reference=0, suffix=R if unit == R else "")


def edge_section(selection: Selection, receipts: Receipts, *, in_full: bool) -> dict[str, Any] | None:
    found = edges(selection)
    if not found.whole.n:
        return None
    rows = [named(name, edge, receipts, strategy=name) for name, edge in found.by_strategy.items()]
    shown = rows if in_full else rows[:MOST_STRATEGIES]
    more = len(rows) - len(shown)
    if [row.edge for row in rows] != [found.whole]:
        shown = [named("All these trades", found.whole, receipts), *shown]
    return {
        "headline": _headline(found),
        "whole": found.whole,
        "plot": edge_plot(shown),
        "more": more,
        "doubts": doubt_notice(selection),
        "still_open": still_open(selection),
    }


def growth_chart(selection: Selection, receipts: Receipts) -> Chart | None:
    """Draw the mean and its interval after more and more of the trades."""
    steps = [(step, estimate) for step in growth(selection).steps if (estimate := _estimate(step.edge))]
    if len(steps) < 2:
        return None
    unit, rows = steps[-1][0].edge.unit, []
    for step, (low, mean, high) in steps:
        label = f"The first {step.edge.n:,}, to {step.closed_at.astimezone(selection.settings.zone):%Y-%m-%d}"
        url = named("", step.edge, receipts, to_trade=step.trade_id).url
        rows.append((label, f"{amount(mean, unit)} ({amount(low, unit)} to {amount(high, unit)})", url))
    lows, means, highs = zip(*(estimate for _, estimate in steps), strict=True)
    data: dict[str, Any] = {
        "kind": "growth",
        "x": [step.edge.n for step, _ in steps],
        "y": means,
        "low": lows,
        "high": highs,
    }
    data |= {"text": [f"{label}: {value}" for label, value, _ in rows], "links": [url for _, _, url in rows]}
    data |= {"reach": 1.5 * _reach([steps[-1][0].edge]), "suffix": R if unit == R else ""}
    return Chart(data, ("Trades", "Mean, with its interval"), rows)


def _headline(found: Edges) -> str:
    """The verdict on the whole, or else on the strategies that have one."""
    if found.whole.verdict == POSITIVE:
        return "These trades have shown an edge"
    if found.whole.verdict == NEGATIVE:
        return "These trades lose more than luck explains"
    clauses = []
    for verdict, (of_one, of_several) in _FINDINGS.items():
        names = [name for name, edge in found.by_strategy.items() if edge.verdict == verdict]
        if names:
            clauses.append(f"{names[0]} {of_one}" if len(names) == 1 else f"{len(names)} strategies {of_several}")
    return ", and ".join(clauses) or "These trades have not yet shown an edge or the lack of one"


def _estimate(edge: Edge) -> Estimate | None:
    if edge.low is None or edge.mean is None or edge.high is None:
        return None
    return Estimate(edge.low, edge.mean, edge.high)


def _reach(found: list[Edge]) -> float:
    """The scale runs this far to each side of zero."""
    known = [estimate for edge in found if (estimate := _estimate(edge))]
    narrowest = min((max(-one.low, one.high) for one in known), default=1)
    return float(f"{_REACH * max([narrowest, *(abs(one.value) for one in known)]):.2g}") or 1


def _row(one: Named, unit: str, *, is_hindsight: bool) -> Row:
    edge, estimate = one.edge, _estimate(one.edge)
    caveat = " ".join(edge.caveats)
    if estimate is None:
        return Row(one.name, one.url, "", caveat=caveat, why_not_drawn="None of its trades has a known result")
    sample = counted(edge.n, "trade") + (
        f", {edge.independent:,} without overlap" if edge.independent != edge.n else ""
    )
    low, high = (amount(end, edge.unit).removesuffix(f" {edge.unit}") for end in (estimate.low, estimate.high))
    verdict, tone, remark = edge.verdict.capitalize(), _TONES.get(edge.verdict, ""), ""
    if is_hindsight:
        verdict, tone = "Hindsight", ""
    elif not tone:
        remark = f"roughly {counted(edge.trades_needed, 'more trade')}" if edge.trades_needed else "no verdict in sight"
    figures = (amount(estimate.value, edge.unit), f"{low} to {high}")
    drawn = estimate if edge.unit == unit else None
    return Row(one.name, one.url, sample, drawn, *figures, verdict, tone, remark, caveat, "Not on this scale")
