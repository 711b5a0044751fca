"""What a trade would lose at its stop, and what it is worth."""

from dataclasses import dataclass, replace
from decimal import Decimal

from memory.amounts import plain, rounded
from memory.currencies.par import at_par
from memory.instruments.instrument import Basis, Instrument, Kind, worth
from memory.instruments.overrides import setting_for
from memory.models import AccountSettings
from memory.risk.judge import Risk
from memory.words import Direction

_STANDARD_LOTS = {"XAU": Decimal(100), "XAG": Decimal(5000), "XPT": None, "XPD": None}
_FX_LOT = Decimal(100_000)


def standard_lot(instrument: Instrument) -> Decimal | None:
    return _STANDARD_LOTS.get(instrument.id[:3], _FX_LOT) if instrument.kind == Kind.PAIR else None


def stop_fault(direction: str, price: Decimal | None, stop: Decimal | None) -> str | None:
    """Why a stop measures no risk, if it does not."""
    if stop is None:
        return "no initial stop was recorded"
    if price is None:
        return "the entry price is unknown"
    if not (stop < price if direction == Direction.LONG else stop > price):
        return f"the stop is not {'below' if direction == Direction.LONG else 'above'} the entry of a {direction}"
    return None


@dataclass(frozen=True)
class Order:
    """So much of an instrument at a price, in an account."""

    symbol: str
    instrument: Instrument
    price: Decimal | None
    size: Decimal | None
    account: AccountSettings

    def risk_at(self, stop: Decimal | None, direction: str) -> Risk:
        fault = stop_fault(direction, self.price, stop)
        if fault or stop is None or self.price is None or self.size is None:
            return Risk(None, fault or "there is no lot_size", needs_size=not fault)
        inverse = self.instrument.inverse
        distance = abs(worth(self.price, inverse=inverse) - worth(stop, inverse=inverse))
        return self._in_money(distance * self.size, stop)

    def notional(self) -> Risk:
        if self.size is None:
            return Risk(None, "there is no lot_size", needs_size=True)
        if not self.price:
            return Risk(None, "the entry price is unknown")
        found = self._in_money(abs(worth(self.price, inverse=self.instrument.inverse)) * self.size, self.price)
        # Rounding keeps an inverse contract, or a pair in its base, at its face value.
        return replace(found, amount=found.amount and rounded(found.amount, 8))

    def _in_money(self, points: Decimal, price: Decimal) -> Risk:
        symbol, instrument, account = self.symbol, self.instrument, self.account
        amount = points * (instrument.price_scale or 1)

        # The price is itself the rate between an instrument's two sides.
        own, currency = at_par(account.currency, account), instrument.currency
        if instrument.inverse and "USD" in own:
            amount, currency = amount * price, None
        elif instrument.kind == Kind.PAIR and currency not in own and instrument.id[:3] in own:
            amount, currency = amount / price, None
        foreign = currency if currency and currency not in own else ""

        # The account's own multiplier comes first, so that a caller cannot shrink its risk by naming another.
        if fixed := setting_for(symbol, instrument, account.multipliers, account.point_values):
            return Risk(amount * Decimal(fixed), currency=foreign)
        lot = standard_lot(instrument)
        if (units := instrument.multiplier) and instrument.basis != Basis.ASSUMED:
            caveat = ""
            if lot and units < lot:
                caveat = f"a lot of {symbol} was taken as {plain(units)}, which is less than the standard lot"
            return Risk(amount * units, caveat, currency=foreign)
        if lot:
            caveat = f"no multiplier is set for {symbol}, so the standard lot of {plain(lot)} was used"
            return Risk(amount * lot, caveat, currency=foreign)
        caveat = f"the contract multiplier of {symbol} is unknown; send multiplier"
        return Risk(amount, caveat, is_least=True, currency=foreign)
