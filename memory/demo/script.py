"""The days, prices and trades of the sample, before anything is recorded. Pure."""

from datetime import datetime, timedelta
from random import Random

from memory.demo.market import Market
from memory.demo.playbook import Strategy
from memory.demo.plays import Play, plays

DAYS = 120
SEED = 31


class Script:
    """It always starts on a Monday, so its first 86 trading days are the same whatever today is."""

    def __init__(self, now: datetime, seed: int = SEED) -> None:
        start = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=DAYS)
        start -= timedelta(days=start.weekday())
        every_day = (start + timedelta(days=number) for number in range((now - start).days + 1))
        self.now, self._seed = now, seed
        self.days = [day for day in every_day if day.weekday() < 5]
        # Setups look back, and how today's trades will end is already settled.
        self.prices = Market(start - timedelta(days=4), now + timedelta(days=2), seed)

    def random(self, purpose: str) -> Random:
        """Each purpose has its own numbers, so that more days of one do not change another."""
        return Random(f"{self._seed} {purpose}")  # noqa: S311

    def plays(self, strategy: Strategy) -> list[Play]:
        random = self.random(
            f"{strategy.name} {strategy.watches[0].instrument.symbol} {strategy.watches[0].first_hour}"
        )
        return [one for one in plays(strategy, self.days, self.prices, random) if one.at <= self.now]
