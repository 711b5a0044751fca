"""Performance: what did I make after costs, and where do I lose?"""

from typing import Any

import numpy as np

from memory import sessions
from memory.journal.selection import Filters, Selection
from memory.pages import charts
from memory.pages.filtering import FilteredPage
from memory.performance.report import Report

MOST_SEGMENTS = 12
MOST_MOVEMENTS = 10


class PerformancePage(FilteredPage):
    name = "performance"
    schema = Filters
    dropdowns = ("symbol", "strategy", "session", "direction", "origin", "mode")

    def content(self) -> dict[str, Any]:
        selection = Selection.pinned_now(self.account, self.selection().filters)
        report = Report(selection)
        cash = selection.cash().filter(currency=report.currency, **selection.period).order_by("-at")
        context = self.scope(selection) | {"report": report, "cash": cash[:MOST_MOVEMENTS], "cash_count": cash.count()}
        if report.closed:
            context["charts"] = {
                "equity": charts.equity(report),
                "drawdown": charts.drawdown(report),
                "r": charts.r_histogram(report),
            }
            context["with_r"] = int(np.isfinite(report.closed["r"]).sum())
            context["breakdowns"] = [
                self._breakdown(report, name) for name in ("strategy", "symbol", "session", "direction")
            ]
        return context

    def _breakdown(self, report: Report, column: str) -> dict[str, Any]:
        segments = report.by(column)
        hidden = max(len(segments) - MOST_SEGMENTS, 0)
        if hidden:
            segments = segments[: MOST_SEGMENTS // 2] + segments[-MOST_SEGMENTS // 2 :]
        widest = max(abs(segment.net) for segment in segments) or 1
        query = self.request.GET.copy()
        for name, value in {"account": self.account.name, "status": "closed", "currency": report.currency}.items():
            query[name] = value
        rows = []
        for segment in segments:
            query[column] = segment.name
            label = {"session": sessions.label(segment.name), "direction": segment.name.title()}.get(
                column, segment.name
            )
            rows.append(
                {
                    "segment": segment,
                    "label": label,
                    "query": query.urlencode(),
                    "width": round(abs(segment.net) / widest * 100),
                }
            )
        return {"name": "side" if column == "direction" else column, "rows": rows, "hidden": hidden}
