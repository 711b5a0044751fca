"""What open trades would make at the latest candle or venue's mark. It is before costs, and no part of any net."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from memory.amounts import total
from memory.evaluation.prices.reading import Prices
from memory.evaluation.prices.store import candles_of, moment
from memory.executions.valuation import Mark, NoFigure, Price, Valuation
from memory.models import Account, Candle, Trade
from memory.words import Status

MOST_VALUED = 2000  # open trades that one page adds up


@dataclass(frozen=True)
class OpenTotal:
    """The open P&L of several trades. Currencies stay apart, and those with no figure are counted."""

    by_currency: dict[str, Decimal]
    unvalued: int
    reason: str  # of the first that has no figure
    age: timedelta | None = None  # of the oldest price used
    caveat: str = ""

    @classmethod
    def too_many(cls, count: int) -> "OpenTotal":
        return cls({}, count, f"over {MOST_VALUED:,} trades are open, so filter Activity to fewer")

    @classmethod
    def of(cls, marks: Iterable[Mark]) -> "OpenTotal":
        sums: dict[str, Decimal] = {}
        reasons, ages, caveat = [], [], ""
        for mark in marks:
            if mark.currency and mark.age is not None:
                sums[mark.currency] = total([sums.get(mark.currency), mark.pnl])
                ages.append(mark.age)
                caveat = caveat or mark.caveat or ""
            else:
                reasons.append(mark.reason or "")
        return cls(dict(sorted(sums.items())), len(reasons), next(iter(reasons), ""), max(ages, default=None), caveat)


class Marks(Valuation):
    """Values one account's open trades, and reads each symbol's candles once."""

    def __init__(self, account: Account, prices: Prices | None = None) -> None:
        super().__init__(account, account.settings)
        self.prices = prices or Prices(account)
        self._latest: dict[tuple[str, int], Candle | None] = {}

    def of(self, trade: Trade) -> Mark | None:
        """Return nothing for a trade that is not open."""
        return self.mark(trade) if trade.status == Status.OPEN else None

    def total(self, trades: Iterable[Trade]) -> OpenTotal:
        """Add up open trades."""
        return OpenTotal.of(map(self.mark, trades))

    def price(self, trade: Trade) -> Price:
        prices = [one for one in self.venue_marks.get((trade.symbol, trade.mode), []) if one.at >= trade.opened_at]
        if candle := self._candle(trade):
            prices.append(Price(moment(candle.ends), Decimal(str(candle.close)), candle.symbol))
        if not prices:
            raise NoFigure(f"no price of {trade.symbol} is stored since its entry")
        return max(prices)

    def _candle(self, trade: Trade) -> Candle | None:
        """Return the last one since its entry: of its own symbol, or failing that of one that stands in for it."""
        best = None
        for key, seconds in self.prices.series(trade.symbol, trade.market):
            if best and best.symbol != key:
                break
            if (key, seconds) not in self._latest:
                stored = candles_of(self.account).filter(symbol=key, seconds=seconds)
                self._latest[key, seconds] = stored.exclude(batch__in=self.prices.doubtful).order_by("-ends").first()
            last = self._latest[key, seconds]
            if last and last.ends > (best.ends if best else trade.opened_at.timestamp()):
                best = last
        return best
