"""The breakdowns and the drawdown table."""

from collections.abc import Callable
from typing import Any

from memory import sessions
from memory.pages.performance.receipts import Receipts
from memory.pages.performance.results import Results
from memory.performance import metrics
from memory.performance.figures import Figures
from memory.performance.trade_table import table_of
from memory.words import HoldBand

MOST_SHOWN = 12
MOST_SEGMENTS = 200
MOST_DRAWDOWNS = 5
MOST_LABELS = 2000  # a field with more values than this is prose

_LABELS: dict[str, Callable[[str], str]] = {
    "session": sessions.label,
    "direction": str.title,
    "weekday": str.title,
    "hold_band": lambda band: str(HoldBand(band).label),
    "hour": lambda hour: f"{int(hour):02}:00",
}


def breakdowns(results: Results) -> list[dict[str, Any]]:
    """Those that every account has, the most telling first."""
    by_label = {"strategy": "strategy", "symbol": "symbol", "session": "session", "direction": "side"}
    unit, receipts = results.unit, results.of_closed
    return [
        *(breakdown(name, title, results.by_label(name), unit, receipts) for name, title in by_label.items()),
        breakdown("weekday", "weekday of entry", results.by_weekday(), unit, receipts),
        breakdown("hour", "hour of entry", results.by_hour(), unit, receipts),
    ]


def tag_breakdown(results: Results) -> dict[str, Any] | None:
    parts, asked = results.by_tag(), results.selection.filters.tag
    if asked:
        # Under a filter by one tag, the row of another could not open its own trades.
        parts = {tag: part for tag, part in parts.items() if tag == asked.casefold()}
    if not any(parts):
        return None
    note = "A trade with several tags counts under each. Tags are given with hindsight, so they show no edge."
    return breakdown("tag", "tag", parts, results.unit, results.of_closed) | {"note": note}


def hold_breakdown(results: Results) -> dict[str, Any] | None:
    """Shortest first. The trades with no known hold are in no row, and are counted under the table."""
    parts = results.by_label("hold_band")
    bands = {band: parts[band] for band in HoldBand.values if band in parts}
    if not bands:
        return None
    return breakdown("hold_band", "hold time", bands, results.unit, results.of_closed) | {
        "is_hindsight": True,
        "left_out": parts[""].trades if "" in parts else 0,
        "left_out_url": results.of_closed.url(without="hold_band"),
    }


def journal_breakdowns(results: Results) -> list[dict[str, Any]]:
    """Return one for each of a journal's labels that some of these trades have."""
    titles = {"journal_session": "journal session", "fib": "fib level", "pd": "PD array", "narrative": "narrative"}
    found, in_account = [], table_of(results.selection.account).labels
    for name, title in titles.items():
        # Asia and London alone would only repeat the breakdown by session.
        untelling = {"", "Asia", "London"} if name == "journal_session" else {""}
        if len(in_account[name]) > MOST_LABELS or untelling.issuperset(in_account[name]):
            continue
        if (parts := results.by_label(name)).keys() - untelling:
            # Narratives often begin alike, so they are never cut short.
            found.append(breakdown(name, title, parts, results.unit, results.of_closed) | {"wraps": True})
    return found


def breakdown(
    name: str, title: str, parts: dict[str, Figures], unit: str, receipts: Receipts, *, is_whole: bool = False
) -> dict[str, Any]:
    """Of a long list the best and the worst are shown, and the rest on request, unless it is wanted whole."""
    totals = {label: part.total(unit) for label, part in parts.items()}
    labels, widest = list(parts), max(map(abs, totals.values()), default=0) or 1
    if hidden := 0 if is_whole else max(len(labels) - MOST_SEGMENTS, 0):
        labels = labels[: MOST_SEGMENTS // 2] + labels[-MOST_SEGMENTS // 2 :]
    rows = [
        {
            "label": label and _LABELS.get(name, str)(label),
            "url": receipts.url(**{name: label} if label else {"without": name}),
            "figures": parts[label],
            "mean": parts[label].mean(unit, f"no trade here has a result in {unit}"),
            "total": totals[label],
            "width": round(abs(totals[label]) / widest * 100),
        }
        for label in labels
    ]
    half = MOST_SHOWN // 2
    if is_whole or name == "hour" or len(rows) <= MOST_SHOWN:
        return {"title": title, "rows": rows}
    return {"title": title, "rows": rows[:half] + rows[-half:], "between": rows[half:-half], "hidden": hidden}


def drawdowns(results: Results) -> list[dict[str, Any]]:
    curve = results.curve
    depths, unit = curve.underwater
    return [
        {
            "depth": -float(depths[lowest]),
            "unit": unit,
            "began": curve.time(first),
            "lowest": curve.time(lowest),
            "recovered": None if end is None else curve.time(end),
            "trades": int(curve.is_closed[first : lowest + 1].sum()),
            "url": results.of_curve.behind(curve, first, lowest),
        }
        for first, lowest, end in metrics.deepest_spells(depths, MOST_DRAWDOWNS)
    ]
