"""ATR, volatility, trend and regime at many entries at once. Pure; docs/evaluation.md gives the method."""

import numpy as np

from memory.evaluation.context.days import ATR_DAYS, USUAL_DAYS, date_of, is_hole_between, trading_days
from memory.evaluation.prices.intervals import DAY, HOUR
from memory.performance.frames import Frame

FEWEST_DAYS = TREND_DAYS = 5
LOW, HIGH = 0.8, 1.25  # times the usual day's range
TREND_ATRS, RANGE_ATRS = 1, 3

METHOD = (
    f"From candles that had closed by the entry. ATR is the mean true range of the last {ATR_DAYS} trading days, "
    f"or of as few as {FEWEST_DAYS}. Volatility is low under {LOW} and high over {HIGH}, as the true range of the last "
    f"day's worth of candles over the median of up to {USUAL_DAYS} days. The trend is up or down after a move of "
    f"{TREND_ATRS} ATR in {TREND_DAYS} days, and the regime is then trending. Otherwise the trend is flat, and the "
    f"regime is ranging if those days stayed within {RANGE_ATRS} ATR."
)

_WEEK = 7 * DAY
_MOST_MISSED = 3 * HOUR
_LONGEST_BREAK = 4 * DAY


def measure(candles: Frame, seconds: int, entries: np.ndarray, *, never_closes: bool) -> Frame:
    """Return a row for each entry of which the candles can tell, indexed by its position in `entries`.

    `candles` are of one length and in order, with `ends`, open, high, low and close. Times are seconds since 1970.
    """
    import pandas as pd

    ends, days = candles["ends"].to_numpy(), trading_days(candles, seconds, never_closes=never_closes)
    today = date_of(entries, never_closes=never_closes)
    if seconds == DAY:
        completed = days["ends"].searchsorted(entries, "right")
    else:
        completed = days["date"].to_numpy().astype("datetime64[D]").searchsorted(today)
    known = days.iloc[np.maximum(completed - 1, 0)].reset_index(drop=True)
    known = known.assign(last=ends.searchsorted(entries, "right") - 1)

    can_tell = (known["unbroken"] >= FEWEST_DAYS) & (known["atr"] > 0) & (known["usual_range"] > 0)
    if seconds < DAY:
        can_tell &= ~is_hole_between(known["date"].to_numpy().astype("datetime64[D]"), today, never_closes=never_closes)
    known = known[can_tell & ~_is_stale(ends, seconds, known["last"].to_numpy(), entries)]
    if known.empty:
        return pd.DataFrame()

    # The day before the unbroken ones ends on the earliest close that may be used.
    since = days["ends"].to_numpy()[completed[known.index] - 1 - known["unbroken"].to_numpy()]
    last, a_day, atr = known["last"].to_numpy(), known["usual_candles"].to_numpy(int), known["atr"].to_numpy()
    day_ago, days_ago = (np.maximum(last - count * a_day, ends.searchsorted(since)) for count in (1, TREND_DAYS))
    close = candles["close"].to_numpy()
    pace = _true_range(candles, day_ago, last) / known["usual_range"].to_numpy()
    move = (close[last] - close[days_ago]) / atr
    rose, fell = move >= TREND_ATRS, move <= -TREND_ATRS
    is_narrow = _true_range(candles, days_ago, last) <= RANGE_ATRS * atr
    found = {
        "atr": atr,
        "volatility": np.select([pace < LOW, pace > HIGH], ["low", "high"], "normal"),
        "trend": np.select([rose, fell], ["up", "down"], "flat"),
        "regime": np.select([rose, fell, is_narrow], ["trending_up", "trending_down", "ranging"], ""),
        "days": known["unbroken"].to_numpy(),
        "since": since,
        "close": close[last],
    }
    return pd.DataFrame(found, known.index)


def _is_stale(ends: np.ndarray, seconds: int, last: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """The time since the last candle counts as far as the market was open in it, one or two weeks earlier."""
    gap, was_open = entries - ends[last], np.zeros(len(entries), int)
    for back in (_WEEK, 2 * _WEEK):
        count = ends.searchsorted(entries - back, "right") - ends.searchsorted(ends[last] - back, "right")
        was_open = np.maximum(was_open, count * seconds)
    missed = np.where(ends[last] - _WEEK < ends[0], gap, np.minimum(gap, was_open))
    return np.asarray((missed >= max(_MOST_MISSED, seconds)) | (gap > _LONGEST_BREAK))


def _true_range(candles: Frame, before: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Of the candles after each `before` and up to its `last`, with the close of `before`."""
    # Every second stretch of `reduceat` is wanted. It needs one more value than the last bound.
    bounds, close = np.column_stack([before + 1, last + 1]).ravel(), candles["close"].to_numpy()[before]
    high = np.maximum.reduceat(np.append(candles["high"], 0), bounds)[::2]
    low = np.minimum.reduceat(np.append(candles["low"], 0), bounds)[::2]
    return np.asarray(np.maximum(high, close) - np.minimum(low, close))
