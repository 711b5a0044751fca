"""Reading the context of many entries from an account's stored candles."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from memory.evaluation.context.days import USUAL_DAYS
from memory.evaluation.context.measures import measure
from memory.evaluation.prices.intervals import DAY, HOUR
from memory.evaluation.prices.reading import Prices
from memory.evaluation.prices.store import moment
from memory.instruments.instrument import Kind
from memory.instruments.resolver import instrument_of
from memory.journal.derived_context import Context

LOOKBACK = 130 * DAY  # holds USUAL_DAYS, with their weekends and the days that show the first of them to be whole

_FAR = 1.4  # an entry this many times from the last close is on another scale, or of something else


class Entered(NamedTuple):
    at: datetime
    price: Decimal | None


def contexts(prices: Prices, symbol: str, market: str, entries: Sequence[Entered]) -> list[Context | None]:
    """For entries in order of time. Of several series, each takes the first with the longest unbroken history."""
    found: list[Context | None] = [None] * len(entries)
    for key, seconds in _series(prices, symbol, market):
        short = [at for at, context in enumerate(found) if context is None or context.days < USUAL_DAYS]
        # A year at a time, so that a long history of minutes is never all in memory.
        for _, year in groupby(short, lambda at: entries[at].at.year):
            places = list(year)
            for row in _measured(prices, key, seconds, [entries[at] for at in places]):
                place = places[row.Index]
                entry, earlier = entries[place], found[place]
                is_near = entry.price is None or 1 / _FAR < float(entry.price) / row.close < _FAR
                if is_near and (earlier is None or row.days > earlier.days):
                    found[place] = Context(
                        symbol=symbol,
                        entered_at=entry.at,
                        atr=Decimal(f"{row.atr:.6g}"),
                        volatility=row.volatility,
                        trend=row.trend,
                        regime=row.regime,
                        candles=key,
                        seconds=seconds,
                        days=row.days,
                        since=moment(row.since),
                    )
    return found


def _series(prices: Prices, symbol: str, market: str) -> list[tuple[str, int]]:
    """The symbol's own come first, and of those the hourly: finer ones tell little more, and are slow to read."""
    series = [(key, seconds) for key, seconds in prices.series(symbol, market) if seconds <= DAY]
    keys = [key for key, _ in series]
    return sorted(series, key=lambda one: (keys.index(one[0]), abs(one[1] - HOUR)))


def _measured(prices: Prices, key: str, seconds: int, entries: list[Entered]) -> list[Any]:
    times = np.array([int(entry.at.timestamp()) for entry in entries])
    candles = prices.frame(key, seconds, int(times[0]) - LOOKBACK, int(times[-1]))
    if candles.empty:
        return []
    return list(measure(candles, seconds, times, never_closes=instrument_of(key).kind == Kind.CRYPTO).itertuples())
