"""The prices that are recent enough for a limit to go by."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property

from memory.executions.valuation import NoFigure, Price, Valuation
from memory.facts.rows import Rows, chunks
from memory.instruments.instrument import Instrument, Kind
from memory.instruments.price_keys import keys_of_trade
from memory.instruments.resolver import instrument_of
from memory.models import AccountSettings, Candle, PriceBatch, Trade
from memory.risk.stops import standard_lot

FRESH = timedelta(minutes=15)
_LONGEST_CANDLE = timedelta(hours=1)  # a candle up to this long is fresh until the next one is due


class FreshMarks(Valuation):
    """It reads them all in a few queries, however many trades are open."""

    def __init__(self, rows: Rows, settings: AccountSettings, now: datetime) -> None:
        super().__init__(rows.account, settings)
        self.rows, self.now = rows, now

    @property
    def has_any(self) -> bool:
        return bool(self._closes or self._of_venues)

    def keys_of(self, trade: Trade) -> list[str]:
        return keys_of_trade(trade.symbol, trade.market, self.settings.aliases, lambda: self._of_shares)

    def contract(self, trade: Trade) -> Instrument:
        """A limit takes the standard lot where no multiplier is known, for a mark as for a stop."""
        instrument = super().contract(trade)
        return instrument.model_copy(update={"multiplier": instrument.multiplier or standard_lot(instrument)})

    def price(self, trade: Trade) -> Price:
        candles = next(filter(None, map(self._closes.get, self.keys_of(trade))), [])
        prices = [one for one in candles if one.at > trade.opened_at]
        prices += [one for one in self._of_venues.get((trade.symbol, trade.mode), []) if one.at >= trade.opened_at]
        if not prices:
            raise NoFigure(f"it has no price from the last {FRESH.seconds // 60} minutes")
        return max(prices)

    @cached_property
    def _of_venues(self) -> dict[tuple[str, str], list[Price]]:
        fresh = {name: [one for one in marks if self.now - one.at <= FRESH] for name, marks in self.venue_marks.items()}
        return {name: marks for name, marks in fresh.items() if marks}

    @cached_property
    def _batches(self) -> list[PriceBatch]:
        fields = ("key", "symbol", "spelt", "intervals", "last_at")
        return self.rows.select(PriceBatch, fields, voided=False, last_at__gte=self.now - _LONGEST_CANDLE)

    @cached_property
    def _of_shares(self) -> set[str]:
        return {one.symbol for one in self._batches if one.spelt and instrument_of(one.spelt).kind == Kind.STOCK}

    @cached_property
    def _closes(self) -> dict[str, list[Price]]:
        """By the name that they are stored under, the last close of each."""
        latest = {one.symbol: one for one in sorted(self._batches, key=lambda one: one.last_at)}
        closes = defaultdict(list)
        for batches in chunks(latest.values()):
            candles = Candle.objects.filter(
                account=self.account,
                symbol__in=[one.symbol for one in batches],
                seconds__in={seconds for one in batches for seconds in one.intervals},
                ends__in={int(one.last_at.timestamp()) for one in batches},
            )
            for symbol, seconds, ends, close in candles.values_list("symbol", "seconds", "ends", "close"):
                ended = datetime.fromtimestamp(ends, UTC)
                if self.now - ended <= max(FRESH, min(timedelta(seconds=seconds), _LONGEST_CANDLE)):
                    closes[symbol].append(Price(ended, Decimal(str(close)), symbol))
        return closes
