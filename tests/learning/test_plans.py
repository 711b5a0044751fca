import json
from datetime import timedelta

import pytest

from audit import clock
from memory.facts.actor import Right
from memory.facts.writing import writing
from memory.importers.legacy.memories import carry_plan
from tests.support import text_of


def plan(agent, condition, *, expect=200, **changes):
    body = {"trigger_type": "market", "trigger_condition": condition, "planned_action": {"action": "enter"}}
    return agent.post("/owm/plan", body | {"reasoning": "A level."} | changes, expect=expect)


def triggered(agent, **market):
    return [one["plan_id"] for one in agent.get("/owm/plans", **market)["triggered"]]


def test_a_plan_triggers_only_when_all_of_it_is_known_to_hold(bot):
    condition = {"symbol": "XAUUSD", "price_above": 5200, "atr_d1_min": 40, "regime": "trending", "session": ["NY"]}
    made = [plan(bot, condition)["plan_id"]]
    market = {"symbol": "xauusd.std", "price": 5201, "atr_d1": 40, "regime": "Trending Up", "session": "New York"}
    assert triggered(bot, **market) == made
    for name, value in {
        "symbol": "EURUSD",
        "price": 5200,
        "atr_d1": 39,
        "regime": "ranging",
        "session": "asia",
    }.items():
        assert triggered(bot, **market | {name: value}) == []
        assert triggered(bot, **market | {name: ""}) == []


def test_other_spellings_of_a_threshold(bot):
    made = [plan(bot, '{"price": {">=": 10, "below": "20"}, "atr_max": 3}')["plan_id"]]
    assert [triggered(bot, price=price, atr_d1=3) for price in (9, 10, 20)] == [[], made, []]


@pytest.mark.parametrize(
    "condition",
    [
        {},
        {"symbol": "XAUUSD"},
        {"rsi": 70, "regime": "ranging"},
        {"price": 5},
        {"price_above": "high"},
        {"price": {}},
        {"regime": []},
        {"indicators": {}, "regime": "ranging"},
        {"rsi_14": {"near": 30}},
    ],
)
def test_a_condition_that_cannot_be_evaluated_never_triggers(bot, browse, condition):
    assert "can never be met" in plan(bot, condition)["warnings"][0]
    assert triggered(bot, symbol="XAUUSD", price=5, regime="ranging", atr_d1=1, session="london") == []
    assert "It can never trigger" in text_of(browse.get("/notes/"))


def test_exit_conditions_risk_parameters_and_priority(bot):
    plan(bot, {"price_above": 10}, priority=0.2)
    plan(bot, {"price_above": 10}, priority=0.9, exit_condition={"price_below": 8}, risk_parameters={"lot_size": 0.1})
    first, second = bot.get("/owm/plans", price=7)["pending"]
    assert (first["exit_triggered"], first["risk_parameters"], second["exit_triggered"]) == (
        True,
        {"lot_size": 0.1},
        False,
    )
    assert first["checks"] == [{"condition": "price is above 10", "met": False, "why": "it is 7"}]


def test_a_plan_ends_or_expires_and_stays_on_the_page(noon, bot, browse):
    brief, ended = (plan(bot, {"regime": "ranging"}, expiry_days=days)["plan_id"] for days in (1, 9))
    assert "Active plansAdd a plan Any symbol market If regime is ranging, then action: enter." in text_of(
        browse.get("/notes/")
    )
    for duplicate in (False, True):
        assert bot.post("/owm/end_plan", {"plan_id": ended, "reason": "Done"})["duplicate"] is duplicate
    assert (triggered(bot, regime="ranging"), triggered(bot, regime="ranging", mode="paper")) == ([brief], [])
    with clock.stopped_at(noon + timedelta(days=1)):
        assert bot.get("/owm/plans", regime="ranging")["active_count"] == 0
        assert "2 ended or expired" in text_of(browse.get("/notes/plans/"))


