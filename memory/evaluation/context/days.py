"""Candles of one interval gathered into trading days. Pure. No day depends on a candle that ended after it."""

from typing import Literal

import numpy as np

from memory.evaluation.prices.intervals import DAY, HOUR
from memory.performance.frames import Column, Frame

ATR_DAYS = 14
USUAL_DAYS = 60

_NEW_YORK, _CLOSE_TO_MIDNIGHT = "America/New_York", np.timedelta64(7, "h")
_STUB = 6 * HOUR  # a weekend day with less is only the edge of a weekday's session
_LEAP = 1.4  # as at a split of three for two
_ONE_DAY = np.timedelta64(1, "D")


def date_of(seconds: np.ndarray, *, never_closes: bool) -> np.ndarray:
    """Return the trading day of each moment. It ends at 17:00 in New York, or for crypto at midnight UTC."""
    import pandas as pd

    moments = pd.to_datetime(seconds, unit="s", utc=True)
    if never_closes:
        return moments.tz_localize(None).to_numpy().astype("datetime64[D]")
    return (moments.tz_convert(_NEW_YORK).tz_localize(None).to_numpy() + _CLOSE_TO_MIDNIGHT).astype("datetime64[D]")


def is_hole_between(earlier: np.ndarray, later: np.ndarray, *, never_closes: bool) -> np.ndarray:
    """Say whether days are missing between two dates. One weekday is taken for a holiday."""
    if never_closes:
        return np.asarray(later - earlier > _ONE_DAY)
    return np.asarray(np.busday_count(earlier + _ONE_DAY, later) > 1)


def trading_days(candles: Frame, seconds: int, *, never_closes: bool) -> Frame:
    """Return a row for each day, with what was known at its close.

    `unbroken` counts the whole days since the last hole, up to USUAL_DAYS. `atr`, the `usual_range` and
    the `usual_candles` of a day are taken from those alone.
    """
    days = candles.groupby(_dates(candles["ends"].to_numpy(), seconds, never_closes)).agg(
        open=("open", "first"),
        high=("high", "max"),
        low=("low", "min"),
        close=("close", "last"),
        ends=("ends", "last"),
        candles=("ends", "size"),
    )
    dates, before = days.index.to_numpy().astype("datetime64[D]"), days["close"].shift()
    true_range = days["high"].clip(lower=before) - days["low"].clip(upper=before)

    is_thin = days["candles"] * 2 < days["candles"].rolling(ATR_DAYS, min_periods=1).median()
    follows_hole = np.append(True, is_hole_between(dates[:-1], dates[1:], never_closes=never_closes))
    has_leapt = ~(days["open"] / before).between(1 / _LEAP, _LEAP)
    # The first day after a break may be a part of one, so it only gives the next its previous close.
    is_break = is_thin | follows_hole | has_leapt
    stretch = is_break.cumsum()

    def latest(values: Column, count: int, statistic: Literal["mean", "median"]) -> np.ndarray:
        return np.asarray(values.mask(is_break).groupby(stretch).rolling(count, min_periods=1).agg(statistic))

    return days.assign(
        date=dates,
        unbroken=days.groupby(stretch).cumcount().clip(upper=USUAL_DAYS),
        atr=latest(true_range, ATR_DAYS, "mean"),
        usual_range=latest(true_range, USUAL_DAYS, "median"),
        usual_candles=latest(days["candles"], ATR_DAYS, "median"),
    ).reset_index(drop=True)


def _dates(ends: np.ndarray, seconds: int, never_closes: bool) -> np.ndarray:
    if seconds == DAY:
        # A broker's daily candle opens on the evening before its date in UTC.
        return date_of(ends - DAY + _STUB, never_closes=True)
    dates = date_of(ends - 1, never_closes=never_closes)
    if never_closes:
        return dates
    _, day, counts = np.unique(dates, return_inverse=True, return_counts=True)
    return np.where(counts[day] * seconds < _STUB, np.busday_offset(dates, 0, roll="forward"), dates)
