"""The candles around one trade, at the finest stored interval that suits it."""

from datetime import datetime
from typing import Any, NamedTuple

from django.utils.timezone import get_current_timezone

from audit import clock
from memory.evaluation.evaluators import Prices
from memory.evaluation.prices.intervals import interval_name
from memory.evaluation.prices.store import Bar, moment
from memory.models import Trade
from memory.words import Status

SUITING = 300  # the most candles from entry to exit that can still be told apart
MOST_CANDLES = 1500
AROUND = 40  # candles before the entry, and after the exit


class _Series(NamedTuple):
    key: str
    seconds: int
    has_entry: bool
    has_exit: bool


def trade_chart(prices: Prices, trade: Trade, asked: str = "") -> dict[str, Any] | None:
    """`asked` names an interval. One that has no candles here is passed over."""
    until = clock.now() if trade.status == Status.OPEN else trade.closed_at or trade.opened_at
    span = (int(trade.opened_at.timestamp()), int(until.timestamp()))
    offered = _offered(prices, trade, span)
    if not offered:
        return None
    chosen = offered.get(asked) or _suiting(list(offered.values()), span[1] - span[0])
    bars = prices.over(chosen.key, chosen.seconds, span, AROUND, MOST_CANDLES)
    candles = _drawn(trade, bars)
    return {
        "data": {"candles": candles},
        "interval": interval_name(chosen.seconds),
        "intervals": list(offered),
        "misses_a_part": not (chosen.has_entry and chosen.has_exit) or len(bars) == MOST_CANDLES,
        "rows": [(began, *bar[2:]) for began, bar in zip(candles["text"], bars, strict=True)],
    }


def _offered(prices: Prices, trade: Trade, span: tuple[int, int]) -> dict[str, _Series]:
    """By name, the finest first. Of two series with one interval, the symbol's own comes before an alias."""
    offered: dict[int, _Series] = {}
    for key, seconds in prices.series(trade.symbol, trade.market):
        near = (span[0] - AROUND * seconds, span[1] + AROUND * seconds)
        if seconds not in offered and prices.has_candle(key, seconds, near):
            ends = (prices.has_candle(key, seconds, (at - 2 * seconds, at + 2 * seconds)) for at in span)
            offered[seconds] = _Series(key, seconds, *ends)
    return {interval_name(seconds): offered[seconds] for seconds in sorted(offered)}


def _suiting(series: list[_Series], held: int) -> _Series:
    """Of those that show most of the trade, the finest that is not too fine, or else the coarsest."""
    most = max(one.has_entry + one.has_exit for one in series)
    showing = [one for one in series if one.has_entry + one.has_exit == most]
    return next((one for one in showing if held <= SUITING * one.seconds), showing[-1])


def _drawn(trade: Trade, bars: list[Bar]) -> dict[str, Any]:
    zone = get_current_timezone()

    def local(at: datetime) -> str:
        return f"{at.astimezone(zone):%Y-%m-%d %H:%M:%S}"

    levels = {"Entry": trade.entry_price, "Stop": trade.stop, "Target": trade.target}
    marks = {"Entry": (trade.opened_at, trade.entry_price), "Exit": (trade.closed_at, trade.exit_price)}
    return {
        "kind": "candles",
        # A candle is drawn at its middle, so that a fill falls on the one that holds it.
        "x": [local(moment(bar.ends - bar.seconds // 2)) for bar in bars],
        "text": [local(moment(bar.starts))[:16] for bar in bars],
        "levels": {name: float(price) for name, price in levels.items() if price},
        "marks": {name: [local(at), float(price)] for name, (at, price) in marks.items() if at and price},
        **{name: [getattr(bar, name) for bar in bars] for name in ("open", "high", "low", "close")},
    }
