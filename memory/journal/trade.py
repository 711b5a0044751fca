"""A trade as a fold over its facts. Nothing here touches the database."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal

from audit.proofs.entry import Entry
from memory.amounts import ZERO, rounded, total
from memory.facts.actor import Actor
from memory.facts.base import Fact, fact_of
from memory.journal import numbering
from memory.journal.facts import DecisionRecorded, DecisionRefused, OutcomeRecorded, TradeFact, TradeImported
from memory.journal.instruments import is_sized_in_units, stop_fault
from memory.journal.origin import Evidence, Sign, gate
from memory.models import Trade
from memory.words import DecisionType, Origin, Result, Status

SEALING_TIME = timedelta(minutes=1)
BREAKEVEN_R = Decimal("0.05")


def fold(entries: Iterable[Entry]) -> Trade | None:
    trade = None
    for entry in entries:
        trade = apply(trade, fact_of(entry), entry)
    return trade


def apply(trade: Trade | None, fact: Fact, entry: Entry) -> Trade | None:
    """The trade after one more fact, or None if the fact adds to a trade that is not there."""
    if isinstance(fact, DecisionRecorded):
        trade = _decided(fact, entry)
    elif isinstance(fact, TradeImported):
        trade = _imported(trade or Trade(key=fact.trade_id), fact)
    elif trade and isinstance(fact, OutcomeRecorded):
        _close(trade, fact, entry)
    if trade and isinstance(fact, TradeFact):
        trade.at = trade.closed_at or trade.opened_at
        trade.breached |= bool(fact.breaches) and trade.status != Status.REFUSED
        _weigh(trade, fact.evidence)
    return trade


def _decided(fact: DecisionRecorded, entry: Entry) -> Trade:
    is_position = fact.decision_type == DecisionType.ENTRY and fact.lot_size is not None
    status = Status.OPEN if is_position else Status.DECIDED
    return Trade(
        key=fact.trade_id,
        serial=numbering.serial(fact.trade_id) if fact.numbered else None,
        status=Status.REFUSED if isinstance(fact, DecisionRefused) else status,
        symbol=fact.symbol,
        direction=fact.direction,
        market=fact.market,
        mode=fact.mode,
        currency=fact.currency,
        agent=Actor.of(entry).agent,
        decision_type=fact.decision_type,
        decision_index=entry.index,
        decided_at=entry.occurred_at,
        opened_at=entry.occurred_at,
        reasoned_at=entry.recorded_at,
        sealed=entry.recorded_at <= entry.occurred_at + SEALING_TIME,
        strategy=fact.strategy,
        strategy_key=fact.strategy.casefold(),
        session=fact.session,
        confidence=fact.confidence,
        reasoning=fact.reasoning,
        market_context=fact.market_context,
        references=fact.references,
        quantity=fact.lot_size,
        multiplier=fact.multiplier,
        entry_price=fact.price,
        stop=fact.stop,
        target=fact.target,
        no_r_reason="the trade has not closed",
    )


def minutes(amount: Decimal) -> timedelta:
    return timedelta(minutes=float(amount))


def result_of(net_pnl: Decimal, r: Decimal | None) -> Result:
    if abs(r) <= BREAKEVEN_R if r is not None else net_pnl == 0:
        return Result.BREAKEVEN
    return Result.WIN if (net_pnl or r or 0) > 0 else Result.LOSS


def _close(trade: Trade, fact: OutcomeRecorded, entry: Entry) -> None:
    trade.outcome_index = entry.index
    trade.opened_at = fact.entered_at or trade.opened_at
    trade.closed_at = entry.occurred_at
    trade.net_pnl, trade.fees, trade.funding = fact.pnl, fact.fees, fact.funding
    trade.exit_price, trade.exit_reasoning, trade.lessons = fact.exit_price, fact.exit_reasoning, fact.lessons
    trade.hold_duration, trade.slippage = fact.hold_duration, fact.slippage
    trade.execution_quality = fact.execution_quality
    if fact.hold_duration is not None:
        _entered_by(trade, entry.occurred_at - minutes(fact.hold_duration))
    _score(trade, fact.pnl, fact.exit_price, fact.pnl_r)


def _imported(trade: Trade, fact: TradeImported) -> Trade:
    """The broker's figures replace a decision's. Its reasoning and its initial stop stay."""
    trade.import_id, trade.comment = fact.import_id, fact.comment
    trade.symbol, trade.direction, trade.currency = fact.symbol, fact.direction, fact.currency
    trade.market, trade.mode = trade.market or fact.market, fact.mode
    trade.session = trade.session or fact.session
    trade.quantity, trade.entry_price, trade.exit_price = fact.quantity, fact.entry_price, fact.exit_price
    trade.opened_at, trade.closed_at = fact.opened_at, fact.closed_at
    trade.net_pnl, trade.fees, trade.funding = fact.net_pnl, fact.fees, fact.funding
    _entered_by(trade, fact.opened_at)
    if fact.closed_at and fact.net_pnl is not None and fact.exit_price is not None:
        _score(trade, fact.net_pnl, fact.exit_price, None)
        if trade.decided_at is None:
            trade.no_r_reason = "a statement shows the final stop, not the initial one"
    else:
        trade.status, trade.no_r_reason = Status.OPEN, "the trade has not closed"
    return trade


def _entered_by(trade: Trade, moment: datetime) -> None:
    if trade.reasoned_at and trade.reasoned_at > moment + SEALING_TIME:
        trade.sealed = False


def _score(trade: Trade, net_pnl: Decimal, exit_price: Decimal, reported_r: Decimal | None) -> None:
    trade.status = Status.CLOSED
    trade.r, trade.no_r_reason = (reported_r, "") if reported_r is not None else _r(trade, net_pnl, exit_price)
    trade.result = result_of(net_pnl, trade.r)


def _r(trade: Trade, net_pnl: Decimal, exit_price: Decimal) -> tuple[Decimal | None, str]:
    """Net over the loss at the initial stop, or why that is not known."""
    if (fault := stop_fault(trade.direction, trade.entry_price, trade.stop)) or trade.stop is None:
        return None, fault or ""
    distance = trade.entry_price - trade.stop
    by_price, gross = (exit_price - trade.entry_price) / distance, total([net_pnl, trade.fees, trade.funding])
    if gross * by_price > 0:
        # The gross shows what a point was worth, whatever the contract and the currency.
        return rounded(by_price * net_pnl / gross, 6), ""
    if not net_pnl:
        return ZERO, ""
    multiplier = trade.multiplier or (1 if is_sized_in_units(trade.symbol, trade.market) else None)
    if multiplier and trade.quantity:
        return rounded(net_pnl / abs(distance * trade.quantity * multiplier), 6), ""
    return None, "the P&L does not follow the price, and the contract multiplier is unknown"


def _weigh(trade: Trade, more: list[Evidence]) -> None:
    trade.evidence = trade.evidence + [item.body() for item in more if item.body() not in trade.evidence]
    evidence = [Evidence.model_validate(item) for item in trade.evidence]
    ruling = gate(trade.market, evidence)
    trade.origin, trade.domain, trade.origin_reason = ruling.origin, ruling.domain, ruling.reason
    trade.attested = ruling.origin == Origin.MANUAL and any(item.sign == Sign.ATTESTATION for item in evidence)
