"""A run's decision is neither sealed nor hindsight, and gets its Frameworks by the run's clock."""

import re
from datetime import timedelta

import pytest

from audit import clock
from tests.support import OMIT, text_of

RUN = {"mode": "backtest", "run": "a"}


@pytest.mark.parametrize("timestamp", ["2025-03-03T10:00:00Z", OMIT])
def test_it_is_called_a_backtest(noon, desk, bot, browse, timestamp):
    reply = bot.decide(trade_id="t", timestamp=timestamp, stop=1990, **RUN)
    assert (reply["sealed"], reply["timing"], reply["warnings"]) == (False, "backtest", [])
    bot.close("t", hold_duration=60 if timestamp is not OMIT else OMIT)
    assert bot.shown("sealed", "timing", run="a") == [(False, "backtest")]
    assert [one["timing"] for one in bot.recall(run="a")["memories"]] == ["backtest"]
    assert "hindsight" not in str(bot.get("/trade/get_reflection", trade_id="t")).lower()
    trade, learned = (
        text_of(browse.get(desk.trade("t").get_absolute_url())),
        text_of(browse.get("/learned/calibration/", RUN)),
    )
    assert "Decision Backtest" in trade
    assert "Backtest confidence has matched" in learned
    assert "The process was kept." in trade
    for shown in (trade.lower(), re.sub(r"\{.*\}", "", learned).lower()):  # without the chart's JSON
        assert "hindsight" not in shown
        assert "sealed" not in shown


def test_outside_a_run_nothing_changes(noon, bot):
    for outside in ({"mode": "backtest"}, {"run": "a"}):
        reply = bot.decide(**outside)
        assert reply["sealed"]
        assert "timing" not in reply


def test_frameworks_go_by_the_runs_clock(noon, desk, bot, assistant):
    assistant.post("/methodology/save", {"name": "Breakout", "description": "Buy the high."})
    then, later = (noon + timedelta(days=1)).isoformat(), (noon + timedelta(days=2)).isoformat()

    def given(*, recall=None, **changes):
        cited = [bot.recall("breakout", **recall)["recall_id"]] if recall else []
        reply = bot.decide(**RUN | {"timestamp": then, "recall_ids": cited} | changes)
        bot.close(reply["trade_id"], exit_timestamp=later)
        return [one["name"] for one in desk.trade(reply["trade_id"]).frameworks], " ".join(reply["warnings"])

    with clock.stopped_at(noon + timedelta(days=30)):
        assert given(recall={"run": "a", "at": then}) == (["Breakout"], "")
        assert given(frameworks=["Breakout"], timestamp="2020-01-01T00:00:00Z") == (["Breakout"], "")
        assert given(recall={"run": "a", "at": "2020-01-01"}) == ([], "")
        assert given(frameworks=["Breakout"], executed=True)[0] == []
        for recall, why in [
            ({"run": "a"}, "could see past"),
            ({"run": "a", "at": later}, "could see past"),
            ({"run": "b", "at": then}, "was of the run 'b'"),
        ]:
            frameworks, warnings = given(recall=recall)
            assert frameworks == []
            assert why in warnings
