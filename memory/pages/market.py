"""What the market did around one trade: its candles, its excursions and its evaluation runs."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils.timezone import get_current_timezone

from audit import clock
from memory.evaluation.evaluators import Prices
from memory.evaluation.prices.intervals import interval_name
from memory.evaluation.prices.store import moment
from memory.evaluation.scope import standing_runs
from memory.evaluation.states import outcome_states
from memory.journal.instruments import stop_fault
from memory.models import Account, Run, Trade
from memory.pages.steps import steps_at
from memory.words import Direction, Status

MOST_CANDLES = 400
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Excursion:
    name: str
    price: float
    percent: float
    r: float | None


def market_of(account: Account, trade: Trade) -> dict[str, Any]:
    runs = list(
        Run.objects.current()
        .filter(account=account, subject=trade.key, hypothetical=False)
        .order_by("-primary", "-index")
    )
    holding = standing_runs(account, Trade.objects.filter(pk=trade.pk)).values_list("key", flat=True)
    steps = steps_at(account, [run.index for run in runs])
    context: dict[str, Any] = {
        "outcome": outcome_states(account, [trade])[trade.key],
        "runs": list(zip(runs, steps, strict=True)),
        "holding": set(holding),
    }
    if trade.direction:
        prices = Prices(account)
        context |= {"chart": _chart(prices, trade)} | _excursions(prices, trade)
    return context


def _chart(prices: Prices, trade: Trade) -> dict[str, Any] | None:
    until = clock.now() if trade.status == Status.OPEN else trade.closed_at or trade.opened_at
    end = max(until, trade.opened_at + _DAY)
    margin = min((end - trade.opened_at) / 3, 2 * _DAY)
    bars = prices.around(trade.symbol, trade.opened_at - margin, end + margin / 3, MOST_CANDLES)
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
    return {
        "candles": candles | {name: [getattr(bar, name) for bar in bars] for name in ("open", "high", "low", "close")}
    }


def _excursions(prices: Prices, trade: Trade) -> dict[str, Any]:
    is_held = trade.status in (Status.OPEN, Status.CLOSED) and trade.entry_price
    found = prices.excursions(trade.symbol, trade.opened_at, trade.closed_at or clock.now()) if is_held else None
    if found is None or trade.entry_price is None:
        return {}
    entry, sign = float(trade.entry_price), 1 if trade.direction == Direction.LONG else -1
    seen = [found.highest, found.lowest, entry, float(trade.exit_price or entry)]
    risk = (
        None
        if trade.stop is None or stop_fault(trade.direction, trade.entry_price, trade.stop)
        else abs(entry - float(trade.stop))
    )
    extremes = {"Best": max(seen, key=lambda price: sign * price), "Worst": min(seen, key=lambda price: sign * price)}
    return {
        "excursions": [
            Excursion(name, price, sign * (price / entry - 1) * 100, sign * (price - entry) / risk if risk else None)
            for name, price in extremes.items()
        ],
        "excursion_interval": found.interval,
    }


def _local(at: datetime) -> str:
    return f"{at.astimezone(get_current_timezone()):%Y-%m-%d %H:%M:%S}"
