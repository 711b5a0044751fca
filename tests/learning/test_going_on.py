"""Patterns and edges that go on from an earlier answer must equal those that are worked out afresh."""

import random
from datetime import UTC, timedelta

import numpy as np
import pytest

from benchmarks import traders
from memory.learning.edge.growth import growth
from memory.learning.edge.results import edges
from memory.learning.patterns import sequential
from memory.learning.patterns.observations import Observations
from memory.learning.patterns.search import Search, search
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from tests.learning.histories import MONDAY, record


def fading_edge(chance, labels):
    """London wins at first, and then does no better than the rest."""
    is_good = (labels["session"] == 0) & (np.arange(traders.TRADES) < 150)
    return np.where(chance.random(traders.TRADES) < np.where(is_good, 0.9, 0.3), 1.5, -1)


def large_wins(chance, labels):
    """Each strategy wins as often, and one wins more."""
    return np.where(chance.random(traders.TRADES) < 0.5, np.where(labels["strategy"] == 1, 3, 0.5), -1)


def findings(done):
    return [(one.id, one.status, one.finding, one.explained_by) for one in done.patterns]


@pytest.mark.anywhere
@pytest.mark.parametrize(
    ("results", "options", "comes_up"),
    [
        (fading_edge, {}, lambda one: one.retired),
        (large_wins, {}, lambda one: one.established and one.measure == sequential.MEAN_RESULT),
        (traders.bad_strategy, {"most_in_burst": 3}, lambda one: one.established),
        (traders.session_edge, {"in_r": False}, lambda one: one.confidence > 0),
    ],
    ids=["retired", "by_the_mean", "in_bursts", "in_money"],
)
def test_a_search_that_goes_on_equals_a_fresh_one(results, options, comes_up):
    trades, chance = traders.trader(31, results, **options), random.Random(31)
    trades.loc[:250, "volatility"] = "low"  # the others come late, and raise the bar for every segment
    ids, count, seen = np.arange(len(trades)), 0, []
    done = Search(Observations.of(trades.head(0), ids, UTC))
    while count < len(trades):
        count += chance.choice([0, 1, 1, 5, 40, 80])
        if chance.random() < 0.2:  # an old trade is corrected
            column = chance.choice(["won", "r", "session"])
            trades.loc[chance.randrange(count // 2 + 1), column] = trades[column].iloc[chance.randrange(len(trades))]
        observations = Observations.of(trades.head(count), ids, UTC)
        done, fresh = done.extended_to(observations), Search(observations)
        if chance.random() < 0.8:  # a caller need not ask for the patterns
            assert findings(done) == findings(fresh)
            for test, followed in fresh.followed.items():
                assert [one.finding for one in done.followed[test]] == [one.finding for one in followed]
                seen += [one.finding for one in followed]
    assert any(map(comes_up, seen))


@pytest.mark.anywhere
def test_only_the_dimensions_that_were_merely_added_to_go_on():
    trades, ids = traders.trader(32, traders.no_edge), np.arange(traders.TRADES)
    first = Search(Observations.of(trades.head(300), ids, UTC))
    assert first.patterns

    def going_on():
        return {test.dimension for test in first.extended_to(Observations.of(trades, ids, UTC)).followed}

    assert {"session", "regime"} <= going_on()
    trades.loc[7, "regime"] = "ranging" if trades.loc[7, "regime"] == "trending" else "trending"
    assert going_on() & {"session", "regime"} == {"session"}
    trades.loc[7, "r"] += 1
    assert going_on() == set()


def test_edges_and_their_growth_after_each_change_equal_fresh_ones(noon, desk, bot):
    chance = random.Random(33)

    def add(count, day, **changes):
        strategies = chance.choices(["Fade", "Trend", "Breakout"], k=count)
        trades = [(chance.choice([-1, -1, 0.5, 2]), {"strategy": name} | changes) for name in strategies]
        return record(bot, trades, MONDAY + timedelta(day))

    ids = add(24, 0)
    changes = [
        lambda: add(1, 10),
        lambda: add(2, 11, held=timedelta(hours=9)),
        lambda: add(1, -5),  # it closed before all the others
        lambda: add(1, 13, strategy="Scalp"),
        lambda: desk.void(ids[2]),
        lambda: (desk.void(ids[3]), add(1, 14)),  # the count stays the same
        lambda: [bot.trade(-30, closed=f"2026-02-0{day}T00:00:00Z", strategy="Fade") for day in range(1, 6)],  # no R
        lambda: add(1, 40),
    ]
    units = set()
    for change in [lambda: None, *changes]:
        change()
        selection = Selection.pinned_now(desk.account, Filters())
        kept, fresh = edges(selection), edges.__wrapped__(selection)
        assert (kept.whole, list(kept.by_strategy.items())) == (fresh.whole, list(fresh.by_strategy.items()))
        assert growth(selection).steps == growth.__wrapped__(selection).steps
        assert findings(search(selection)) == findings(search.__wrapped__(selection))
        units.add(kept.whole.unit)
    assert units == {"R", "USD"}
