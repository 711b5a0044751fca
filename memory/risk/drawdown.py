"""How the level that a drawdown counts from follows the balance. Pure."""

from datetime import datetime, tzinfo
from decimal import Decimal
from typing import NamedTuple

from memory.amounts import EXACT, ZERO
from memory.risk.trading_day import trading_day
from memory.words import DrawdownFrom


class Level(NamedTuple):
    """The amounts leave out the starting balance."""

    balance: Decimal = ZERO
    reference: Decimal = ZERO
    paid_in: Decimal = ZERO  # deposits less withdrawals
    day_ends: datetime | None = None  # of the day that last moved the balance


class Trailing(NamedTuple):
    counts_from: str
    day_starts: str | None
    zone: tzinfo

    def at(self, level: Level, moment: datetime) -> Level:
        """Return it with any daily close since then taken in."""
        if self.counts_from != DrawdownFrom.DAILY_CLOSE or (level.day_ends and moment < level.day_ends):
            return level
        _, day_ends = trading_day(moment, self.day_starts, self.zone)
        return level._replace(reference=max(level.reference, level.balance), day_ends=day_ends)

    def after_result(self, level: Level, moment: datetime, amount: Decimal) -> Level:
        balance, reference, paid_in, day_ends = self.at(level, moment)
        balance = EXACT.add(balance, amount)
        if self.counts_from == DrawdownFrom.PEAK:
            reference = max(reference, balance)
        return Level(balance, reference, paid_in, day_ends)

    def after_cash(self, level: Level, moment: datetime, amount: Decimal) -> Level:
        """Cash is no gain or loss, so the reference moves with it. A withdrawal takes the profit above it first."""
        balance, reference, paid_in, day_ends = self.at(level, moment)
        profit = max(ZERO, EXACT.subtract(balance, reference))
        moved = amount if amount > 0 else min(ZERO, EXACT.add(amount, profit))
        return Level(EXACT.add(balance, amount), EXACT.add(reference, moved), EXACT.add(paid_in, amount), day_ends)
