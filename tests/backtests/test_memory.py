"""Each run has a memory of its own."""

import pytest


@pytest.fixture
def runs(noon, bot):
    bot.trade(5, trade_id="a1", mode="backtest", run="a")
    bot.trade(-7, trade_id="b1", mode="backtest", run="b")
    bot.trade(3, trade_id="unnamed", mode="backtest")
    bot.trade(2, trade_id="live")
    bot.trade(1, trade_id="labelled", run="a")


def test_a_run_recalls_only_its_own_trades(runs, bot):
    assert bot.recalled(mode="backtest", run="a") == bot.recalled(run="a") == ["a1"]
    assert bot.recalled(run="new") == []
    assert bot.recall(run="a")["affective_state"]["consecutive_losses"] == 0
    assert bot.recall(run="b")["affective_state"]["consecutive_losses"] == 1


def test_a_backtest_that_names_no_run_sees_the_trades_that_name_none(runs, bot):
    assert bot.recalled(mode="backtest") == ["unnamed"]


def test_in_another_mode_a_run_parts_nothing(runs, bot):
    reply = bot.recall(mode="live", run="a")
    assert {one["memory_id"] for one in reply["memories"]} == {"live", "labelled"}
    assert reply["warnings"] == ["run was ignored: only mode backtest has runs, and this is mode live."]
