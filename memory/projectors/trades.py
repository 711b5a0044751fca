"""From the journal's facts to its rows."""

from typing import Any

from audit.proofs.entry import Entry
from memory.executions.facts import ExecutionsSettled
from memory.executions.funding import attribute_funding, pays_funding
from memory.executions.restatement import restate
from memory.facts.base import projects
from memory.facts.rows import Rows
from memory.instruments.traded import note_symbol
from memory.journal import facts
from memory.journal.events import searchable_words
from memory.journal.recalled import note_recall
from memory.journal.repeats import request_key
from memory.journal.replacements import TradesReplaced
from memory.journal.trade import apply
from memory.models import Breach, CashMovement, DecisionEvent, Fill, Import, Preview, RequestKey, Trade, VoidedTrade
from memory.projectors.executions import void_fills, void_movement
from memory.projectors.splits import void_imported_splits
from memory.risk.facts import project_violations
from memory.words import Status

_DECISIONS = (facts.DecisionRecorded, facts.DecisionRefused, facts.PreviewCreated)
_ANSWERS_ON_TRADES: tuple[type[Any], ...] = (
    *_DECISIONS,
    facts.PreviewConfirmed,
    facts.OutcomeRecorded,
    facts.TradeAnnotated,
)


@projects(*_ANSWERS_ON_TRADES, facts.ConfirmationRejected, facts.EventRecorded, facts.BatchRecorded, ExecutionsSettled)
def remember_request(rows: Rows, fact: facts.Answered, entry: Entry) -> None:
    if fact.idempotency_key:
        rows.put(RequestKey(key=request_key(entry.actor["name"], fact.idempotency_key), index=entry.index))


@projects(
    *_ANSWERS_ON_TRADES,
    facts.TradeImported,
    facts.TradeCorrected,
    facts.TransferRecorded,
    facts.OriginAttested,
    facts.OriginEvidenced,
    facts.LimitBreached,
)
def _advance_trade(rows: Rows, fact: facts.TradeFact, entry: Entry) -> None:
    before = rows.peek(Trade, fact.trade_id)
    if before and before.is_absorbed:
        # It keeps the entry too, for the day that they are parted.
        restate(rows, before.replaced(entries=[*before.entries, entry.index]))
        before = rows.require(Trade, before.merged_into)
    if before and _needs_restating(before, fact):
        trade: Trade | None = restate(rows, before.replaced(entries=[*before.entries, entry.index]))
    elif trade := apply(before and before.replaced(), fact, entry):
        # The row holds nothing but its own entries so far, so one more can be applied to it.
        trade.entries = [*(before.entries if before else []), entry.index]
        trade.serial, trade.apart = (before and before.serial) or trade.serial, before.apart if before else []
        if trade.recall or (isinstance(fact, facts.DecisionRecorded) and fact.recalls):
            note_recall(rows, trade)
        rows.put(trade)
    if trade is None:
        raise ValueError(f"there is no trade {fact.trade_id}")
    refused = isinstance(fact, facts.DecisionRefused)
    project_violations(rows, fact.breaches, entry, trade_id=trade.key, mode=trade.mode, refused=refused)
    if isinstance(fact, facts.DecisionRecorded | facts.TradeImported):
        note_symbol(rows, fact.symbol, fact.market, fact.currency, fact.instrument)
    elif isinstance(fact, facts.TradeCorrected):
        note_symbol(rows, trade.symbol, trade.market, fact.currency, fact.instrument)
    follow_with_funding(rows, before, trade)


def _needs_restating(trade: Trade, fact: facts.TradeFact) -> bool:
    has_decision = trade.decided_at or isinstance(fact, facts.DecisionRecorded)
    has_statement = trade.import_id or isinstance(fact, facts.TradeImported)
    has_other_inputs = trade.position or trade.funding_paid is not None or trade.withdrawn or trade.merged_into
    return bool(has_other_inputs or (has_decision and has_statement))


def follow_with_funding(rows: Rows, before: Trade | None, after: Trade) -> None:
    earlier = before or after
    span = ("status", "opened_at", "closed_at", "currency")
    has_moved = before is None or any(getattr(before, name) != getattr(after, name) for name in span)
    if has_moved and (pays_funding(after) or pays_funding(earlier)):
        attribute_funding(rows, after.symbol, after.mode, min(earlier.opened_at, after.opened_at))


@projects(facts.PreviewCreated)
def _offer(rows: Rows, fact: facts.PreviewCreated, entry: Entry) -> None:
    rows.add(Preview(key=fact.preview_id, index=entry.index, trade_id=fact.trade_id))


