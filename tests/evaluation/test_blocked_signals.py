"""One blocked signal: which filter stopped it, what that saved or cost, and how it is found."""

import pytest

from memory.evaluation.scorecard import scorecard
from tests.evaluation.conftest import hours
from tests.support import document, text_of


def block(agent, event_id="e", **changes):
    signal = {"decision": "FILTERED", "symbol": "XAUUSD", "direction": "short", "price": 100, "event_id": event_id}
    agent.post("/decision/record_event", signal | {"filters": {"spread": False}} | changes)


def card(browse, path):
    return " ".join(document(browse.get(path)).get_element_by_id("signal").text_content().split())


def rules(desk):
    return {score.name: len(score.signals) for score in scorecard(desk.account, "live")}


def test_a_flag_is_read_however_a_program_spells_it(desk, bot, browse):
    spellings = [
        *([{"name": "spread", "passed": word}] for word in ("false", "False", " NO ", "0", "fail", 0)),
        [{"name": "spread", "blocked": "true"}, {"name": "news", "passed": "true", "blocked": "false"}],
        {"spread": "false", "news": "true", "open_trades": "0"},
    ]
    for number, filters in enumerate(spellings):
        block(bot, f"e{number}", filters=filters)
    assert rules(desk) == {"spread": 8}
    assert "blocked by spread" in text_of(browse.get("/events/default/e0/"))


def test_a_flag_that_cannot_be_read_is_shown_as_sent(bot, browse):
    block(bot, filters=[{"name": "spread", "passed": "maybe"}])
    assert "passed: maybe" in text_of(browse.get("/events/default/e/"))


def test_the_scorecard_finds_a_decisions_filters_wherever_its_page_does(desk, bot):
    tucked = {"decision_data": {"filters": [{"name": "spread", "passed": False}]}}
    bot.decide(decision_type="FILTERED", context=tucked)
    bot.decide(decision_type="FILTERED", context={"filters": {"spread": False}}, conditions={"under_low": True})
    assert rules(desk) == {"spread": 2}


def test_a_signals_page_says_what_stopping_it_saved_or_cost(lab, browse):
    with hours(0):
        lab.desk.limit(max_lot_size=1)
        block(lab.agent, "short")
        block(lab.agent, "level", price=102)
        block(lab.agent, "bare", price=None)
        lab.agent.refused(price=100, lot_size=2, trade_id="long")
        lab.agent.refused(price=100, lot_size=2, trade_id="anyway")
    lab.agent.close("anyway", 0)
    assert "Not scored yet" in card(browse, "/events/default/short/")

    lab.prices([102] * 30)
    lab.evaluate()
    assert "Saved 2.00%" in card(browse, "/events/default/short/")
    assert "Had it traded-2.00% in 24h" in card(browse, "/events/default/short/")
    assert "Neither saved nor cost" in card(browse, "/events/default/level/")
    assert "Cost 2.00%" in card(browse, "/trades/default/long/")
    assert "Max lot size" in card(browse, "/trades/default/long/")
    assert "needs a symbol, a direction and a price" in card(browse, "/events/default/bare/")
    assert not document(browse.get("/trades/default/anyway/")).xpath("//*[@id='signal']")


def found(browse, path, **query):
    return document(browse.get(path, query)).xpath("//*[@id='found-events']//tbody//a/@href")


@pytest.mark.parametrize("path", ["/activity/", "/audit/overview/"])
def test_search_finds_decision_events(bot, browse, path):
    block(bot, "first", model_version="m-7", note="Payrolls are due")
    block(bot, "second", filters_json='[{"name": "max_drawdown", "passed": false}]', filters=None)
    for words, keys in {"first": "first", "SPREAD m-7": "first", "payrolls": "first", "drawdown": "second"}.items():
        assert found(browse, path, q=words) == [f"/events/default/{keys}/"]
    assert len(found(browse, path, q="scout xauusd")) == 2
    assert found(browse, path, q="spread drawdown") == []


def test_activity_searches_its_own_account_and_mode(open_desk, bot, browse):
    block(bot, "live")
    block(bot, "paper", mode="paper")
    block(open_desk("gold").agent("other"), "elsewhere")
    assert found(browse, "/activity/", q="spread", account="default") == ["/events/default/live/"]
    assert len(found(browse, "/audit/overview/", q="spread")) == 3


def test_every_event_that_is_found_can_be_reached(bot, browse):
    records = [{"op": "record_event", "decision": "SKIP", "note": "quiet"}] * 60
    bot.post("/trade/record_batch", {"records": [one | {"event_id": f"e{n}"} for n, one in enumerate(records)]})
    pages = [found(browse, "/audit/overview/", q="quiet", events=page) for page in (1, 2, 3)]
    assert len({link for page in pages for link in page}) == 60
