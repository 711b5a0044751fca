"""How long candles are: as people name it, and as their times show it."""

import re
from itertools import groupby, pairwise
from statistics import median_high

from memory.errors import quoted

MINUTE, HOUR, DAY = 60, 3600, 86_400

_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
_USUAL = [1, *(n * MINUTE for n in (1, 2, 3, 5, 10, 15, 30)), *(n * HOUR for n in (1, 2, 3, 4, 6, 8, 12)), DAY, 7 * DAY]
_RUN = 3  # equal gaps in a row that show an interval
_NEARBY = 10
_MOST_OF_A_DAY = 20 * HOUR


def seconds_in(name: str) -> int:
    """1h, 15m or 1d, or as MetaTrader writes them, H1, M15 or D1. 1M is a month, which has no one length."""
    found = re.fullmatch(
        r"([1-9][0-9]{0,2})([smhdwSHDW])|([smhdw])([1-9][0-9]{0,2})", name if name[:1].isdigit() else name.lower()
    )
    if not found or (length := int(found[1] or found[4]) * _UNITS[(found[2] or found[3]).lower()]) > 31 * DAY:
        raise ValueError(f"must be a length such as 1m, 15m, 1h or 1d, not {quoted(name)}")
    return length


def interval_name(seconds: int) -> str:
    return next(f"{seconds // size}{unit}" for unit, size in _UNITS.items() if seconds % size == 0)


def infer_lengths(starts: list[int]) -> list[int]:
    """For two or more distinct start times in order. A file may change its interval, as from days to hours.

    In doubt a candle is taken as the longer, because a close that is dated too early is a price from the future.
    """
    gaps = [later - earlier for earlier, later in pairwise(starts)]
    lengths, at = [0] * len(starts), 0
    for gap, equal in groupby(gaps):
        count = len(list(equal))
        if count >= _RUN and (gap in _USUAL or gap % DAY == 0):
            lengths[at : at + count + 1] = [min(gap, lengths[at] or gap), *[gap] * count]
        at += count
    if not any(lengths) and len(starts) <= _NEARBY:
        return [min(gaps) if min(gaps) % DAY == 0 else _at_least(min(gaps))] * len(starts)

    shown = list(lengths)
    for at in (at for at, length in enumerate(shown) if not length):
        window = range(max(at - _NEARBY, 0), min(at + _NEARBY + 1, len(starts)))
        touching = gaps[max(at - 1, 0) : at + 1]
        around = {shown[one] for one in window} - {0}
        if len(around) == 1 and min(touching) <= 4 * min(around) and min(around) <= min(touching):
            lengths[at] = min(around)
        else:
            spacing = median_high(max(gaps[max(one - 1, 0) : one + 1]) for one in window)
            lengths[at] = (
                max([_at_least(spacing), *around]) if min(touching) >= DAY or len(around) != 1 else min(around)
            )
    # A candle with most of a day free on both sides is a day's, and the one before it may be the first of them.
    for at, free in enumerate(pairwise(gaps), 1):
        if min(free) >= _MOST_OF_A_DAY:
            lengths[at - 1 : at + 1] = [max(length, DAY) for length in lengths[at - 1 : at + 1]]
    # The first candle of a finer stretch may be the last of the coarser one, lying over those that follow.
    return lengths[:1] + [max(pair) for pair in pairwise(lengths)]


def _at_least(gap: int) -> int:
    """Daily bars have gaps of several days over weekends and holidays."""
    return DAY if DAY <= gap < 6 * DAY else next((length for length in _USUAL if length >= gap), gap)
