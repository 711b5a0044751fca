"""Judging the trades that new fills or funding have changed."""

from collections import defaultdict
from collections.abc import Iterable

from memory.executions.position import Position
from memory.facts.writing import Writer
from memory.instruments.resolver import Said, resolve
from memory.journal.facts import LimitBreached
from memory.journal.prices import instrument_in
from memory.models import Breach, CashMovement, Fill, Trade
from memory.recording.exposure import Exposure
from memory.recording.outcomes import defied
from memory.risk.facts import Violation
from memory.risk.halts import violation_of
from memory.risk.judge import Candidate, Verdict
from memory.risk.stops import Order
from memory.words import FillAction, Side


def flag_breaches(writer: Writer, fills: Iterable[Fill] = (), paid: Iterable[CashMovement] = ()) -> Verdict:
    """Append each breach that a trade does not have yet. `paid` is funding that trades have paid."""
    exposure, rows = Exposure(writer.rows, writer.settings, writer.now), writer.rows
    lost = {payment.trade_id: payment.at for payment in sorted(paid, key=lambda one: one.at)}
    entries: dict[str, list[Fill]] = defaultdict(list, {trade_id: [] for trade_id in lost})
    fills = sorted(fills, key=lambda one: one.at)
    rows.preload(Trade, {fill.trade_id for fill in fills})
    for fill in fills:
        if _is_losing_exit(fill, rows.require(Trade, fill.trade_id)):
            lost[fill.trade_id] = fill.at
        entered = fill.action in (FillAction.OPEN, FillAction.ADD, FillAction.FLIP)
        entries[fill.trade_id] += [fill] if entered and not fill.next_trade_id else []
        if fill.next_trade_id:
            entries[fill.next_trade_id].append(fill)
    rows.preload(Trade, entries)
    found, losers = Verdict(), []

    def heard(verdict: Verdict) -> list[Violation]:
        found.warn(*verdict.warnings)
        return verdict.violations

    for trade_id, opening in entries.items():
        trade = rows.require(Trade, trade_id)
        violations = defied(writer, trade) if opening else []
        violations += _during_halts(exposure, trade, opening)
        if exposure.limits_for(agent=trade.agent, symbol=trade.symbol, market=trade.market):
            violations += heard(_of_entry(exposure, trade, opening)) if opening else []
            if trade_id in lost:
                losers.append(trade)
                violations += heard(exposure.judge_loss(trade, at=lost[trade_id]))
        found.violations += flag(writer, trade, violations)
    # A loss that arrives late may take its day past the limit only together with later ones.
    for trade in losers:
        found.violations += flag(writer, trade, heard(exposure.judge_rest_of_day(trade, at=lost[trade.key])))
    return found


def flag(writer: Writer, trade: Trade, violations: list[Violation]) -> list[Violation]:
    """Record those that the trade does not have yet, and return them. A sign-off covers only the figure that it saw."""
    known = writer.rows.find(Breach, trade_id=trade.key, refused=False, voided=False) if violations else []
    new = {(one.limit_set, one.limit): one for one in reversed(violations)}
    for breach in known:
        again = new.get(name := (breach.limit_set, breach.limit))
        if again and not (breach.signed_at and (again.actual or 0) > (breach.actual or 0)):
            del new[name]
    breaches = [new[name] for name in sorted(new)]
    if breaches:
        writer.record(LimitBreached(trade_id=trade.key, breaches=breaches), trade.at)
    return breaches


def _during_halts(exposure: Exposure, trade: Trade, opening: list[Fill]) -> list[Violation]:
    """The fills of an order that was decided before a halt are not held to it. Any others that enlarge a trade are."""
    decided_at = None if trade.mismatch else trade.decided_at
    moments = {min(fill.at, decided_at or fill.at) for fill in opening}
    halts = {halt.key: halt for moment in moments for halt in exposure.halts(trade.agent, moment)}
    return [violation_of(halt) for halt in halts.values()]


def _is_losing_exit(fill: Fill, trade: Trade) -> bool:
    """Sold under what the position had cost, or with the trade at a loss. An entry's fee alone is no exit."""
    if fill.action in (FillAction.OPEN, FillAction.ADD):
        return False
    move = (fill.price - (trade.entry_price or fill.price)) * (1 if fill.side == Side.SELL else -1)
    return (move if fill.realized_pnl is None else fill.realized_pnl) < 0 or (trade.net_pnl or 0) < 0


def _of_entry(exposure: Exposure, trade: Trade, opening: list[Fill]) -> Verdict:
    size = Position.model_validate(trade.position).own_peak
    instrument = (
        instrument_in(trade) or resolve(trade.symbol, Said(trade.market, multiplier=trade.multiplier)).instrument
    )
    order = Order(trade.symbol, instrument, trade.entry_price or opening[0].price, size, exposure.settings)
    stop = None if "stop" in trade.annotated else trade.stop
    strategy = "" if "strategy" in trade.annotated else trade.strategy
    candidate = Candidate(
        trade.agent,
        trade.symbol,
        trade.direction,
        trade.mode,
        size,
        trade.session,
        strategy,
        trade.confidence,
        order.risk_at(stop, trade.direction),
        executed=True,
        market=trade.market,
        notional=order.notional(),
        has_stop=bool(stop) if stop or (trade.decided_at and not trade.remembered) else None,
        run=trade.own_run,
    )
    return exposure.judge_entry(candidate, at=trade.opened_at, counted=trade)