def test_bad_plans_are_refused(bot):
    for condition in ("{not json", "[1]", '{"a": NaN}'):
        assert plan(bot, condition, expect=400)["error"]["field"] == "trigger_condition"
    plan(bot, {"symbol": 5}, expect=400)
    plan(bot, {}, expiry_days=1e9, expect=400)
    bot.post("/owm/end_plan", {"plan_id": "none"}, expect=404)


def test_another_symbols_atr_meets_no_plan_and_a_trend_in_words_does(bot):
    plan = {"trigger_type": "market_condition", "planned_action": {"type": "review"}, "reasoning": "Why."}
    bot.post("/owm/plan", plan | {"trigger_condition": {"symbol": "XAUUSD", "atr_d1_min": 40}})
    assert bot.get("/owm/plans", atr_d1=900)["triggered"] == []
    bot.post("/owm/plan", plan | {"trigger_condition": {"regime": "trending_up"}})
    assert len(bot.remember(market_context="trending up")["plans"]["triggered"]) == 1
    assert "names no symbol" in bot.post("/owm/plan", plan | {"trigger_condition": {"price_above": 1}})["warnings"][0]


def test_a_plan_on_an_indicator_triggers_only_on_its_own_symbols_number(bot):
    spellings = [{"rsi_14_below": 30}, {"rsi_14": {"<": 30}}, {"indicators": {"RSI_14": {"min": 0, "below": 30}}}]
    replies = [plan(bot, condition, symbol="XAUUSD") for condition in spellings]
    assert "unless a check gives 'rsi_14'" in replies[0]["warnings"][0]

    def at(rsi, symbol="XAUUSD"):
        return triggered(bot, symbol=symbol, indicators=json.dumps({"rsi_14": rsi}))

    assert at(29.9) == at(0) == [reply["plan_id"] for reply in replies]
    assert at(30) == at(None) == at("low") == at(True) == at(29, symbol="") == []
    first = bot.get("/owm/plans", symbol="XAUUSD", indicators='{"rsi_7": 5}')["pending"][0]
    assert (first["missing_indicators"], first["checks"][0]["why"]) == (["rsi_14"], "no rsi_14 was given")
    query = {"symbol": "XAUUSD", "market_context": "dip", "memory_types": ["prospective"]}
    assert len(bot.post("/owm/recall", query | {"indicators": {"rsi_14": 28.5}})["plans"]["triggered"]) == 3


def test_an_earlier_plan_that_names_an_indicator_still_never_triggers(desk, bot):
    row = {"id": "old", "trigger_type": "market", "trigger_condition": '{"rsi_below": 30}', "planned_action": "{}"}
    with writing(desk.account, desk.by_owner["actor"], Right.PLAN) as writer:
        carry_plan(writer, row)
    assert [one["plan_id"] for one in bot.get("/owm/plans", indicators='{"rsi": 5}')["pending"]] == ["old"]


def test_a_plan_in_plain_words_is_kept_and_shown_and_never_triggers(bot, browse):
    words = "gold breaks <b>5200</b>"
    assert "plain words" in plan(bot, words, planned_action="go long")["warnings"][0]
    plan(bot, {"price_above": 1, "in_words": "the Fed is done"})
    first, second = bot.get("/owm/plans", price=6000)["pending"]
    assert (first["trigger_condition"], first["in_words"], second["in_words"]) == ({"in_words": words}, True, True)
    assert f"If {words}, then go long. This plan is in plain words" in text_of(browse.get("/notes/"))
    plan(bot, " ", expect=400)


def test_a_plan_on_an_indicator_of_no_symbol_says_so(bot):
    plan = {"trigger_type": "dip", "trigger_condition": {"rsi_14_below": 30}, "planned_action": "buy", "reasoning": "x"}
    caution = "The plan names no symbol, so the indicators of any symbol can meet it."
    assert caution in bot.post("/owm/plan", plan)["warnings"]
    assert caution not in bot.post("/owm/plan", plan | {"symbol": "XAUUSD"})["warnings"]
