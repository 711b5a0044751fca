"""Which strategies have their good and bad days together. docs/memory.md gives the method."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist
from typing import Literal

from memory.learning.scope import with_results
from memory.performance.answers import until_results_change
from memory.performance.estimates import Interval
from memory.performance.figures import R
from memory.performance.frames import Column, Frame, local_times
from memory.performance.trade_table import closed_trades
from memory.selection.trades import Selection

FEWEST_DAYS = 20
MOST_STRATEGIES = 20
_RANK_VARIANCE = 1.06  # of Fisher's z for a correlation of ranks, against that for one of values

Verdict = Literal["together", "opposite", "unclear", "too_few_days"]


@dataclass(frozen=True)
class Pair:
    strategies: tuple[str, str]
    days: int  # on which both closed a trade
    verdict: Verdict
    correlation: float | None = None
    interval: Interval | None = None

    @property
    def is_notable(self) -> bool:
        return self.verdict in ("together", "opposite")


@dataclass(frozen=True)
class Correlations:
    unit: str
    pairs: list[Pair]  # the notable ones first, and then the strongest
    trades_left_out: int = 0  # they have no result in the unit
    strategies_left_out: int = 0

    def about(self, strategy: str | None) -> list[Pair]:
        return [one for one in self.pairs if not strategy or strategy.casefold() in map(str.casefold, one.strategies)]


def correlations(selection: Selection) -> Correlations:
    """A filter by strategy is set aside, since a pair takes two. `about` applies it."""
    return _correlations(selection.without("strategy_key"))


@until_results_change
def _correlations(selection: Selection) -> Correlations:
    trades, unit, left_out = _measured(selection)
    daily = trades.groupby(["day", "strategy_key"], observed=True)["amount"].sum().round(8)
    traded = Counter[str](daily.index.get_level_values("strategy_key"))
    keys = sorted(sorted(traded, key=lambda key: (-traded[key], key))[:MOST_STRATEGIES])
    if len(keys) < 2:
        return Correlations(unit, [], left_out)
    # A day without a trade stays missing. As a zero, it would make two strategies that take turns look opposite.
    table = daily[daily.index.get_level_values("strategy_key").isin(keys)].unstack()
    names = {spelt.casefold(): spelt for spelt in reversed(trades["strategy"].unique().tolist())}
    shared = {(names[one], names[other]): table[[one, other]].dropna() for one, other in combinations(keys, 2)}
    tested = sum(len(days) >= FEWEST_DAYS for days in shared.values())
    pairs = [_pair(strategies, days, tested) for strategies, days in shared.items()]
    pairs.sort(key=lambda one: (not one.is_notable, -abs(one.correlation or 0), -one.days))
    return Correlations(unit, pairs, left_out, len(traded) - len(keys))


def trades_behind(selection: Selection, pair: Pair) -> Column:
    """Return the closes of both strategies' trades on the days that they share, by row in the trade table."""
    trades = _measured(selection)[0]
    trades = trades[trades["strategy_key"].isin([name.casefold() for name in pair.strategies])]
    return trades["at"][trades.groupby("day")["strategy_key"].transform("nunique") == 2]


def _measured(selection: Selection) -> tuple[Frame, str, int]:
    """Return the trades with a result in the unit that covers most of them, that unit, and the number of others."""
    trades = closed_trades(with_results(selection), "strategy", "strategy_key", "at", "currency", "net_pnl", "r")
    trades, own = trades[trades["strategy_key"] != ""], selection.settings.currency
    amounts = {own: trades["net_pnl"].where(trades["currency"] == own), R: trades["r"]}
    for currency in sorted(set(trades["currency"].unique()) - {own, R}):
        amounts[currency] = trades["net_pnl"].where(trades["currency"] == currency)
    unit = max(amounts, key=lambda one: amounts[one].count())
    known = trades.assign(amount=amounts[unit]).dropna(subset="amount")
    days = local_times(known["at"], selection.settings.zone).dt.floor("D")
    return known.assign(day=days), unit, len(trades) - len(known)


def _pair(strategies: tuple[str, str], results: Frame, tested: int) -> Pair:
    days = len(results)
    if days < FEWEST_DAYS:
        return Pair(strategies, days, "too_few_days")
    if (results.nunique() < 2).any():
        return Pair(strategies, days, "unclear")
    value, of_ranks = (float(one.corr().to_numpy()[0, 1]) for one in (results, results.rank()))
    # The ranks must agree, or one wild day that both shared would make a finding. The 5% is split over the pairs.
    level = 0.05 / tested
    ends = [*_interval(value, days, level), *_interval(of_ranks, days, level, _RANK_VARIANCE)]
    verdict: Verdict = "together" if min(ends) > 0 else "opposite" if max(ends) < 0 else "unclear"
    return Pair(strategies, days, verdict, value, _interval(value, days, 0.05))


def _interval(value: float, days: int, level: float, variance: float = 1) -> Interval:
    """By Fisher's transformation."""
    if abs(value) >= 1:
        return value, value
    half = NormalDist().inv_cdf(1 - level / 2) * math.sqrt(variance / (days - 3))
    return math.tanh(math.atanh(value) - half), math.tanh(math.atanh(value) + half)
