"""Invented prices: a seeded random walk for each symbol, in steps of a quarter of an hour."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

STEP = timedelta(minutes=15)


@dataclass(frozen=True)
class Instrument:
    symbol: str
    market: str
    first_price: float
    digits: int
    multiplier: int
    daily_move: float
    lot_step: Decimal = Decimal("0.01")

    def price(self, value: float) -> Decimal:
        return Decimal(f"{value:.{self.digits}f}")


GOLD = Instrument("XAUUSD", "cfd", 4310, 2, 100, 0.011)
EURO = Instrument("EURUSD", "cfd", 1.1640, 5, 100_000, 0.0045)
POUND = Instrument("GBPUSD", "cfd", 1.3380, 5, 100_000, 0.005)
INDEX = Instrument("US500", "cfd", 6840, 1, 10, 0.008, Decimal("0.1"))
BITCOIN = Instrument("BTCUSD", "spot", 88_400, 0, 1, 0.022, Decimal("0.001"))
ETHER_PERP = Instrument("ETH-PERP", "perp", 3050, 1, 1, 0.03, Decimal("0.1"))
INSTRUMENTS = (GOLD, EURO, POUND, INDEX, BITCOIN, ETHER_PERP)


class Market:
    def __init__(self, start: datetime, end: datetime, seed: int) -> None:
        self.start = start
        self._paths = {}
        for instrument in INSTRUMENTS:
            path, random = [instrument.first_price], Random(f"{seed} {instrument.symbol}")  # noqa: S311
            for _ in range((end - start) // STEP + 1):
                path.append(path[-1] * math.exp(random.gauss(0, instrument.daily_move / math.sqrt(96))))
            self._paths[instrument] = path

    def path(self, instrument: Instrument, since: datetime, steps: int) -> list[float]:
        """The price at `since` and after each step, as far as there are any."""
        first = (since - self.start) // STEP
        return self._paths[instrument][first : first + steps + 1]
