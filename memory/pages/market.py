"""What the market did around one trade: its candles, its excursions and its evaluation runs."""

from datetime import datetime, timedelta
from typing import Any

from django.utils.timezone import get_current_timezone

from audit import clock
from memory.evaluation.evaluators import Prices
from memory.evaluation.excursions import path_of
from memory.evaluation.prices.intervals import interval_name
from memory.evaluation.prices.store import moment
from memory.evaluation.scope import standing_runs
from memory.evaluation.scorecard import stopped_signal
from memory.evaluation.states import outcome_states
from memory.models import Account, Run, Trade
from memory.pages.steps import steps_at
from memory.words import Status

MOST_CANDLES = 400
_DAY = timedelta(days=1)


def market_of(account: Account, trade: Trade) -> dict[str, Any]:
    own = Run.objects.current().filter(account=account, subject=trade.key, hypothetical=False)
    runs = list(own.order_by("-primary", "-index"))
    holding = standing_runs(account, Trade.objects.filter(pk=trade.pk)).values_list("key", flat=True)
    steps = steps_at(account, [run.index for run in runs])
    context: dict[str, Any] = {
        "outcome": outcome_states(account, [trade])[trade.key],
        "runs": list(zip(runs, steps, strict=True)),
        "holding": set(holding),
        "stopped": stopped_signal(trade),
    }
    if trade.direction:
        prices = Prices(account)
        context |= {"chart": _chart(prices, trade)} | _excursions(prices, trade)
    return context


def _chart(prices: Prices, trade: Trade) -> dict[str, Any] | None:
    until = clock.now() if trade.status == Status.OPEN else trade.closed_at or trade.opened_at
    end = max(until, trade.opened_at + _DAY)
    margin = min((end - trade.opened_at) / 3, 2 * _DAY)
    bars = prices.around(trade.symbol, trade.opened_at - margin, end + margin / 3, MOST_CANDLES, trade.market)
    if not bars:
        return None
    levels = {"Entry": trade.entry_price, "Stop": trade.stop, "Target": trade.target}
    marks = {"Entry": (trade.opened_at, trade.entry_price), "Exit": (trade.closed_at, trade.exit_price)}
    candles = {
        "kind": "candles",
        "interval": interval_name(bars[0].seconds),
        # A candle is drawn at its middle, so that a fill falls on the one that holds it.
        "x": [_local(moment(bar.ends - bar.seconds // 2)) for bar in bars],
        "text": [_local(moment(bar.starts))[:16] for bar in bars],
        "levels": {name: float(price) for name, price in levels.items() if price},
        "marks": {name: [_local(at), float(price)] for name, (at, price) in marks.items() if at and price},
    }
    columns = {name: [getattr(bar, name) for bar in bars] for name in ("open", "high", "low", "close")}
    return {"candles": candles | columns, "rows": list(zip(candles["text"], *columns.values(), strict=True))}


def _excursions(prices: Prices, trade: Trade) -> dict[str, Any]:
    is_held = trade.status in (Status.OPEN, Status.CLOSED)
    path = path_of(prices, trade, trade.closed_at or clock.now()) if is_held else None
    return {"excursions": [path.best, path.worst], "excursion_interval": path.interval} if path else {}


def _local(at: datetime) -> str:
    return f"{at.astimezone(get_current_timezone()):%Y-%m-%d %H:%M:%S}"
