import json
import random
from datetime import timedelta

import pytest

from memory.models import Trade
from memory.risk.halts import halt
from memory.risk.notes import NoteInput, save_note
from tests.learning.histories import losing_segment, record


def brief(agent, context="London breakout", *, expect=200, key=None, **changes):
    return agent.post("/owm/brief", {"symbol": "XAUUSD", "market_context": context} | changes, expect=expect, key=key)


def ids(trades):
    return [trade["trade_id"] for trade in trades]


def size(reply):
    return len(json.dumps(reply, ensure_ascii=False))


def note(desk, statement, kind="constraint"):
    save_note(note=NoteInput(statement=statement, fact_type=kind), **desk.by_owner)


def methodology(assistant, name, description="A London breakout with volume."):
    assistant.post("/methodology/save", {"name": name, "description": description})


def test_the_base_rate_leads_and_the_nearest_losses_stand_beside_the_nearest_wins(noon, bot):
    for number in range(4):
        bot.remember(20, pnl_r=2, trade_id=f"win{number}")
    for number in range(6):
        bot.remember(-10, pnl_r=-1, trade_id=f"loss{number}", reflection="Entered before the retest.")
    bot.remember(900, pnl_r=90, trade_id="unlike", market_context="quiet Asian range")
    reply = brief(bot)
    base = reply["base_rate"]
    assert (base["n"], base["wins"], base["losses"], base["mean_r"], base["wilson"]) == (
        10,
        4,
        6,
        0.2,
        [0.1682, 0.6873],
    )
    assert ids(reply["nearest_wins"]) == ["win3", "win2", "win1"]
    assert ids(reply["nearest_losses"]) == ["loss5", "loss4", "loss3"]
    assert reply["nearest_losses"][0]["lesson"] == "Entered before the retest."
    assert (reply["scored"], reply["left_out"], reply["warnings"]) == (11, [], [])


def test_it_gives_the_room_the_halt_and_the_tilt(noon, desk, bot):
    desk.limit(max_daily_loss=100)
    hour = timedelta(hours=1)
    bot.trade(-30, trade_id="lost", timestamp=(noon - 2 * hour).isoformat(), closed=(noon - hour).isoformat())
    bot.decide(trade_id="again", timestamp=(noon - hour + timedelta(minutes=5)).isoformat())
    reply = brief(bot)
    assert (reply["room"]["daily_loss"], reply["halts"], reply["status"]) == (70, [], "active")
    assert reply["state"]["tilt"] == ["again was entered 5 min after the loss of lost."]
    halt(agent="", reason="The feed is stale.", **desk.by_owner)
    reply = brief(bot)
    assert "The feed is stale." in reply["halts"][0]
    assert (reply["state"]["recommended_action"], reply["state"]["reasons"]) == ("stop_trading", ["Trading is halted."])


def test_a_decision_that_cites_it_gets_only_the_methodologies_that_it_showed(noon, bot, assistant):
    for number in range(40):
        methodology(assistant, f"Plan {number}", "A London breakout with volume. " * 9)
    reply = brief(bot)
    shown = [one["name"] for one in reply["methodologies"]]
    assert 0 < len(shown) < 40
    assert f"{40 - len(shown)} methodologies" in reply["left_out"][-1]
    bot.decide(recall_ids=[reply["recall_id"]])
    assert [one["name"] for one in Trade.objects.current().get().frameworks] == shown


def test_binding_notes_push_the_examples_out_and_are_never_shortened(noon, desk, bot):
    for number in range(6):
        bot.remember(10 - 20 * (number % 2), reflection="A long lesson. " * 40)
    rules = [f"Rule {number}: " + "stay out of the news " * 20 + "now." for number in range(3)]
    for rule in rules:
        note(desk, rule)
    reply = brief(bot)
    assert [one["statement"] for one in reply["notes"]] == rules
    assert size(reply) < 3000
    assert len(reply["nearest_wins"]) == len(reply["nearest_losses"]) < 3


def test_binding_notes_that_do_not_fit_are_counted_in_the_first_warning(noon, desk, bot):
    for number in range(30):
        note(desk, f"Rule {number}: " + "stay out of the news " * 10)
    reply = brief(bot, misspelt=1)
    assert 0 < len(reply["notes"]) < 30
    assert reply["warnings"][0].startswith(f"{30 - len(reply['notes'])} binding notes did not fit.")
    assert len(brief(bot, max_characters=20_000)["notes"]) == 30


@pytest.mark.parametrize("seed", range(3))
def test_it_stays_under_3000_characters_whatever_people_wrote(noon, desk, bot, assistant, seed):
    draw = random.Random(seed)

    def text():
        return 'London "breakout"\n' * draw.choice([1, 10, 50])

    for number in range(8):
        named = f"{number}" + "x" * draw.choice([1, 60])
        bot.remember(draw.choice([-5, 5]), trade_id=named, market_context=text(), reflection=text())
        note(desk, f"{number} {text()}", draw.choice(["constraint", "fact"]))
        methodology(assistant, named, text())
        plan = {"trigger_type": "news", "trigger_condition": text(), "planned_action": text(), "reasoning": text()}
        bot.post("/owm/plan", plan)
    halt(agent="", reason=text(), **desk.by_owner)
    reply = brief(bot)
    assert size(reply) < 3000
    assert reply["halts"]
    assert f"{8 - len(reply['notes'])} note" in reply["left_out"][-1]


