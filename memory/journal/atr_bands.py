"""Bands of ATR between round numbers. They rise in proportion, so they suit any price, and no trade moves them."""

from decimal import Decimal
from itertools import pairwise

from memory.amounts import plain

_STEPS = tuple(map(Decimal, ("1", "1.5", "2", "3", "4", "6", "8", "10")))


def atr_band(atr: Decimal | None) -> str:
    """Such as "40 to 60", which takes in 40 and not 60."""
    if not atr:
        return ""
    edges = (step.scaleb(atr.adjusted()) for step in _STEPS)
    return next(f"{plain(low)} to {plain(high)}" for low, high in pairwise(edges) if atr < high)


def lower_edge(band: str) -> Decimal:
    return Decimal(band.partition(" ")[0])
