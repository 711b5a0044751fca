"""A quick version of benchmarks/patterns.py, and the test's arithmetic against a plain calculation."""

import math
import statistics

import numpy as np
import pytest

from benchmarks import traders
from memory.learning.patterns.held_fixed import HeldFixed
from memory.learning.patterns.sequential import Contrast, Measure

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("results", "burst"), [(traders.no_edge, 1), (traders.heavy_tails, 1), (traders.no_edge, 8)])
def test_traders_with_no_edge_rarely_get_an_established_pattern(results, burst):
    # One search walks every earlier day of its trades, so a few of them stand for the daily ones.
    histories = (traders.trader(7000 + seed, results, most_in_burst=burst) for seed in range(40))
    assert sum(bool(traders.first_established(trades, every=34)) for trades in histories) <= 2


def test_a_real_edge_is_usually_established():
    histories = (traders.trader(8000 + seed, traders.session_edge) for seed in range(60))
    assert sum(bool(traders.first_established(trades, traders.EDGE, every=100)) for trades in histories) >= 51


def test_a_bad_strategy_is_found_and_its_session_and_symbol_are_not_blamed():
    # They are the benchmark's first traders.
    found = [traders.established(traders.trader(5 * 10**6 + seed, traders.bad_strategy)) for seed in range(60)]
    assert sum(traders.BAD_STRATEGY in segments for segments in found) >= 54
    assert sum(any(one != traders.BAD_STRATEGY for one in segments) for segments in found) <= 3


def test_a_session_that_is_bad_by_itself_stays_beside_the_strategy():
    found = [traders.established(traders.trader(9100 + seed, traders.bad_strategy_and_session)) for seed in range(20)]
    assert sum(traders.BAD_STRATEGY in segments and traders.ITS_SESSION in segments for segments in found) >= 16


def test_the_difference_with_a_segment_held_fixed_is_the_weighted_one_of_its_strata():
    # Each is a stratum's wins and losses inside the segment, and then outside it.
    tables, rows, difference, error = [(9, 3, 4, 11), (6, 14, 1, 4)], [], 0, 0
    for stratum, (won, lost, rest_won, rest_lost) in enumerate(tables):
        own, rest = [1] * won + [0] * lost, [1] * rest_won + [0] * rest_lost
        rows += [(result, side is own, stratum) for side in (own, rest) for result in side]
        weight, pooled = 1 / (1 / len(own) + 1 / len(rest)), statistics.variance(own + rest)
        difference += weight * (statistics.mean(own) - statistics.mean(rest))
        error += weight**2 * sum(max(pooled, statistics.variance(side)) / len(side) for side in (own, rest))
    won, inside, fixed = np.array(rows, bool).T
    assert HeldFixed(won, won * 1.0, inside, [fixed], is_better=True).z == pytest.approx(difference / math.sqrt(error))


def test_the_e_value_is_the_mixture_of_normal_likelihoods():
    own, rest = [1] * 9 + [0] * 3, [1] * 4 + [0] * 11
    pooled = statistics.variance(own + rest)
    error = math.sqrt(pooled / 12 + pooled / 15)
    difference, prior = 9 / 12 - 4 / 15, statistics.NormalDist(0, 0.5 * math.sqrt(pooled))
    mixed = sum(statistics.NormalDist(x, error).pdf(difference) * prior.pdf(x) * 0.001 for x in np.arange(-3, 3, 0.001))
    contrast = Contrast(Measure(np.array(own + rest, float)), np.arange(27) < 12)
    assert math.exp(contrast.log_e[-1]) == pytest.approx(mixed / statistics.NormalDist(0, error).pdf(difference))
