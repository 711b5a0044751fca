"""Paging by cursor. Later pages read the ledger as the first did, so new writes shift nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

from django.core import signing
from django.db.models import Q
from pydantic import Field

from memory.errors import Invalid
from memory.inputs import fields
from memory.inputs.schema import Query
from memory.models import Account, Trade
from memory.selection.filters import ListFilters
from memory.selection.trades import Selection

Row = TypeVar("Row")

MAX_PAGE = 1000
USUAL_PAGE = 100


class Paged(ListFilters):
    limit: Annotated[int, Field(ge=1, le=MAX_PAGE)] = USUAL_PAGE
    cursor: fields.Text | None = Field(None, description="The `next` of the page before.")


class MayBePaged(Query):
    """For a list that is given whole unless a page is asked for."""

    limit: Annotated[int, Field(ge=1, le=MAX_PAGE)] | None = Field(None, description="Rows in a page. Default: all.")
    cursor: fields.Text | None = Field(None, description="The `next` of the page before.")

    @property
    def is_paged(self) -> bool:
        return bool(self.limit or self.cursor)


@dataclass(frozen=True)
class Part(Generic[Row]):
    rows: list[Row]
    total: int
    next: str | None


@dataclass(frozen=True)
class Page:
    selection: Selection
    trades: list[Trade]
    next: str | None


class Cursors:
    """The cursors of one list in one account. They are signed, so a caller can only hand back one that it got."""

    def __init__(self, account: Account, listed: str) -> None:
        self._signer = signing.Signer(sep="~", salt=f"cursor:{account.name}:{listed}")

    def at(self, *place: Any) -> str:
        return self._signer.sign_object(place)

    def read(self, cursor: str) -> Any:
        try:
            return self._signer.unsign_object(cursor)
        except signing.BadSignature:
            raise Invalid("cursor is not a `next` that this route gave for this question.", field="cursor") from None


def page_of(account: Account, query: Paged, *, newest: str, statuses: tuple[str, ...] = Trade.COUNTED) -> Page:
    """Newest first by the field that `newest` names."""
    cursors = Cursors(account, newest)
    if query.cursor:
        index, moment, key = cursors.read(query.cursor)
        selection, last = Selection.of(account, query, index, statuses), datetime.fromisoformat(moment)
        # The redundant bound lets the database start from an index.
        after = Q(**{f"{newest}__lte": last}) & (Q(**{f"{newest}__lt": last}) | Q(key__lt=key))
    else:
        selection, after = Selection.pinned_now(account, query, statuses), Q()
    trades = list(selection.trades().filter(after).order_by(f"-{newest}", "-key")[: query.limit + 1])
    if len(trades) <= query.limit:
        return Page(selection, trades, None)
    end = trades[query.limit - 1]
    return Page(selection, trades[:-1], cursors.at(selection.index, getattr(end, newest).isoformat(), end.key))


def part_of(selection: Selection, query: MayBePaged, rows_of: Callable[[Selection], list[Row]]) -> Part[Row]:
    """A page of the rows that are worked out from a pinned selection. They must come in a fixed order."""
    # A position means nothing in another list, so a cursor holds only for the question that got it.
    cursors = Cursors(selection.account, query.digest(without=("limit", "cursor")))
    index, start, total = cursors.read(query.cursor) if query.cursor else (selection.index, 0, None)
    is_in_ledger = index is None or index <= selection.account.last_index
    rows = rows_of(replace(selection, index=index)) if is_in_ledger else []
    if total not in (None, len(rows)):  # as after a restore, or when another time zone moves `start`
        raise Invalid("cursor is out of date. Ask for the first page again.", field="cursor")
    end = start + (query.limit or USUAL_PAGE)
    return Part(rows[start:end], len(rows), cursors.at(index, end, len(rows)) if end < len(rows) else None)
