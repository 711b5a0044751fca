"""The arithmetic, on invented candles whose answers can be worked out by hand."""

from datetime import UTC, datetime
from itertools import pairwise
from random import Random
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.evaluation.context.measures import measure
from memory.evaluation.prices.intervals import DAY, HOUR

pytestmark = pytest.mark.anywhere

MONDAY = int(datetime(2026, 2, 2, tzinfo=UTC).timestamp())
COLUMNS = ["ends", "open", "high", "low", "close"]


def is_open(start):
    """As gold trades: from 18:00 on Sunday to 17:00 on Friday in New York, with an hour off each day."""
    local = datetime.fromtimestamp(start, ZoneInfo("America/New_York"))
    return local.hour != 17 and not (4, 17) <= (local.weekday(), local.hour) < (6, 18)


def walk(days, seed=1, seconds=HOUR, never_closes=True):
    random, price, candles = Random(seed), 1000, []
    for start in range(MONDAY, MONDAY + days * DAY, seconds):
        if never_closes or is_open(start):
            opened = price + random.gauss(0, 1)
            price = opened + random.gauss(0, 2)
            high, low = max(opened, price) + random.random(), min(opened, price) - random.random()
            candles.append((start + seconds, opened, high, low, price))
    return candles


def level(days):
    """Every hour spans 995 to 1005 and closes at 1000, so each day's true range is 10."""
    return [(MONDAY + HOUR * (hour + 1), 1000, 1005, 995, 1000) for hour in range(days * 24)]


def at(candles, entry, seconds=HOUR, never_closes=True):
    found = measure(pd.DataFrame(candles, columns=COLUMNS), seconds, np.array([entry]), never_closes=never_closes)
    return found.to_dict("records")[0] if len(found) else None


def mean_true_range(days):
    ranges = []
    for before, day in pairwise(days):
        high, low, close = max(one[2] for one in day), min(one[3] for one in day), before[-1][4]
        ranges.append(max(high - low, abs(high - close), abs(low - close)))
    return sum(ranges) / len(ranges)


@pytest.mark.parametrize("seconds", [HOUR // 4, HOUR, 4 * HOUR, DAY])
def test_the_atr_is_a_days_whatever_the_interval(seconds):
    candles, a_day = walk(21, seconds=seconds), DAY // seconds
    days = [candles[day * a_day : (day + 1) * a_day] for day in range(5, 20)]
    assert at(candles, MONDAY + 20 * DAY + 9 * HOUR, seconds)["atr"] == pytest.approx(mean_true_range(days))


def test_a_sunday_evening_is_a_part_of_monday_across_a_change_of_the_clocks():
    candles, days = walk(47, never_closes=False), [[]]
    for before, candle in pairwise(candles):
        days += [[]] * (candle[0] - before[0] > HOUR)
        days[-1].append(candle)
    entry = days[-2][5][0]
    assert at(candles, entry, never_closes=False)["atr"] == pytest.approx(mean_true_range(days[-17:-2]))


def test_a_few_days_give_an_atr_of_that_many_and_fewer_give_nothing():
    candles = walk(7)
    found = at(candles, MONDAY + 6 * DAY + HOUR)
    days = [candles[day * 24 : (day + 1) * 24] for day in range(6)]
    assert (found["days"], found["atr"]) == (5, pytest.approx(mean_true_range(days)))
    assert at(candles, MONDAY + 6 * DAY - 1) is None
    assert at(candles, MONDAY - DAY) is None


@pytest.mark.parametrize(
    ("high", "low", "close", "labels"),
    [
        (1005, 995, 1000, ("normal", "flat", "ranging")),
        (1003, 997, 1000, ("low", "flat", "ranging")),
        (1015, 1000, 1011, ("high", "up", "trending_up")),
        (1000, 989, 989, ("normal", "down", "trending_down")),
        (1040, 1000, 1000, ("high", "flat", "")),
    ],
)
def test_the_labels(high, low, close, labels):
    last_day = [(MONDAY + 20 * DAY + HOUR * (hour + 1), close, high, low, close) for hour in range(24)]
    found = at(level(20) + last_day, MONDAY + 21 * DAY)
    assert (found["volatility"], found["trend"], found["regime"]) == labels


@pytest.mark.parametrize("never_closes", [True, False])
@pytest.mark.parametrize(
    ("first", "last"),
    [(21 * 24, 23 * 24), (22 * 24 + 1, 22 * 24 + 20), (24 * 24 + 7, 24 * 24 + 12), (22 * 24 - 2, 24 * 24 + 2)],
    ids=["two days", "most of a day", "the last hours", "up to today"],
)
def test_missing_candles_give_nothing(first, last, never_closes):
    candles, entry = walk(26, never_closes=never_closes), MONDAY + 24 * DAY + 12 * HOUR
    left = [one for one in candles if not first < (one[0] - MONDAY) / HOUR <= last]
    assert at(candles, entry, never_closes=never_closes)
    assert at(left, entry, never_closes=never_closes) is None


def test_a_weekend_and_a_holiday_are_no_hole():
    holiday = range(MONDAY + 16 * DAY - 2 * HOUR, MONDAY + 17 * DAY - HOUR)
    candles = [one for one in walk(22, never_closes=False) if one[0] not in holiday]
    sundays_open = MONDAY + 21 * DAY - HOUR + 60
    assert at(candles, sundays_open, never_closes=False)["days"] == 13


def test_a_split_is_no_move():
    halved = [(ends, *(price / 2 for price in prices)) for ends, *prices in level(30)[20 * 24 :]]
    assert at(level(20) + halved, MONDAY + 22 * DAY) is None
    assert at(level(20) + halved, MONDAY + 28 * DAY)["atr"] == 5


@settings(max_examples=20, deadline=None)
@given(
    seed=st.integers(0, 99),
    entry=st.integers(MONDAY + 9 * DAY, MONDAY + 24 * DAY),
    seconds=st.sampled_from([HOUR, 4 * HOUR, DAY]),
    never_closes=st.booleans(),
)
def test_candles_that_end_after_the_entry_change_nothing(seed, entry, seconds, never_closes):
    candles = walk(26, seed, seconds, never_closes)
    before = [one for one in candles if one[0] <= entry]
    wild = [(ends, *(price * 3 for price in prices)) for ends, *prices in candles[len(before) :: 1 + seed % 3]]
    assert at(before + wild, entry, seconds, never_closes) == at(before, entry, seconds, never_closes)
