"""What a trade's fills add up to, at average cost. Nothing here touches the database."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Self

from pydantic import BaseModel

from memory.amounts import ZERO, rounded, total
from memory.executions.splits import Split
from memory.facts.base import Amount, Moment, Part
from memory.instruments.instrument import Instrument, worth
from memory.journal.origin import Evidence, Sign, is_marker, is_proof
from memory.models import Fill
from memory.words import Direction, Market

# A share of a cost or a fee is rounded here. The last share takes the rest, so that the sum is exact.
_PLACES = 18
DUST_SHARE = Decimal("0.01")
_SAME_EXIT = timedelta(days=1)  # selling the dust later than this does not make the trade last longer
KEPT_EVERY = 8  # one fill in so many keeps its position's sums, for a late fill to go back to


class Place(Part):
    """Where a fill stands among the others: by time, then sequence, then id."""

    at: Moment
    sequence: Amount
    fill_id: str

    @classmethod
    def of(cls, fill: Fill) -> Self:
        return cls(at=fill.at, sequence=fill.sequence or ZERO, fill_id=fill.key)

    @property
    def order(self) -> tuple[Any, ...]:
        return fill_order(self.at, self.sequence, self.fill_id)


def fill_order(at: datetime, sequence: Decimal, fill_id: str) -> tuple[Any, ...]:
    # Length comes first, so that id 9 is before id 10.
    return at, sequence, len(fill_id), fill_id


class Dust(Part):
    """What a closing sale left over."""

    size: Amount
    cost: Amount


class Position(BaseModel, defer_build=True):
    """Results are in price points, so a multiplier may be learnt later."""

    trade_id: str
    symbol: str
    market: str
    mode: str
    currency: str
    session: str
    agent: str
    instrument: Instrument | None = None  # that of its fill with the best-founded multiplier
    inverse: bool = False
    sign: int  # of the side that it opened on
    first: Place
    last: Place
    split: Amount | None = None  # the part of its first fill that is its own, if that closed another trade

    size: Amount = ZERO  # open, and negative for a short
    cost: Amount | None = ZERO  # of what is open; None while some of that was bought before the history starts
    peak: Amount = ZERO
    entered: Amount = ZERO
    ordered: Amount = ZERO  # by its own fills: without dust, and before any fee in the coin
    entered_value: Amount = ZERO
    exited: Amount = ZERO
    exited_value: Amount = ZERO
    points: Amount | None = ZERO  # realised by our own arithmetic
    unreported_points: Amount | None = ZERO  # the same, over the exits that the venue gave no figure for
    venue_pnl: Amount | None = None
    multiplier: Amount | None = None
    fees: Amount | None = None
    other_fees: dict[str, Amount] = {}
    fill_count: int = 0
    fills_without_fee: int = 0

    carried: Dust | None = None  # from the position before
    left: Dust | None = None  # for the next one
    closed_at: Moment | None = None  # by the sale that left it
    split_ratio: Amount = Decimal(1)  # the shares that one of its first ones has become
    event: str = ""  # how an option ended, if not by a trade

    mid_position: bool = False
    reversed: bool = False
    reopened: bool = False  # it took a fill after it had closed
    gap_at: str = ""  # the first fill at which the venue held another size than ours
    evidence: list[Evidence] = []
    unproven: str = ""
    venue: str = ""
    tx_hash: str = ""

    @property
    def direction(self) -> Direction:
        return Direction.LONG if (self.size or self.sign) > 0 else Direction.SHORT

    @property
    def instrument_id(self) -> str:
        return self.instrument.id if self.instrument else self.symbol

    @property
    def own_peak(self) -> Decimal:
        return self.peak - (self.carried.size if self.carried else ZERO)

    def price_of(self, value: Decimal, quantity: Decimal) -> Decimal:
        """Return the average price behind one of its sums."""
        return -quantity / value if self.inverse and value else value / quantity

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def inherit(self, size: Decimal, fill: Fill) -> None:
        """It held this before its first known fill, at an unknown cost. Only a person can say who placed that."""
        self.size, self.cost, self.mid_position = size, None, True
        self._grow(abs(size))
        self._weigh(
            [item for item in _evidence(fill, self.trade_id) if item.detail == self.trade_id], fill, opening=True
        )

    def add(self, fill: Fill, quantity: Decimal, sign: int) -> None:
        self.reversed |= sign != self.sign
        self.size += sign * quantity
        value = quantity * worth(fill.price, inverse=self.inverse)
        self.cost = None if self.cost is None else self.cost + value
        self.entered_value += value
        self.ordered += quantity + sign * (fill.fee_quantity or ZERO)
        self._grow(quantity)
        self._weigh(_evidence(fill), fill, opening=True)

    def reduce(self, fill: Fill, quantity: Decimal) -> None:
        sign, held = (1 if self.size > 0 else -1), abs(self.size)
        value, points = quantity * worth(fill.price, inverse=self.inverse), None
        if self.cost is not None:
            released = self.cost if quantity == held else rounded(self.cost * quantity / held, _PLACES)
            self.cost -= released
            points = sign * (value - released)
        self.points = _plus(self.points, points)
        if not self._goes_by_venue(fill):
            self.unreported_points = _plus(self.unreported_points, points)
        self.size -= sign * quantity
        self.cost = self.cost if self.size else ZERO
        self.exited += quantity
        self.exited_value += value
        self.event = fill.event or self.event
        self._weigh(_evidence(fill), fill, opening=False)

    def carry(self, dust: Dust) -> None:
        """Begin with what the position before left over."""
        self.carried, self.size, self.cost, self.entered_value = dust, dust.size, dust.cost, dust.cost
        self._grow(dust.size)

    def close_if_dust(self, fill: Fill) -> None:
        """What it carried in is left out of the measure, or dust would pile up until no sale could close it."""
        own = self.size - (self.carried.size if self.carried else ZERO)
        if self.size > 0 and own < self.own_peak * DUST_SHARE:
            # Coins that were bought before the history starts have no cost, so they move on at this sale's price.
            cost = self.size * fill.price if self.cost is None else self.cost
            self.left, self.size, self.cost = Dust(size=self.size, cost=cost), ZERO, ZERO
            self.closed_at = self.closed_at or fill.at

    def take_back_dust(self, fill: Fill, *, is_sale: bool) -> None:
        if self.left:
            self.size, self.cost, self.left = self.left.size, self.left.cost, None
        if not is_sale or (self.closed_at and fill.at - self.closed_at <= _SAME_EXIT):
            self.closed_at = None

    def go_through(self, splits: list[Split], until: datetime | None = None) -> None:
        """Apply the splits since its last fill. What it cost stays as it is."""
        for split in splits:
            if self.size and self.last.at < split.at <= (until or split.at):
                for name in ("size", "peak", "entered", "ordered", "exited", "split_ratio"):
                    setattr(self, name, rounded(getattr(self, name) * split.new / split.old, _PLACES))

    def charge(self, fill: Fill, start: Decimal, end: Decimal) -> None:
        """Take the fee for the part of a fill between two fractions of it, and what else it says."""
        self.last, self.multiplier = Place.of(fill), self.multiplier or fill.multiplier
        self.fill_count += 1
        self._learn_instrument(fill)
        self.market = Market.PERP if fill.market == Market.PERP else self.market
        if fill.tx_hash and not self.tx_hash:
            self.venue, self.tx_hash = fill.venue, fill.tx_hash
        if self._goes_by_venue(fill) and not start:
            self.venue_pnl = total([self.venue_pnl, fill.realized_pnl])
        if fill.fee is None:
            self.fills_without_fee += 1
        elif fill.fee_value is not None:
            self.fees = total([self.fees, _part(fill.fee_value, end) - _part(fill.fee_value, start)])
        else:
            share = _part(fill.fee, end) - _part(fill.fee, start)
            self.other_fees = self.other_fees | {
                fill.fee_currency: total([self.other_fees.get(fill.fee_currency), share])
            }

    def _learn_instrument(self, fill: Fill) -> None:
        if fill.instrument is None:
            return
        told = Instrument.model_validate(fill.instrument)
        if bool(told.inverse) == self.inverse and (self.instrument is None or told.rank < self.instrument.rank):
            self.instrument = told

    def _goes_by_venue(self, fill: Fill) -> bool:
        return fill.realized_pnl is not None and (self.cost is None or not fill.inferred)

    def _grow(self, quantity: Decimal) -> None:
        self.entered += quantity
        self.peak = max(self.peak, abs(self.size))

    def _weigh(self, evidence: list[Evidence], fill: Fill, *, opening: bool) -> None:
        if opening and not any(map(is_proof, evidence)):
            self.unproven = self.unproven or fill.key
        counting = evidence if opening else filter(is_marker, evidence)
        self.evidence = self.evidence + [item for item in counting if item not in self.evidence]


def _evidence(fill: Fill, inherited: str = "") -> list[Evidence]:
    """An attestation that names a trade is of what that trade inherited, and not of the fill."""
    evidence = map(Evidence.model_validate, fill.evidence)
    return [item for item in evidence if item.sign != Sign.ATTESTATION or item.detail in ("", inherited)]


def _plus(amount: Decimal | None, more: Decimal | None) -> Decimal | None:
    return None if amount is None or more is None else amount + more


def _part(amount: Decimal, fraction: Decimal) -> Decimal:
    return amount if fraction == 1 else rounded(amount * fraction, _PLACES)
