"""The sample's trades, before any is recorded."""

from datetime import UTC, datetime, timedelta
from itertools import groupby

import pytest

from memory.demo.playbook import BREAKOUT, FADE, PULLBACK
from memory.demo.script import Script

TUESDAY = datetime(2026, 7, 14, 0, 5, tzinfo=UTC)
MONDAY_NIGHT_IN_WINTER = datetime(2027, 2, 8, 23, 55, tzinfo=UTC)


@pytest.mark.parametrize("now", [TUESDAY, MONDAY_NIGHT_IN_WINTER])
def test_each_strategy_has_a_record_that_a_trader_would_believe(now):
    script = Script(now)
    for strategy in (BREAKOUT, FADE, PULLBACK):
        trades = script.plays(strategy)
        results = [trade.outcome["pnl"] for trade in trades]
        wins, losses = [one for one in results if one > 0], [one for one in results if one <= 0]
        assert 0.3 < len(wins) / len(results) < 0.55
        assert 0.3 < sum(wins) / -sum(losses) < 2.3
        assert 3 <= max(len(list(run)) for won, run in groupby(one > 0 for one in results) if not won) <= 12
        assert all(0 < trade.outcome["fees"] < strategy.risk / 5 for trade in trades)
        assert len({trade.decision["reasoning"] for trade in trades}) > 0.8 * len(trades)
        assert len({trade.outcome["lessons"] for trade in trades}) > 5
        assert all(trade.closes_at.weekday() < 5 for trade in trades)


def test_another_weekday_or_season_only_adds_to_the_same_trades():
    def told(now):
        script = Script(now)
        return [(one.at - script.days[0], one.outcome) for one in script.plays(BREAKOUT)]

    shortest = told(TUESDAY)
    for now in (TUESDAY + timedelta(days=4, hours=9), MONDAY_NIGHT_IN_WINTER):
        assert told(now)[: len(shortest)] == shortest