def test_a_pattern_is_shown_only_for_a_trade_in_its_segment(bot):
    record(bot, losing_segment(strategy="Fade"))
    (pattern,) = brief(bot, strategy_name="fade")["patterns"]
    assert pattern["finding"].startswith("Fade trades won")
    assert "Fade trades won" not in str(brief(bot, strategy_name="Other")["patterns"])
    unstated = brief(bot)
    assert unstated["patterns"] == []
    assert "that may apply. Send strategy_name." in unstated["left_out"][-1]


def test_plans_that_the_market_rules_out_are_not_shown(noon, bot):
    def plan(condition):
        sent = {"trigger_type": "level", "trigger_condition": condition, "planned_action": "Wait.", "reasoning": "-"}
        return bot.post("/owm/plan", sent | {"symbol": "XAUUSD"})["plan_id"]

    unknown, met = plan({"rsi_14_below": 30}), plan({"price_above": 5200})
    plan({"price_below": 5000})
    shown = brief(bot, price=5210)["plans"]
    assert [(one["plan_id"], one["triggered"], "unchecked" in one) for one in shown] == [
        (met, True, False),
        (unknown, False, True),
    ]


def test_a_repeat_has_the_first_memories_and_a_recall_cannot_share_its_key(noon, bot):
    bot.remember(trade_id="first")
    first = brief(bot, key="k")
    bot.remember(trade_id="second")
    again = brief(bot, key="k")
    assert again == first | {"duplicate": True}
    bot.post("/owm/recall", {"symbol": "XAUUSD", "market_context": "London breakout"}, key="k", expect=409)


def test_it_names_its_method_and_warns_of_hindsight(noon, bot, browse):
    bot.remember(-5, trade_id="chase", reflection="I chased it.")
    reply = brief(bot, "chasing", search_in=["lessons"])
    assert (reply["method"], reply["base_rate"]["n"], "no edge" in reply["warnings"][0]) == ("words", 1, True)
    page = browse.get("/learned/recall/", {"market_context": "chasing", "search_in": "lessons tags"})
    assert "won 0 of 1 trade" in page.content.decode()


def test_the_reason_to_stop_is_the_one_that_holds(noon, desk, bot):
    def reasons():
        in_the_brief = brief(bot)["state"]["reasons"]
        assert bot.get("/owm/state")["reasons"] == in_the_brief
        return in_the_brief

    desk.configure(starting_balance=10_000)
    desk.limit(max_daily_loss=500, max_drawdown=100)
    bot.remember(-100, timestamp=(noon - timedelta(days=9)).isoformat())
    assert reasons() == ["The drawdown has reached its limit."]
    halt(agent="", reason="The feed is stale.", **desk.by_owner)
    assert reasons() == ["Trading is halted.", "The drawdown has reached its limit."]


def test_a_note_that_is_too_long_does_not_hide_the_next(noon, desk, bot):
    note(desk, "Keep to the plan. " * 170, "standing_instruction")
    note(desk, "Never trade around the Fed.")
    reply = brief(bot)
    assert [one["statement"] for one in reply["notes"]] == ["Never trade around the Fed."]
    assert reply["warnings"][0].startswith("1 binding note did not fit.")
    assert desk.entries()[-1].body["notes"] == [reply["notes"][0]["note_id"]]


def test_it_warns_of_a_figure_that_is_not_about_what_was_meant(noon, desk, bot):
    desk.limit(symbol="XAUUSD", max_daily_loss=100)
    bot.remember(-100)
    assert (brief(bot)["status"], brief(bot)["warnings"]) == ("stopped", [])
    anywhere = brief(bot, symbol=None)
    assert (anywhere["status"], anywhere["room"]["daily_loss"]) == ("active", None)
    assert anywhere["warnings"][0].endswith("Send symbol.")
    assert "no word to compare" in brief(bot, "the XAUUSD")["warnings"][0]
    assert "real time" in brief(bot, run="a")["warnings"][0]
    assert "real time" in bot.get("/owm/state", run="a")["warnings"][0]
    assert brief(bot, run="a", at="2026-03-01")["warnings"] == []


def test_a_plans_action_keeps_its_values_as_json(noon, bot):
    action = {"order": "sell", "hedge": {"on": True, "size": None}}
    bot.post(
        "/owm/plan", {"trigger_type": "news", "trigger_condition": "CPI", "planned_action": action, "reasoning": "-"}
    )
    shown = brief(bot)["plans"][0]["action"]
    assert "order sell" in shown
    assert 'hedge {"on": true, "size": null}' in shown


def test_a_note_on_gold_binds_a_trade_in_xauusd(noon, desk, bot):
    save_note(
        note=NoteInput(statement="No gold on Fridays.", fact_type="constraint", tickers=["gold"]), **desk.by_owner
    )
    assert [len(brief(bot, symbol=symbol)["notes"]) for symbol in ("XAUUSD", "EURUSD")] == [1, 0]
