"""From the journal's facts to its rows."""

import json
from copy import copy

from audit import ledger
from audit.proofs.entry import Entry
from memory.facts.base import projects
from memory.facts.rows import Rows
from memory.journal import facts
from memory.journal.trade import apply, fold
from memory.models import Breach, CashMovement, Import, RequestKey, Trade, VoidedTrade
from memory.risk.facts import project_violations
from memory.words import Status


def request_key(agent: str, idempotency_key: str) -> str:
    return json.dumps([agent, idempotency_key])


@projects(facts.BatchRecorded)
def _remember_request(rows: Rows, fact: facts.Answered, entry: Entry) -> None:
    if fact.idempotency_key:
        rows.add(RequestKey(key=request_key(entry.actor["name"], fact.idempotency_key), index=entry.index))


@projects(
    facts.DecisionRecorded,
    facts.DecisionRefused,
    facts.OutcomeRecorded,
    facts.TradeImported,
    facts.OriginAttested,
    facts.LimitBreached,
)
def _advance_trade(rows: Rows, fact: facts.TradeFact, entry: Entry) -> None:
    before = rows.get(Trade, fact.trade_id)
    trade = apply(before if before and before.status != Status.VOID else None, fact, entry)
    if trade is None:
        raise ValueError(f"there is no trade {fact.trade_id}")
    trade.entries = [*(before.entries if before else []), entry.index]
    if before:
        trade.withdrawn, trade.serial = before.withdrawn, before.serial
    rows.put(trade)
    refused = isinstance(fact, facts.DecisionRefused)
    project_violations(rows, fact.breaches, entry, trade_id=trade.key, mode=trade.mode, refused=refused)
    if isinstance(fact, facts.Answered):
        _remember_request(rows, fact, entry)


@projects(facts.TradeVoided)
def _void_trade(rows: Rows, fact: facts.TradeVoided, entry: Entry) -> None:
    before = rows.require(Trade, fact.trade_id)
    # The void itself is listed as withdrawn too: it is no part of any later fold.
    withdrawn = [*before.withdrawn, *fact.entries, entry.index]
    standing = [index for index in before.entries if index not in withdrawn]
    trade = fold(ledger.read(rows.account.log_id, standing))
    if trade is None:
        trade = copy(before)
        trade.status = Status.VOID
    trade.entries, trade.withdrawn, trade.serial = [*before.entries, entry.index], withdrawn, before.serial
    rows.put(trade)
    if before.breached:
        for breach in map(copy, rows.find(Breach, trade_id=trade.key, refused=False, index__in=fact.entries)):
            breach.voided = True
            rows.put(breach)
    if trade.status != before.status:
        stood = {
            name: getattr(before, name) for name in VoidedTrade.content_fields() if name not in ("trade_id", "latest")
        }
        for earlier in map(copy, rows.find(VoidedTrade, trade_id=before.key, latest=True) if before.withdrawn else []):
            earlier.latest = False
            rows.put(earlier)
        rows.add(VoidedTrade(key=str(entry.index), trade_id=before.key, **stood))


@projects(facts.ImportRecorded)
def _start_import(rows: Rows, fact: facts.ImportRecorded, entry: Entry) -> None:
    rows.add(
        Import(
            key=fact.import_id,
            files=entry.body["files"],
            timezone=fact.timezone,
            first_index=entry.index,
            imported_at=entry.recorded_at,
        )
    )


@projects(facts.CashMoved)
def _move_cash(rows: Rows, fact: facts.CashMoved, entry: Entry) -> None:
    rows.put(CashMovement(key=fact.movement_id, **fact.model_dump(exclude={"movement_id"})))


@projects(facts.ImportVoided)
def _void_import(rows: Rows, fact: facts.ImportVoided, entry: Entry) -> None:
    record = rows.require(Import, fact.import_id)
    record.voided = True
    rows.put(record)
    for movement in map(copy, rows.find(CashMovement, import_id=fact.import_id)):
        movement.voided = True
        rows.put(movement)