@projects(facts.PreviewConfirmed)
def _confirm(rows: Rows, fact: facts.PreviewConfirmed, entry: Entry) -> None:
    rows.put(rows.require(Preview, fact.preview_id).replaced(used=True))


@projects(facts.ConfirmationRejected)
def _reject(rows: Rows, fact: facts.ConfirmationRejected, entry: Entry) -> None:
    if fact.code == facts.DECLINED:
        rows.put(rows.require(Preview, fact.preview_id).replaced(used=True))
    if fact.trade_id:
        trade = rows.require(Trade, fact.trade_id)
        rows.put(trade.replaced(entries=[*trade.entries, entry.index]))
        project_violations(rows, fact.breaches, entry, trade_id=trade.key, mode=trade.mode, refused=True)


@projects(facts.EventRecorded)
def _note_event(rows: Rows, fact: facts.EventRecorded, entry: Entry) -> None:
    given = {name: value for name, value in fact if value is not None and name in DecisionEvent.content_fields()}
    given |= {"evidence": entry.body["evidence"], "words": searchable_words(fact)}
    rows.add(DecisionEvent(**given, key=fact.event_id, index=entry.index, at=entry.occurred_at))


@projects(facts.TradeVoided)
def _void_trade(rows: Rows, fact: facts.TradeVoided, entry: Entry) -> None:
    before = rows.require(Trade, fact.trade_id)
    if fact.fills:
        void_fills(rows, fact.fills)
    draft = rows.require(Trade, fact.trade_id)
    # The void itself is listed as withdrawn too: it is no part of any later fold.
    draft.entries, draft.withdrawn = [*draft.entries, entry.index], [*draft.withdrawn, *fact.entries, entry.index]
    trade = restate(rows, draft)
    follow_with_funding(rows, before, trade)
    if before.breached:
        for breach in rows.find(Breach, trade_id=trade.key, refused=False, index__in=fact.entries):
            rows.put(breach.replaced(voided=True))
    if before.status != Status.TRANSFER and (trade.status, trade.net_pnl) != (before.status, before.net_pnl):
        _keep_as_it_stood(rows, before, str(entry.index), is_first=not (before.withdrawn or before.position))


def _keep_as_it_stood(rows: Rows, trade: Trade, key: str, *, is_first: bool) -> None:
    for earlier in [] if is_first else rows.find(VoidedTrade, trade_id=trade.key, latest=True):
        rows.put(earlier.replaced(latest=False))
    names = (name for name in VoidedTrade.content_fields() if name not in ("latest", "replaced_by"))
    rows.add(VoidedTrade(key=key, **{name: getattr(trade, name) for name in names}))


@projects(TradesReplaced)
def _replace_voided(rows: Rows, fact: TradesReplaced, entry: Entry) -> None:
    rows.preload(VoidedTrade, [one.voided for one in fact.trades])
    for one in fact.trades:
        rows.put(rows.require(VoidedTrade, one.voided).replaced(replaced_by=one.trade_id))


@projects(facts.ImportRecorded)
def _start_import(rows: Rows, fact: facts.ImportRecorded, entry: Entry) -> None:
    when = {"first_index": entry.index, "imported_at": entry.recorded_at}
    rows.add(Import(key=fact.import_id, files=entry.body["files"], timezone=fact.timezone, **when))


@projects(facts.ImportVoided)
def _void_import(rows: Rows, fact: facts.ImportVoided, entry: Entry) -> None:
    rows.put(rows.require(Import, fact.import_id).replaced(voided=True))
    for movement in rows.find(CashMovement, import_id=fact.import_id, voided=False):
        void_movement(rows, movement)
    void_imported_splits(rows, fact.import_id)
    fills = rows.find(Fill, import_id=fact.import_id, voided=False)
    trade_ids = sorted({trade_id for fill in fills for trade_id in (fill.trade_id, fill.next_trade_id)} - {""})
    rows.preload(Trade, trade_ids)
    earlier = [rows.require(Trade, trade_id) for trade_id in trade_ids]
    if fills:
        void_fills(rows, [fill.key for fill in fills])
    for number, before in enumerate(earlier):
        trade = rows.require(Trade, before.key)
        for breach in rows.find(Breach, trade_id=trade.key, voided=False) if before.breached else []:
            rows.put_if_changed(breach.replaced(voided=trade.status == Status.VOID and not breach.refused))
        if (trade.status, trade.net_pnl) != (before.status, before.net_pnl):
            _keep_as_it_stood(rows, before, f"{entry.index}.{number}", is_first=False)
