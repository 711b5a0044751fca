"""Losses and risks that a limit could overlook. Each counts, or the reply says that it does not."""

from datetime import timedelta

import pytest

from tests.risk.test_open_risk import mark, room
from tests.support import OMIT, fill, movement

SHARES = {"symbol": "ACME", "market": "stock", "lot_size": 100, "price": 50}


@pytest.fixture(autouse=True)
def _funded(noon, desk):
    desk.configure(starting_balance=50_000)


def warned(agent):
    return " ".join(agent.post("/risk/get_constraints")["warnings"])


@pytest.mark.parametrize(("limit", "left"), [({"max_drawdown": 2000}, 2500), ({"max_drawdown_percent": 4}, 4500)])
def test_a_floor_that_stops_trailing_is_never_under_that_of_the_money_paid_in(desk, bot, feed, limit, left):
    desk.limit(drawdown_stops_at=50_000, **limit)
    feed.cash(movement("again", 50_000, 0, "deposit", symbol=None))
    bot.trade(500)
    assert room(bot)["drawdown"] == left


@pytest.mark.parametrize(
    ("trade", "price", "lost"),
    [
        ({"symbol": "XAUUSD", "price": 2000}, 1980, 20 * 100),
        ({"symbol": "EURUSD", "price": 1.1, "direction": "short"}, 1.13, 3000),
        ({"symbol": "USDJPY", "price": 165}, 160, 500_000 / 160),
    ],
)
def test_a_standard_lot_is_marked_too(noon, desk, bot, feed, trade, price, lost):
    desk.limit(max_drawdown=5000)
    bot.decide(lot_size=1, timestamp=(noon - timedelta(hours=1)).isoformat(), **trade)
    mark(feed, price, noon, trade["symbol"])
    assert room(bot)["drawdown"] == 5000 - lost
    assert "the standard lot" in warned(bot)
    assert "fresh mark" not in warned(bot)


def test_a_mark_at_an_unknown_multiplier_says_so(noon, desk, bot, feed):
    desk.limit(max_drawdown=5000)
    bot.decide(symbol="US30", lot_size=1, price=40_000, timestamp=(noon - timedelta(hours=1)).isoformat())
    mark(feed, 39_900, noon, "US30")
    assert "the multiplier of US30 is unknown" in warned(bot)


def test_the_first_fill_of_an_order_does_not_free_the_rest(noon, desk, bot, feed):
    desk.limit(max_open_risk_percent=2)
    bot.decide(trade_id="a", stop=42, **SHARES)
    feed.fills(fill("in", "buy", 10, 51, 0, time=noon.isoformat(), trade_id="a"))
    assert room(bot)["open_risk"] == 1000 - 10 * 9 - 90 * 8
    assert bot.refused(stop=42, **SHARES) == ["max_open_risk_percent"]
    feed.fills(fill("out", "sell", 4, 51, 0, time=noon.isoformat(), trade_id="a"))
    assert room(bot)["open_risk"] == 1000 - 6 * 9


def test_an_annotated_stop_counts_with_a_warning(desk, bot):
    desk.limit(max_open_risk_percent=2)
    bot.decide(trade_id="a", **SHARES)
    bot.annotate("a", stop=49.99)
    assert room(bot)["open_risk"] == 999
    assert "1 open trade goes by a stop that was annotated" in warned(bot)


@pytest.mark.parametrize("limit", ["max_daily_loss", "max_drawdown"])
def test_a_result_that_is_unknown_is_not_taken_for_zero(noon, desk, bot, feed, limit):
    desk.limit(**{limit: 1000})
    about = {"symbol": "QQXM26", "market": "future", "time": noon.isoformat(), "multiplier": OMIT}
    feed.fills(fill("1", "buy", 1, 100, 0, **about))
    assert "the result of" not in warned(bot)
    feed.fills(fill("2", "sell", 1, 10, 0, **about))
    assert f"{limit} was not checked in full: the result of 1 trade is left out" in warned(bot)
    desk.configure(multipliers={"QQXM26": 10})
    assert (room(bot)[limit.removeprefix("max_")], warned(bot)) == (100, "")


@pytest.mark.parametrize("limit", ["max_daily_loss", "max_drawdown"])
def test_each_decision_hears_of_an_unknown_result_for_as_long_as_there_is_one(noon, desk, bot, feed, limit):
    def left_out():
        return [one for one in bot.decide(**SHARES, stop=49.99)["warnings"] if "the result of" in one]

    desk.limit(**{limit: 1000})
    about = {"symbol": "QQXM26", "market": "future", "time": noon.isoformat(), "multiplier": OMIT}
    feed.fills(fill("1", "buy", 1, 100, 0, **about))
    assert left_out() == []
    feed.fills(fill("2", "sell", 1, 10, 0, **about))
    reason = "the result of 1 trade is left out, for want of a cost or a multiplier"
    assert left_out() == [f"{limit} was not checked in full: {reason}."]
    desk.configure(multipliers={"QQXM26": 10})
    assert left_out() == []


@pytest.mark.parametrize("limit", ["risk_per_trade_percent", "max_daily_loss_percent", "max_drawdown_percent"])
def test_a_first_deposit_that_repeats_the_starting_balance_is_named(noon, desk, bot, feed, limit):
    desk.limit(**{limit: 5})
    bot.trade(10, timestamp=(noon - timedelta(hours=1)).isoformat())
    feed.cash(movement("later", 50_000, 0, "deposit", symbol=None, time=noon.isoformat()))
    assert warned(bot) == ""
    feed.cash(movement("first", 50_000, 0, "deposit", symbol=None))
    assert "equity counts both the starting balance and a first deposit" in warned(bot)
