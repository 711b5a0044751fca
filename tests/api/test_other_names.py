"""A stop, a size or a price under another name still meets the limits."""

import pytest

from memory.journal.requests import Decision, Remembrance
from tests.support import OMIT, decision

# 1 lot of gold with a stop 10 away risks 1,000, and 1% of the equity is 100.
RISKY = {"lot_size": 1, "multiplier": 100}
OVER = ["risk_per_trade_percent"]


@pytest.fixture
def limited(desk):
    desk.configure(starting_balance=10_000)
    desk.limit(risk_per_trade_percent=1)


def limits_in(reply):
    return [one["limit"] for one in reply["violations"]]


def test_a_stop_meets_the_risk_limit_under_each_name(limited, bot):
    for name in ("stop_loss", "stopLoss", "SL", "stop_price", "Stop"):
        assert bot.refused(**RISKY, **{name: 1990}) == OVER
        assert bot.refused(**RISKY, context={name: "1990"}) == OVER
    assert bot.refused(**RISKY, context={"stop": 1990}) == OVER
    assert bot.refused(**RISKY, stop=0, sl=1990) == OVER


def test_it_does_at_each_door(limited, desk, bot, assistant):
    risky = decision(**RISKY, stop_loss=1990, op="record_decision")
    assert limits_in(bot.post("/trade/record_batch", {"records": [risky]})["results"][0]) == OVER
    hook = desk.agent("alerts", "hook")
    assert limits_in(hook.post(f"/hooks/{hook.token}", risky, expect=422)) == OVER
    assert limits_in(assistant.preview(expect=422, price=2000, sl=1000)) == OVER
    bot.remember(trade_id="r", lots=1, stop_loss=1990)
    assert desk.trade("r").broken_rules == OVER
    asked = {"symbol": "XAUUSD", "direction": "long", "strategy": "S", "confidence": 0.5}
    assert limits_in(bot.post("/risk/check_trade", asked | {"qty": 1, "entry_price": 2000, "sl": 1990})) == OVER
    assert limits_in(bot.post("/risk/check_trade", decision(**RISKY, context={"stop_loss": 1990}))) == OVER


def test_what_was_read_is_recorded_and_said(desk, bot):
    reply = bot.decide(price=OMIT, entry_price=2001, lot_size=OMIT, size=2, sl=1990, take_profit=2050, trade_id="a")
    trade = desk.trade("a")
    assert (trade.entry_price, trade.quantity, trade.stop, trade.target) == (2001, 2, 1990, 2050)
    assert reply["warnings"][0] == "'sl' was read as stop."


def test_two_that_disagree_are_an_error_that_names_both(desk, bot):
    size = desk.size
    assert "'stop' is '1990' and 'sl' is '1980'" in bot.decide(expect=400, stop=1990, sl=1980)["detail"]
    detail = bot.decide(expect=400, sl=1990, context={"stop_loss": 1980})["detail"]
    assert "'sl' is '1990' and 'market_context.stop_loss' is '1980'" in detail
    bot.remember(expect=400, stop=1990, sl=1980)
    assert desk.size == size
    assert bot.decide(stop=1990, sl="1990.0")["warnings"] == []


def test_junk_under_another_name_only_warns(desk, bot):
    for number, junk in enumerate(["below the low", -0.1, True, {"price": 1}, [1], ""]):
        assert "'stop_loss' was not read as stop" in bot.decide(trade_id=str(number), stop_loss=junk)["warnings"][0]
        assert desk.trade(str(number)).stop is None
    assert "The first was used" in bot.decide(lot_size=0.1, quantity=10_000)["warnings"][0]


def test_a_request_from_before_other_names_were_read_is_still_a_repeat(bot, monkeypatch):
    def send():
        record = decision(op="record_decision", context={"stop": 1990})
        return [
            bot.decide(trade_id="a", stop_loss=1990, tp=2050)["duplicate"],
            bot.decide(trade_id="b", stop=1990, sl=1980)["duplicate"],
            bot.decide(key="c", stop=0, sl=1980)["duplicate"],
            bot.remember(trade_id="d", sl=1990, qty=1)["duplicate"],
            bot.post("/trade/record_batch", {"records": [record]}, key="e")["duplicate"],
        ]

    with monkeypatch.context() as before:
        before.setattr(Decision, "other_names", ())
        before.setattr(Remembrance, "other_names", ())
        assert send() == [False] * 5
    assert send() == [True] * 5
