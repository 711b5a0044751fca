"""What Activity leads with: today, this week, what is open and what waits for a person."""

from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import reverse

from audit import clock
from memory.evaluation.prices.marks import MOST_VALUED, Marks, OpenTotal
from memory.executions.valuation import Mark
from memory.facts.rows import Rows
from memory.learning.reflection.periods import Period
from memory.models import Account, Adjustment, Breach, Trade
from memory.performance.doubts import Doubts
from memory.performance.figures import Figures
from memory.performance.totals import by_domain, totals
from memory.performance.trade_table import open_trades
from memory.recording.expiries import past_expiry
from memory.recording.journalling import without_a_note
from memory.risk.sign_offs import open_breaches
from memory.selection.filters import Filters, ListFilters
from memory.selection.trades import Selection
from memory.words import Domain, Mode, ReportType, Status

MOST_POSITIONS = 3
MOST_COUNTED = 99  # of one kind of thing that waits


@dataclass(frozen=True)
class Tile:
    figures: Figures
    url: str
    left_out: list[tuple[str, Figures, str]]  # each other domain, with its address

    @property
    def is_empty(self) -> bool:
        return not self.figures.cells and not self.left_out


class Waiting(NamedTuple):
    words: str
    url: str


class Lead:
    """It follows the mode and the domain of the list, and none of its other filters."""

    def __init__(self, account: Account, filters: Filters, here: str, marks: Marks) -> None:
        self.account, self.filters, self.here, self.marks = account, filters, here, marks
        self._rows = Rows.as_of(account, None)

    def content(self, *, may_journal: bool) -> dict[str, Any]:
        today = clock.now().astimezone(self.account.settings.zone).date()
        monday = Period.around(ReportType.WEEKLY, today).first
        week, held = self._tile(start=monday, end=today), self._tile(status=Status.OPEN)
        open_total, positions = self._valued(held.figures.open)
        return {
            "today": self._tile(start=today, end=today),
            "week": week,
            "is_quiet": week.is_empty and held.is_empty,
            "held": held,
            "open_total": open_total,
            "positions": positions,
            "waiting": self._waiting() + (self._without_a_note(monday, today) if may_journal else []),
        }

    def _selection(self, **asked: date | str) -> Selection:
        scope = {name: getattr(self.filters, name) for name in ("mode", "domain", "as_of")}
        return Selection.of(self.account, ListFilters().model_copy(update=scope | asked))

    def _url(self, page: str, *arguments: str, **asked: date | str) -> str:
        if self.filters.mode != Mode.LIVE:
            asked["mode"] = self.filters.mode
        if asked.get("domain") == Domain.LEARNING:
            del asked["domain"]
        return f"{reverse(page, args=arguments)}?{self.here}&{urlencode(asked)}".removesuffix("&")

    def _tile(self, **asked: date | str) -> Tile:
        shown, hidden = by_domain(self._selection(**asked))
        left_out = [(domain, part, self._url("activity", domain=domain, **asked)) for domain, part in hidden.items()]
        return Tile(shown, self._url("activity", domain=self.filters.domain, **asked), left_out)

    def _valued(self, count: int) -> tuple[OpenTotal | None, list[tuple[Trade, Mark]]]:
        """Return the open P&L of all the open trades, and of the latest few."""
        if not count:
            return None, []
        if count > MOST_VALUED:
            return OpenTotal.too_many(count), []
        trades = sorted(open_trades(self._selection()), key=lambda trade: (trade.at, trade.key), reverse=True)
        marked = [(trade, self.marks.mark(trade)) for trade in trades]
        return OpenTotal.of(mark for _, mark in marked), marked[:MOST_POSITIONS]

    def _waiting(self) -> list[Waiting]:
        """Halts, failed checks and connections are left to their banners, which stand just above."""
        account, mode = self.account, self.filters.mode
        doubts, everywhere = Doubts(account, mode), self._selection().without("domain")
        counted = Trade.objects.current().filter(account=account, mode=mode, status__in=Trade.COUNTED)
        unsigned = _count_of(open_breaches([account], mode)) if self._rows.has_stored(Breach) else 0
        in_audit = {
            "unsigned": (unsigned, "breach,breaches", "to sign off"),
            "pairs": (len(doubts.pairs), "trade,trades", "that may count twice"),
            "old": (len(doubts.old), "old trade,old trades", "in doubt"),
            "contradictions": (_count_of(counted.exclude(contradiction="")), "P&L,P&Ls", "against the prices"),
            "expired": (_count_of(past_expiry(account, mode)), "option,options", "past expiry"),
        }
        found = [(*one, self._url("audit", section=section)) for section, one in in_audit.items()]
        quarantined = totals(everywhere, ("domain",)).count(domain=Domain.QUARANTINE)
        found += [
            (self._proposals(), "limit change,limit changes", "to decide", self._url("learned-list", "adjustments")),
            (quarantined, "perp,perps", "in quarantine", self._url("activity", domain=Domain.QUARANTINE)),
        ]
        return [Waiting(_in_words(count, nouns, rest), url) for count, nouns, rest, url in found if count]

    def _without_a_note(self, start: date, end: date) -> list[Waiting]:
        """Only this week's are counted, since most of an imported history never gets a note."""
        trades = without_a_note(self.account, self.filters.mode).filter(**self._selection(start=start, end=end).period)
        count = _count_of(trades)
        words = _in_words(count, "trade,trades", "this week with no note")
        return [Waiting(words, self._url("admin:journal"))] if count else []

    def _proposals(self) -> int:
        standing = self._rows.select(Adjustment, mode=self.filters.mode, lifted_at=None, applied_at=None)
        return sum(one.waits_for_person and not one.has_ended(clock.now()) for one in standing)


def _count_of(rows: QuerySet[Any]) -> int:
    """Count to one past MOST_COUNTED. With `count`, the ORM would write a second query around this one."""
    return len(rows.order_by().values_list("pk")[: MOST_COUNTED + 1])


def _in_words(count: int, nouns: str, rest: str) -> str:
    one, several = nouns.split(",")
    number = f"Over {MOST_COUNTED}" if count > MOST_COUNTED else str(count)
    return f"{number} {one if count == 1 else several} {rest}"
