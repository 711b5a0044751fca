"""Money that a bot or an assistant reports as cash can tighten a limit and never loosen one."""

from datetime import timedelta

import pytest

from tests.support import movement, perp

pytestmark = pytest.mark.usefixtures("noon")

STOP = {"symbol": "ACME", "market": "stock", "lot_size": 10, "price": 100, "stop": 85}  # it risks 150


def cash(noon, name, amount, kind="funding", **changes):
    return movement(name, amount, 0, kind, time=noon.isoformat(), **changes)


@pytest.mark.parametrize("kind", ["bot", "assistant"])
@pytest.mark.parametrize("limit", [{"max_daily_loss": 300}, {"max_daily_loss_percent": 3}, {"max_drawdown": 300}])
@pytest.mark.parametrize("holds", ["nothing", "a decision", "fills", "overnight fills"])
def test_funding_does_not_win_back_a_loss(noon, desk, feed, kind, limit, holds):
    agent, earlier = desk.agent("scout", kind), noon - timedelta(hours=30 if "overnight" in holds else 1)
    desk.configure(starting_balance=10_000)
    if holds == "a decision":
        agent.decide(symbol="BTC-PERP", timestamp=earlier.isoformat())
    elif "fills" in holds:
        feed.fills(perp("in", "buy", 1, 100, 0, time=earlier.isoformat()))
    desk.limit(**limit)
    agent.trade(-300, closed=(noon - timedelta(minutes=9)).isoformat())
    reply = agent.cash(cash(noon, "claim", 500))
    assert any("loosens no limit" in warning for warning in reply["warnings"])
    assert agent.refused() == list(limit)
    feed.cash(cash(noon, "real", 40))
    room = agent.post("/risk/get_constraints")["room"]
    assert (room["daily_loss"] or room["drawdown"]) == 40
    agent.cash(cash(noon, "cost", -40))
    assert agent.refused() == list(limit)


@pytest.mark.parametrize("kind", ["deposit", "transfer", "funding"])
@pytest.mark.parametrize("limit", ["risk_per_trade_percent", "max_open_risk_percent"])
def test_money_in_does_not_raise_equity(noon, desk, bot, feed, kind, limit):
    desk.configure(starting_balance=10_000)
    desk.limit(**{limit: 1})
    bot.cash(cash(noon, "claim", 1_000_000, kind))
    refusal = bot.decide(**STOP, expect=422)
    assert (
        f"{limit} was checked: cash that an agent reported counts only where it tightens a limit."
        in refusal["warnings"]
    )
    feed.cash(cash(noon, "real", 5000, "deposit"))
    assert bot.decide(**STOP)["success"]


def test_only_the_first_deposit_of_an_empty_account_counts(noon, desk, bot):
    desk.limit(risk_per_trade_percent=1)
    bot.cash(cash(noon, "first", 15_000, "deposit"))
    assert bot.decide(**STOP)["warnings"] == []
    bot.cash(cash(noon, "out", -1, "transfer"), cash(noon - timedelta(days=9), "backdated", 1_000_000, "deposit"))
    assert "of the equity of 14,999.00" in bot.decide(**STOP, expect=422)["detail"]


def test_the_figures_still_count_it(noon, desk, bot):
    bot.trade(-300)
    assert bot.cash(cash(noon, "deposit", 900, "deposit"))["warnings"] == []
    bot.cash(cash(noon, "claim", 500))
    assert bot.summary(domain="all")["realized_net"] == {"USD": 200}
