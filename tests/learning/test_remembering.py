from datetime import timedelta

import pytest

from audit import clock
from tests.learning.test_plans import plan
from tests.support import OMIT, text_of


def test_a_remembered_trade_shows_in_all_five_memories_at_once(desk, bot):
    desk.configure(starting_balance=1000)
    waiting = plan(bot, {"price_below": 1995, "regime": "ranging"})
    reply = bot.remember(-100, exit_price=1990, context_regime="Range", reflection="Too early.", trade_id="one")
    assert [one["plan_id"] for one in reply["plans"]["triggered"]] == [waiting["plan_id"]]
    assert bot.recall()["memories"][0]["reflection"] == "Too early."
    assert [one["proposition"].partition(" won")[0] for one in bot.get("/owm/semantic")["knowledge"]] == [
        "Swing on XAUUSD",
        "Swing on XAUUSD in the London session",
        "Swing on XAUUSD in a ranging regime",
    ]
    assert bot.get("/owm/behavioral")["behaviors"][0]["sample_size"] == 1
    state = bot.get("/owm/state")
    assert (state["consecutive_losses"], state["drawdown_pct"], state["current_equity"]) == (1, 0.1, 900)
    assert bot.shown("trade_id", "status", "net_pnl") == [("one", "closed", -100)]
    assert bot.get("/trade/get_active")["trades"] == []


def test_it_is_hindsight_and_without_an_entry_time_has_no_hold_and_no_score(bot, browse):
    bot.remember(trade_id="one", confidence=0.9)
    (item,) = bot.activity()
    assert (item["sealed"], item["outcome"]["state"]) == (False, "not_scored")
    assert bot.post("/trade/query_history")["trades"][0]["hold_duration"] is None
    assert "Time not recorded" in text_of(browse.get("/trades/default/one/"))


@pytest.mark.parametrize(
    ("entry", "timestamp", "exit", "expected"),
    [(8, None, 9, (8, 9)), (8, 9, None, (8, 9)), (None, 8, 9, (8, 9)), (8, 8, None, (8, 12)), (None, 9, None, (9, 9))],
)
def test_timestamp_is_whichever_time_is_missing(noon, desk, bot, entry, timestamp, exit, expected):
    hours = {"entry_timestamp": entry, "timestamp": timestamp, "exit_timestamp": exit}
    bot.remember(trade_id="one", **{name: hour and f"2026-03-18T{hour:02}:00:00" for name, hour in hours.items()})
    assert (desk.trade("one").opened_at.hour, desk.trade("one").closed_at.hour) == expected


def test_a_retry_gets_the_first_reply_and_other_content_is_a_conflict(noon, desk, bot):
    first, keyed, size = bot.remember(trade_id="one"), bot.remember(key="k"), desk.size
    with clock.stopped_at(noon + timedelta(hours=1)):
        assert bot.remember(trade_id="one") == first | {"duplicate": True}
        assert bot.remember(key="k") == keyed | {"duplicate": True}
        bot.remember(11, trade_id="one", expect=409)
    assert desk.size == size


def test_the_id_of_an_open_decision_closes_it_and_its_own_entry_stands(desk, bot):
    trade_id = bot.decide(confidence=0.6)["trade_id"]
    bot.remember(trade_id=trade_id, direction="short", expect=409)
    bot.remember(trade_id=trade_id, confidence=1, reflection="Patient.")
    trade = desk.trade(trade_id)
    assert (trade.status, trade.strategy, float(trade.confidence), trade.sealed) == ("closed", "Breakout", 0.6, True)
    assert (trade.lessons, bot.recalled()) == ("Patient.", [trade_id])


def test_a_limit_flags_it_and_cannot_refuse_it(desk, bot):
    desk.limit(max_lot_size=0.1, max_daily_loss=50)
    reply = bot.remember(-60, lot_size=1)
    assert [one["limit"] for one in reply["breaches"]] == ["max_lot_size", "max_daily_loss"]
    assert bot.refused() == ["max_daily_loss"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("timestamp", "yesterday"),
        ("confidence", 7),
        ("pnl", "NaN"),
        ("lot_size", -1),
        ("direction", "up"),
        ("strategy_name", OMIT),
        ("trade_id", "fill:1"),
        ("exit_timestamp", "2026-01-01T00:00:00Z"),
    ],
)
def test_bad_input_names_its_field_and_stores_nothing(desk, bot, field, value):
    size = desk.size
    reply = bot.remember(expect=400, **{"entry_timestamp": "2026-01-02T00:00:00Z", field: value})
    assert (reply["error"]["field"], desk.size) == (field, size)
