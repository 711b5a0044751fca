"""The one function that turns trades into counts, exact money and ratios. docs/reviewing.md defines each figure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from memory.amounts import EXACT, exactly, total
from memory.performance.estimates import Interval, mean_interval, wilson
from memory.performance.frames import Column, Floats, Frame, Positions
from memory.performance.metrics import Figure
from memory.words import Result, Status

R = "R"  # a unit, as a currency is

# Two statuses that no trade has. Their rows carry money, and count as no trade.
REALISED, LOOSE_FUNDING = "realised", "loose_funding"
_STATUSES = tuple(Status.values)
GAIN, LOSS, UNKNOWN = "gain", "loss", "unknown"
KNOWN = (GAIN, LOSS)

AMOUNTS = ("net_micros", "fees_micros", "funding_micros")
COLUMNS = ("kind", "r", "net_micros")  # all that `figures` needs, unless costs are wanted


class Kind(NamedTuple):
    """What the figures ask about a row. Rows of one kind are added up together."""

    currency: str
    status: str
    result: str = ""
    pnl: str = ""  # GAIN, which takes in zero; LOSS; UNKNOWN; or empty while nothing is realised
    r: str = ""  # GAIN, LOSS or empty
    has_fees: bool = False
    has_funding: bool = False


_STATUS, _RESULT = Kind._fields.index("status"), Kind._fields.index("result")


def kind_column(kinds: list[Kind]) -> Any:
    import pandas as pd

    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
    categories = pd.Index(list(numbers), dtype=object, tupleize_cols=False)
    return pd.Categorical.from_codes([numbers[kind] for kind in kinds], categories)


def micros(amount: Decimal) -> int | Decimal:
    """Return an amount in millionths. numpy adds whole ones quickly, and nine million of these cannot overflow it.

    Any other stays a Decimal. Its column then holds objects, which is slower and just as exact.
    """
    scaled = amount.scaleb(6, EXACT)
    if scaled == scaled.to_integral_value() and abs(scaled) < 10**12:
        return int(scaled)
    return scaled


Key = tuple[Any, ...]


class Sums(NamedTuple):
    rows: int = 0
    r: float = 0
    r_squared: float = 0
    net_micros: int | Decimal = 0
    fees_micros: int | Decimal = 0
    funding_micros: int | Decimal = 0


class Coded(NamedTuple):
    """A column of labels, as each row's place among them."""

    codes: NDArray[Any]
    labels: Sequence[Any]

    @classmethod
    def of(cls, values: NDArray[Any]) -> Self:
        import pandas as pd

        codes, labels = pd.factorize(values, use_na_sentinel=False)
        return cls(codes, labels.tolist())


def figures(trades: Frame, by: Sequence[str] = ()) -> "Figures":
    """Add up a frame that has COLUMNS. The result can later be narrowed or split by the columns in `by`."""
    if not len(trades):
        return Figures({}, (*Kind._fields, *by))
    amounts = [trades[name].to_numpy() for name in AMOUNTS if name in trades]
    labelled = {name: coded(trades[name]) for name in by}
    return figures_of(coded(trades["kind"]), trades["r"].to_numpy(), amounts, labelled)


def coded(column: Column) -> Coded:
    values: Any = column.array
    if column.dtype.name == "category":
        return Coded(values.codes, values.categories.tolist())
    return Coded.of(column.to_numpy())


