"""What an open trade would make at a price. It is before costs, and no part of any net."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from audit import clock
from memory.amounts import ZERO, exactly, rounded
from memory.currencies.par import at_par
from memory.executions.splits import Split
from memory.instruments.instrument import Basis, Instrument, Kind, worth
from memory.instruments.resolver import instrument_of
from memory.journal.contracts import as_read_today, as_the_account_has_it, contract_of, is_past_expiry
from memory.journal.trade import no_multiplier
from memory.models import Account, AccountSettings, ConnectionState, Fill, Splits, Trade
from memory.models.base import past
from memory.words import Direction, Mode, Status

_OTHER_UNIT = 30  # a share in pence that seems to have moved by this factor has its candles in pounds


@dataclass(frozen=True)
class Mark:
    """An open trade's P&L with the price behind it, or else the reason that it has none."""

    pnl: Decimal | None = None
    currency: str | None = None
    price: Decimal | None = None
    priced_at: datetime | None = None
    priced_as: str | None = None  # the name that the candle is stored under, or the symbol and its connection
    reason: str | None = None
    caveat: str | None = None

    @property
    def age(self) -> timedelta | None:
        return None if self.priced_at is None else max(clock.now() - self.priced_at, timedelta())


class Price(NamedTuple):
    at: datetime
    price: Decimal
    name: str


class Held(NamedTuple):
    """What an open trade holds, read as it is valued."""

    instrument: Instrument
    quantity: Decimal
    entry_price: Decimal
    point_value: Decimal
    currency: str  # that a move in its price comes out in


class NoFigure(Exception):
    """Its message is the reason."""


class Valuation:
    """A subclass says where the price comes from."""

    def __init__(self, account: Account, settings: AccountSettings) -> None:
        self.account, self.settings = account, settings

    def price(self, trade: Trade) -> Price:
        """Return the latest since its entry, or raise NoFigure."""
        raise NotImplementedError

    def contract(self, trade: Trade) -> Instrument:
        return contract_of(trade, self.settings) or self._old_contract(trade)

    def mark(self, trade: Trade) -> Mark:
        try:
            with exactly():
                return self._valued(trade)
        except NoFigure as reason:
            return Mark(reason=str(reason))

    def held(self, trade: Trade) -> Held:
        """Raise NoFigure if no price could value it."""
        if is_past_expiry(trade):
            raise NoFigure("it is past its expiry")
        if not trade.quantity or trade.entry_price is None:
            raise NoFigure("its size or its cost is unknown")
        instrument = self.contract(trade)
        point_value = instrument.scaled(instrument.multiplier)
        if point_value is None:
            raise NoFigure(no_multiplier(trade.symbol))
        return Held(instrument, trade.quantity, trade.entry_price, point_value, self._currency(trade, instrument))

    def _valued(self, trade: Trade) -> Mark:
        held, latest = self.held(trade), self.price(trade)
        instrument = held.instrument
        price, ratio = latest.price, self._split_ratio(trade, instrument, latest.at)
        quantity, entry = held.quantity * ratio, held.entry_price / ratio
        if instrument.price_scale and not entry / _OTHER_UNIT < price < entry * _OTHER_UNIT:
            raise NoFigure("its prices are in hundredths, and its candles seem not to be")
        move = worth(price, inverse=instrument.inverse) - worth(entry, inverse=instrument.inverse)
        if trade.direction == Direction.SHORT:
            move = ZERO - move
        caveat = None
        if instrument.basis == Basis.ASSUMED:
            caveat = "no market or multiplier was given, so its size was taken to count units"
        pnl = rounded(move * quantity * held.point_value, 8)
        return Mark(pnl, held.currency, price, latest.at, latest.name, caveat=caveat)

    def _old_contract(self, trade: Trade) -> Instrument:
        """Read a trade of release 0.1.0 by today's rules, where its size and entry price still hold under them."""
        venue = self._old_venues.get(trade.symbol, "") if trade.position else ""
        instrument = as_read_today(trade.symbol, trade.market, trade.currency, venue)
        if instrument.inverse or instrument.price_scale:
            raise NoFigure("it was recorded before inverse contracts and prices in pence were known")
        # That release gave fills a multiplier of 1 when nobody had stated one.
        if trade.multiplier and (trade.multiplier != 1 or not trade.position or trade.position["multiplier"]):
            instrument = instrument.model_copy(update={"multiplier": trade.multiplier, "basis": Basis.CALLER})
        return as_the_account_has_it(trade.symbol, instrument, self.settings)

    def _currency(self, trade: Trade, instrument: Instrument) -> str:
        """Return the currency that a move in its price comes out in, which need not be the trade's."""
        settings, currency = self.settings, instrument.currency or trade.currency
        quote = instrument_of(trade.symbol, trade.market).currency
        if quote and not instrument.inverse and quote not in at_par(currency, settings):
            # A broker books a pair in the account's currency, at a rate that is not known before the close.
            if instrument.kind != Kind.PAIR or instrument.basis in (Basis.VENUE, Basis.CALLER):
                raise NoFigure(f"it is priced in {quote} and was recorded in {currency}")
            return quote
        return trade.currency if currency in at_par(trade.currency, settings) else currency

    def _split_ratio(self, trade: Trade, instrument: Instrument, priced_at: datetime) -> Decimal:
        """Return the number of today's shares in each one that the trade's row counts."""
        splits = [one for one in self._splits.get((instrument.id, trade.mode), []) if one.at > trade.opened_at]
        ratio = Decimal(1)
        if not splits:
            return ratio
        if priced_at <= splits[-1].at:
            raise NoFigure(f"no price of {trade.symbol} is stored since its split")
        if trade.position and (trade.instrument or trade.position["symbol"] == instrument.id):
            return ratio  # netting has applied them
        if trade.position or trade.import_id:
            raise NoFigure("its size may be from before or after its split")
        for split in splits:
            ratio = ratio * split.new / split.old
        return ratio

    @cached_property
    def venue_marks(self) -> dict[tuple[str, str], list[Price]]:
        """By symbol and mode. Only the latest are kept, so a view of the past has none."""
        found: dict[tuple[str, str], list[Price]] = {}
        states = [] if past.get() else ConnectionState.objects.filter(account=self.account).only("name", "marks")
        for state in states:
            for mark in state.marks:
                price = Price(
                    datetime.fromtimestamp(mark["at"], UTC), Decimal(mark["price"]), f"{mark['symbol']} at {state.name}"
                )
                found.setdefault((mark["symbol"], mark["mode"]), []).append(price)
        return found

    @cached_property
    def _old_venues(self) -> dict[str, str]:
        """By symbol, a venue at which an open trade of release 0.1.0 was filled."""
        held = Trade.objects.current().filter(account=self.account, mode__in=Mode.values, status=Status.OPEN)
        old = held.filter(instrument__isnull=True).values("key")
        fills = Fill.objects.current().filter(account=self.account, trade_id__in=old).exclude(venue="")
        return dict(fills.values_list("symbol", "venue").distinct())

    @cached_property
    def _splits(self) -> dict[tuple[str, str], list[Split]]:
        rows = Splits.objects.current().filter(account=self.account)
        return {(row.instrument_id, row.mode): [Split.model_validate(one) for one in row.splits] for row in rows}
