"""What an account adds to the catalogue, or puts in its place."""

from decimal import Decimal
from typing import TypeVar

from memory.instruments.instrument import Instrument, Kind
from memory.instruments.resolver import instrument_of
from memory.words import Market

T = TypeVar("T", Decimal, str)


def by_instrument(by_symbol: dict[str, T]) -> dict[str, T]:
    """Key an account's settings by what their symbols stand for. A bare root stands for every month."""
    found: dict[str, T] = {}
    # The plainest spelling comes last and so speaks for the others, each of which still has its own setting.
    for symbol in sorted(by_symbol, key=len, reverse=True):
        for instrument in (instrument_of(symbol), instrument_of(symbol, Market.FUTURE)):
            is_whole = instrument.kind == Kind.FUTURE and instrument.id.endswith("!")
            found[instrument.names[-1] if is_whole else instrument.id] = by_symbol[symbol]
        if symbol.isalnum():
            found[f"/{symbol}"] = by_symbol[symbol]
    return found


def setting_for(symbol: str, instrument: Instrument, by_symbol: dict[str, T], resolved: dict[str, T]) -> T | None:
    """`resolved` is what `by_instrument` made of `by_symbol`."""
    if symbol in by_symbol:
        return by_symbol[symbol]
    if not resolved or instrument.market == Market.STOCK:  # a point value for CL is not for the share of that name
        return None
    return next((resolved[name] for name in instrument.names if name in resolved), None)
