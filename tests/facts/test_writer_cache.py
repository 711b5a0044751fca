"""Kept sums follow the ledger, whoever wrote to it and whatever was taken back."""

import pytest
from django.db import transaction

from memory.facts import writer_cache
from tests.support import decision, told


def test_equity_follows_outcomes_voids_and_rollbacks(desk, bot):
    desk.configure(starting_balance=1000)
    desk.limit(risk_per_trade_percent=10)
    risking_100 = {"lot_size": 1, "stop": 1900, "multiplier": 1}
    first = bot.decide(**risking_100)["trade_id"]
    bot.close(first, -1)
    assert bot.refused(**risking_100) == ["risk_per_trade_percent"]
    with transaction.atomic():
        desk.void(first)
        bot.decide(**risking_100)
        transaction.set_rollback(True)
    bot.decide(lot_size=0.1, stop=1900, multiplier=1)
    assert bot.refused(**risking_100) == ["risk_per_trade_percent"]
    desk.void(first)
    bot.decide(**risking_100)


def test_limits_that_were_taken_back_or_set_elsewhere_are_not_carried(desk, bot, monkeypatch):
    desk.limit(max_lot_size=1)
    bot.decide(lot_size=1)
    with transaction.atomic():
        desk.limit(max_lot_size=5)
        bot.decide(lot_size=5)
        transaction.set_rollback(True)
    assert bot.refused(lot_size=5) == ["max_lot_size"]
    with monkeypatch.context() as another_process:
        another_process.setattr("memory.facts.writer_cache._seldom_changed", writer_cache._SeldomChanged())
        desk.limit(max_lot_size=0.5)
    assert bot.refused(lot_size=1) == ["max_lot_size"]


@pytest.mark.slow
def test_limits_count_all_of_a_batch_that_is_stored_in_parts(noon, desk, bot):
    desk.limit(max_open_trades=700)
    bot.post("/trade/record_batch", {"records": [decision(op="record_decision")] * 700})
    assert bot.refused() == ["max_open_trades"]
    desk.limit(max_daily_loss=1000, replace=True)
    bot.decide()
    bot.post("/trade/record_batch", {"records": [told(pnl, op="remember") for pnl in [1] * 510 + [-1510]]})
    assert bot.refused() == ["max_daily_loss"]
