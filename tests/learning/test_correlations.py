import json
import math
import statistics
from datetime import timedelta

import pytest

from tests.learning.histories import MONDAY, found, record
from tests.support import text_of

DAY = timedelta(days=1)
SWINGS = [(day * 7) % 11 - 5 for day in range(24)]


def daily(bot, strategy, results, start=MONDAY, apart=DAY, **changes):
    return record(bot, [(r, {"strategy": strategy} | changes) for r in results], start, apart)


def pairs(bot, **query):
    return bot.get("/owm/behavioral", **query)["correlations"]["pairs"]


def test_strategies_that_share_their_days_in_the_accounts_zone(desk, bot, browse):
    desk.configure(timezone="America/New_York")
    follower = [r + day % 3 for day, r in enumerate(SWINGS)]
    ids = daily(bot, "Breakout", SWINGS)
    ids += daily(bot, "Pullback", follower, MONDAY + timedelta(hours=15))  # past midnight in UTC
    daily(bot, "BREAKOUT", [9], MONDAY + 40 * DAY)
    daily(bot, "Rare", SWINGS[:19])

    expected, half = statistics.correlation(SWINGS, follower), 1.959964 / math.sqrt(24 - 3)
    first, *others = pairs(bot)
    assert first == {
        "strategies": ["Breakout", "Pullback"],
        "days": 24,
        "correlation": pytest.approx(expected),
        "interval": pytest.approx([math.tanh(math.atanh(expected) + side * half) for side in (-1, 1)]),
        "verdict": "together",
    }
    assert [(one["days"], one["correlation"], one["verdict"]) for one in others] == [(19, None, "too_few_days")] * 2
    assert [one["days"] for one in pairs(bot, strategy="pullback")] == [24, 19]
    page = text_of(browse.get("/learned/behaviour/"))
    assert f"Breakout and Pullback 24 {expected:+.2f}" in page
    assert " Together " in page
    assert "2 pairs have fewer than 20 days" in page
    pattern = found(bot, behaviour="correlation", strategy="Breakout", **{"with": "Pullback"})
    assert (pattern["status"], sorted(pattern["evidence"])) == ("tentative", ids)


def test_taking_turns_is_no_correlation(bot):
    assert pairs(bot) == []
    daily(bot, "Odd", [1, 2] * 10, apart=2 * DAY)
    daily(bot, "Even", [1, 2] * 10, MONDAY + DAY, 2 * DAY)
    assert [(one["days"], one["verdict"]) for one in pairs(bot)] == [(0, "too_few_days")]


def test_one_wild_day_or_a_flat_result_claims_nothing(bot):
    daily(bot, "A", [1, -1] * 10 + [-40])
    daily(bot, "B", [1, 1, -1, -1] * 5 + [-40])
    daily(bot, "Flat", [1] * 21)
    wild, *flat = pairs(bot)
    assert (wild["correlation"] > 0.9, wild["verdict"]) == (True, "unclear")
    assert [(one["correlation"], one["verdict"]) for one in flat] == [(None, "unclear")] * 2


def test_currencies_are_never_added_up(desk, bot):
    daily(bot, "A", [1, 2])
    usual = {"date": "2026-01-06", "strategy": "B", "direction": "Long", "session": "Asia", "entry": 10, "stop": 9}
    trade = usual | {"id": 1, "target": 12, "fib": "", "pd": "", "outcome": "Win", "r": 2, "notes": ""}
    journal = {"metadata": {"symbol": "USDJPY", "currency": "JPY", "riskPerR": 9000}, "trades": [trade]}
    desk.load(json.dumps(journal), mode="live")
    assert bot.get("/owm/behavioral")["correlations"]["unit"] == "R"
    bot.remember(pnl=5, pnl_r=None)
    told = bot.get("/owm/behavioral")["correlations"]
    assert (told["unit"], told["trades_left_out"]) == ("USD", 1)
