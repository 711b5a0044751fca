"""Each void as one row: what was withdrawn, and how much that changed the figures."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, groupby
from typing import Any, NamedTuple

from audit import ledger
from audit.proofs.entry import Entry
from memory.amounts import money, plain
from memory.evaluation.facts import PricesVoided
from memory.executions.facts import CashVoided, FillRecorded, SplitRecorded, SplitVoided
from memory.facts.cache import LedgerCache
from memory.facts.rows import chunks
from memory.journal.facts import CashMoved, ImportVoided, OutcomeRecorded, TradeImported, TradeVoided
from memory.models import Account, CashMovement, Fill, Import, PriceBatch
from memory.performance.void_effects import Effect, effect_of_candles, effects_of

_VOIDS = [fact.KIND for fact in (TradeVoided, ImportVoided, CashVoided, SplitVoided, PricesVoided)]
_NEWS = [fact.KIND for fact in (FillRecorded, TradeImported, CashMoved, SplitRecorded)]


class Act(NamedTuple):
    """The voids of one transaction. That of an import has an entry for each of its trades."""

    transaction: int
    at: datetime
    indexes: list[int]


class Withdrawn(NamedTuple):
    what: str
    name: str
    detail: str = ""
    trade_id: str = ""


@dataclass(frozen=True)
class VoidRow:
    entry: Entry
    withdrawn: list[Withdrawn]
    effect: Effect
    is_shared: bool  # its transaction brought other records too, and the effect is that of them all


class _Acts(LedgerCache[None, list[Act]]):
    def load(self, account: Account, question: None, index: int) -> list[Act]:
        return self.advance([], account, question, -1, index)

    def advance(self, acts: list[Act], account: Account, question: None, since: int, index: int) -> list[Act]:
        stored = account.log.entries.filter(kind__in=_VOIDS, index__range=(since + 1, index))
        indexes = sorted(stored.values_list("index", flat=True))
        entries = chain.from_iterable(ledger.read(account.log_id, part) for part in chunks(indexes))
        new = [_act(list(voids)) for _, voids in groupby(entries, key=lambda entry: entry.transaction)]
        return [*reversed(new), *acts]


def _act(voids: list[Entry]) -> Act:
    """The void of an import or of a transfer stands for those of its trades."""
    leading = [one for one in voids if one.kind != TradeVoided.KIND] or voids
    return Act(voids[0].transaction, voids[0].recorded_at, [one.index for one in leading])


_acts = _Acts()


def voids_of(account: Account, index: int) -> list[Act]:
    """Return them newest first."""
    return _acts.get(account, None, index)


def described(account: Account, acts: Iterable[Act]) -> list[VoidRow]:
    rows = []
    for some in chunks(acts):
        effects = effects_of(account, [act.transaction for act in some])
        for act in some:
            entries = [entry for part in chunks(act.indexes) for entry in ledger.read(account.log_id, part)]
            effect = effects[act.transaction]
            if entries[0].kind == PricesVoided.KIND:
                effect = effect_of_candles(account, act.transaction)
            withdrawn = [_withdrawn(account, entry) for entry in entries]
            rows.append(VoidRow(entries[0], withdrawn, effect, _brought_more(account, act)))
    return rows


def _brought_more(account: Account, act: Act) -> bool:
    """An import can void a fill that its broker cancelled, and bring others in the same transaction."""
    news = account.log.entries.filter(index__gte=act.transaction).values_list("index", flat=True).order_by("index")
    firsts = [index for kind in _NEWS for index in news.filter(kind=kind)[:1]]
    return bool(firsts) and ledger.read(account.log_id, [min(firsts)])[0].transaction == act.transaction


def _withdrawn(account: Account, void: Entry) -> Withdrawn:
    body = void.body

    def row(model: Any, key: str) -> Any:
        """An id can be used again after its void, so this is the row as it stood."""
        versions = model.objects.filter(account=account, key=key)
        return versions.as_of(void.transaction - 1).first() or versions.as_of(void.transaction).get()

    if void.kind == ImportVoided.KIND:
        files = row(Import, body["import_id"]).files
        return Withdrawn("Import", body["import_id"], ", ".join(file["name"] for file in files))
    if void.kind == PricesVoided.KIND:
        batch = row(PriceBatch, body["batch_id"])
        return Withdrawn("Candles", batch.key, f"{batch.count:,} of {batch.symbol}")
    if void.kind == SplitVoided.KIND:
        return Withdrawn("Split", f"{body['split_id']} of {body['symbol']}")
    if void.kind == CashVoided.KIND:
        movement = row(CashMovement, body["movement_id"])
        amount = f"{money(movement.amount)} {movement.currency}"
        return Withdrawn(movement.get_kind_display(), movement.key, amount, movement.trade_id)
    trade_id, indexes, fill_ids = body["trade_id"], body["entries"], body.get("fills", [])
    if len(fill_ids) == 1 and not indexes:
        fill = row(Fill, fill_ids[0])
        order = f"{fill.get_side_display()} {plain(fill.quantity)} {fill.symbol} at {plain(fill.price)}"
        return Withdrawn("Fill", fill.key, f"{order}, in {trade_id}", trade_id)
    if len(indexes) == 1 and not fill_ids and ledger.read(account.log_id, indexes)[0].kind == OutcomeRecorded.KIND:
        return Withdrawn("Outcome of", trade_id, trade_id=trade_id)
    return Withdrawn("Trade", trade_id, trade_id=trade_id)
