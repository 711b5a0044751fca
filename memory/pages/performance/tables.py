"""The breakdowns and the drawdown table."""

from collections.abc import Callable
from typing import Any

from memory import sessions
from memory.pages.performance.charts import closed_at
from memory.pages.performance.receipts import Receipts
from memory.performance import metrics
from memory.performance.results import Results, Segment

MOST_SHOWN = 12
MOST_SEGMENTS = 200
MOST_DRAWDOWNS = 5

_LABELS: dict[str, Callable[[str], str]] = {
    "session": sessions.label,
    "direction": str.title,
    "weekday": str.title,
    "hour": lambda hour: f"{int(hour):02}:00",
}


def breakdowns(results: Results, receipts: Receipts) -> list[dict[str, Any]]:
    by_label = {"strategy": "strategy", "symbol": "symbol", "session": "session", "direction": "side"}
    return [
        *(breakdown(name, title, results.by_label(name), receipts) for name, title in by_label.items()),
        breakdown("weekday", "weekday of entry", results.by_weekday(), receipts),
        breakdown("hour", "hour of entry", results.by_hour(), receipts),
    ]


def breakdown(name: str, title: str, segments: list[Segment], receipts: Receipts) -> dict[str, Any]:
    """Of a long list the best and the worst are shown, and the rest on request."""
    widest, hidden = max(abs(segment.total) for segment in segments) or 1, max(len(segments) - MOST_SEGMENTS, 0)
    if hidden:
        segments = segments[: MOST_SEGMENTS // 2] + segments[-MOST_SEGMENTS // 2 :]
    rows = [
        {
            "segment": segment,
            "label": segment.name and _LABELS.get(name, str)(segment.name),
            "url": receipts.url(**{name: segment.name} if segment.name else {"without": name}),
            "width": round(abs(segment.total) / widest * 100),
        }
        for segment in segments
    ]
    half = MOST_SHOWN // 2
    if name == "hour" or len(rows) <= MOST_SHOWN:
        return {"title": title, "rows": rows}
    return {"title": title, "rows": rows[:half] + rows[-half:], "between": rows[half:-half], "hidden": hidden}


def drawdowns(results: Results, receipts: Receipts) -> list[dict[str, Any]]:
    depths, unit = results.underwater
    return [
        {
            "depth": -float(depths[lowest]),
            "unit": unit,
            "began": closed_at(results, first),
            "lowest": closed_at(results, lowest),
            "recovered": None if end is None else closed_at(results, end),
            "trades": lowest - first + 1,
            "url": receipts.between(results.trades, first, lowest),
        }
        for first, lowest, end in metrics.deepest_spells(depths, MOST_DRAWDOWNS)
    ]
