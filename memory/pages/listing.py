"""Activity's list of trades: its filters, its order, and the place of one trade in it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self
from urllib.parse import parse_qsl, urlencode

from django.db.models import F, FloatField, Q, QuerySet
from django.db.models.functions import Cast

from memory.errors import Invalid
from memory.models import Account, Trade
from memory.models.base import past
from memory.selection.filters import ListFilters
from memory.selection.trades import IN_ACTIVITY, Selection
from memory.words import Domain, Mode, Status

SORTS: dict[str, F | Cast] = {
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
class Listing:
    selection: Selection
    sort: str
    asked: dict[str, str]  # the filters, sort and page that an address gave

    @classmethod
    def of(cls, account: Account, query: dict[str, Any]) -> Self:
        kept = {*ActivityFilters.model_fields, "page"} - {"as_of"}
        asked = {name: value for name, value in query.items() if name in kept and value}
        view = past.get()
        filters = ActivityFilters.parse(asked | {"as_of": view.asked if view else None})
        selection = Selection.of(account, filters, statuses=IN_ACTIVITY)
        if filters.status == Status.VOID:
            # A trade whose outcome was voided is not void itself, and this is where a person looks for it.
            selection = selection.of_voided(or_void=True)
        return cls(selection, filters.sort, asked)

    def trades(self, *, backwards: bool = False) -> QuerySet[Trade]:
        column = self._column
        # Time is never missing, and saying where nulls go would keep the database from using its index.
        nulls = {} if self._is_by_time else {"nulls_first" if backwards else "nulls_last": True}
        if self.sort.startswith("-") != backwards:
            return self._unsorted.order_by(column.desc(**nulls), "-key")
        return self._unsorted.order_by(column.asc(**nulls), "key")

    def neighbours(self, trade: Trade) -> tuple[str | None, str | None]:
        """Return the ids of the previous trade and the next. A trade that has left the list still has its place."""
        own: Any = trade.at
        if not self._is_by_time:
            own = Trade.objects.filter(pk=trade.pk).values_list(self._column, flat=True).first()
        return self._beside(trade.key, own, backwards=True), self._beside(trade.key, own, backwards=False)

    def _beside(self, key: str, own: Any, *, backwards: bool) -> str | None:
        side = "lt" if self.sort.startswith("-") != backwards else "gt"
        by_key, missing = Q(**{f"key__{side}": key}), Q(place__isnull=True)
        if own is None:
            beyond = (by_key | ~missing) if backwards else (by_key & missing)
        else:
            beyond = Q(**{f"place__{side}e": own}) & (Q(**{f"place__{side}": own}) | by_key)
            if not (backwards or self._is_by_time):
                beyond |= missing
        found = self.trades(backwards=backwards).alias(place=self._column).filter(beyond)
        return found.values_list("key", flat=True).first()

    def link_to(self, trade_id: str, *, keeps_page: bool = True) -> str:
        """Return the address of a trade's page, which carries this list."""
        url = Trade.url_of("trades", self.selection.account, trade_id)
        asked = {name: value for name, value in self.asked.items() if keeps_page or name != "page"}
        return f"{url}{'&' if '?' in url else '?'}{urlencode({'list': urlencode(asked)})}" if asked else url

    @cached_property
    def _unsorted(self) -> QuerySet[Trade]:
        return self.selection.trades()

    @property
    def _column(self) -> F | Cast:
        return SORTS[self.sort.lstrip("-")]

    @property
    def _is_by_time(self) -> bool:
        return self.sort.endswith("time")


def way_through(account: Account, trade: Trade, carried: str) -> dict[str, Any]:
    """Return a trade's links back to its list and to its neighbours. `carried` is the list that led to it."""
    if carried:
        with suppress(Invalid):
            return _links(Listing.of(account, dict(parse_qsl(carried))), trade)
    return _links(Listing.of(account, _filters_that_list(trade)), trade)


def _links(listing: Listing, trade: Trade) -> dict[str, Any]:
    before, after = listing.neighbours(trade)
    return {
        "list_query": urlencode(listing.asked),
        "previous_url": before and listing.link_to(before, keeps_page=False),
        "next_url": after and listing.link_to(after, keeps_page=False),
    }


def _filters_that_list(trade: Trade) -> dict[str, str]:
    filters: dict[str, str] = {}
    if trade.mode != Mode.LIVE:
        filters |= {"mode": trade.mode, "run": trade.run}
    if trade.domain != Domain.LEARNING:
        filters["domain"] = trade.domain
    if trade.status not in IN_ACTIVITY:
        filters["status"] = trade.status
    return filters
