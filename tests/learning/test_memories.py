"""Semantic, procedural and affective memory. Expected values are worked out by hand."""

from datetime import timedelta

import pytest

from audit import clock
from tests.support import fill, movement, text_of


def closed(bot, day, pnl, *, hours=1, start=9, **changes):
    times = {
        "entry_timestamp": f"2026-02-{day:02}T{start:02}:00:00Z",
        "exit_timestamp": f"2026-02-{day:02}T{start + hours:02}:00:00Z",
    }
    return bot.remember(pnl, **times | changes)["trade_id"]


def test_a_sentence_says_what_its_numbers_say(bot, browse):
    for day, r in enumerate([2, -1, -1, -1], 1):
        closed(bot, day, r * 100, pnl_r=r, strategy_name="Swing" if day == 1 else "SWING")
    whole = bot.get("/owm/semantic")["knowledge"][0]
    assert whole["proposition"] == (
        "Swing on XAUUSD won 1 of 4 trades (25.0%; 95% interval 4.6% to 69.9%) and lost 100.00 USD, "
        "at a mean of -0.25R. That is too few to tell from luck."
    )
    assert whole["mean_r_interval"] == pytest.approx([-0.25 - 3.182 * 0.75, -0.25 + 3.182 * 0.75])
    assert whole["proposition"] in text_of(browse.get("/learned/strategies/"))
    assert bot.recall("London", memory_types=["semantic"])["memories"][0]["sample_size"] == 4


def test_strategy_performance_counts_breakevens_and_keeps_currencies_apart(bot, feed):
    ids = [closed(bot, day, pnl) for day, pnl in enumerate([30, -10, 0, 20], 1)]
    feed.fills(fill(1, "buy", 1, 100, currency="JPY"), fill(2, "sell", 1, 3100, currency="JPY"))
    bot.annotate("fill:1", strategy="swing")
    swing = bot.get("/performance/strategies", strategy="swing")["strategies"]["Swing"]
    assert (swing["trade_count"], swing["win_rate"], swing["breakeven"], swing["profit_factor"]) == (5, 60, 1, 5)
    assert (swing["total_pnl"], swing["net"], swing["avg_winner"]) == (40, {"JPY": 3000, "USD": 40}, 25)
    assert (swing["best_trade"], swing["worst_trade"]["id"]) == ({"id": ids[0], "pnl": 30}, ids[1])


def test_behaviour(desk, bot):
    desk.configure(starting_balance=10_000)
    closed(bot, 1, -100, pnl_r=-1, hours=4, lot_size=1, stop=1990, exit_price=1989.5)
    closed(bot, 2, 300, pnl_r=3, hours=1, lot_size=1, stop=1990, exit_price=2030)
    closed(bot, 3, -204, pnl_r=-2, hours=8, lot_size=3, stop=1990, exit_price=1980)
    closed(bot, 4, 300, pnl_r=3, hours=2, lot_size=3)
    (one,) = bot.get("/owm/behavioral", strategy="swing", symbol="xauusd")["behaviors"]
    expected = {
        "avg_hold_winners": 5400,
        "avg_hold_losers": 21_600,
        "disposition_ratio": 0.25,
        "lot_sizing_variance": 4 / 3,
        "size_variation": (4 / 3) ** 0.5 / 2,
        "stop_rate": 0.75,
        "stop_adherence": 0.5,
        "kelly_fraction_suggested": 0.25,  # 0.5 − 0.5 ÷ 2
        "kelly_fraction_low": 0,
        "lot_vs_kelly_ratio": 0.06,  # losses took 1% and 2% of equity
    }
    assert {name: one[name] for name in expected} == pytest.approx(expected)
    assert (one["entry_delay"], one["reasons"]["entry_delay"]) == (None, "no sealed decision was executed later")
    assert bot.get("/owm/behavioral", strategy="none")["status"] == "no_data"


def test_entry_timing_compares_the_first_fill_with_the_decision(noon, bot):
    bot.decide(trade_id="one", symbol="ACME", market="stock", direction="short", lot_size=1, price=100)
    with clock.stopped_at(noon + timedelta(hours=1)):
        times = [{"time": (noon + timedelta(seconds=later)).isoformat(), "trade_id": "one"} for later in (30, 600)]
        bot.fills(fill(1, "sell", 1, 99.9, **times[0]), fill(2, "buy", 1, 99, **times[1]))
    (one,) = bot.get("/owm/behavioral")["behaviors"]
    assert (one["entry_delay"], one["entry_slippage_bps"]) == pytest.approx((30, 10))


