"""Limits that look at what is open. Gold has 100 ounces a lot, so one lot risks 100 for each dollar to its stop."""

from datetime import timedelta

import pytest

from audit import clock
from tests.support import OMIT, decision, fill, outcome


@pytest.fixture(autouse=True)
def _funded(noon, desk):
    desk.configure(starting_balance=100_000, multipliers={"XAUUSD": 100})


def risking(amount, **changes):
    return {"lot_size": 1, "price": 2000, "stop": 2000 - amount / 100} | changes


def room(agent, **about):
    return agent.post("/risk/get_constraints", about)["room"]


def mark(feed, price, ended, symbol="XAUUSD", interval="1m"):
    began = ended - {"1m": timedelta(minutes=1), "1h": timedelta(hours=1)}[interval]
    feed.post(
        "/prices/record", {"symbol": symbol, "interval": interval, "candles": [[began.isoformat(), *[price] * 4]]}
    )


def test_a_daily_limit_alone_still_goes_by_what_is_realised(desk, bot):
    desk.limit(max_daily_loss=5000)
    bot.trade(-4800)
    assert [bot.decide(**risking(1500))["warnings"] for _ in range(4)] == [[]] * 4
    assert room(bot) == {"daily_loss": 200, "drawdown": None, "open_risk": None}


def test_with_open_risk_a_decision_must_fit_into_what_is_left(desk, bot):
    desk.limit(max_daily_loss=5000, count_open_risk=True)
    bot.trade(-4800)
    refusal = bot.decide(**risking(1500), expect=422)
    assert (refusal["error"]["code"], refusal["violations"][0]["actual"]) == ("max_daily_loss", 6300)
    first = bot.decide(**risking(150))["trade_id"]
    assert room(bot)["daily_loss"] == 50
    assert bot.decide(**risking(51), expect=422)["detail"] == (
        "The day's loss of 4,800.00 plus 150.00 at risk in open trades plus this trade's risk of 51.00 "
        "comes to 5,001.00 USD, against the limit of 5,000.00."
    )
    bot.decide(**risking(50))
    bot.close(first, 100)
    assert room(bot)["daily_loss"] == 250


def test_total_open_risk_is_a_share_of_equity(desk, bot):
    desk.limit(max_open_risk_percent=2)
    bot.decide(**risking(1200))
    checked = bot.post(
        "/risk/check_trade",
        {"symbol": "XAUUSD", "direction": "short", "strategy": "Fade", "confidence": 0.5} | risking(-900),
    )
    assert (checked["approved"], checked["room"]["open_risk"]) == (False, 800)
    assert [(one["allowed"], one["actual"]) for one in checked["violations"]] == [(2, 2.1)]
    assert bot.decide(**risking(800))["warnings"] == []


def test_each_record_of_a_batch_sees_those_before_it(desk, bot):
    desk.limit(max_open_risk_percent=2)
    decided = [{"op": "record_decision"} | decision(trade_id=name, **risking(900)) for name in "abcd"]
    records = [*decided[:3], {"op": "record_outcome"} | outcome("a", 0), decided[3]]
    results = bot.post("/trade/record_batch", {"records": records})["results"]
    assert [one["status"] for one in results] == ["recorded", "recorded", "refused", "outcome_recorded", "recorded"]


def test_a_scope_counts_only_its_own_open_trades(desk, bot):
    desk.limit(agent="scout", max_open_risk_percent=1)
    desk.agent("other").decide(**risking(5000))
    bot.decide(**risking(5000, mode="paper"), expect=422)
    bot.decide(**risking(600))
    assert (room(bot)["open_risk"], room(bot, mode="paper")["open_risk"]) == (400, 1000)


def test_a_part_that_is_sold_frees_its_risk(noon, desk, bot, feed):
    desk.limit(max_open_risk_percent=1)
    bot.decide(trade_id="a", symbol="ACME", market="stock", lot_size=100, price=50, stop=45)
    feed.fills(fill("in", "buy", 100, 51, 0, time=noon.isoformat(), trade_id="a"))
    assert room(bot)["open_risk"] == 1000 - 100 * 6
    feed.fills(fill("out", "sell", 40, 51, 0, time=noon.isoformat(), trade_id="a"))
    assert room(bot)["open_risk"] == 1000 - 60 * 6


def test_what_cannot_be_measured_is_said(desk, bot):
    desk.limit(max_daily_loss=5000, count_open_risk=True)
    partly = "max_daily_loss was not checked in full: "
    assert bot.decide()["warnings"] == [partly + "this trade's risk is unknown, as no initial stop was recorded."]
    assert bot.decide(**risking(10))["warnings"] == [
        partly + "the risk of 1 open trade is unknown, for want of a stop.",
        partly + "the open P&L of 1 open trade is left out, for want of a fresh mark.",
    ]
    assert bot.refused(trade_id="sizeless", lot_size=OMIT, stop=1990) == ["max_daily_loss"]


