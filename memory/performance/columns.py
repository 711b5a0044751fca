"""Closed trades as columns, for statistics. These are floats: exact totals come from `totals`."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta, tzinfo
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from memory.inputs.zones import day_start
from memory.journal.selection import ALL, Selection
from memory.performance.cache import Columns, Positions, columns_of, micros, moment_of
from memory.performance.metrics import Floats
from memory.words import Result

Mask = NDArray[np.bool_]

T = TypeVar("T")

WORTH_KEEPING = 2000
SECOND = 10**6
DAY = 86_400 * SECOND


@dataclass(frozen=True)
class Closed:
    """Some closed trades, oldest close first."""

    columns: Columns
    rows: Positions
    identity: object = field(default_factory=object, compare=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns.arrays[column][self.rows]

    def only(self, chosen: Mask | Positions | slice) -> "Closed":
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool and chosen.all():
            return self
        return Closed(self.columns, self.rows[chosen])

    def derive(self, key: Hashable, make: Callable[[], T], rows: Callable[[T], int] = lambda _: 0) -> T:
        """Something that follows from these trades and `key` alone. `rows` says how many it holds on to."""
        if len(self) < WORTH_KEEPING:
            return make()
        return self.columns.derived.get((self.identity, key), make, rows)

    def where(self, column: str, key: Hashable, passes: Callable[[str], bool]) -> "Closed":
        """Those whose label passes a test, which `key` names."""
        return self.derive(
            (column, key), lambda: self.only(self.rated(column, passes)), lambda some: len(some) * (some is not self)
        )

    def rated(self, column: str, rate: Callable[[str], Any]) -> NDArray[Any]:
        """A function of a label for each trade. It is called once for each different label."""
        return np.array([rate(name) for name in [*self.columns.names[column], ""]])[self[column]]

    def having(self, **labels: str) -> "Closed":
        closed = self
        for column, wanted in labels.items():
            closed = closed.where(column, str(wanted), str(wanted).__eq__)
        return closed

    def label(self, column: str, position: int = 0) -> str:
        return self.columns.names[column][self.columns.arrays[column][self.rows[position]]]

    def groups(self, *columns: str) -> Iterator[tuple[tuple[str, ...], "Closed"]]:
        """Each combination of labels that occurs, in alphabetical order."""
        if not columns:
            yield (), self
            return
        for name, part in self.derive(
            ("by", columns[0]), lambda: self._split(columns[0]), lambda parts: len(self) * (len(parts) > 1)
        ):
            for rest, group in part.groups(*columns[1:]):
                yield (name, *rest), group

    def _split(self, column: str) -> list[tuple[str, "Closed"]]:
        codes, names = self[column], self.columns.names[column]
        if len(self) and (codes == codes[0]).all():
            return [(names[codes[0]], self)]
        in_order = codes.astype(np.min_scalar_type(len(names))).argsort(kind="stable")  # short ones sort by radix
        parts = np.split(in_order, np.flatnonzero(np.diff(codes[in_order])) + 1) if len(self) else []
        return sorted(((names[codes[part[0]]], self.only(part)) for part in parts), key=lambda part: part[0])

    @property
    def priced(self) -> "Closed":
        """Those whose P&L is known."""
        return self.derive(
            "priced", lambda: self.only(~np.isnan(self["net_pnl"])), lambda some: len(some) * (some is not self)
        )

    @cached_property
    def won(self) -> Mask:
        return self.rated("result", Result.WIN.value.__eq__)

    @cached_property
    def lost(self) -> Mask:
        return self.rated("result", Result.LOSS.value.__eq__)

    @property
    def held(self) -> Floats:
        """In seconds: as reported, or else by the times, or else NaN."""
        timed = np.where(self["timed"] & self["exit_timed"], (self["at"] - self["opened_at"]) / SECOND, np.nan)
        return np.where(np.isnan(self["hold_duration"]), timed, self["hold_duration"] * 60)

    @property
    def sides(self) -> Floats:
        return self.rated("direction", lambda direction: -1.0 if direction == "short" else 1.0)

    def main_currency(self, own: str) -> str:
        """The account's own, unless none of these trades is in it."""
        traded = [currency for (currency,), _ in self.groups("currency")]
        return own if own in traded or not traded else traded[0]


def of_domain(selection: Selection) -> Closed:
    """Every closed trade of the selection's mode and domain, whatever else it filters."""
    columns, filters = columns_of(selection.account), selection.filters
    index = columns.changed_at if selection.index is None else min(selection.index, columns.changed_at)

    def held() -> Closed:
        is_held = (columns.arrays["valid_from"] <= index) & (columns.arrays["valid_to"] > index)
        return Closed(columns, columns.order[is_held[columns.order]])

    domain = {} if filters.domain == ALL else {"domain": filters.domain}
    return columns.derived.get(index, held, len).having(mode=filters.mode, **domain)


def narrowed(closed: Closed, selection: Selection) -> Closed:
    """Those that also pass the rest of its filters."""
    closed, filters, period = closed.having(**selection.labels), selection.filters, selection.period
    for column, name in {"tag_keys": filters.tag, "framework_keys": filters.framework}.items():
        if name:
            closed = closed.only(closed.rated(column, _holding(f"\n{name.casefold()}\n")))
    if start := period.get("at__gte"):
        closed = closed.only(closed["at"] >= micros(start))
    if end := period.get("at__lte"):
        closed = closed.only(closed["at"] <= micros(end))
    return closed


def closed_trades(selection: Selection) -> Closed:
    return narrowed(of_domain(selection), selection)


def local_days(times: NDArray[np.int64], zone: tzinfo) -> tuple[date, Positions]:
    """The first day of one or more times, and how many days after it each falls."""
    first, last = (moment_of(edge).astimezone(zone).date() for edge in (times.min(), times.max()))
    starts = [micros(day_start(first + timedelta(days=day), zone)) for day in range(1, (last - first).days + 1)]
    return first, np.searchsorted(starts, times, side="right")


def _holding(part: str) -> Callable[[str], bool]:
    return lambda text: part in text