def test_state_follows_losses_from_any_door_and_a_deposit_is_no_recovery(desk, bot):
    desk.configure(starting_balance=1000)
    closed(bot, 1, 250)
    for day, pnl in [(3, -25), (4, 0), (5, -25), (6, -200)]:
        bot.trade(pnl, timestamp=f"2026-02-0{day}T09:00:00Z", closed=f"2026-02-0{day}T10:00:00Z")
    bot.cash(movement("1", 1000, 20_000, "deposit"))
    state = bot.get("/owm/state")
    expected = {
        "consecutive_losses": 3,
        "drawdown_pct": 0.2,
        "current_equity": 2000,
        "peak_equity": 2500,
        "confidence_level": 0.229565,  # 0.5 → 0.65 → 0.455 → 0.4685 → 0.32795 → 0.229565
        "risk_appetite": 1 - (0.2 / 0.3) ** 2,
    }
    assert {name: state[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert (state["recommended_action"], state["reasons"][0]) == ("reduce_size", "3 losses in a row.")


def test_without_a_balance_there_is_no_drawdown(bot):
    closed(bot, 1, -250)
    state = bot.get("/owm/state")
    assert (state["drawdown_pct"], state["current_equity"], "starting balance" in state["warnings"][0]) == (
        None,
        None,
        True,
    )


@pytest.mark.parametrize(
    ("pnl", "minute", "size", "signs"),
    [
        (-5, 10, 0.15, ["sized_up", "fast_reentry"]),
        (-5, 16, 0.15, ["sized_up"]),
        (-5, 15, 0.14, ["fast_reentry"]),
        (5, 1, 9, []),
    ],
)
def test_tilt_shows_while_the_next_trade_is_still_open(bot, pnl, minute, size, signs):
    closed(bot, 1, pnl, lot_size=0.1)
    bot.decide(timestamp=f"2026-02-01T10:{minute:02}:00Z", lot_size=size)
    state = bot.get("/owm/state")
    assert [one["sign"] for one in state["tilt_signs"]] == signs
    assert state["recommended_action"] == ("reduce_size" if "sized_up" in signs else "normal")


def test_a_reached_daily_limit_stops_trading(noon, desk, bot):
    desk.limit(max_daily_loss=50)
    bot.remember(-50)
    assert bot.get("/owm/state")["recommended_action"] == "stop_trading"


def test_sharpe_counts_idle_days(desk, bot):
    desk.configure(starting_balance=10_000)
    for day, pnl in [(2, 100), (5, -50.5), (6, 200.99)]:  # 1%, 0, 0, −0.5%, 2%
        closed(bot, day, pnl)
    performance = bot.post("/state/load")["performance"]
    assert (round(performance["sharpe_ratio"], 2), performance["reasons"]["sharpe_ratio"]) == (9.55, "too few days")


def test_an_account_that_is_wiped_out_stays_stopped_until_it_has_equity_again(desk, bot):
    desk.configure(starting_balance=10_000)
    bot.remember(-11_000, timestamp="2026-02-01T10:00:00Z")
    bot.remember(5, timestamp="2026-02-01T11:00:00Z")
    state = bot.get("/owm/state")
    assert (state["drawdown_pct"], state["recommended_action"]) == (1, "stop_trading")
    bot.cash(movement("in", 2995, 0, "deposit"))
    bot.remember(-100, timestamp="2026-02-03T11:00:00Z")
    assert bot.get("/owm/state")["drawdown_pct"] == 0.05


def test_sizing_up_is_seen_past_a_trade_in_another_symbol(bot):
    loser = bot.trade(-10, lot_size=0.1)
    bot.trade(-10, symbol="EURUSD")
    bot.decide(lot_size=1)
    signs = bot.get("/owm/state")["tilt_signs"]
    assert [sign["after_trade_id"] for sign in signs if sign["sign"] == "sized_up"] == [loser]
