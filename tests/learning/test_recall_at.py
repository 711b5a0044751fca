"""A recall at a past moment must not know what was written afterwards."""

from datetime import timedelta

import pytest

from audit import clock
from tests.support import START, text_of

PLAN = {"trigger_type": "t", "trigger_condition": {"symbol": "XAUUSD"}, "planned_action": "{}", "reasoning": ""}


@pytest.fixture
def history(noon, desk, bot, assistant):
    """One of each before noon, and more on the next day. Yields the id of the first plan."""
    desk.limit(max_lot_size=5)
    assistant.post("/notes/save", {"statement": "Gold gaps."})
    assistant.post("/methodology/save", {"name": "Breakout", "description": "As it was."})
    plan_id = bot.post("/owm/plan", PLAN)["plan_id"]
    with clock.stopped_at(noon + timedelta(days=1)):
        desk.limit(max_lot_size=2)
        assistant.post("/notes/save", {"statement": "The March high failed.", "fact_type": "constraint"})
        assistant.post("/methodology/save", {"name": "Breakout", "description": "With hindsight."})
        bot.post("/owm/end_plan", {"plan_id": plan_id, "reason": "It is over."})
        bot.trade(4, trade_id="imported", closed=START.isoformat())
        bot.trade(5, trade_id="later")
        yield plan_id


@pytest.mark.parametrize("field", ["at", "as_of"])
def test_notes_methodologies_plans_and_limits_are_those_of_that_time(noon, history, bot, field):
    reply = bot.recall("breakout", role="trader", memory_types=["episodic", "prospective"], **{field: noon.isoformat()})
    assert [one["statement"] for one in reply["notes"]] == ["Gold gaps."]
    assert [one["description"] for one in reply["methodologies"]] == ["As it was."]
    assert history in str(reply["plans"])
    assert [item.rpartition(" ")[2] for item in reply["precedence"][2]["items"]] == ["5"]
    assert [one["memory_id"] for one in reply["memories"]] == (["imported"] if field == "at" else [])


def test_the_reply_and_the_page_say_what_was_left_out(noon, history, bot, browse):
    said = bot.recall(at=noon.isoformat(), role="trader", memory_types=["prospective"])["left_out"]
    assert said == [
        "Left out: 1 trade that closed later.",
        *(
            f"Left out: what was written or changed later in 1 {name}."
            for name in ("note", "methodology", "plan", "set of limits")
        ),
    ]
    assert bot.recall()["left_out"] == bot.recall(at="2026-03-19")["left_out"] == []
    shown = text_of(browse.get("/learned/recall/", {"symbol": "XAUUSD", "at": "2026-03-18"}))
    assert "later in 1 note" in shown
    assert "The March high failed." not in shown


def test_before_the_account_existed_there_are_trades_and_no_rules(history, bot):
    reply = bot.recall("breakout", at="2026-03-01", role="trader")
    assert (reply["scored"], reply["notes"], reply["methodologies"], reply["precedence"][2]["items"]) == (1, [], [], [])
