import numpy as np
import pytest

from memory.performance.metrics import thinned
from tests.importers.tables import csv_of, deposit, position
from tests.support import text_of


def results(bot, *pnls):
    for day, pnl in enumerate(pnls, 1):
        bot.trade(pnl, closed=f"2026-02-{day:02}T12:00:00Z")


def test_an_empty_account_has_reasons_and_no_ratios(bot):
    summary = bot.summary()
    assert (summary["closed_trades"], summary["realized_net"], summary["win_rate"]) == (0, {}, None)
    assert summary["reasons"]["max_drawdown_pct"] == "no closed trades"


def test_breakevens_are_neither_wins_nor_losses_on_any_page(bot, browse):
    for r in (2, -1, 0, 0.02):
        bot.trade(r * 100, pnl_r=r)
    summary = bot.summary()
    assert [summary[name] for name in ("wins", "losses", "breakeven", "win_rate")] == [1, 1, 2, 0.25]
    assert "25.0% 1 won, 1 lost, 2 breakeven" in text_of(browse.get("/performance/"))


def test_profit_factor(bot):
    results(bot, 30, 15)
    assert (bot.summary()["profit_factor"], bot.summary()["reasons"]["profit_factor"]) == (None, "no losses")
    bot.trade(-20)
    assert bot.summary()["profit_factor"] == 2.25


def test_a_first_loss_is_a_drawdown_from_opening_equity(desk, bot):
    results(bot, -200, 50)
    assert (bot.summary()["max_drawdown_pct"], bot.summary()["max_drawdown"]) == (None, 200)
    desk.configure(starting_balance=1000)
    assert bot.summary()["max_drawdown_pct"] == pytest.approx(20)


def test_a_deposit_is_not_profit(desk, bot):
    desk.configure(starting_balance=1000)
    desk.load(csv_of(position(1, 100, day=2), deposit(2, 900, day=3), position(3, -200, day=4)))
    summary = bot.summary()
    assert summary["realized_net"] == {"USD": -100}
    assert [summary["return_pct"], summary["max_drawdown_pct"]] == pytest.approx([-1, 10])


def test_a_period_opens_with_the_equity_of_its_first_day(desk, bot):
    desk.configure(starting_balance=1000)
    results(bot, 1000, -500)
    assert bot.summary(start="2026-02-02")["max_drawdown_pct"] == pytest.approx(25)


def test_a_drawdown_stops_at_everything(desk, bot):
    desk.configure(starting_balance=100)
    results(bot, -7000)
    assert bot.summary()["max_drawdown_pct"] == 100


def test_currencies_are_never_added(desk, bot, browse):
    bot.trade(-30)
    desk.load(csv_of(position(1, 3000)), currency="JPY")
    summary = bot.summary()
    assert (summary["realized_net"], summary["currency"], summary["expectancy"]) == (
        {"JPY": 3000, "USD": -30},
        "USD",
        -30,
    )
    assert "+3,000.00 JPY" in text_of(browse.get("/performance/?currency=JPY"))


def test_totals_have_no_float_residue(bot):
    results(bot, 0.1, 0.2, -0.3)
    assert bot.summary()["realized_net"] == {"USD": 0}


def test_thinning_keeps_the_ends_and_the_extremes():
    values = np.sin(np.arange(100_000) / 50)
    values[[31_337, 77_001]] = [9, -9]
    kept = thinned(values, 500)
    assert len(kept) <= 500
    assert {0, 31_337, 77_001, 99_999} <= set(kept)
