"""Whatever rests on equity says when some money had no rate, or only a stale one."""

from datetime import timedelta

import pytest

from tests.currencies.conftest import MORNING, post_closes, round_trip
from tests.learning.adjustments.steps import listed
from tests.support import text_of

MISSING = "money in ARS that has no rate into USD is left out"
STALE = "a rate for ARS is more than 7 days old"


@pytest.fixture(params=[MISSING, STALE, ""], ids=["missing", "stale", "fresh"])
def caveat(request, noon, desk, bot, feed):
    """The account is about 12% under its peak, and has also lost a dollar's worth of pesos."""
    desk.configure(starting_balance=1000)
    desk.limit(max_lot_size=1)
    if request.param != MISSING:
        age = timedelta(days=30) if request.param == STALE else timedelta(hours=1)
        post_closes(feed, "USDARS", {MORNING - age: 1000})
    feed.fills(*round_trip(-1000, "ARS"))
    for pnl in (100, 100, 100, -156):
        bot.trade(pnl)
    return request.param


def test_state_brief_recall_and_the_page_warn(caveat, bot, browse):
    expected = [f"Equity and drawdown may be wrong: {caveat}."] if caveat else []
    replies = [bot.get("/owm/state"), bot.post("/owm/brief", {"market_context": "quiet"}), bot.recall("quiet")]
    for reply in replies:
        assert [one for one in reply["warnings"] if "ARS" in one] == expected
    page = text_of(browse.get("/learned/"))
    assert (f"Equity and drawdown may be wrong: {caveat}" in page) == bool(caveat)


def test_a_cut_for_drawdown_gives_it_in_its_reason(caveat, bot):
    [cut] = listed(bot)
    doubt = f" That figure may be wrong: {caveat}." if caveat else ""
    assert cut["reason"] == f"Equity fell 12.0% under its peak.{doubt}"


def test_the_stake_against_kelly_gives_it_among_its_reasons(caveat, bot):
    [habits] = bot.get("/owm/behavioral", symbol="XAUUSD")["behaviors"]
    assert habits["lot_vs_kelly_ratio"] > 0
    assert habits["reasons"].get("lot_vs_kelly_ratio", "") == caveat
