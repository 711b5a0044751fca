"""The lists of the report for a period. Each has every row, and says what its count counts."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from django.db.models import QuerySet

from memory.amounts import counted
from memory.models import Account, Breach, Halt
from memory.models.base import past
from memory.pages.audit_lists import HEADINGS, loosened_limits, refusals_tally, trades_behind
from memory.pages.voids import described, voids_of
from memory.performance.reconciliation import Books
from memory.performance.restatements.listing import Restatements
from memory.risk.sign_offs import with_trades
from memory.selection.trades import Selection
from memory.words import Domain

# A longer list would fill hundreds of sheets, so it waits until the reader asks for it.
MOST_UNASKED = 10_000


@dataclass
class Listing:
    """`table` names its template in pages/audit/, and `show` turns the rows into what that needs."""

    name: str
    title: str
    table: str
    source: Any
    show: Callable[[Any], list[Any]] = list
    about: str = ""
    tally: str = ""  # in place of the count, where that of the rows would mislead

    @cached_property
    def count(self) -> int:
        return self.source.count() if isinstance(self.source, QuerySet) else len(self.source)

    @property
    def is_long(self) -> bool:
        return self.count > MOST_UNASKED

    @property
    def rows(self) -> list[Any]:
        return self.show(self.source)


def lists_of(books: Books, selection: Selection) -> list[Listing]:
    account, period = books.account, selection.period
    start, end = period.get("at__gte"), period.get("at__lte")

    def is_within(moment: datetime) -> bool:
        return (start or moment) <= moment <= (end or moment)

    verdicts = books.of_mode(Breach).filter(voided=False).order_by("at", "index", "key")
    refusals = verdicts.filter(refused=True, **period)
    halts = [
        halt
        for halt in books.every(Halt).order_by("halted_at", "key")
        if (not end or halt.halted_at <= end) and not (start and halt.resumed_at and halt.resumed_at < start)
    ]
    loosened = [edit for edit in reversed(loosened_limits(account)) if is_within(edit[0].changed_at)]
    voids = [act for act in reversed(voids_of(account, books.index)) if is_within(act.at)]
    quarantined = selection.trades().filter(domain=Domain.QUARANTINE).order_by("at", "key")
    funding = books.loose_funding.filter(**period).order_by("at", "index")
    _, of_refusals = HEADINGS["refusals"]
    of_voids = "Made in this period, in any mode. What each withdrew may be of another period."
    return [
        *_restated(account),
        *_breaches(verdicts.filter(refused=False), selection),
        Listing("refusals", "Refusals", "verdicts", refusals, with_trades, of_refusals, refusals_tally(refusals)),
        Listing("halts", "Halts", "halts", halts, about="In force at any time in this period."),
        Listing("loosened", "Loosened limits", "loosened", loosened, about="Each is one edit."),
        Listing("voids", "Voids", "voids", voids, partial(described, account), of_voids),
        Listing("quarantine", "Trades in quarantine", "trades", quarantined.prefetch_related("account")),
        *([Listing("funding", "Funding payments in no position", "cash", funding)] if funding.exists() else []),
    ]


def _restated(account: Account) -> list[Listing]:
    """The banner of a past view has only the first few, and paper cannot follow its link to the rest."""
    if not (view := past.get()):
        return []
    title, about = HEADINGS["restated"]
    about += " The figures above do not have these changes, some of which may be of another period."
    return [Listing("restated", title, "restated", Restatements(account, view), lambda every: every[:], about)]


def _breaches(every: QuerySet[Breach], selection: Selection) -> list[Listing]:
    """A breach is dated when it happened and its trade when it closed, which may be in another period."""
    own_trades = selection.trades().filter(breached=True).values("key")
    within = every.filter(**selection.period)
    about = f"Each is one limit that was broken in this period, by {counted(trades_behind(within), 'trade')} in all."
    if elsewhere := trades_behind(within.exclude(trade_id__in=own_trades)):
        about += f" The result above leaves out {counted(elsewhere, 'trade')} of these, voided or of another period."
    if unsigned := within.filter(signed_at=None).count():
        about += f" Breaches not signed off: {unsigned:,}."
    lists = [Listing("breaches", "Breaches", "verdicts", within, with_trades, about)]
    outside = every.filter(trade_id__in=own_trades).exclude(**selection.period) if selection.period else every.none()
    if trades := trades_behind(outside):
        about = f"By {counted(trades, 'trade')} in the result above. They fell outside this period."
        lists.append(Listing("other-breaches", "Breaches at other times", "verdicts", outside, with_trades, about))
    return lists
