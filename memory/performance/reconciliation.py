"""Where everything that an account received has gone. Each total is counted apart from its buckets."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.db.models import F, Q, QuerySet, Sum

from memory.executions.facts import FillRecorded
from memory.journal.facts import CashMoved, TransferRecorded
from memory.models import Account, CashMovement, Fill, Trade, VoidedTrade
from memory.performance.entry_counts import entries_by_kind
from memory.performance.figures import REALISED
from memory.performance.totals import subtotal, totals
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection
from memory.words import CashKind, Domain, Status

_REPLACED = "Replaced by a later import"
# By the first part of an entry's kind.
_OF_SETTINGS = ("account", "epoch", "member", "desk", "token", "limits", "note", "profile", "methodology")
_ENTRY_GROUPS = {
    "Decisions, previews and confirmations": ("decision", "preview", "confirmation"),
    "Outcomes and statement rows": ("outcome", "import", "legacy"),
    "Fills and cash": ("fill", "cash", "transfer", "executions", "split"),
    "Decision events": ("event",),
    "Recalls, plans and saved state": ("recall", "plan", "state"),
    "Reports, adjustments and cases": ("report", "adjustment", "case"),
    "Prices, runs and promotions": ("prices", "context", "run", "promotion"),
    "Connections and their comparisons": ("connection", "venue"),
    "Halts and sign-offs": ("trading", "breaches"),
    "Settings, limits, notes and methodologies": _OF_SETTINGS,
}


@dataclass(frozen=True)
class Bucket:
    name: str
    count: int
    amounts: dict[str, Decimal] = field(default_factory=dict)
    query: str = ""  # of Activity, or of Audit where it names a section


@dataclass(frozen=True)
class Reconciliation:
    name: str
    total: int
    buckets: list[Bucket]

    @property
    def unexplained(self) -> int:
        return self.total - sum(bucket.count for bucket in self.buckets)


class Books:
    """An account at one ledger index, in one mode."""

    def __init__(self, account: Account, index: int, mode: str) -> None:
        self.account, self.index, self.mode = account, index, mode
        self.kinds = entries_by_kind(account, index)
        self.selection = Selection.of(account, Filters(mode=mode, domain=ALL), index)
        self.all_ids = totals(self.selection.keeping(), ("mode", "domain"))
        self.ids = self.all_ids.only(mode=mode)

    def every(self, model: Any) -> QuerySet[Any]:
        rows: QuerySet[Any] = model.objects.as_of(self.index).filter(account=self.account)
        return rows

    def of_mode(self, model: Any) -> QuerySet[Any]:
        return self.every(model).filter(mode=self.mode)

    @property
    def counted(self) -> QuerySet[Trade]:
        return self.of_mode(Trade).filter(status__in=Trade.COUNTED)

    @property
    def mismatched_fills(self) -> QuerySet[Fill]:
        return self._fills.filter(self._is_mismatched)

    @property
    def fills_without_decision(self) -> QuerySet[Fill]:
        return self._fills.exclude(self._is_mismatched).exclude(trade_id__in=self._decided)

    @property
    def loose_funding(self) -> QuerySet[CashMovement]:
        return self.of_mode(CashMovement).filter(kind=CashKind.FUNDING, trade_id="", voided=False)

    @property
    def replaced(self) -> QuerySet[VoidedTrade]:
        """The voided trades, of any mode, that a later import brought back."""
        return self.every(VoidedTrade).exclude(replaced_by="")

    def reconciliations(self) -> list[Reconciliation]:
        return [self._trades(), self._of_fills(), self._cash(), self._entries()]

    @property
    def _fills(self) -> QuerySet[Fill]:
        fills = self.of_mode(Fill).filter(voided=False)
        return fills if FillRecorded.KIND in self.kinds else fills.none()

    @property
    def _replaced_ids(self) -> Any:
        return self.replaced.filter(latest=True).values("trade_id")

    @property
    def _filled(self) -> QuerySet[Trade]:
        """The counted trades that have fills. Naming them spares the database a pass over all the others."""
        return self.counted.filter(key__in=self._fills.values("trade_id"))

    @property
    def _decided(self) -> Any:
        return self._filled.filter(decided_at__isnull=False).values("key")

    @property
    def _is_mismatched(self) -> Q:
        return Q(trade_id__in=self._filled.exclude(mismatch="").values("key")) | (
            Q(owner="") & ~Q(cites="") & ~Q(cites=F("trade_id"))
        )

    def _trades(self) -> Reconciliation:
        buckets = []
        for domain, name in Domain.choices:
            counted = self.ids.only(domain=domain, status=(*Trade.COUNTED, REALISED))
            buckets.append(Bucket(name, counted.trades, counted.net, f"domain={domain}"))
        replaced = self.of_mode(Trade).filter(status=Status.VOID, key__in=self._replaced_ids).count()
        for status, name in {
            Status.PREVIEWED: "Previewed, never confirmed",
            Status.REFUSED: "Refused, and never traded",
            Status.VOID: "Voided",
            Status.MERGED: "Linked to a decision, or merged by a late fill",
            Status.TRANSFER: "Transfers",
        }.items():
            count = self.ids.count(status=status) - (replaced if status == Status.VOID else 0)
            # Activity lists voided and replaced trades together, which would be the count of neither bucket.
            is_shared = replaced and status == Status.VOID
            buckets.append(Bucket(name, count, query="" if is_shared else f"domain=all&status={status}"))
        buckets += [Bucket(_REPLACED, replaced)] * bool(replaced)
        buckets.append(Bucket("In other modes", self.all_ids.trades - self.ids.trades))
        return Reconciliation("Trade ids", self.all_ids.trades, buckets)

    def _of_fills(self) -> Reconciliation:
        matching = self._fills.exclude(self._is_mismatched).filter(trade_id__in=self._decided)
        buckets = [
            Bucket("Carry out a decision", matching.count()),
            Bucket("Differ from the decision they cite", self.mismatched_fills.count(), query="section=mismatched"),
            Bucket("Lack a decision", self.fills_without_decision.count(), query="section=undecided"),
        ]
        return Reconciliation("Fills", self.kinds.get(FillRecorded.KIND, 0), buckets + self._elsewhere(Fill))

    def _cash(self) -> Reconciliation:
        standing = self.of_mode(CashMovement).filter(voided=False)
        buckets = [
            _bucket("Funding of a position", standing.exclude(trade_id="")),
            _bucket("Funding with no position", self.loose_funding, "section=funding"),
            _bucket("Deposits, withdrawals, transfers", standing.exclude(kind=CashKind.FUNDING), "section=cash"),
        ]
        received = sum(self.kinds.get(fact.KIND, 0) for fact in (CashMoved, TransferRecorded))
        return Reconciliation("Cash movements", received, buckets + self._elsewhere(CashMovement))

    def _elsewhere(self, model: Any) -> list[Bucket]:
        is_back = Q(voided=False) & ~Q(import_id="") | Q(trade_id__in=self._replaced_ids)
        voids = self.every(model).aggregate(every=Sum("voids", default=0), back=Sum("voids", filter=is_back, default=0))
        return [
            Bucket("Voided", voids["every"] - voids["back"]),
            *[Bucket(_REPLACED, voids["back"])] * bool(voids["back"]),
            Bucket("In other modes", self.every(model).filter(voided=False).exclude(mode=self.mode).count()),
        ]

    def _entries(self) -> Reconciliation:
        rest = "Annotations, evidence, breaches, links, corrections and voids"
        counts = dict.fromkeys([*_ENTRY_GROUPS, rest], 0)
        for kind, number in self.kinds.items():
            subject, _, verb = kind.partition(".")
            if kind == "trade.imported":
                subject = "import"
            elif verb in ("voided", "evidenced", "charged", "replaced"):
                subject = ""
            counts[next((name for name, subjects in _ENTRY_GROUPS.items() if subject in subjects), rest)] += number
        return Reconciliation("Ledger entries", self.index + 1, [Bucket(*item) for item in counts.items()])


def _bucket(name: str, rows: QuerySet[Any], query: str = "") -> Bucket:
    return Bucket(name, *subtotal(rows, "amount"), query)
