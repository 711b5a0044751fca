"""Kept sums follow the ledger, whoever wrote to it and whatever was taken back."""

from datetime import UTC, datetime

import pytest
from django.db import transaction

from memory.facts import writer_cache
from memory.facts.totals import Filter
from memory.models import Trade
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


@pytest.mark.parametrize(
    ("lookups", "keys"),
    [
        ({"net_pnl__isnull": True}, ["open"]),
        ({"net_pnl__isnull": False}, ["closed"]),
        ({"closed_at": None}, ["open"]),
        ({"closed_at__gt": datetime(2020, 1, 1, tzinfo=UTC)}, ["closed"]),
        ({"outcome_index__in": range(100)}, ["closed"]),
        ({"book": "", "sealed": True, "link__isnull": True}, ["closed", "open"]),
    ],
)
def test_a_row_in_memory_passes_the_look_ups_that_it_passes_in_the_database(noon, desk, bot, lookups, keys):
    bot.decide(trade_id="open")
    bot.close(bot.decide(trade_id="closed")["trade_id"])
    trades = Trade.objects.current().order_by("key")
    assert [one.key for one in trades.filter(**lookups)] == keys
    assert [one.key for one in trades if Filter(lookups).passes(vars(one))] == keys
