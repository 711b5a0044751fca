"""A selection's results, and the verdict on all of them or on any part."""

from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.amounts import counted, money
from memory.currencies.sums import caveat_about
from memory.learning.edge.verdict import COLUMNS, NEGATIVE, POSITIVE, UNDECIDED, Edge
from memory.performance.answers import until_results_change
from memory.performance.conversion import Converter
from memory.performance.figures import R
from memory.performance.frames import Frame
from memory.performance.trade_table import closed_trades, table_of, unclaimed_trades
from memory.selection.trades import Selection

_READ = (*COLUMNS, "r", "net_pnl", "currency", "strategy", "strategy_key", "relabelled")
_ENOUGH_WITH_R = 0.9  # of the trades whose money is known


class Basis(NamedTuple):
    """Which results an answer was worked out from."""

    trades: int
    digest: bytes


@dataclass(frozen=True)
class Results:
    """`trades` has each closed trade's `r` and its `money` in the account's currency, or NaN."""

    trades: Frame
    ids: NDArray[Any]
    in_r: bool  # whether the selection as a whole has enough of it
    currency: str
    of_rates: str  # what was missing or stale

    @classmethod
    def of(cls, selection: Selection, *columns: str, without_claims: bool = False) -> "Results":
        read = unclaimed_trades if without_claims else closed_trades
        trades, converter = read(selection, *dict.fromkeys([*_READ, *columns])), Converter(selection)
        nets = trades[["at", "currency"]].assign(result=trades["net_pnl"])
        in_money = converter.results(nets[nets["result"].notna()])["result"]
        trades, currency = trades.assign(money=in_money), selection.settings.currency
        of_rates = caveat_about(currency, converter.missing, converter.stale)
        return cls(trades, table_of(selection.account).columns["key"], _has_enough_r(trades), currency, of_rates)

    def basis(self, count: int) -> Basis:
        """Of the first so many trades. A row of the trade table never changes, but its rate can."""
        digest = sha256(f"{self.in_r} {self.of_rates}".encode())
        digest.update(self.trades.index.to_numpy(np.int32)[:count].tobytes())
        digest.update(self.trades["money"].to_numpy()[:count].tobytes())
        return Basis(count, digest.digest())

    def only_add_to(self, earlier: Basis) -> bool:
        return self.basis(earlier.trades) == earlier

    def edge(self, part: Frame) -> Edge:
        """`part` is any of `trades`."""
        if not self.in_r:
            return self._edge_in(self.currency, part)
        if part.empty or _has_enough_r(part):
            edge, net = self._edge_in(R, part), float(part["money"].sum())
            if not _contradicts(net, edge):
                return edge
            if _contradicts(float(part["money"][part["r"].notna()].sum()), edge):
                return edge.noting(
                    f"In money these trades made {money(net, signed=True)} {self.currency}: sizes differ."
                )
        # A trade with no stop has no R, and is often the one that decides the matter.
        lacking = counted(int(part["r"].isna().sum()), "trade")
        return self._edge_in(self.currency, part).noting(f"It is in {self.currency}, to count {lacking} with no R.")

    def _edge_in(self, unit: str, part: Frame) -> Edge:
        known = measured(part, unit)
        edge, left_out = Edge.of(known, self.ids, unit), len(part) - len(known)
        if left_out:
            lacks = "R" if unit == R else f"P&L in {self.currency}"
            edge = edge.noting(f"It leaves out {counted(left_out, 'trade')} with no {lacks}.")
        if unit != R and self.of_rates and (part["currency"] != self.currency).any():
            edge = edge.noting(f"{self.of_rates[0].upper()}{self.of_rates[1:]}.")
        return edge

    def edge_of_strategy(self, part: Frame) -> Edge:
        """Whoever named a strategy afterwards knew the result, so such trades can carry no verdict."""
        edge, late = self.edge(part), int(part["relabelled"].sum())
        if not late:
            return edge
        if self.edge(part[~part["relabelled"]]).verdict != edge.verdict or edge.verdict == UNDECIDED:
            edge = replace(edge, verdict=UNDECIDED, trades_needed=None)
        return edge.noting(
            f"The strategy was named afterwards for {counted(late, 'trade')}, and no verdict rests on that."
        )


class Edges(NamedTuple):
    whole: Edge
    by_strategy: dict[str, Edge]  # with the most traded first
    basis: Basis


@until_results_change
def edges(selection: Selection, without_claims: bool = False, *, earlier: Edges | None = None) -> Edges:
    results = Results.of(selection, without_claims=without_claims)
    trades, by_strategy = results.trades, {}
    if earlier and not results.only_add_to(earlier.basis):
        earlier = None
    groups: dict[Any, Any] = trades.groupby("strategy_key", observed=True).indices
    for key in sorted(filter(None, groups), key=lambda key: (-len(groups[key]), key)):
        places = groups[key]
        name = str(trades["strategy"].iloc[places[0]])
        if earlier and places[-1] < earlier.basis.trades:
            by_strategy[name] = earlier.by_strategy[name]  # none of the new trades is its own
        else:
            by_strategy[name] = results.edge_of_strategy(trades.take(places))
    is_of_one_strategy = "strategy_key" in dict(selection.lookups)
    whole = results.edge_of_strategy(trades) if is_of_one_strategy else results.edge(trades)
    return Edges(whole, by_strategy, results.basis(len(trades)))


def measured(part: Frame, unit: str) -> Frame:
    """Return the trades that have a result in that unit, with it as `result`."""
    results = part["r" if unit == R else "money"].to_numpy()
    return part.assign(result=results)[~np.isnan(results)]


def _has_enough_r(part: Frame) -> bool:
    return len(part) > 0 and bool(part["r"].count() >= _ENOUGH_WITH_R * part["net_pnl"].count())


def _contradicts(net: float, edge: Edge) -> bool:
    return (edge.verdict == POSITIVE and net < 0) or (edge.verdict == NEGATIVE and net > 0)
