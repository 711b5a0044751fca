from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from audit import clock


def test_an_outcome_closes_its_trade(bot):
    bot.decide(trade_id="a")
    reply = bot.close(
        "a", 28.5, pnl_r=2.1, exit_reasoning="Target.", lessons="Trail it.", slippage=0.3, hold_duration=87
    )
    assert (reply["trade_id"], reply["status"], reply["pnl"], reply["pnl_r"]) == ("a", "outcome_recorded", 28.5, 2.1)
    [trade] = bot.post("/trade/query_history")["trades"]
    assert (trade["id"], trade["pnl"], trade["hold_duration"], trade["lessons"]) == ("a", 28.5, 87, "Trail it.")
    assert bot.get("/trade/get_active")["trades"] == []


def test_a_trade_has_one_outcome(bot):
    bot.decide(trade_id="a")
    first = bot.close("a", 28.5)
    assert bot.close("a", "28.50") == first | {"duplicate": True}
    bot.close("a", -500, expect=409)
    assert bot.summary()["realized_net"] == {"USD": 28.5}


def test_an_outcome_for_no_trade_is_not_found(bot):
    assert bot.close("nothing", expect=404)["error"]["field"] == "trade_id"


@pytest.mark.parametrize("exit_time", ["2026-03-01T09:59:59Z", "2026-03-01T10:00:00Z"])
def test_the_exit_must_come_after_the_entry(bot, exit_time):
    bot.decide(trade_id="a", timestamp="2026-03-01T10:00:00Z")
    assert bot.close("a", exit_timestamp=exit_time, expect=400)["error"]["field"] == "exit_timestamp"
    assert bot.activity()[0]["status"] == "open"


def test_a_hold_longer_than_the_decision_has_existed_shows_hindsight(noon, desk, bot):
    assert bot.decide(trade_id="late")["sealed"]
    bot.close("late", hold_duration=87)
    assert (desk.trade("late").sealed, desk.trade("late").held) == (False, timedelta(minutes=87))

    bot.decide(trade_id="honest")
    with clock.stopped_at(noon + timedelta(minutes=87)):
        bot.close("honest", hold_duration=87)
    assert desk.trade("honest").sealed


def test_a_timed_decision_closes_after_its_hold(desk, bot):
    bot.decide(trade_id="a", timestamp="2026-02-23T09:00:00Z")
    bot.close("a", hold_duration=87)
    assert desk.trade("a").closed_at == datetime(2026, 2, 23, 10, 27, tzinfo=UTC)


@pytest.mark.parametrize(
    ("entry", "exit_", "r"),
    [
        ({"stop": 98}, {"exit_price": 103, "pnl": 3}, 1.5),
        ({"stop": 104, "direction": "short"}, {"exit_price": 102, "pnl": -20}, -0.5),
        ({"stop": 98}, {"exit_price": 104, "pnl": 30, "fees": 6, "funding": 4}, 1.5),  # 30 net over 20 at risk
        ({"stop": 98}, {"exit_price": 103, "pnl": 3, "pnl_r": 2}, 2),
        ({"stop": 90, "multiplier": 100}, {"exit_price": 100, "pnl": -20, "fees": 20}, -0.4),
        ({"stop": 90}, {"exit_price": 101, "pnl": -15}, None),
        ({"stop": 101}, {"exit_price": 103, "pnl": 3}, None),
        ({}, {"exit_price": 103, "pnl": 3}, None),
    ],
)
def test_r_comes_from_the_initial_stop(desk, bot, entry, exit_, r):
    bot.decide(trade_id="a", price=100, **entry)
    assert bot.close("a", **exit_)["pnl_r"] == r
    assert bool(desk.trade("a").no_r_reason) == (r is None)


@pytest.mark.parametrize(
    "change",
    [{"execution_quality": 2}, {"hold_duration": -1}, {"hold_duration": 1e14}, {"exit_price": -1}, {"pnl": "NaN"}],
)
def test_a_bad_outcome_names_its_field(bot, change):
    bot.decide(trade_id="a")
    assert [bot.close("a", **change, expect=400)["error"]["field"]] == list(change)


def test_what_a_float_leaves_of_zero_is_a_pnl(desk, bot):
    assert desk.trade(bot.trade(0.1 + 0.2 - 0.3)).net_pnl == Decimal("5.5511151231258e-17")
