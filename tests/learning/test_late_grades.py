"""A decision that came with its result, or after it, shows no process."""

from datetime import timedelta

import pytest

from audit import clock
from memory.facts.actor import Right
from memory.facts.base import fact_of
from memory.facts.writing import writing
from memory.learning.calibration import calibrations
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from tests.support import START, decision, fill, outcome, text_of

LATE = "it was told after its close, so its process is not on record"


def reflection(agent):
    return agent.get("/trade/get_reflection", trade_id="a")


@pytest.mark.parametrize(
    ("entered", "decision_sent", "exit_given", "outcome_sent", "grade"),
    [
        (0, 0, 30, 30, "A"),
        (0, 0, 30, 900, "A"),  # only the outcome is late
        (0, 0, 0.2, 0.2, "A"),  # a scalp
        (0, 10, 30, 900, "B"),  # hindsight, while the trade was open
        (0, 900, 30, 900, None),
        (0, 900, None, 900, None),  # with no time of its own, the outcome closes it at once
        (0, 0.5, 0.2, 0.5, None),  # within a minute of the entry, and still after the exit
    ],
)
def test_a_decision_is_graded_only_if_it_came_before_the_close(
    noon, bot, entered, decision_sent, exit_given, outcome_sent, grade
):
    def after(minutes):
        return noon + timedelta(minutes=minutes)

    with clock.stopped_at(after(decision_sent)):
        bot.decide(trade_id="a", stop=1990, timestamp=after(entered).isoformat())
    with clock.stopped_at(after(outcome_sent)):
        bot.close("a", exit_timestamp=exit_given and after(exit_given).isoformat())
    shown = reflection(bot)
    assert (shown["grade"], shown["no_grade_reason"]) == (grade, None if grade else LATE)


def test_a_holding_time_can_show_that_an_untimed_decision_was_late(bot):
    bot.decide(trade_id="a", stop=1990)
    bot.close("a", hold_duration=90)
    assert reflection(bot)["grade"] is None


@pytest.mark.parametrize("times", [{}, {"timestamp": START.isoformat()}])
def test_a_decision_in_one_batch_with_its_outcome_has_no_grade(bot, times):
    records = [
        {"op": "record_decision"} | decision(trade_id="a", stop=1990, **times),
        {"op": "record_outcome"} | outcome("a"),
    ]
    bot.post("/trade/record_batch", {"records": records})
    assert reflection(bot)["no_grade_reason"] == LATE


def test_remembering_the_close_of_a_late_decision_earns_no_grade(bot):
    bot.decide(trade_id="a", stop=1990, timestamp=START.isoformat())
    bot.remember(trade_id="a", exit_timestamp=(START + timedelta(hours=1)).isoformat())
    assert reflection(bot)["no_grade_reason"] == LATE


def test_a_decision_for_a_trade_that_its_fills_had_closed_has_no_grade(bot):
    bot.fills(fill(0, "buy", 1, 100, trade_id="a"), fill(30, "sell", 1, 101, trade_id="a"))
    bot.decide(trade_id="a", symbol="ACME", market="stock", lot_size=1, price=100, stop=99)
    assert reflection(bot)["no_grade_reason"] == LATE


def test_sending_late_does_not_hide_a_broken_limit(desk, bot):
    desk.limit(max_lot_size=1)
    bot.trade(10, trade_id="a", lot_size=2, stop=1990, executed=True, closed=START.isoformat())
    shown = reflection(bot)
    assert shown["grade"] is None
    assert {"broke-a-rule", "hindsight"} <= set(shown["reflection_tags"])


def test_confidence_that_knew_the_result_is_calibrated_as_hindsight(noon, desk, bot, browse):
    def seconds(count):
        return noon + timedelta(seconds=count)

    records = [{"op": "record_decision"} | decision(trade_id="batched"), {"op": "record_outcome"} | outcome("batched")]
    bot.post("/trade/record_batch", {"records": records})
    bot.decide(trade_id="in-time")
    with clock.stopped_at(seconds(30)):
        bot.decide(trade_id="after-exit", timestamp=noon.isoformat())
        for trade_id in ("in-time", "after-exit"):
            bot.close(trade_id, exit_timestamp=seconds(10).isoformat())
        found = calibrations(Selection.pinned_now(desk.account, Filters()))
        assert {one.sealed: one.n for one in found} == {True: 1, False: 2}
        assert "together with its result" in text_of(browse.get("/trades/default/batched/"))
        assert "after the exit" in text_of(browse.get("/trades/default/after-exit/"))


def test_a_batch_of_the_first_release_stays_sealed(desk, bot):
    bot.trade(10, trade_id="new")
    told = [fact_of(entry) for entry in desk.entries() if entry.body.get("trade_id") == "new"]
    with writing(desk.account, desk.actor, Right.MANAGE) as writer:
        for fact in told:
            writer.record(fact.model_copy(update={"trade_id": "a", "instrument": None}))
    shown = reflection(bot)
    assert (shown["sealed"], shown["no_grade_reason"]) == (True, LATE)
