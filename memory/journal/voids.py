"""Mending a mistake by appending a void. Both stay in the ledger."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from itertools import takewhile

from audit import ledger
from audit.proofs.entry import Entry, Receipt
from memory.amounts import ZERO
from memory.errors import Conflict, Invalid, NotFound, quoted
from memory.facts.actor import Actor, Right
from memory.facts.rows import CHUNK
from memory.facts.writing import Writer, writing
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.journal.facts import ImportVoided, TradeVoided
from memory.models import Account, Import, Trade
from memory.words import Status


class Void(Input):
    id: fields.Label
    reason: fields.FilledText
    only: str | None = None  # "trade" or "outcome", to say what `id` names


@dataclass(frozen=True)
class Voided:
    what: str
    trades: int
    net_pnl: dict[str, Decimal]
    receipt: Receipt


def outcome_id(index: int) -> str:
    return f"O-{index}"


def void(*, account: Account, actor: Actor, request: Void) -> Voided:
    """Withdraw an import, a trade or an outcome."""
    with writing(account, actor, Right.VOID) as writer:
        trade = writer.rows.get(Trade, request.id)
        if request.only is None:
            if record := writer.rows.get(Import, request.id.upper()):
                return _void_import(writer, record, request.reason)
            if trade is None and (closed := _closed_by(writer, request.id)):
                return _void_outcome(writer, closed, request.reason)
        if trade is None:
            raise NotFound(f"The account {account} has no import, trade or outcome {quoted(request.id)}.")
        if request.only == "outcome":
            return _void_outcome(writer, trade, request.reason)
        if trade.status not in Trade.COUNTED:
            state = "was refused, so it counts nowhere" if trade.status == Status.REFUSED else "is already void"
            raise Conflict(f"Trade {trade.key} {state}.")
        return _withdraw(writer, "trade", {trade.key: trade.entries}, request.reason)


def _closed_by(writer: Writer, name: str) -> Trade | None:
    number = name.upper().removeprefix("O-")
    if number == name or not number.isdecimal() or len(number) > 15:
        return None
    return next(iter(writer.rows.find(Trade, status=Status.CLOSED, outcome_index=int(number))), None)


def _void_outcome(writer: Writer, trade: Trade, reason: str) -> Voided:
    if trade.status != Status.CLOSED or trade.outcome_index is None:
        raise Invalid(f"Trade {trade.key} has no outcome of its own to void.")
    return _withdraw(writer, "outcome", {trade.key: [trade.outcome_index]}, reason)


def _void_import(writer: Writer, record: Import, reason: str) -> Voided:
    if record.voided:
        raise Conflict(f"Import {record.key} is already void.")
    stored = ledger.scan(writer.account.log_id, record.first_index, writer.log.start)
    entries = (Entry.from_bytes(bytes(one.data)) for one in stored)
    by_trade: dict[str, list[int]] = defaultdict(list)
    for entry in takewhile(lambda entry: entry.transaction == record.first_index, entries):
        if "trade_id" in entry.body:
            by_trade[entry.body["trade_id"]].append(entry.index)
    writer.record(ImportVoided(import_id=record.key, reason=reason))
    return _withdraw(writer, "import", by_trade, reason)


def _withdraw(writer: Writer, what: str, by_trade: dict[str, list[int]], reason: str) -> Voided:
    trades, net_pnl = 0, defaultdict[str, Decimal](Decimal)
    trade_ids = list(by_trade)
    for number, trade_id in enumerate(trade_ids):
        if number % CHUNK == 0:
            writer.rows.preload(Trade, trade_ids[number : number + CHUNK])
        before = writer.rows.require(Trade, trade_id)
        if standing := [index for index in by_trade[trade_id] if index not in before.withdrawn]:
            writer.record(TradeVoided(trade_id=trade_id, entries=standing, reason=reason))
            after = writer.rows.require(Trade, trade_id)
            remains = after.net_pnl if after.status in Trade.COUNTED else None
            trades += 1
            net_pnl[before.currency] += (before.net_pnl or ZERO) - (remains or ZERO)
    return Voided(what, trades, dict(net_pnl), writer.log.entry(writer.log.next_index - 1).receipt)
