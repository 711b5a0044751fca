"""Asking the candle store about a symbol."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from math import ceil, floor
from typing import Any, NamedTuple

from django.db.models import QuerySet

from memory.evaluation.prices.intervals import HOUR, interval_name
from memory.evaluation.prices.shared_keys import doubtful_batches
from memory.evaluation.prices.store import Bar, bars, candles_of, moment
from memory.facts.candles import BAR, read_candles, read_extremes
from memory.instruments.instrument import Kind
from memory.instruments.price_keys import keys_of_trade, price_keys
from memory.instruments.resolver import instrument_of
from memory.models import Account, Candle, PriceBatch
from memory.performance.frames import Frame
from memory.words import Market

_LONGEST_CLOSURE = 10 * 24 * HOUR  # a longer gap is a hole in the data, and no holiday
_LONGEST_BREAK = 4 * 24 * HOUR  # a weekend with a holiday on each side
_LEAST_SPLIT = 1.4  # three for two, less a night's move


class Waiting(Exception):
    """Why something cannot be scored yet. With a symbol, a price provider may be able to help."""

    def __init__(self, reason: str, symbol: str = "", span: tuple[datetime, datetime] | None = None) -> None:
        super().__init__(reason)
        self.symbol, self.span = symbol, span


@dataclass(frozen=True)
class Excursions:
    highest: float
    lowest: float
    interval: str


class _Close(NamedTuple):
    symbol: str
    seconds: int
    ends: int
    close: float
    batch: str


class Prices:
    """One account's candles. `used` collects the batches that its answers came from."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self.used: set[str] = set()
        self._series: dict[tuple[str, str], list[tuple[str, int]]] = {}

    def series(self, symbol: str, market: str = "") -> list[tuple[str, int]]:
        """Each stored symbol and interval that can stand for `symbol`: its own first, and the finest first."""
        if (symbol, market) not in self._series:
            keys = keys_of_trade(symbol, market, self.account.settings.aliases, lambda: self._of_shares)
            found = [(key, seconds) for key in keys for seconds in sorted(self._intervals.get(key, ()))]
            self._series[symbol, market] = found
        return self._series[symbol, market]

    def close_by(self, symbol: str, after: datetime, by: datetime, market: str = "") -> dict[str, Any]:
        """The last close in (after, by], once a candle that ends at or after `by` shows that no more will come."""
        start, end, best = after.timestamp(), by.timestamp(), None
        for key, seconds in self.series(symbol, market):
            if best and best.symbol != key:
                break
            for last in self._closes(key, seconds, 1, ends__gt=int(start), ends__lte=int(end)):
                resumed = (int(end), last.ends + seconds + _LONGEST_CLOSURE)
                if (best is None or last.ends > best.ends) and self.has_candle(key, seconds, resumed):
                    best = last
        if best is None:
            raise self._waiting(symbol, after, by)
        self.used.add(best.batch)
        jump = self._jump(best, start) if market == Market.STOCK else None
        return ({"jumps_at": jump.isoformat()} if jump else {}) | {
            "symbol": best.symbol,
            "interval": interval_name(best.seconds),
            "ended_at": moment(best.ends).isoformat(),
            "close": best.close,
            "is_old": end - best.ends > min(best.seconds, (end - start) / 2),
        }

    def price_at(self, symbol: str, at: datetime) -> dict[str, Any]:
        """The last close that was known at a moment."""
        return self.close_by(symbol, at - timedelta(seconds=_LONGEST_BREAK), at)

    def closes_before(self, symbols: tuple[str, str], at: datetime, count: int) -> list[list[float]]:
        """Pairs of closes that ended together by `at`, oldest first, from the interval that gives the most."""
        best: list[tuple[_Close, _Close]] = []
        for key, seconds in self.series(symbols[0]):
            for other in (other for other, length in self.series(symbols[1]) if length == seconds):
                own = self._closes(key, seconds, count, ends__lte=int(at.timestamp()))
                theirs = {
                    one.ends: one for one in self._closes(other, seconds, count, ends__in=[one.ends for one in own])
                }
                pairs = [(one, theirs[one.ends]) for one in reversed(own) if one.ends in theirs]
                # Coarser intervals come later and win a tie: minute returns are mostly noise.
                best = pairs if len(pairs) >= len(best) and (seconds <= HOUR or len(pairs) > len(best)) else best
        self.used |= {one.batch for pair in best for one in pair}
        return [[own.ends, own.close, other.close] for own, other in best]

    def around(self, symbol: str, start: datetime, end: datetime, most: int, market: str = "") -> list[Bar]:
        """The finest candles that show a whole span in `most`, or failing that the first `most` of the coarsest."""
        span, fallback = {"ends__gt": start.timestamp(), "ends__lte": end.timestamp()}, []
        for key, seconds in self.series(symbol, market):
            ends = list(
                self._candles(key, seconds).filter(**span).order_by("ends").values_list("ends", flat=True)[: most + 1]
            )
            if ends:
                fallback = bars(self.account, symbol=key, seconds=seconds, ends__gte=ends[0], ends__lte=ends[:most][-1])
                if len(ends) <= most:
                    break
        return fallback

    def has_candle(self, key: str, seconds: int, span: tuple[int, int]) -> bool:
        return bool(self._read(key, seconds, ("ends",), most=1, ends__gte=span[0], ends__lte=span[1]))

    def over(self, key: str, seconds: int, span: tuple[int, int], beside: int, most: int) -> list[Bar]:
        """The first `most` candles of one series over a span, with `beside` more on each side."""
        # A weekend may lie between, and a longer gap is a hole in the data.
        reach = beside * seconds + _LONGEST_BREAK
        start, end = span[0], span[1] + reach
        before = self._read(key, seconds, BAR, newest_first=True, most=beside, ends__gte=start - reach, ends__lte=start)
        rest = self._read(key, seconds, BAR, most=most, ends__gt=start, ends__lte=end)
        found = [Bar(*row) for row in (*before[::-1], *rest)]
        return found[: min(sum(bar.starts <= span[1] for bar in found) + beside, most)]

    def excursions(self, symbol: str, start: datetime, end: datetime, market: str = "") -> Excursions | None:
        """From candles that lie wholly inside the span. One that overhangs may owe its extreme to another time."""
        best, covered = None, 0
        for key, seconds in self.series(symbol, market):
            inside = {"ends__gte": ceil(start.timestamp()) + seconds, "ends__lte": floor(end.timestamp())}
            top, bottom, first, last = read_extremes(
                self.account, leaving_out=self.doubtful, symbol=key, seconds=seconds, **inside
            )
            if top and (span := last - first + seconds) > covered:
                best, covered = Excursions(top, bottom, interval_name(seconds)), span
        return best

    def frame(self, key: str, seconds: int, first: int, last: int) -> Frame:
        """The candles of one series that ended in a span, oldest first."""
        import pandas as pd

        columns = ("ends", "open", "high", "low", "close")
        return pd.DataFrame(self._read(key, seconds, columns, ends__gte=first, ends__lte=last), columns=columns)

    def has_traded_at(self, symbol: str, at: datetime, price: Decimal, shifts: range) -> dict[int, bool]:
        """For each shift in hours that has a candle, whether the price lay in it."""
        margin, verdicts = 0.0002, dict[int, bool]()
        times = {shift: int(at.timestamp()) + shift * HOUR for shift in shifts}
        for key, seconds in (one for one in reversed(self.series(symbol)) if one[1] <= HOUR):
            first, last = min(times.values()), max(times.values()) + seconds
            near = bars(self.account, symbol=key, seconds=seconds, ends__gte=first, ends__lte=last)
            ends = [bar.ends for bar in near]
            for shift, time in times.items():
                place = bisect_right(ends, time)
                if place < len(near) and (bar := near[place]).starts <= time:
                    verdicts[shift] = bar.low * (1 - margin) <= float(price) <= bar.high * (1 + margin)
            if verdicts:
                break
        return verdicts

    @cached_property
    def doubtful(self) -> dict[str, list[str]]:
        """The batches that are left out, each with the symbols that it may be of."""
        return {batch.key: symbols for batch, symbols in doubtful_batches(self.account).items()}

    @cached_property
    def _of_shares(self) -> set[str]:
        batches = PriceBatch.objects.current().filter(account=self.account, voided=False).exclude(spelt="")
        named = batches.values_list("symbol", "spelt").distinct()
        return {key for key, spelt in named if instrument_of(spelt).kind == Kind.STOCK}

    @cached_property
    def _intervals(self) -> dict[str, set[int]]:
        intervals: dict[str, set[int]] = defaultdict(set)
        batches = PriceBatch.objects.current().filter(account=self.account, voided=False)
        if self.doubtful:
            batches = batches.exclude(key__in=self.doubtful)
        for symbol, lengths in batches.values_list("symbol", "intervals").distinct():
            intervals[symbol].update(lengths)
        return intervals

    def _jump(self, last: _Close, since: float) -> datetime | None:
        """Return when a share's price leapt between two candles as it does at a split, which no candle announces."""
        span = bars(self.account, symbol=last.symbol, seconds=last.seconds, ends__gte=int(since), ends__lte=last.ends)
        for earlier, later in pairwise(span):
            if not 1 / _LEAST_SPLIT < later.open / earlier.close < _LEAST_SPLIT:
                return moment(later.starts)
        return None

    def _closes(self, key: str, seconds: int, most: int, **span: Any) -> list[_Close]:
        """The newest first."""
        found = self._read(key, seconds, ("ends", "close", "batch"), newest_first=True, most=most, **span)
        return [_Close(key, seconds, *row) for row in found]

    def _read(self, key: str, seconds: int, columns: tuple[str, ...], **which: Any) -> list[tuple[Any, ...]]:
        return read_candles(self.account, columns, leaving_out=self.doubtful, symbol=key, seconds=seconds, **which)

    def _candles(self, key: str, seconds: int) -> QuerySet[Candle]:
        return candles_of(self.account).filter(symbol=key, seconds=seconds).exclude(batch__in=self.doubtful)

    def _waiting(self, symbol: str, start: datetime, end: datetime) -> Waiting:
        name = price_keys(symbol, self.account.settings.aliases)[0].replace(".P", " perp")
        span = f"from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC"
        reason = f"Prices of {name} are missing {span}."
        if batch := next((key for key, symbols in self.doubtful.items() if symbol in symbols), None):
            reason += f" Batch {batch} may hold them, or another symbol's: say whose they are in Memory settings."
        return Waiting(reason, symbol, (start, end))
