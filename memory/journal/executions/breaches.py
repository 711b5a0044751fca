"""Judging the trades that new fills or funding have changed."""

from collections import defaultdict
from collections.abc import Iterable

from memory.facts.writing import Writer
from memory.journal.executions.position import Position
from memory.journal.exposure import Exposure
from memory.journal.facts import LimitBreached
from memory.journal.instruments import risk_at_stop
from memory.journal.outcomes import defied
from memory.models import Breach, Fill, Trade
from memory.risk.facts import Violation
from memory.risk.judge import Candidate
from memory.words import FillAction


def flag_breaches(writer: Writer, fills: Iterable[Fill] = (), funded: Iterable[str] = ()) -> list[Violation]:
    """Append each breach that a trade does not have yet. `funded` are the ids of trades that paid funding."""
    exposure, rows = Exposure(writer.rows, writer.settings, writer.now), writer.rows
    entries: dict[str, list[Fill]] = defaultdict(list, {trade_id: [] for trade_id in funded})
    for fill in fills:
        entered = fill.action in (FillAction.OPEN, FillAction.ADD, FillAction.FLIP)
        entries[fill.trade_id] += [fill] if entered and not fill.next_trade_id else []
        if fill.next_trade_id:
            entries[fill.next_trade_id].append(fill)
    rows.preload(Trade, entries)
    found = []
    for trade_id, opening in entries.items():
        trade = rows.require(Trade, trade_id)
        violations = defied(writer, trade) if opening else []
        if exposure.limits_for(agent=trade.agent, symbol=trade.symbol):
            violations += _of_entry(exposure, trade, opening) if opening else []
            violations += exposure.judge_loss(trade, at=trade.at) if _has_lost(trade) else []
        known = (
            rows.find(Breach, trade_id=trade_id, refused=False, voided=False) if violations and trade.breached else []
        )
        new = {(one.limit_set, one.limit): one for one in reversed(violations)}
        if breaches := [new[name] for name in sorted(new.keys() - {(one.limit_set, one.limit) for one in known})]:
            writer.record(LimitBreached(trade_id=trade_id, breaches=breaches), trade.at)
            found += breaches
    return found


def _has_lost(trade: Trade) -> bool:
    """An entry's fee alone is no losing exit."""
    has_exited = trade.position is None or Position.model_validate(trade.position).exited or trade.funding
    return bool(has_exited) and (trade.net_pnl or 0) < 0


def _of_entry(exposure: Exposure, trade: Trade, opening: list[Fill]) -> list[Violation]:
    size = Position.model_validate(trade.position).peak
    risk = risk_at_stop(
        symbol=trade.symbol,
        market=trade.market,
        direction=trade.direction,
        price=trade.entry_price or opening[0].price,
        stop=None if "stop" in trade.annotated else trade.stop,
        size=size,
        multiplier=trade.multiplier,
        account=exposure.settings,
    )
    strategy = "" if "strategy" in trade.annotated else trade.strategy
    candidate = Candidate(
        trade.agent, trade.symbol, trade.mode, size, trade.session, strategy, trade.confidence, risk, executed=True
    )
    return exposure.judge_entry(candidate, at=trade.opened_at, counted=trade).violations
