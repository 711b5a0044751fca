"""A segment that only shares its trades with a cause is no finding of its own."""

from datetime import timedelta

from tests.learning.adjustments.steps import listed
from tests.learning.histories import MONDAY, alternating, found, losing_segment, record, results
from tests.support import document, text_of

FADE, ASIA = {"strategy": "Fade"}, {"session": "asian"}


def established(agent):
    return [one["segment"] for one in agent.post("/patterns/query", {"status": "established"})["patterns"]]


def test_segments_of_the_same_trades_are_one_finding_with_every_name(desk, bot, browse):
    desk.limit(max_lot_size=1)
    record(bot, losing_segment(20, **FADE, **ASIA))
    fade, asia, mirror = found(bot, **FADE), found(bot, **ASIA), found(bot, strategy="Breakout")
    assert (established(bot), fade["explained_by"]) == ([FADE], None)
    assert ASIA in fade["same_as"]
    for other in (asia, mirror):
        assert (other["status"], other["explained_by"], other["confidence"]) == ("tentative", FADE, 0)
    (insight,) = bot.post("/state/load")["curated_insights"]
    assert "Fade trades" in insight["pattern"]
    assert "Asian session" in insight["pattern"]
    assert [one["segment"] for one in bot.post("/reflect/generate_adjustments")["adjustments"]] == [FADE, FADE]
    report = bot.post("/reflect/get_insights", {"report_type": "monthly", "month": "2026-01"})
    assert [one["explained_by"] for one in report["patterns"] if one["segment"] == ASIA] == [FADE]
    page = browse.get(f"/learned/patterns/{asia['pattern_id']}/")
    assert "explained by Fade trades" in text_of(page)
    assert fade["pattern_id"] in document(page).xpath("//a[text()='Open the pattern that explains it']/@href")[0]


def test_a_cut_ends_once_a_strategy_is_seen_to_explain_its_session(desk, bot):
    desk.limit(max_lot_size=1)
    # The first trades of Fade are too few to test, and with those of Old they establish the session.
    losses = results("L", 8, **FADE, **ASIA) + results("L", 8, strategy="Old", **ASIA)
    ids = record(bot, alternating(results("W", 16), losses))
    bot.post("/reflect/generate_adjustments")
    assert bot.refused(lot_size=1, **ASIA) == ["max_lot_size"]
    for trade_id in ids[17::2]:
        desk.void(trade_id)
    later = [results("W", 20), results("L", 20, **FADE, **ASIA)]
    record(bot, alternating(*later), MONDAY + timedelta(days=10))
    bot.post("/reflect/generate_adjustments")
    (cut,) = listed(bot, adjustment_type="session_reduce")
    assert "explained by Fade trades" in cut["lift_reason"]
    bot.decide(lot_size=1, **ASIA)
    assert bot.refused(lot_size=1, **FADE) == ["max_lot_size"]
