"""Activity: what did I do, and how did it turn out?"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from django.core.exceptions import BadRequest
from django.http import HttpResponseBase, StreamingHttpResponse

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
    waits_for_caches = False

    @cached_property
    def listing(self) -> Listing:
        return Listing.of(self.account, self.request.GET.dict())

    def controls(self) -> dict[str, Any]:
        return super().controls() | notices_of(self.account)

    def content(self) -> dict[str, Any]:
        selection = self.listing.selection
        shown, scope = by_domain(selection)[0], self.scope(selection)
        lead = {} if scope["is_empty"] else self._lead()
        # With no filter set, the lead has valued the same open trades already.
        open_total = _open_total(selection, self._marks, shown.open) if self.narrowing else lead.get("open_total")
        return scope | {
            "lead": lead,
            **found_events(self.request, events_beside(selection)),
            **self._trades(shown.trades),
            "open_total": open_total,
            "doubts": self._doubts,
            "doubt_notice": doubt_notice(selection),
            "shown": shown,
            "listed": shown.trades - shown.count(status=Status.TRANSFER),
        }

    def while_warming(self) -> HttpResponseBase:
        """The list needs only the database. A view of the past waits, since its banner needs more."""
        with suppress(Invalid):
            # The count is a figure, so it is not known yet. No list is longer than the ledger.
            if not past.get() and (trades := self._trades(self.account.last_index + 1))["rows"]:
                # Finding the trades that may count twice is slow, so the notice says that it is still to come.
                caveats = {"chips": self.narrowing, "doubts": {"old": self._doubts.old}} | notices_of(self.account)
                return self._in_its_place("activity_warming", **trades, **caveats)
        return super().while_warming()

    def _trades(self, count: int) -> dict[str, Any]:
        """Return what the table needs, for one page of a list of `count` trades."""
        listing = self.listing
        ids = listing.trades().values_list("pk", flat=True)
        page = paginator(ids, PAGE_SIZE, count).get_page(self.request.GET.get("page"))
        page.object_list = versions_by_id(Trade, list(page))
        outcomes = self._outcomes.of(page)
        return {
            "page": page,
            "rows": [(trade, listing.link_to(trade.key), outcomes[trade.key], self._marks.of(trade)) for trade in page],
            "lists_voided": listing.selection.lists_voided,
            "sorting": {column: _sorting(column, listing.sort) for column in SORTS},
        }

    @cached_property
    def _doubts(self) -> Doubts:
        return Doubts(self.account, self.listing.selection.filters.mode)

    @cached_property
    def _outcomes(self) -> Outcomes:
        return Outcomes(self.account, self.listing.selection.index)

    @cached_property
    def _marks(self) -> Marks:
        return Marks(self.account, self._outcomes.prices)

    def _lead(self) -> dict[str, Any]:
        may_journal = cast("Person", self.request.user).may_edit and not past.get()
        lead = Lead(self.account, self.listing.selection.filters, self.here, self._marks)
        return lead.content(may_journal=may_journal)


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
