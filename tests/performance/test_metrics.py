from datetime import UTC, datetime, timedelta

import empyrical
import numpy as np
import pytest

from memory.performance import metrics
from tests.support import decision, document, outcome, text_of


def test_sharpe_sortino_and_drawdown_match_empyrical(desk, bot):
    desk.configure(starting_balance=10_000)
    rng, records, equity, daily = np.random.default_rng(3), [], 10_000.0, []
    for day in range(90):
        pnl = round(rng.normal(15, 120), 2) if day in (0, 89) or rng.random() < 0.7 else None
        daily.append((pnl or 0) / equity)
        equity += pnl or 0
        if pnl is not None:
            at = (datetime(2026, 1, 1, 12, tzinfo=UTC) + timedelta(days=day)).isoformat()
            records.append(decision(op="record_decision", trade_id=f"d{day}", timestamp="2026-01-01T00:00:00Z"))
            records.append(outcome(f"d{day}", pnl, op="record_outcome", exit_timestamp=at))
    bot.post("/trade/record_batch", {"records": records})
    summary, daily = bot.summary(), np.array(daily)
    assert summary["sharpe"] == pytest.approx(empyrical.sharpe_ratio(daily, annualization=365))
    assert summary["sortino"] == pytest.approx(empyrical.sortino_ratio(daily, annualization=365))
    assert summary["max_drawdown_pct"] == pytest.approx(-100 * empyrical.max_drawdown(daily))
    assert summary["return_pct"] == pytest.approx(100 * empyrical.cum_returns_final(daily))


def test_a_sharpe_of_five_days_is_marked_as_too_few():
    sharpe = metrics.sharpe(np.array([0.01, 0, 0, -0.005, 0.02]))
    assert (round(sharpe.value, 2), sharpe.reason) == (9.55, "too few days")
    assert metrics.sortino(np.array([0.01, 0.02])).value is None


def test_spells_under_a_peak_come_deepest_first():
    under = metrics.drawdown_money(np.array([-10.0, 30, -5, -20, 25, 1, -3]))
    assert metrics.deepest_spells(under, 5) == [(2, 3, 4), (0, 0, 1), (6, 6, None)]


def test_a_first_loss_is_a_drawdown_that_has_not_recovered(desk, bot, browse):
    desk.configure(starting_balance=1000)
    bot.trade(-200, closed="2026-02-02T10:00:00Z")
    bot.trade(50, closed="2026-02-03T10:00:00Z")
    assert "2026-02-02-20.00%12026-02-02Not recovered" in text_of(browse.get("/performance/risk/"))


def test_a_day_is_the_accounts_day_in_calendar_filter_and_export(desk, bot, browse):
    desk.configure(timezone="Asia/Tokyo")
    bot.trade(10, closed="2026-02-10T16:30:00Z")
    (cell,) = document(browse.get("/performance/")).xpath("//table[@class='calendar']//td[time and a]")
    assert cell.find("time").text == "11"
    assert "2026-02-11 01:30" in text_of(browse.get(cell.find("a").get("href")))
    assert b"2026-02-11T01:30:00+09:00" in browse.get("/activity/export.csv?start=2026-02-11").getvalue()


@pytest.mark.parametrize(
    ("zone", "winter", "summer"), [("America/New_York", 7, 8), ("broker", 14, 15), ("+05:30", 18, 18)]
)
def test_the_hour_of_entry_follows_daylight_saving(desk, bot, zone, winter, summer):
    desk.configure(timezone=zone)
    hours = {
        bot.decide(timestamp=f"2026-03-{day}T12:30:00Z")["trade_id"]: hour
        for day, hour in (("02", winter), ("16", summer))
    }
    for trade_id, hour in hours.items():
        assert trade_id in bot.listed(hour=hour, weekday="monday")
        assert trade_id not in bot.listed(hour=hour + 1) + bot.listed(hour=hour - 1) + bot.listed(weekday="sunday")
