"""Activity: what did I do, and how did it turn out?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from django.core.exceptions import BadRequest
from django.http import StreamingHttpResponse

from memory.errors import Invalid
from memory.evaluation.prices.marks import MOST_VALUED, Marks, OpenTotal
from memory.evaluation.states import Outcomes
from memory.facts.rows import versions_by_id
from memory.models import Person, Trade
from memory.models.base import past
from memory.operations.exports import download_headers
from memory.pages.connections import notices_of
from memory.pages.filtering import FilteredPage
from memory.pages.found_events import found_events
from memory.pages.lead import Lead
from memory.pages.listing import SORTS, ActivityFilters, Listing
from memory.pages.paging import paginator
from memory.pages.spreadsheet import trades_as_csv
from memory.performance.doubts import Doubts, doubt_notice
from memory.performance.totals import by_domain
from memory.performance.trade_table import open_trades
from memory.replay.damage import check_amounts
from memory.replay.integrity import Integrity
from memory.selection.events import events_beside
from memory.selection.trades import Selection
from memory.words import Status

PAGE_SIZE = 50


@dataclass(frozen=True)
class Sorting:
    state: str  # for aria-sort
    next: str


class ActivityPage(FilteredPage):
    name = "activity"
    schema = ActivityFilters
    dropdowns = ("symbol", "strategy", "direction", "origin", "status", "mode")

    @cached_property
    def listing(self) -> Listing:
        return Listing.of(self.account, self.request.GET.dict())

    def controls(self) -> dict[str, Any]:
        return super().controls() | notices_of(self.account)

    def content(self) -> dict[str, Any]:
        listing, selection = self.listing, self.listing.selection
        shown, rows = by_domain(selection)[0], listing.trades()
        ids = rows.values_list("pk", flat=True)
        page = paginator(ids, PAGE_SIZE, shown.trades).get_page(self.request.GET.get("page"))
        page.object_list = versions_by_id(Trade, list(page))
        reader = Outcomes(self.account, selection.index)
        outcomes = reader.of(page)
        sorting = {column: _sorting(column, listing.sort) for column in SORTS}
        marks = Marks(self.account, reader.prices)
        scope = self.scope(selection)
        lead = {} if scope["is_empty"] else self._lead(marks)
        # With no filter set, the lead has valued the same open trades already.
        open_total = _open_total(selection, marks, shown.open) if self.narrowing else lead.get("open_total")
        return scope | {
            "lead": lead,
            **found_events(self.request, events_beside(selection)),
            "page": page,
            "rows": [(trade, listing.link_to(trade.key), outcomes[trade.key], marks.of(trade)) for trade in page],
            "open_total": open_total,
            "doubts": Doubts(self.account, selection.filters.mode),
            "doubt_notice": doubt_notice(selection),
            "sorting": sorting,
            "shown": shown,
            "listed": shown.trades - shown.count(status=Status.TRANSFER),
        }

    def _lead(self, marks: Marks) -> dict[str, Any]:
        may_journal = cast("Person", self.request.user).may_edit and not past.get()
        return Lead(self.account, self.listing.selection.filters, self.here, marks).content(may_journal=may_journal)


class ActivityCsv(ActivityPage):
    is_a_file = True

    def respond(self) -> StreamingHttpResponse:
        try:
            trades = self.listing.trades()
        except Invalid as problem:
            raise BadRequest(problem.message) from None
        if damaged := check_amounts(self.account, trades):
            raise damaged
        fault = Integrity.of(self.account).fault
        outcomes = Outcomes(self.account, self.listing.selection.index, says_why_pending=False)
        return StreamingHttpResponse(
            trades_as_csv(trades, outcomes, self.account.settings.zone, fault),
            content_type="text/csv; charset=utf-8",
            headers=download_headers(f"{self.account.name}-activity.csv", fault),
        )


def _open_total(selection: Selection, marks: Marks, count: int) -> OpenTotal | None:
    if count > MOST_VALUED:
        return OpenTotal.too_many(count)
    return marks.total(open_trades(selection)) if count else None


def _sorting(column: str, sort: str) -> Sorting:
    if sort.lstrip("-") != column:
        return Sorting("none", column if column in ("symbol", "strategy") else f"-{column}")
    return Sorting("descending", column) if sort.startswith("-") else Sorting("ascending", f"-{column}")
