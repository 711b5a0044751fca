"""Checking one trade or event: its entries against the signed tree, and its rows against their replay."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Any

from django.db.models import Q

from audit import checkpoints, ledger
from audit.errors import Fault
from audit.models import Log, StoredEntry
from audit.proofs import merkle
from audit.proofs.entry import Entry
from audit.proofs.note import Checkpoint
from audit.tree import Tree
from audit.verification import checked
from memory.errors import NotFound, quoted
from memory.facts.rows import Address, Rows, chunks
from memory.instruments.traded import resolved_alike
from memory.models import Account, Breach, CashMovement, DecisionEvent, Fill, Projection, Run, Trade
from memory.replay.damage import STUMBLES
from memory.replay.differences import differing, named
from memory.replay.naming import OF_LINKS, Entries, TooLarge
from memory.replay.transactions import project_again

# The fields by which a row belongs to a trade.
_BELONGING: dict[type[Projection], tuple[str, ...]] = {
    Trade: ("key",),
    DecisionEvent: ("key", "trade_id"),
    Fill: ("trade_id", "next_trade_id"),
    CashMovement: ("trade_id",),
    Run: ("subject",),
    Breach: ("trade_id",),
}
_OF_ONE_TRADE = (
    *("trade.imported", "trade.annotated", "trade.voided", "decision.recorded", "decision.refused", "outcome.recorded"),
    *("origin.attested", "origin.evidenced", "limit.breached", "event.recorded", "case.made"),
    *("trade.corrected", "breaches.signed_off", *OF_LINKS),
)
_SHORT = 20  # entries of a transaction that is replayed whole, since that costs less than choosing among them
_NEAR = 50_000  # entries from a trade's first on, among which none may be missing


@dataclass
class TradeCheck:
    """`shown` is the row that pages read, and `logged` the same as the ledger gives it.

    With `most`, it raises TooLarge where it would go through more entries or versions than that.
    """

    account: Account
    key: str
    most: int | None = None
    shown: Trade | DecisionEvent | None = None
    logged: Trade | DecisionEvent | None = None
    entries: list[Entry] = field(default_factory=list)
    checkpoint: Checkpoint | None = None
    faults: list[str] = field(default_factory=list)

    def run(self, *, proving: bool = True) -> "TradeCheck":
        """An outage of the database is raised, since it says nothing of the record."""
        self._log, self._replayed = Log.objects.get(pk=self.account.log_id), 0
        try:
            self._check()
            if proving:
                self._check_none_is_missing()
                self._prove()
        except Fault as fault:
            self.faults.append(str(fault))
        except STUMBLES as error:
            self.faults.append(f"its stored rows cannot be read ({error})")
        return self

    def _check(self) -> None:
        size, stored = self._log.size, list(self._versions())
        # Ranges are read as of the pinned size, so that a write made meanwhile is no fault.
        self._stored = [row for row in stored if row.valid_from < size]
        if stray := [row for row in stored if row.valid_from >= ledger.size(self._log.pk)]:
            raise Fault(f"{named(type(stray[0]), stray[0].key)} has no entry in the ledger")
        standing = [row for row in self._stored if row.key == self.key and (row.valid_to or size) >= size]
        self.shown = next((row for row in standing if isinstance(row, Trade | DecisionEvent)), None)
        self.entries = self._entries()
        if not (self.entries or self._stored):
            raise NotFound(f"There is no trade {quoted(self.key)}.", field="trade_id")
        self._replay()

    def _check_none_is_missing(self) -> None:
        """An entry that was deleted may have been about it. Counting them all would take a pass over the log."""
        first = self.entries[0].index if self.entries and self._log.size > _NEAR else 0
        last = min(first + _NEAR, self._log.size) - 1
        if (present := self._log.entries.filter(index__range=(first, last)).count()) <= last - first:
            raise Fault(f"only {present} of the entries from {first} to {last} are present")

    def _versions(self) -> Iterator[Projection]:
        for model, fields in _BELONGING.items():
            belongs = Q(*((name, self.key) for name in fields), _connector=Q.OR)
            own = model.objects.filter(belongs, account=self.account)
            if self.most is not None and own[: self.most + 1].count() > self.most:
                raise TooLarge
            yield from sorted(own, key=lambda row: row.valid_from)

    def _entries(self) -> list[Entry]:
        """Those that name it are found by their bytes, since a row that lists them could have been edited."""
        log = Entries(self._log, self._log.size)
        found = {one.index: one for one in log.naming(self.key, self.most)}
        listed: set[Any] = {
            index for row in self._stored for index in getattr(row, "entries", None) or [getattr(row, "index", None)]
        }
        listed |= {row.signed_index for row in self._stored if isinstance(row, Breach)}
        listed |= {index for one in found.values() for index in one.body.get("recalls", ())}
        return log.at(sorted((listed | found.keys()) - {None}))

    def _replay(self) -> None:
        """Each transaction that touched it, over the rows from before, which the earlier ones have vouched for."""
        began: dict[int, dict[Address, Projection]] = defaultdict(dict)
        ended: dict[int, set[Address]] = defaultdict(set)
        for row in self._stored:
            began[row.valid_from][type(row), row.key] = row
            if row.valid_to is not None and row.valid_to < ledger.size(self._log.pk):
                ended[row.valid_to].add((type(row), row.key))
            elif row.valid_to is not None:
                self.faults.append(f"{named(type(row), row.key)} was ended by no entry")
        endings = {start for start in ended if start < self._log.size}
        for start in sorted({*began, *endings, *(one.transaction for one in self.entries)}):
            rows = Rows(self.account, start, replaying=True)
            for entry in self._transaction(start):
                project_again(rows, entry)
            for before, after in rows.changes():
                address = (type(after), after.key)
                if before and self._is_own(before) and address not in ended[start]:
                    self.faults.append(f"{named(*address)} has a version that entry {start} should have replaced")
                ended[start].discard(address)
                if self._is_own(after):
                    self._compare(began[start].pop(address, None), after)
            self.faults += [
                f"{named(*one)} changed at entry {start}, which says nothing of it"
                for one in (*began[start], *ended[start])
            ]

    def _transaction(self, start: int) -> Iterator[Entry]:
        """A batch or an import may be long. Unless a link, fills or funding tie it to others, those are left out."""
        first = self._log.entries.filter(index=start).first()
        if first is None or checked(first, self._log).transaction != start:
            return
        # Its entries share a time of recording, and the next transaction's may too.
        last = min(ledger.index_at(self._log.pk, first.recorded_at), self._log.size - 1)
        if last - start < _SHORT or self._is_tied:
            stored = ledger.scan(self._log.pk, start, last + 1)
        else:
            stored = self._without_other_trades(start, last)
        for entry in takewhile(lambda one: one.transaction == start, (checked(one, self._log) for one in stored)):
            self._replayed += 1
            if self.most is not None and self._replayed > self.most:
                raise TooLarge
            yield entry

    def _without_other_trades(self, start: int, last: int) -> Iterator[StoredEntry]:
        """It goes kind by kind, so that the index passes over the other trades of an import."""
        indexes = {one.index for one in self.entries if one.transaction == start}
        for kind in self._shared_kinds:
            of_kind = self._log.entries.filter(kind=kind, index__range=(start, last))
            indexes.update(of_kind.values_list("index", flat=True))
        for part in chunks(sorted(indexes)):
            yield from self._log.entries.filter(index__in=part).order_by("index")

    @cached_property
    def _shared_kinds(self) -> list[str]:
        in_order, kinds = self._log.entries.order_by("kind").values_list("kind", flat=True), [""]
        while kind := in_order.filter(kind__gt=kinds[-1]).first():
            kinds.append(kind)
        return [kind for kind in kinds[1:] if kind not in _OF_ONE_TRADE]

    @cached_property
    def _is_tied(self) -> bool:
        if any(one.kind in OF_LINKS for one in self.entries):
            return True
        rows = Rows.as_of(self.account, None)
        spelt = {symbol for one in self.entries if (symbol := one.body.get("symbol"))}
        symbols = {alike for symbol in spelt for alike in resolved_alike(rows, symbol)}
        executions = (model.objects.filter(account=self.account) for model in (Fill, CashMovement))
        return any(rows.filter(symbol__in=symbols).exists() for rows in executions)

    def _is_own(self, row: Projection) -> bool:
        return any(getattr(row, name) == self.key for name in _BELONGING.get(type(row), ()))

    def _compare(self, shown: Projection | None, logged: Projection) -> None:
        if logged.key == self.key and isinstance(logged, Trade | DecisionEvent):
            self.logged = logged
        if shown is None:
            self.faults.append(f"{named(type(logged), logged.key)} is missing, though the ledger implies it")
        for name in logged.content_fields() if shown else ():
            if getattr(shown, name) != getattr(logged, name):
                self.faults.append(
                    differing(type(logged), logged.key, name, getattr(shown, name), getattr(logged, name))
                )

    def _prove(self) -> None:
        self.checkpoint, tree = checkpoints.sign(self._log.pk), Tree(self._log.pk)
        for entry in self.entries:
            proof = tree.inclusion_proof(entry.index, self.checkpoint.size)
            if not merkle.is_included(
                merkle.leaf(entry.data), entry.index, self.checkpoint.size, proof, self.checkpoint.root
            ):
                raise Fault(f"entry {entry.index} ({entry.kind}) is not the one that the checkpoint signs")
