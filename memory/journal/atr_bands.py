"""Bands of ATR between round numbers. They rise in proportion, so they suit any price, and no trade moves them."""

import re
from bisect import bisect_right
from decimal import Decimal

from memory.amounts import EXACT, plain

_STEPS = tuple(map(Decimal, ("1", "1.5", "2", "3", "4", "6", "8", "10")))
_NAME = re.compile(r"([0-9]+(?:\.[0-9]+)?) to [0-9.]+")


def atr_band(atr: Decimal | None) -> str:
    """Such as "40 to 60", which takes in 40 and not 60."""
    if not atr:
        return ""
    power = atr.adjusted()
    above = bisect_right(_STEPS, atr.scaleb(-power, EXACT))
    return f"{plain(_STEPS[above - 1].scaleb(power))} to {plain(_STEPS[above].scaleb(power))}"


def lower_edge(band: str) -> Decimal:
    return Decimal(band.partition(" ")[0])


def named_band(name: str) -> str:
    """Any other range would match no trade, and read as if there were none in it."""
    found = _NAME.fullmatch(name)
    band = atr_band(Decimal(found[1])) if found else ""
    if not name or name == band:
        return name
    raise ValueError(f'must be one band of ATR, such as "{band or "40 to 60"}"')
