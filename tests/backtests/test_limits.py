"""A run's limits and cuts go by its own trades and its own clock."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from tests.support import decision, movement, outcome

MARCH = datetime(2025, 3, 3, tzinfo=UTC)
PROPOSAL = {"symbol": "XAUUSD", "direction": "long", "lot_size": 1, "strategy": "Breakout", "confidence": 0.7}


def hour(number):
    return (MARCH + timedelta(hours=number)).isoformat()


def entry(run, at, **changes):
    return {"mode": "backtest", "run": run, "timestamp": hour(at)} | changes


def play(bot, run, *results, start=0, every=2):
    """Trades that are each held for an hour."""
    for number, pnl in enumerate(results):
        at = start + every * number
        bot.trade(pnl, closed=hour(at + 1), **entry(run, at))


def constraints(bot, run, at):
    return bot.post("/risk/get_constraints", {"run": run, "at": hour(at)})


def test_the_days_loss_is_that_of_the_runs_day_so_far(noon, desk, bot):
    desk.limit(max_daily_loss=100)
    play(bot, "a", -60, -40, start=2)
    assert bot.refused(**entry("a", 6)) == ["max_daily_loss"]
    assert [constraints(bot, "a", at)["room"]["daily_loss"] for at in (2, 3, 5, 24)] == [100, 40, 0, 100]
    assert not bot.post("/risk/check_trade", PROPOSAL | {"run": "a", "at": hour(6)})["approved"]
    assert bot.get("/owm/state", run="a", at=hour(6))["recommended_action"] == "stop_trading"
    for free in (entry("a", 4), entry("a", 24), entry("b", 6), {"mode": "backtest", "timestamp": hour(6)}, {}):
        bot.decide(**free)


def test_a_runs_loss_today_holds_up_no_other_backtest(noon, desk, bot):
    desk.limit(max_daily_loss=100)
    bot.trade(-100, mode="backtest", run="a")
    assert bot.refused(mode="backtest", run="a") == ["max_daily_loss"]
    bot.decide(mode="backtest", run="b")
    assert bot.close(bot.decide(mode="backtest")["trade_id"], -1)["breaches"] == []


def test_a_trade_that_closes_later_is_open_and_at_risk(noon, desk, bot):
    desk.configure(starting_balance=1000)
    desk.limit(max_open_trades=1, max_open_risk_percent=5)
    sized = {"lot_size": 1, "multiplier": 1, "stop": 1970}
    bot.trade(-30, trade_id="held", closed=hour(10), **entry("a", 2, **sized))
    assert bot.refused(**entry("a", 5, **sized)) == ["max_open_trades", "max_open_risk_percent"]
    assert [constraints(bot, "a", at)["room"]["open_risk"] for at in (1, 5, 10)] == [50, 20, 48.5]
    state = bot.post("/state/load", {"run": "a", "at": hour(5)})
    assert [one["trade_id"] for one in state["active_positions"]] == ["held"]
    assert state["performance"]["total_trades"] == 0
    for free in (entry("a", 10), entry("a", 1), entry("b", 5)):
        bot.decide(**free, **sized)


def test_trades_in_a_session_are_counted_up_to_the_decision(noon, desk, bot):
    desk.limit(session_constraints={"london": {"max_trades_per_session": 1}})
    play(bot, "a", 5, start=9)
    assert bot.refused(**entry("a", 11)) == ["session_constraints.london.max_trades_per_session"]
    for free in (entry("a", 8), entry("a", 33), entry("b", 11)):
        bot.decide(**free)


def test_drawdown_and_equity_are_those_of_the_run_at_that_time(noon, desk, bot, feed):
    desk.configure(starting_balance=1000)
    desk.limit(max_drawdown=300)
    feed.cash(movement("d", 5000, 0, "deposit", mode="backtest", time=hour(-5), symbol=None))
    play(bot, "other", 700, start=-2)
    play(bot, "a", 200, -60, -240, every=24 * 100)
    asked = [bot.get("/owm/state", run="a", at=day) for day in ("2025-03-31", "2025-06-30", "2025-11-30")]
    assert [(one["current_equity"], one["drawdown_pct"]) for one in asked] == [(1200, 0), (1140, 0.05), (900, 0.25)]
    assert [constraints(bot, "a", 24 * day)["room"]["drawdown"] for day in (1, 101, 201)] == [300, 240, 0]
    assert bot.refused(**entry("a", 24 * 201)) == ["max_drawdown"]
    bot.decide(**entry("b", 24 * 201))


def test_a_streak_cuts_the_run_for_a_week_of_its_own_time(noon, desk, bot):
    desk.limit(max_lot_size=2)
    play(bot, "a", -1, -1, -1, -1)
    week = 7 + 24 * 7
    assert [constraints(bot, "a", at)["max_lot_size"] for at in (6, 7, week - 1, week)] == [2, 1, 1, 2]
    (cut,) = constraints(bot, "a", 8)["adjustments"]
    assert (cut["reason"], cut["in_force"], cut["new_value"]) == ("4 losses in a row.", True, 1)
    assert bot.refused(**entry("a", 8, lot_size=2)) == ["max_lot_size"]
    for free in (entry("b", 8), {"mode": "backtest"}, {}):
        bot.decide(**free, lot_size=2)
    assert "adjustment.made" not in {one.kind for one in desk.entries()}


def test_a_batch_is_cut_by_its_own_earlier_records(noon, desk, bot):
    desk.limit(max_lot_size=2)
    records = []
    for number in range(5):
        records += [
            decision(op="record_decision", trade_id=f"t{number}", lot_size=2, **entry("a", 2 * number)),
            outcome(f"t{number}", -1, op="record_outcome", exit_timestamp=hour(2 * number + 1)),
        ]
    results = bot.post("/trade/record_batch", {"records": records[:-1]})["results"]
    assert [one["status"] for one in results[::2]] == ["recorded"] * 4 + ["refused"]


@pytest.mark.parametrize("results", [[-1] * 8 + [1, 0, -1, 1], [100, -110, -110, 30, 60, 50, 40, -1100, 600]])
def test_a_run_is_cut_as_paper_trading_is(noon, desk, bot, results):
    desk.configure(starting_balance=Decimal(1000))
    desk.limit(max_lot_size=4)
    on_paper, in_run = [], []
    for number, pnl in enumerate(results):
        bot.trade(pnl, mode="paper", timestamp=hour(2 * number), closed=hour(2 * number + 1))
        play(bot, "a", pnl, start=2 * number)
        on_paper.append(bot.post("/risk/get_constraints", {"mode": "paper"})["max_lot_size"])
        in_run.append(constraints(bot, "a", 2 * number + 1)["max_lot_size"])
    assert in_run == on_paper
    assert set(in_run) == {4, 2, 1}


def test_a_check_says_when_it_is_not_on_a_runs_clock(noon, bot):
    assert "at was ignored" in bot.post("/risk/check_trade", PROPOSAL | {"at": hour(1)})["warnings"][0]
    assert "no at" in bot.post("/risk/check_trade", PROPOSAL | {"run": "a"})["warnings"][0]
    assert bot.post("/risk/check_trade", PROPOSAL | {"run": ["a"]}, expect=400)["error"]["field"] == "run"
