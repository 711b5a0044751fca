"""What the market did around one trade: its candles, its excursions and its evaluation runs."""

from operator import attrgetter
from typing import Any

from audit import clock
from memory.evaluation.evaluators import Prices
from memory.evaluation.excursions import path_of
from memory.evaluation.scorecard import stopped_signal
from memory.evaluation.states import Outcomes, still_holds
from memory.facts.rows import Rows
from memory.models import Account, Run, Trade
from memory.pages.steps import steps_at
from memory.pages.trade_chart import trade_chart
from memory.words import Status


def market_of(account: Account, trade: Trade, interval: str = "") -> dict[str, Any]:
    own = Rows.as_of(account, None).select(Run, subject=trade.key, hypothetical=False)
    runs, outcomes = sorted(own, key=attrgetter("primary", "index"), reverse=True), Outcomes(account, None)
    steps = steps_at(account, [run.index for run in runs])
    context: dict[str, Any] = {
        "outcome": outcomes.of([trade])[trade.key],
        "runs": list(zip(runs, steps, strict=True)),
        "holding": {run.key for run in runs if still_holds(run, trade)},
        "stopped": stopped_signal(trade),
    }
    if trade.direction:
        prices = outcomes.prices
        context |= {"chart": trade_chart(prices, trade, interval)} | _excursions(prices, trade)
    return context


def _excursions(prices: Prices, trade: Trade) -> dict[str, Any]:
    is_held = trade.status in (Status.OPEN, Status.CLOSED)
    path = path_of(prices, trade, trade.closed_at or clock.now()) if is_held else None
    return {"excursions": [path.best, path.worst], "excursion_interval": path.interval} if path else {}
