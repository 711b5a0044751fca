"""Kept sums follow the ledger, whoever wrote to it and whatever was taken back."""

from django.db import transaction

from memory.performance.entry_counts import entries_by_kind
from memory.performance.tallies import tally_of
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


def test_entry_counts_go_forward_and_back_and_forget_a_rollback(desk, bot):
    def counts(index):
        kinds = entries_by_kind(desk.account, index)
        assert sum(kinds.values()) == index + 1
        return kinds.get("decision.recorded"), kinds.get("outcome.recorded")

    first, then = bot.decide()["trade_id"], desk.size - 1
    assert counts(then) == (1, None)
    with transaction.atomic():
        bot.decide()
        assert counts(desk.size - 1) == (2, None)
        transaction.set_rollback(True)
    bot.close(first, 5)
    assert counts(desk.size - 1) == (1, 1)
    bot.decide()
    assert (counts(desk.size - 1), counts(then)) == ((2, 1), (1, None))


def test_a_tally_goes_forward_and_back(desk, bot):
    first = bot.trade("0.1")
    assert str(tally_of(desk.account).subtotal().net["USD"]) == "0.1"
    then = desk.size - 1
    bot.trade("0.2")
    desk.void(first)
    assert str(tally_of(desk.account).having(status="closed").subtotal().net["USD"]) == "0.2"
    assert tally_of(desk.account, then).values("status") == ["closed"]
    assert tally_of(desk.account).values("status") == ["closed", "void"]


def test_limits_that_were_taken_back_or_set_elsewhere_are_not_carried(desk, bot, monkeypatch):
    desk.limit(max_lot_size=1)
    bot.decide(lot_size=1)
    with transaction.atomic():
        desk.limit(max_lot_size=5)
        bot.decide(lot_size=5)
        transaction.set_rollback(True)
    assert bot.refused(lot_size=5) == ["max_lot_size"]
    with monkeypatch.context() as another_process:
        another_process.setattr("memory.facts.carried._answers", {})
        desk.limit(max_lot_size=0.5)
    assert bot.refused(lot_size=1) == ["max_lot_size"]


def test_limits_count_all_of_a_batch_that_is_stored_in_parts(noon, desk, bot):
    desk.limit(max_open_trades=700)
    bot.post("/trade/record_batch", {"records": [decision(op="record_decision")] * 700})
    assert bot.refused() == ["max_open_trades"]
    desk.limit(max_daily_loss=1000, replace=True)
    bot.decide()
    bot.post("/trade/record_batch", {"records": [told(pnl, op="remember") for pnl in [1] * 510 + [-1510]]})
    assert bot.refused() == ["max_daily_loss"]
