import json

import pytest

from tests.support import ROOT, document

pytestmark = pytest.mark.usefixtures("noon")

EXAMPLES = ROOT / "examples" / "limits"


def gauges(browse):
    page = document(browse.get("/notes/"))
    return {one.get("data-limit"): " ".join(one.text_content().split()) for one in page.find_class("gauge")}


def test_your_notes_leads_with_the_room_under_each_limit(desk, bot, browse):
    desk.configure(starting_balance=10_000)
    desk.limit(max_daily_loss=500, max_drawdown=1000, max_open_trades=3, count_open_risk=True)
    desk.limit(agent="SCOUT", max_open_risk_percent=1)
    bot.trade(-380)
    bot.decide(symbol="ACME", market="stock", lot_size=10, price=50, stop=46)
    shown = gauges(browse)
    assert "80.00 USD left 420.00 of 500.00 used. Open trades risk 40.00." in shown["max_daily_loss"]
    assert "580.00 USD left" in shown["max_drawdown"]
    assert "The floor is 9,000.00. The open P&L of 1 open trade is left out" in shown["max_drawdown"]
    assert "2 left 1 of 3 used." in shown["max_open_trades"]
    assert "for agent SCOUT 56.20 USD left" in shown["max_open_risk_percent"]


def test_a_limit_that_cannot_be_checked_shows_no_room(desk, browse):
    desk.limit(max_daily_loss_percent=2)
    assert gauges(browse)["max_daily_loss_percent"].endswith(
        "Not checked The account has no starting balance or deposit."
    )


@pytest.mark.parametrize(
    ("name", "balance", "daily_loss", "drawdown"),
    [
        ("ftmo-2-step-100k", 100_000, 4600, 12_600),
        ("ftmo-1-step-100k", 100_000, 2600, 9600),
        ("topstep-50k", 50_000, 600, 2600),  # the floor has stopped at the starting balance
        ("apex-50k-end-of-day", 50_000, 600, 1600),
        ("apex-50k-intraday", 50_000, None, 1600),
    ],
)
def test_a_prop_firms_example_after_a_good_day_and_a_loss(desk, bot, name, balance, daily_loss, drawdown):
    limits = json.loads((EXAMPLES / f"{name}.json").read_text())
    desk.configure(starting_balance=balance)
    bot.trade(3000, closed="2026-03-16T15:00:00Z")
    bot.trade(-400)
    desk.limit(**limits)
    reply = bot.post("/risk/get_constraints")
    assert reply["room"] == {"daily_loss": daily_loss, "drawdown": drawdown, "open_risk": None}
    assert "2026-12-26" in reply["reason"]
    assert "cannot check" in reply["reason"]