def test_a_fresh_mark_counts_and_a_stale_one_is_named(noon, desk, bot, feed):
    desk.limit(max_drawdown=3000, max_daily_loss_percent=5, max_daily_loss=5000)
    bot.decide(lot_size=1, timestamp=(noon - timedelta(hours=2)).isoformat())
    mark(feed, 1970, noon)
    assert bot.refused() == ["max_drawdown"]
    reply = bot.post("/risk/get_constraints")
    assert (reply["room"], reply["warnings"]) == ({"daily_loss": 2000, "drawdown": 0, "open_risk": None}, [])
    assert reply["constraints"]["status"] == "stopped"
    with clock.stopped_at(noon + timedelta(minutes=16)):
        reply = bot.post("/risk/get_constraints")
        assert reply["room"]["drawdown"] == 3000
        assert sum("for want of a fresh mark" in warning for warning in reply["warnings"]) == 2


def test_an_hourly_candle_is_fresh_until_the_next_is_due_and_a_gain_makes_no_room(noon, desk, bot, feed):
    desk.limit(max_drawdown=3000)
    bot.decide(lot_size=1, timestamp=(noon - timedelta(hours=2)).isoformat())
    mark(feed, 2050, noon, interval="1h")
    with clock.stopped_at(noon + timedelta(minutes=59)):
        reply = bot.post("/risk/get_constraints")
    assert (reply["room"]["drawdown"], reply["warnings"]) == (3000, [])


@pytest.mark.parametrize(("price", "at_stake"), [(2020, 1000), (1995, 1000), (1985, 1500)])
def test_an_open_trade_counts_once_at_the_worse_of_its_stop_and_its_mark(noon, desk, bot, feed, price, at_stake):
    desk.limit(max_daily_loss=5000, count_open_risk=True)
    bot.decide(**risking(1000), timestamp=(noon - timedelta(hours=2)).isoformat())
    mark(feed, price, noon)
    assert room(bot)["daily_loss"] == 5000 - at_stake


def test_an_executed_trade_is_flagged_by_what_was_open_then(noon, desk, bot):
    desk.limit(max_open_risk_percent=1)
    hours = [(noon - timedelta(hours=number)).isoformat() for number in range(5)]
    bot.trade(0, **risking(700), timestamp=hours[4], closed=hours[2])
    during, after = (bot.decide(**risking(400), executed=True, timestamp=hours[number]) for number in (3, 1))
    assert ([one["actual"] for one in during["breaches"]], after["breaches"]) == ([1.1], [])


@pytest.mark.parametrize(
    ("trade", "notional"),
    [
        ({"symbol": "BTCUSDT", "lot_size": 1, "price": 90_000}, 90_000),
        ({"symbol": "XAUUSD", "lot_size": 0.05, "price": 2000}, 10_000),
        ({"symbol": "MESH6", "lot_size": 2, "price": 6000}, 60_000),
        ({"symbol": "USDJPY", "lot_size": 0.5, "price": 147.3}, 50_000),
        ({"symbol": "EURUSD", "lot_size": 0.5, "price": 1.1}, 55_000),
        ({"symbol": "BTC/USD:BTC", "lot_size": 30, "price": 90_001, "multiplier": 100}, 3000),
    ],
)
def test_notional_is_money_whatever_the_lot(desk, bot, trade, notional):
    desk.limit(max_notional=notional)
    bot.decide(**trade)
    desk.limit(max_notional=1000)
    assert [one["actual"] for one in bot.decide(**trade, expect=422)["violations"]] == [notional]
    assert bot.decide(symbol="DOGEUSDT", market="spot", lot_size=100, price=0.2)["warnings"] == []


def test_fills_and_statements_are_held_to_the_notional(desk, bot, feed):
    desk.limit(max_notional=1000, require_stop=True)
    reply = feed.fills(fill(1, "buy", 30, 50))
    assert "require_stop was not checked: its record does not show whether it had a stop." in reply["warnings"]
    desk.load("symbol,side,quantity,entry_price,exit_price,open_time,close_time,pnl\n" + ROW)
    assert len(bot.listed(breached=True, domain="all")) == 2


ROW = "BTCUSDT,buy,1,90000,90010,2026-02-02 10:00,2026-02-02 11:00,10\n"


def test_a_required_stop_must_be_on_the_losing_side(desk, bot):
    desk.limit(require_stop=True)
    assert bot.refused() == bot.refused(stop=0) == bot.refused(stop=2010) == ["require_stop"]
    assert bot.decide(stop=2010, direction="short")["success"]
    assert [one["limit"] for one in bot.decide(executed=True)["breaches"]] == ["require_stop"]
    desk.limit(require_stop=False)
    assert bot.decide()["success"]