def figures_of(kinds: Coded, r: Floats, amounts: Iterable[NDArray[Any]], by: dict[str, Coded]) -> "Figures":
    """As `figures`, from plain arrays. For a few rows, making a frame would take most of the time."""
    places, groups = np.zeros(len(r), np.intp), list[Key]([()])
    for codes, labels in by.values():
        places, pairs = Coded.of(places * len(labels) + codes)
        groups = [(*groups[pair // len(labels)], labels[pair % len(labels)]) for pair in pairs]
    keys = [(*kind, *group) for group in groups for kind in kinds.labels]
    return Figures(added_up(keys, places * len(kinds.labels) + kinds.codes, r, amounts), (*Kind._fields, *by))


def added_up(keys: Sequence[Key], cells: Positions, r: Floats, amounts: Iterable[NDArray[Any]]) -> dict[Key, Sums]:
    """Add up plain arrays. `cells` has each trade's place among `keys`, which begin with its Kind."""
    sums: list[Any] = [np.bincount(cells, weights, len(keys)) for weights in (None, r, r * r)]
    for column in amounts:
        sums.append(np.zeros(len(keys), column.dtype))
        with exactly():
            np.add.at(sums[-1], cells, column)
    filled = np.flatnonzero(sums[0])
    values = map(Sums, *(column[filled].tolist() for column in sums))
    return dict(zip([keys[cell] for cell in filled.tolist()], values, strict=True))


@dataclass(frozen=True)
class Costs:
    """Net = gross − fees − funding paid. A cost that no trade reported is None, not zero."""

    net: Decimal
    fees: Decimal | None
    funding: Decimal | None
    without_fees: int = 0

    @property
    def gross(self) -> Decimal:
        return total([self.net, self.fees, self.funding])


@dataclass(frozen=True)
class Figures:
    """Counts and R cover every currency. Money is kept by currency, and ratios are of closed trades."""

    cells: dict[Key, Sums] = field(default_factory=dict)
    names: tuple[str, ...] = Kind._fields  # of the parts of a cell's key

    def __add__(self, other: "Figures") -> "Figures":
        cells = dict(self.cells)
        for key, sums in other.cells.items():
            cells[key] = _added([cells[key], sums]) if key in cells else sums
        return Figures(cells, max(self.names, other.names, key=len))

    def only(self, **wanted: Any) -> "Figures":
        """Narrow by a field of Kind or a column that was grouped by. A tuple gives several values to choose from."""
        cells = self.cells
        for name, value in wanted.items():
            at, options = self.names.index(name), value if isinstance(value, tuple) else (value,)
            cells = {key: sums for key, sums in cells.items() if key[at] in options}
        return Figures(cells, self.names)

    def by(self, name: str) -> dict[Any, "Figures"]:
        """Split by a field of Kind or a column that was grouped by, in the order of its values."""
        at, parts = self.names.index(name), defaultdict[Any, dict[Key, Sums]](dict)
        for key, sums in self.cells.items():
            parts[key[at]][key] = sums
        return {value: Figures(parts[value], self.names) for value in sorted(parts)}

    def count(self, **wanted: Any) -> int:
        """Return the number of trades, in any status unless one is given."""
        chosen = self.only(**{"status": _STATUSES} | wanted)
        return sum(sums.rows for sums in chosen.cells.values())

    @cached_property
    def _by_result(self) -> dict[str, int]:
        """A page asks hundreds of groups for these counts, so one pass makes them all."""
        counts: dict[str, int] = {}
        for key, sums in self.cells.items():
            if key[_STATUS] in _STATUSES:
                counts[key[_RESULT]] = counts.get(key[_RESULT], 0) + sums.rows
        return counts

    @property
    def trades(self) -> int:
        return sum(self._by_result.values())

    @cached_property
    def closed(self) -> int:
        return self.count(status=Status.CLOSED)

    @cached_property
    def open(self) -> int:
        return self.count(status=Status.OPEN)

    @property
    def wins(self) -> int:
        return self._by_result.get(Result.WIN, 0)

    @property
    def losses(self) -> int:
        return self._by_result.get(Result.LOSS, 0)

    @property
    def breakeven(self) -> int:
        return self._by_result.get(Result.BREAKEVEN, 0)

    @property
    def with_result(self) -> int:
        """The number of closed trades that have a P&L or an R to say how they went."""
        return self.wins + self.losses + self.breakeven

    @property
    def unpriced(self) -> int:
        """The number of trades that have exits and no known P&L. Money leaves them out."""
        return self.count(pnl=UNKNOWN)

    @property
    def win_rate(self) -> Figure:
        return Figure(self.wins / self.with_result) if self.with_result else Figure(None, "no closed trades")

    @property
    def wilson(self) -> Interval:
        return wilson(self.wins, self.with_result)

    @cached_property
    def net(self) -> dict[str, Decimal]:
        parts = self.only(pnl=KNOWN).by("currency")
        return {currency: _amount(part._sums.net_micros) for currency, part in parts.items()}

    @property
    def open_net(self) -> dict[str, Decimal]:
        """The part of net that open positions have realised."""
        return self.only(status=REALISED).net

    @property
    def loose_funding(self) -> dict[str, Decimal]:
        """The part of net that is funding in no position."""
        return self.only(status=LOOSE_FUNDING).net

    def main_currency(self, own: str) -> str:
        """Return the account's own currency, unless all the money here is in others."""
        return own if own in self.net or not self.net else next(iter(self.net))

    def costs(self, currency: str) -> Costs:
        priced = self.only(currency=currency, pnl=KNOWN)
        fees = _amount(priced._sums.fees_micros) if priced.only(has_fees=True).cells else None
        funding = _amount(priced._sums.funding_micros) if priced.only(has_funding=True).cells else None
        return Costs(_amount(priced._sums.net_micros), fees, funding, priced.count(has_fees=False))

    def measured(self, unit: str, sides: tuple[str, ...] = KNOWN) -> "Figures":
        """Narrow to the closed trades that have a result in a unit, which is R or a currency."""
        if unit == R:
            return self.only(status=Status.CLOSED, r=sides)
        return self.only(status=Status.CLOSED, pnl=sides, currency=unit)

    def total(self, unit: str) -> float:
        if unit == R:
            return round(self.measured(R)._sums.r, 9)  # so that the order of adding does not tip a shown digit
        with exactly():
            net = sum(sums.net_micros for sums in self.only(currency=unit, pnl=KNOWN).cells.values())
        return float(_amount(net))

    def mean(self, unit: str, when_none: str = "no closed trades") -> Figure:
        measured = self.measured(unit)
        return Figure(measured.total(unit) / measured.trades) if measured.trades else Figure(None, when_none)

    def profit_factor(self, unit: str) -> Figure:
        gained, lost = (self.measured(unit, (side,)).total(unit) for side in KNOWN)
        if not lost:
            return Figure(None, "no losses" if self.measured(unit).trades else "no closed trades")
        return Figure(gained / -lost)

    @cached_property
    def average_r(self) -> Figure:
        return self.mean(R, "no closed trade has an initial stop or a reported R")

    @property
    def average_r_interval(self) -> Interval | None:
        sums = self.measured(R)._sums
        return mean_interval(sums.rows, sums.r, sums.r_squared)

    @cached_property
    def _sums(self) -> Sums:
        return _added([Sums(), *self.cells.values()])


def _added(every: Iterable[Sums]) -> Sums:
    with exactly():
        return Sums._make(map(sum, zip(*every, strict=True)))


def _amount(in_micros: int | Decimal) -> Decimal:
    return Decimal(in_micros).scaleb(-6, EXACT)
