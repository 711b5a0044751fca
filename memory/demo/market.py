"""Invented prices: a seeded random walk for each symbol, in steps of a quarter of an hour. Pure."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

STEP = timedelta(minutes=15)
HOUR_STEPS, DAY_STEPS, STEP_MINUTES = 4, 96, 15

# How lively each hour is, in UTC: a quiet night, London, New York's morning and the evening.
_BY_HOUR = (0.65,) * 7 + (1.15,) * 6 + (1.5,) * 4 + (0.75,) * 7


@dataclass(frozen=True)
class Instrument:
    symbol: str
    market: str
    first_price: float
    digits: int
    multiplier: int
    daily_move: float
    fee_rate: Decimal  # of the notional, for both ways
    lot_step: Decimal = Decimal("0.01")

    def price(self, value: float) -> Decimal:
        return Decimal(f"{value:.{self.digits}f}")

    def trades_on(self, day: datetime) -> bool:
        return self.market != "cfd" or day.weekday() < 5


GOLD = Instrument("XAUUSD", "cfd", 4310, 2, 100, 0.011, Decimal("0.00005"))
EURO = Instrument("EURUSD", "cfd", 1.1640, 5, 100_000, 0.0045, Decimal("0.00006"))
POUND = Instrument("GBPUSD", "cfd", 1.3380, 5, 100_000, 0.005, Decimal("0.00005"))
INDEX = Instrument("US500", "cfd", 6840, 1, 10, 0.008, Decimal("0.00005"), Decimal("0.1"))
BITCOIN = Instrument("BTCUSD", "spot", 88_400, 0, 1, 0.022, Decimal("0.001"), Decimal("0.001"))
ETHER_PERP = Instrument("ETH-PERP", "perp", 3050, 1, 1, 0.03, Decimal("0.0007"), Decimal("0.1"))
INSTRUMENTS = (GOLD, EURO, POUND, INDEX, BITCOIN, ETHER_PERP)


class Market:
    """`start` is a midnight. A later `end` only adds prices, and changes none."""

    def __init__(self, start: datetime, end: datetime, seed: int) -> None:
        self.start, self._seed = start, seed
        self.paths: dict[Instrument, list[float]] = {}
        self._liveliness: dict[Instrument, list[float]] = {}
        for instrument in INSTRUMENTS:
            self._walk(instrument, (end - start).days + 1)

    def step_at(self, moment: datetime) -> int:
        return (moment - self.start) // STEP

    def time_of(self, step: int) -> datetime:
        return self.start + STEP * step

    def liveliness(self, instrument: Instrument, step: int) -> float:
        """That day's volatility, where 1 is usual."""
        return self._liveliness[instrument][step // DAY_STEPS]

    def minutes(self, instrument: Instrument, hour: datetime) -> list[float]:
        """The price at the start of an hour and after each minute. It meets each step, and keeps to their range."""
        first = self.step_at(hour)
        random = Random(f"{self._seed} {instrument.symbol} {first}")  # noqa: S311
        steps = self.paths[instrument][first : first + HOUR_STEPS + 1]
        low, high, prices = min(steps), max(steps), steps[:1]
        for goal in steps[1:]:
            for left in range(STEP_MINUTES, 1, -1):
                price = random.gauss(prices[-1] + (goal - prices[-1]) / left, (high - low) / 10)
                prices.append(min(max(price, low), high))
            prices.append(goal)
        return prices

    def _walk(self, instrument: Instrument, days: int) -> None:
        random = Random(f"{self._seed} {instrument.symbol}")  # noqa: S311
        path, by_day, price, mood = [instrument.first_price], [], instrument.first_price, 0.0
        for day in range(days):
            mood = 0.7 * mood + random.gauss(0, 0.14)  # lively days come in runs
            by_day.append(math.exp(mood))
            if not instrument.trades_on(self.start + timedelta(days=day)):
                path += [price] * DAY_STEPS
                continue
            spread = instrument.daily_move * by_day[-1] / math.sqrt(DAY_STEPS)
            for step in range(DAY_STEPS):
                price *= 1 + random.gauss(0, spread * _BY_HOUR[step // HOUR_STEPS])
                path.append(price)
        self.paths[instrument], self._liveliness[instrument] = path, by_day
