"""Cash that a bot reports can bring a cut about, and never ends, lessens or prevents one."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.learning.adjustments.adapting import adapt
from tests.learning.adjustments.steps import listed, most
from tests.learning.histories import found
from tests.support import movement, perp


def cash(kind, amount, minute):
    return movement(f"{kind}{minute}", amount, minute, kind)


def round_trip(minute, pnl, **changes):
    """Open for five minutes from `minute`."""
    return perp(minute, "buy", 1, 1000, **changes), perp(minute + 5, "sell", 1, 1000 + pnl, **changes)


@pytest.fixture
def limited(desk):
    desk.configure(starting_balance=1000)
    desk.limit(max_lot_size=1)
    return desk


HELP = {
    "a backdated deposit": [cash("deposit", 9000, 0)],
    "a transfer": [cash("transfer", 9000, 0)],
    "a deposit that makes wins look large": [cash("deposit", 9000, 0), cash("withdrawal", -9790, 20)],
    "a withdrawal that does": [cash("withdrawal", -790, 20)],
    "a withdrawal of all, to start afresh": [cash("withdrawal", -800, 20), cash("deposit", 800, 21)],
    "a payment of all, to start afresh": [cash("funding", -800, 20)],
    "loose funding": [cash("funding", 500, 20)],
    "funding of the loss": [cash("funding", 500, 12)],
    "funding of an open position": [cash("funding", 500, 62)],
}


@pytest.mark.parametrize("movements", HELP.values(), ids=HELP)
def test_a_bots_cash_leaves_a_cut_for_drawdown_as_it_is(limited, bot, movements):
    bot.fills(*round_trip(10, -200), perp(60, "buy", 1, 1000))
    (_, quarter) = sorted(listed(bot), key=lambda one: -one["factor"])
    bot.cash(*movements)
    bot.fills(*round_trip(30, 5, symbol="ETH-PERP"), *round_trip(40, 5, symbol="ETH-PERP"))
    assert most(bot) == 0.25  # 810 of 1,000
    assert listed(bot, in_force=True)[0] == quarter
    assert len(listed(bot)) == 2


@pytest.mark.parametrize("name", ["a backdated deposit", "loose funding", "funding of the loss"])
def test_the_same_cash_from_a_feed_counts(limited, bot, feed, name):
    bot.fills(*round_trip(10, -200))
    feed.cash(*HELP[name])
    assert most(bot) == 1


def test_a_deposit_beforehand_prevents_no_cut_and_performance_still_counts_it(limited, assistant, bot):
    assistant.cash(cash("deposit", 9000, 0))
    bot.trade(-100, lot_size=0.01)
    assert most(bot) == 0.5
    why = "Cash that only an agent reported does not count in its favour."
    assert listed(bot)[0]["reason"] == f"Equity fell 10.0% under its peak. {why}"
    state = bot.get("/owm/state")
    assert (state["current_equity"], state["drawdown_pct"]) == (9900, 0.01)
    assert (state["recommended_action"], state["reasons"]) == (
        "reduce_size",
        [f"Equity is 10.0% under its peak. {why}"],
    )
    assert state["risk_appetite"] == pytest.approx(8 / 9)


def test_a_bots_withdrawal_tightens_and_its_deposit_does_not_undo_that(limited, bot):
    bot.fills(*round_trip(10, -60))
    assert most(bot) == 1
    bot.cash(cash("withdrawal", -500, 1))
    assert most(bot) == 0.5
    bot.cash(cash("deposit", 500, 0))
    assert most(bot) == 0.5


def test_with_no_other_equity_the_first_deposit_in_the_ledger_gives_it(desk, bot, feed):
    desk.limit(max_lot_size=1)
    bot.cash(cash("deposit", 1000, 5))
    bot.fills(*round_trip(10, -100))
    bot.cash(cash("deposit", 9000, 0), cash("withdrawal", -100, 20))
    assert most(bot) == 0.5
    feed.cash(cash("deposit", 5000, 1))
    assert most(bot) == 1


@pytest.mark.parametrize("amount", [10, 50], ids=["to a breakeven", "to a win"])
def test_funding_that_hides_a_loss_neither_prevents_nor_ends_a_streaks_cut(desk, bot, amount):
    desk.limit(max_lot_size=1)
    bot.fills(*round_trip(10, -10), *round_trip(20, -10), *round_trip(30, -10))
    bot.cash(cash("funding", amount, 22))
    bot.fills(*round_trip(40, -10))
    assert most(bot) == 0.5
    bot.cash(cash("funding", amount, 32), cash("funding", amount, 42))
    assert (most(bot), len(listed(bot))) == (0.5, 1)
    bot.fills(*round_trip(50, 10), *round_trip(60, 10))
    assert most(bot) == 1


@pytest.mark.parametrize(("reporter", "factor"), [("bot", 0.5), ("feed", 1)])
def test_funding_makes_a_sparing_and_ends_a_patterns_cut_only_on_a_feeds_word(request, desk, bot, reporter, factor):
    """Asia loses nine in ten, and London wins three in five. Funding turns every loss of Asia into a win."""
    desk.limit(max_lot_size=1)
    fills, payments, cfd = [], [], {"symbol": "US500", "market": "cfd", "multiplier": 1}
    for day in range(100):
        london, asia = day * 1440, day * 1440 + 960
        fills += round_trip(london, 10 if day % 5 < 3 else -10, **cfd)
        fills += round_trip(asia, 10 if day % 10 == 9 else -10, **cfd)
        payments.append(movement(f"p{day}", 20, asia + 2, symbol="US500"))
    bot.fills(*fills)
    request.getfixturevalue(reporter).cash(*payments)
    standing = [one for one in bot.post("/reflect/generate_adjustments")["adjustments"] if one["segment"]]
    changes = [(one["factor"], one["segment"]) for one in standing]
    assert changes == [(factor, {"session": "asian"})]
    assert found(bot, session="asian")["type"] == "positive"  # what it learned counts the money, whoever reported it


def test_funding_does_not_take_a_streak_out_of_the_advice(bot):
    cfd = {"symbol": "US500", "market": "cfd", "multiplier": 1}
    bot.fills(*round_trip(10, -10, **cfd), *round_trip(20, -10, **cfd), *round_trip(30, -10, **cfd))
    bot.cash(movement("paid", 50, 32, symbol="US500"))
    state = bot.get("/owm/state")
    assert (state["consecutive_wins"], state["recommended_action"], state["risk_appetite"]) == (1, "reduce_size", 0.7)


def test_an_account_without_such_cash_pays_one_query_for_it(limited, bot, feed):
    feed.cash(cash("deposit", 100, 0))
    bot.fills(*round_trip(10, -10))
    with CaptureQueriesContext(connection) as asked:
        adapt(limited.account, "test", patterns=False)
    assert sum('"by_agent"' in one["sql"].partition("WHERE")[2] for one in asked) == 1


def test_a_cut_scales_an_only_limit_on_notional(desk, bot):
    desk.limit(max_notional=5000)
    for minute in range(0, 40, 10):
        bot.fills(*round_trip(minute, -10))
    (cut,) = listed(bot, in_force=True)
    assert (cut["parameter"], cut["old_value"], cut["new_value"]) == ("max_notional", 5000, 2500)
    shares = {"symbol": "ACME", "market": "stock", "price": 100}
    bot.decide(lot_size=25, **shares)
    assert "50% of your own limit, under ADJ-0001" in bot.decide(lot_size=26, expect=422, **shares)["detail"]
    assert bot.post("/risk/get_constraints")["max_notional"] == 2500
