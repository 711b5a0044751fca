"""A selection's results in one unit, and the verdict on all of them or on any part."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from numpy.typing import NDArray

from memory.amounts import money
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


@dataclass(frozen=True)
class Results:
    """`trades` has each closed trade's `result` in `unit` and its `money` in the account's currency, or NaN."""

    trades: Frame
    ids: NDArray[Any]
    unit: str
    currency: str
    of_rates: str  # what was missing or stale

    @classmethod
    def of(cls, selection: Selection, *columns: str, without_claims: bool = False) -> "Results":
        read = unclaimed_trades if without_claims else closed_trades
        trades, converter = read(selection, *dict.fromkeys([*_READ, *columns])), Converter(selection)
        priced = trades[trades["net_pnl"].notna()]
        in_money = converter.results(priced[["at", "currency"]].assign(result=priced["net_pnl"]))["result"]
        trades, currency = trades.assign(money=in_money), selection.settings.currency
        in_r = len(trades) > 0 and trades["r"].count() >= _ENOUGH_WITH_R * len(in_money)
        of_rates = "" if in_r else caveat_about(currency, converter.missing, converter.stale)
        trades = trades.assign(result=trades["r" if in_r else "money"])
        return cls(trades, table_of(selection.account).columns["key"], R if in_r else currency, currency, of_rates)

    def edge(self, part: Frame) -> Edge:
        """`part` is any of `trades`."""
        known = part[part["result"].notna()]
        edge, left_out = Edge.of(known, self.ids, self.unit), len(part) - len(known)
        if left_out:
            lacks = "R" if self.unit == R else f"P&L in {self.currency}"
            edge = edge.noting(f"It leaves out {_trades(left_out)} with no {lacks}.")
        if self.of_rates and (part["currency"] != self.currency).any():
            edge = edge.noting(f"{self.of_rates[0].upper()}{self.of_rates[1:]}.")
        net = float(part["money"].sum())
        if (edge.verdict == POSITIVE and net < 0) or (edge.verdict == NEGATIVE and net > 0):
            edge = edge.noting(f"In money these trades made {money(net, signed=True)} {self.currency}: sizes differ.")
        return edge

    def edge_of_strategy(self, part: Frame) -> Edge:
        """Whoever named a strategy afterwards knew the result, so such trades can carry no verdict."""
        edge, late = self.edge(part), int(part["relabelled"].sum())
        if not late:
            return edge
        if self.edge(part[~part["relabelled"]]).verdict != edge.verdict or edge.verdict == UNDECIDED:
            edge = replace(edge, verdict=UNDECIDED, trades_needed=None)
        return edge.noting(f"The strategy was named afterwards for {_trades(late)}, and no verdict rests on that.")


class Edges(NamedTuple):
    whole: Edge
    by_strategy: dict[str, Edge]  # with the most traded first


@until_results_change
def edges(selection: Selection, without_claims: bool = False) -> Edges:
    results = Results.of(selection, without_claims=without_claims)
    trades = results.trades
    parts = [part for key, part in trades.groupby("strategy_key", observed=True) if key]
    parts.sort(key=lambda part: (-len(part), part["strategy_key"].iloc[0]))
    is_of_one_strategy = "strategy_key" in dict(selection.lookups)
    whole = results.edge_of_strategy(trades) if is_of_one_strategy else results.edge(trades)
    return Edges(whole, {str(part["strategy"].iloc[0]): results.edge_of_strategy(part) for part in parts})


def _trades(count: int) -> str:
    return f"{count:,} trade{'s' * (count != 1)}"
