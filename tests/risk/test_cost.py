"""A decision costs the same queries however many positions are open."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import fill, movement

EVERY_LIMIT = {
    **{"max_daily_loss": 10**6, "max_daily_loss_percent": 50, "max_drawdown": 10**6, "count_open_risk": True},
    **{"max_open_risk_percent": 50, "risk_per_trade_percent": 5, "max_notional": 10**6, "max_open_trades": 5000},
}


def queries(act):
    with CaptureQueriesContext(connection) as captured:
        act()
    return len(captured)


def perps(name, count, side, at, **changes):
    return [
        fill(f"{name}{n}", side, 2 if side == "buy" else 1, 100, 0, symbol=f"C{n}-PERP", market="perp", **changes)
        | {"time": (at + timedelta(seconds=n)).isoformat()}
        for n in range(count)
    ]


@pytest.mark.parametrize("count", [100, pytest.param(1000, marks=pytest.mark.slow)])
def test_a_decision(noon, open_desk, count):
    costs = []
    for held in (10, count):
        desk = open_desk(f"of-{held}", starting_balance=10**6)
        bot, feed, yesterday = desk.agent("scout"), desk.agent("relay", "feed"), noon - timedelta(days=1)
        feed.fills(*perps("in", held, "buy", yesterday), *perps("out", held, "sell", noon - timedelta(hours=2)))
        feed.cash(*(movement(f"f{n}", -1, 0, symbol=f"C{n}-PERP", time=noon.isoformat()) for n in range(10)))
        candle = [(noon - timedelta(minutes=1)).isoformat(), *[99] * 4]
        feed.post("/prices/record", {"symbol": "C1-PERP", "interval": "1m", "candles": [candle]})
        desk.limit(**EVERY_LIMIT)
        a_moment_ago = (noon - timedelta(seconds=1)).isoformat()
        costs.append([queries(lambda: bot.decide(stop=1990, timestamp=a_moment_ago)) for _ in range(3)])  # noqa: B023
    (few_first, *few), (many_first, *many) = costs
    assert many == few
    assert many_first <= few_first + 10  # the first reads positions 500 at a time


def test_a_request_that_opens_a_hundred_positions(noon, open_desk):
    costs = []
    for name, limits in [("free", {}), ("limited", {"max_daily_loss": 1000})]:
        desk = open_desk(name)
        desk.limit(**limits)
        feed = desk.agent("relay", "feed")
        costs.append(queries(lambda: feed.fills(*perps("in", 100, "buy", noon - timedelta(hours=2)))))  # noqa: B023
    assert costs[1] <= costs[0] + 3 * 100
