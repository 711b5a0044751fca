"""Activity: what did I do, and how did it turn out?"""

from dataclasses import dataclass
from typing import Any, Literal

from django.core.exceptions import BadRequest
from django.db.models import F, FloatField, QuerySet
from django.db.models.functions import Cast
from django.http import StreamingHttpResponse

from memory.errors import Invalid
from memory.evaluation.prices.marks import MOST_VALUED, Marks, OpenTotal
from memory.evaluation.states import outcome_states
from memory.models import Trade
from memory.operations.exports import download_headers
from memory.pages.connections import notices_of
from memory.pages.filtering import FilteredPage
from memory.pages.found_events import found_events
from memory.pages.paging import paginator
from memory.pages.spreadsheet import trades_as_csv
from memory.performance.doubts import Doubts, doubt_notice
from memory.performance.totals import by_domain
from memory.performance.trade_table import open_trades
from memory.replay.damage import check_amounts
from memory.replay.integrity import Integrity
from memory.selection.events import events_beside
from memory.selection.filters import ListFilters
from memory.selection.trades import IN_ACTIVITY, Selection
from memory.words import Status

PAGE_SIZE = 50

_SORTS: dict[str, F | Cast] = {
    "time": F("at"),
    "symbol": F("symbol"),
    "strategy": F("strategy_key"),
    "size": Cast("quantity", FloatField()),
    "net": Cast("net_pnl", FloatField()),
    "r": Cast("r", FloatField()),
}


class ActivityFilters(ListFilters):
    sort: Literal[
        "time", "-time", "symbol", "-symbol", "strategy", "-strategy", "size", "-size", "net", "-net", "r", "-r"
    ] = "-time"


@dataclass(frozen=True)
class Sorting:
    state: str  # for aria-sort
    next: str


class ActivityPage(FilteredPage):
    name = "activity"
    schema = ActivityFilters
    statuses = IN_ACTIVITY
    dropdowns = ("symbol", "strategy", "direction", "origin", "status", "mode")

    def controls(self) -> dict[str, Any]:
        return super().controls() | notices_of(self.account)

    def content(self) -> dict[str, Any]:
        selection = self.selection()
        shown, rows = by_domain(selection)[0], _in_order(selection).prefetch_related("account")
        page = paginator(rows, PAGE_SIZE, shown.trades).get_page(self.request.GET.get("page"))
        outcomes = outcome_states(self.account, page, selection.index)
        sorting = {column: _sorting(column, _sort(selection)) for column in _SORTS}
        marks = Marks(self.account)
        return self.scope(selection) | {
            **found_events(self.request, events_beside(selection)),
            "page": page,
            "rows": [(trade, outcomes[trade.key], marks.of(trade)) for trade in page],
            "open_total": _open_total(selection, marks, shown.count(status=Status.OPEN)),
            "doubts": Doubts(self.account, selection.filters.mode),
            "doubt_notice": doubt_notice(selection),
            "sorting": sorting,
            "shown": shown,
            "listed": shown.trades - shown.count(status=Status.TRANSFER),
        }


class ActivityCsv(ActivityPage):
    def respond(self) -> StreamingHttpResponse:
        try:
            trades = _in_order(self.selection())
        except Invalid as problem:
            raise BadRequest(problem.message) from None
        if damaged := check_amounts(self.account, trades):
            raise damaged
        fault = Integrity.of(self.account).fault
        return StreamingHttpResponse(
            trades_as_csv(trades, self.account.settings.zone, fault),
            content_type="text/csv; charset=utf-8",
            headers=download_headers(f"{self.account.name}-activity.csv", fault),
        )


def _open_total(selection: Selection, marks: Marks, count: int) -> OpenTotal | None:
    if count > MOST_VALUED:
        return OpenTotal.too_many(count)
    return marks.total(open_trades(selection)) if count else None


def _sort(selection: Selection) -> str:
    return getattr(selection.filters, "sort", "-time")


def _in_order(selection: Selection) -> QuerySet[Trade]:
    sort = _sort(selection)
    column = _SORTS[sort.lstrip("-")]
    # Time is never missing, and saying where nulls go would keep the database from using its index.
    missing_last = None if sort.endswith("time") else True
    if sort.startswith("-"):
        return selection.trades().order_by(column.desc(nulls_last=missing_last), "-key")
    return selection.trades().order_by(column.asc(nulls_last=missing_last), "key")


def _sorting(column: str, sort: str) -> Sorting:
    if sort.lstrip("-") != column:
        return Sorting("none", column if column in ("symbol", "strategy") else f"-{column}")
    return Sorting("descending", column) if sort.startswith("-") else Sorting("ascending", f"-{column}")
