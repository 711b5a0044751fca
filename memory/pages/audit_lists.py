"""The lists of Audit. They count all three domains."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django.core.paginator import Page
from django.db.models import QuerySet

from audit.models import StoredEntry
from audit.proofs.entry import Entry
from memory.amounts import counted
from memory.connections.facts import ConnectionSaved, VenueCompared
from memory.desks.loosening import Loosening, loosenings
from memory.evaluation.scorecard import scorecard
from memory.facts.base import fact_of
from memory.journal.facts import ConfirmationRejected
from memory.journal.legacy import LegacyMigrated
from memory.models import (
    Account,
    Breach,
    CashMovement,
    DecisionEvent,
    Halt,
    Import,
    LegacyRow,
    LimitSet,
    PriceBatch,
    Trade,
)
from memory.operations.agreement import Agreement
from memory.operations.synced import SYNCED_IMPORTS, SYNCED_PRICES
from memory.pages.findings import findings
from memory.pages.paging import paginator
from memory.pages.steps import Step, steps_at
from memory.pages.voids import described, voids_of
from memory.performance.figures import REALISED
from memory.performance.reconciliation import Books
from memory.performance.totals import totals
from memory.risk import wording
from memory.risk.sign_offs import open_breaches, with_trades
from memory.words import CashKind, Domain

# The title of each list, and what it holds.
HEADINGS = {
    "differences": (
        "Differences from the venue",
        "In any mode. A fill or a cash movement may be missing, or counted twice.",
    ),
    "pairs": ("Doubtful pairs", "A decision and a broker's trade that may be one. Until a person says, both count."),
    "old": ("Old trades in doubt", "An earlier release recorded these, and today's rules would count them otherwise."),
    "batches": ("Old candles in doubt", "An earlier release did not keep whose they are, so they score no trade."),
    "contradictions": (
        "P&L against its own prices",
        "Each counts as it was reported. Void an outcome or a row that is wrong.",
    ),
    "disagreements": ("Agent and broker differ", "The broker's figure counts."),
    "expired": ("Options past expiry", "Nothing has closed them, so their result is missing from every total."),
    "quarantine": ("Quarantine", "Perps whose origin is unknown. Nothing is learned from them."),
    "automated": ("Automated perps", "Kept apart from what people traded."),
    "breaches": ("Breaches", "Each is one limit that a trade went over."),
    "unsigned": ("Breaches not signed off", "Nobody has recorded a review of these."),
    "refusals": ("Refusals", "Each reason is one limit or halt that stopped a decision or a preview."),
    "halts": ("Halts", "Spells in which entries were refused, in any mode."),
    "rejected": ("Rejected confirmations", "Reused, late, changed, declined or not answered, in any mode."),
    "loosened": ("Loosened limits", "Edits that raised or removed a limit, of the account or of its desk."),
    "voids": ("Voids", "What was withdrawn, in any mode, and how that changed the totals when it was done."),
    "attested": ("Attestations", "Manual on a person's word alone."),
    "unfilled": ("Confirmed decisions that lack a fill", "A person said yes, and no fill cites it."),
    "mismatched": ("Fills that differ from their decision", "In asset, direction or size."),
    "undecided": ("Fills that lack a decision", "No reasoning was recorded for these."),
    "funding": ("Funding with no position", "No trade in its symbol and currency was open."),
    "events": ("Decision events", "What agents saw and decided, traded or not."),
    "cash": ("Deposits, withdrawals and transfers", "They move equity and are not profit."),
    "imports": ("Imports", "Files that were read, in any mode."),
    "migrations": ("Migrations", "From tradememory-protocol, with their checks."),
    "unreadable": ("Old rows in quarantine", "They could not be read, and are kept as found."),
    "snapshots": ("Old snapshots", "Scores and links from a migration. No statistic reads them."),
    "prices": ("Prices", "Batches of candles. The ledger holds the digest of each."),
    "connected": ("Changes to connections", "Who set up each, and how. Keys are not in the ledger."),
    "comparisons": ("Comparisons with venues", "One that repeats the last is recorded once an hour."),
    "synced": ("Imports by connections", "Each is one page of a sync, or a file from a watched folder."),
    "synced_prices": ("Prices from connections", "Batches of candles. The ledger holds the digest of each."),
    "restated": ("Restated since", "What was recorded later about the time before it, in any mode."),
    "signals": ("Signals", "Hypothetical: what the market did after each signal, had it been traded."),
}


@dataclass
class Section:
    """One list. `table` names its template in pages/audit/, and `show` turns a page of rows into what that needs."""

    name: str
    table: str
    rows: Any
    show: Callable[[Iterable[Any]], list[Any]] = list
    net: dict[str, Any] | None = None
    count: int | None = None  # if it is known already
    tally: Callable[[], str] | None = None  # in place of the count, where one trade can have several rows
    is_finding: bool = False  # it leads the page, and has no place there while it is empty

    def __post_init__(self) -> None:
        self.title, self.about = HEADINGS[self.name]

    def page(self, size: int, number: str | None = None) -> "Page[Any]":
        return paginator(self.rows, size, self.count).get_page(number)

    @cached_property
    def size(self) -> int:
        return paginator(self.rows, 1, self.count).count


def sections_of(books: Books, agreements: list[Agreement]) -> list[Section]:
    account = books.account

    def trades(name: str, **wanted: Any) -> Section:
        chosen = books.selection.having(**wanted)
        figures, rows = totals(chosen), chosen.trades().order_by("-at", "-key").prefetch_related("account")
        # Funding in no position has a domain too, and is in no row of this list.
        net = figures.only(status=(*Trade.COUNTED, REALISED)).net
        return Section(name, "trades", rows, net=net, count=figures.trades)

    def logged(name: str, *kinds: str) -> Section:
        rows = account.log.entries.filter(kind__in=kinds, index__lte=books.index).order_by("-index")
        return Section(name, name, rows, _as_steps)

    latest = ("-at", "-index")
    verdicts = books.of_mode(Breach).filter(voided=False).order_by(*latest, "key")
    refusals = verdicts.filter(refused=True)
    cash = books.of_mode(CashMovement).filter(voided=False).exclude(kind=CashKind.FUNDING)
    old_rows = books.every(LegacyRow).order_by("-index")
    imports, prices = books.every(Import).order_by("-first_index"), books.every(PriceBatch).order_by("-index")
    return [
        *(
            Section(one.name, one.name, one.rows, one.show, count=one.count, is_finding=True)
            for one in findings(books, agreements)
        ),
        trades("quarantine", domain=Domain.QUARANTINE),
        trades("automated", domain=Domain.AUTOMATED),
        _breaches("breaches", verdicts.filter(refused=False)),
        Section("refusals", "verdicts", refusals, with_trades, tally=partial(refusals_tally, refusals)),
        Section("halts", "halts", books.every(Halt).order_by("-halted_at", "key")),
        logged("rejected", ConfirmationRejected.KIND),
        Section("loosened", "loosened", loosened_limits(account)),
        Section("voids", "voids", voids_of(account, books.index), partial(described, account)),
        trades("attested", attested=True),
        trades("unfilled", confirmed=True, book="", import_id=""),
        Section("mismatched", "fills", books.mismatched_fills.order_by(*latest)),
        Section("undecided", "fills", books.fills_without_decision.order_by(*latest)),
        Section("funding", "cash", books.loose_funding.order_by(*latest)),
        Section("events", "events", books.of_mode(DecisionEvent).order_by(*latest), partial(_event_steps, account)),
        Section("cash", "cash", cash.order_by(*latest)),
        Section("imports", "imports", imports.exclude(SYNCED_IMPORTS)),
        logged("migrations", LegacyMigrated.KIND),
        Section("unreadable", "legacy", old_rows.exclude(reason=""), partial(_event_steps, account)),
        Section("snapshots", "legacy", old_rows.filter(reason=""), partial(_event_steps, account)),
        Section("prices", "prices", prices.exclude(SYNCED_PRICES)),
        logged("connected", ConnectionSaved.KIND),
        logged("comparisons", VenueCompared.KIND),
        Section("synced", "imports", imports.filter(SYNCED_IMPORTS)),
        Section("synced_prices", "prices", prices.filter(SYNCED_PRICES)),
    ]


def unsigned_section(books: Books) -> Section:
    return _breaches("unsigned", open_breaches([books.account], books.mode))


def signals_section(books: Books, kind: str, rule: str) -> Section:
    """Return the signals behind one row of the scorecard."""
    section = Section("signals", "signals", [])
    for score in scorecard(books.account, books.mode):
        if (score.kind, score.name) == (kind, rule):
            section.title, section.rows = f"Stopped by {score.label}", score.signals
    return section


def _event_steps(account: Account, events: Iterable[DecisionEvent | LegacyRow]) -> list[Step]:
    return steps_at(account, [event.index for event in events])


def _breaches(name: str, rows: QuerySet[Breach]) -> Section:
    def tally() -> str:
        return f"{rows.count():,} · of {counted(trades_behind(rows), 'trade')}"

    return Section(name, "verdicts", rows, with_trades, tally=tally)


def refusals_tally(refusals: QuerySet[Breach]) -> str:
    """A decision counts once, however many limits stopped it and however often it was sent."""
    return f"{counted(trades_behind(refusals), 'decision')} · {counted(refusals.count(), 'reason')}"


def trades_behind(verdicts: QuerySet[Breach]) -> int:
    return verdicts.order_by().values("trade_id").distinct().count()


def loosened_limits(account: Account) -> list[tuple[LimitSet | Loosening, list[str]]]:
    """Return those of the account and of its desks, newest first."""
    before: dict[str, dict[str, Any]] = {}
    edits: list[tuple[LimitSet | Loosening, list[str]]] = []
    for version in LimitSet.objects.so_far().filter(account=account).order_by("valid_from"):
        if changes := wording.changes(before.get(version.key, {}), version.limits, only_loosened=True):
            edits.append((version, changes))
        before[version.key] = version.limits
    edits += [(one, one.changes) for one in loosenings(account, range(account.last_index + 1))]
    return sorted(edits, key=lambda edit: edit[0].changed_at)[::-1]


def _as_steps(stored: Iterable[StoredEntry]) -> list[Step]:
    entries = (Entry.from_bytes(bytes(one.data)) for one in stored)
    return [Step(entry, fact_of(entry)) for entry in entries]
