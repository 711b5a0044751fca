"""Invented traders with a known mean result, and the verdicts that they get from day to day."""

from typing import NamedTuple

import numpy as np

from benchmarks import traders
from memory.learning.edge.verdict import COLUMNS, NEGATIVE, POSITIVE, UNDECIDED, Edge
from memory.performance.figures import R


def paying(chance: float, win: float, loss: float) -> traders.Results:
    return lambda random, labels: np.where(random.random(len(labels["session"])) < chance, win, -loss)


class Scenario(NamedTuple):
    name: str
    results: traders.Results
    truth: str = UNDECIDED
    most_in_burst: int = 1
    in_r: bool = True


SCENARIOS = [
    Scenario("No edge", traders.no_edge),
    Scenario("No edge, 90% win 0.2R and the rest lose 1.8R", paying(0.9, 0.2, 1.8)),
    Scenario("No edge, 98% win 0.2R and the rest lose 9.8R", paying(0.98, 0.2, 9.8)),
    Scenario("The same with no R", paying(0.98, 0.2, 9.8), in_r=False),
    Scenario("No edge, 25% win a Pareto amount", traders.rare_windfalls),
    Scenario("The same with no R", traders.rare_windfalls, in_r=False),
    Scenario("No edge, heavy tails", traders.heavy_tails),
    Scenario("No edge, bursts of up to 8", traders.no_edge, most_in_burst=8),
    Scenario("No edge, 98% win 0.2R, in bursts of up to 8", paying(0.98, 0.2, 9.8), most_in_burst=8),
    Scenario("+0.25R a trade", paying(0.5, 1.5, 1), POSITIVE),
    Scenario("-0.25R a trade", paying(0.3, 1.5, 1), NEGATIVE),
]


class Record(NamedTuple):
    was_wrong: bool
    first_right: int | None  # after how many trades
    ends_right: bool


def follow(scenario: Scenario, seed: int, every: int = 1) -> Record:
    """Look at the verdict after every `every` days."""
    trades = traders.trader(seed, scenario.results, most_in_burst=scenario.most_in_burst, in_r=scenario.in_r)
    known = trades[list(COLUMNS)].assign(result=trades["r" if scenario.in_r else "net_pnl"])
    ids, unit = np.arange(traders.TRADES), R if scenario.in_r else "USD"
    verdicts = {end: Edge.of(known.head(end), ids, unit).verdict for end in traders.day_ends(trades, every)}
    decided = {end: verdict for end, verdict in verdicts.items() if verdict != UNDECIDED}
    right = [end for end, verdict in decided.items() if verdict == scenario.truth]
    return Record(len(right) < len(decided), min(right, default=None), traders.TRADES in right)
