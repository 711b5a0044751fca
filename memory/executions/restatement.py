"""Making a trade again from its inputs: its own few entries, and the sums of its fills and funding."""

from audit.proofs.entry import Entry
from memory.executions.executed_trade import begun_by, execute
from memory.executions.position import Position
from memory.executions.splits import splits_of
from memory.facts.base import fact_of
from memory.facts.rows import Rows
from memory.journal import facts
from memory.journal.derived_context import fill_context
from memory.journal.discrepancies import compare_witnesses
from memory.journal.origin import is_proof
from memory.journal.recalled import note_recall
from memory.journal.trade import conclude, fold, is_inferred
from memory.models import AccountSettings, Trade
from memory.words import Status

_INPUTS = ("entries", "withdrawn", "book", "position", "funding_paid", "funding_claimed", "link", "apart")


def restate(rows: Rows, draft: Trade) -> Trade:
    position = Position.model_validate(draft.position) if draft.position else None
    if position:
        position.go_through(splits_of(rows, position.instrument_id, position.mode))
    standing = rows.entries([index for index in draft.entries if index not in draft.withdrawn])
    trade = fold(_in_order(standing, is_linked=bool(draft.link)), begun_by(position) if position else None)
    if trade is None:
        trade = draft.replaced(status=Status.MERGED if draft.merged_into else Status.VOID)
    else:
        for name in _INPUTS:
            setattr(trade, name, getattr(draft, name))
        trade.serial = draft.serial or trade.serial
        if is_inferred(trade):
            _withhold_proofs(trade, standing)
        execute(trade, position, rows.require(AccountSettings, AccountSettings.KEY))
        _keep_what_was_reported(trade, standing)
        trade.from_candles = draft.from_candles
        fill_context(trade)
        if any(entry.body.get("recalls") for entry in standing):
            note_recall(rows, trade)
        if draft.is_absorbed:
            trade.status, trade.merged_into = Status.MERGED, draft.merged_into
    rows.put_if_changed(trade)
    return trade


def _in_order(entries: list[Entry], *, is_linked: bool) -> list[Entry]:
    """Whichever came first, a statement is laid over its decision, and an outcome is then held against it."""
    told = [fact_of(entry) for entry in entries]
    has_statement = any(isinstance(one, facts.TradeImported) for one in told)
    # Release 0.1.0 took them as they came, and its facts have no instrument.
    is_resolved = any(getattr(one, "instrument", None) for one in told)
    if not (is_linked or (has_statement and is_resolved)):
        return entries

    def rank(entry: Entry) -> int:
        fact = fact_of(entry)
        if isinstance(fact, facts.DecisionRecorded | facts.PreviewConfirmed):
            return 0
        return 1 if isinstance(fact, facts.TradeImported | facts.TradeCorrected) else 2

    return sorted(entries, key=rank)


def _withhold_proofs(trade: Trade, entries: list[Entry]) -> None:
    """What showed a person behind the decision says nothing of a trade that only resembles it."""
    standing, link = [], trade.link or {}
    for entry in entries:
        if isinstance(fact := fact_of(entry), facts.TradeFact) and not entry.body.get("fills"):
            is_later_word = isinstance(fact, facts.OriginAttested) and entry.index > link["index"]
            counts = is_later_word or fact.trade_id != trade.key
            standing += [one.body() for one in fact.evidence if counts or not is_proof(one)]
    trade.evidence = [one for one in trade.evidence if one in standing]
    conclude(trade)


def _keep_what_was_reported(trade: Trade, entries: list[Entry]) -> None:
    if trade.decision_index is not None and (trade.position or trade.import_id):
        told = {entry.index: fact_of(entry) for entry in entries}
        decision, outcome = told[trade.decision_index], told.get(trade.outcome_index or -1)
        if isinstance(decision, facts.DecisionRecorded) and isinstance(outcome, facts.OutcomeRecorded | None):
            compare_witnesses(trade, decision, outcome)
