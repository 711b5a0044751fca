"""Performance: what did I make after costs, and where do I lose?"""

from operator import attrgetter
from typing import Annotated, Any, Literal

from pydantic import StringConstraints

from memory.inputs import fields
from memory.pages.filtering import FilteredPage
from memory.pages.performance import charts, tables
from memory.pages.performance.calendar import calendar_of
from memory.pages.performance.entry_times import weekday_by_hour
from memory.pages.performance.excursions import excursions
from memory.pages.performance.market import market_breakdowns
from memory.pages.performance.receipts import Receipts
from memory.pages.performance.results import Results
from memory.pages.performance.tiles import tiles
from memory.performance.answers import until_results_change
from memory.performance.doubts import doubt_notice
from memory.performance.figures import R
from memory.performance.summary import Summary
from memory.selection.filters import Filters
from memory.selection.trades import Selection

MOST_RATES = 100
FIRST_BREAKDOWNS = 4


class PerformanceFilters(Filters):
    unit: Annotated[Literal["money", "r"], fields.any_case()] = "money"
    month: Annotated[str, StringConstraints(pattern=r"^\d{4}-\d\d$")] | None = None


class PerformancePage(FilteredPage):
    name = "performance"
    schema = PerformanceFilters
    dropdowns = ("symbol", "strategy", "session", "direction", "origin", "mode", "unit")

    def content(self) -> dict[str, Any]:
        filters = PerformanceFilters.parse(self.request.GET.dict())
        summary = Summary(Selection.pinned_now(self.account, filters))
        receipts = Receipts.of(self.request.GET, self.account)
        results = Results(summary, R if filters.unit == "r" else summary.currency, receipts)
        in_currency = summary.figures.only(currency=summary.currency)
        context: dict[str, Any] = self.scope(summary.selection) | {
            "summary": summary,
            "doubt_notice": doubt_notice(summary.selection),
            "results": results,
            "in_currency": in_currency,
            "window": charts.WINDOW,
            "closed": results.figures.closed,
            "with_r": results.figures.measured(R).trades,
            "unpriced": in_currency.closed - in_currency.measured(summary.currency).trades,
            "links": {
                "unpriced": results.in_currency.url(status="closed", priced="no"),
                "without_r": results.of_closed.url(with_r="no"),
                **{result: receipts.url(result=result) for result in ("win", "loss", "breakeven")},
            },
            "cash": summary.selection.cash()[::-1],
            "rates": sorted(summary.converted.quotes, key=attrgetter("at", "key"), reverse=True)[:MOST_RATES],
        }
        return context | self.drawn(results, receipts, filters)

    def drawn(self, results: Results, receipts: Receipts, filters: PerformanceFilters) -> dict[str, Any]:
        overview = _overview(results.summary.selection, results.unit, receipts, filters.month)
        return overview | {"part": "pages/performance/overview.html", "chart_data": _data_of(overview)}


class RiskPage(PerformancePage):
    """Drawdowns, the spread of results, and how far trades ran for and against."""

    def drawn(self, results: Results, receipts: Receipts, filters: PerformanceFilters) -> dict[str, Any]:
        risk = _risk(results.summary.selection, results.unit, receipts) | {"part": "pages/performance/risk.html"}
        if "charts" not in risk:
            return risk
        moves = excursions(results)
        return risk | {"excursions": moves, "chart_data": _data_of(risk) | {"excursions": moves["data"]}}


@until_results_change
def _overview(selection: Selection, unit: str, receipts: Receipts, month: str | None) -> dict[str, Any]:
    results = Results(Summary(selection), unit, receipts)
    if results.curve.points.empty:
        return {"tiles": tiles(results)}
    strategy, *usual = tables.breakdowns(results)
    optional = [tables.hold_breakdown(results), *market_breakdowns(results), *tables.journal_breakdowns(results)]
    found = [one for one in (strategy, tables.tag_breakdown(results), *usual, *optional) if one]
    # One that would only repeat the total waits behind the others.
    found.sort(key=lambda one: len(one["rows"]) < 2)
    return {
        "tiles": tiles(results),
        "charts": {"equity": charts.equity_chart(results), "entries": weekday_by_hour(results)},
        "curve_unit": results.curve.unit,
        "calendar": calendar_of(results, month),
        "breakdowns": found[:FIRST_BREAKDOWNS],
        "more_breakdowns": found[FIRST_BREAKDOWNS:],
    }


@until_results_change
def _risk(selection: Selection, unit: str, receipts: Receipts) -> dict[str, Any]:
    results = Results(Summary(selection), unit, receipts)
    if results.curve.points.empty:
        return {}
    return {
        "charts": charts.risk_charts(results),
        "curve_unit": results.curve.unit,
        "in_percent": results.curve.underwater[1] == "%",
        "drawdowns": tables.drawdowns(results),
    }


def _data_of(context: dict[str, Any]) -> dict[str, Any]:
    return {name: chart.data for name, chart in context.get("charts", {}).items() if chart}
