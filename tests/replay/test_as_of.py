from datetime import timedelta

import pytest

from audit import clock
from memory.evaluation.runner import evaluate
from memory.mcp.tools import TOOLS
from tests.support import START, document, perp, text_of

GETS = [
    *("/activity/list", "/performance/summary", "/trade/get_active", "/audit/export", "/audit/decision-record/b"),
    *("/performance/strategies", "/methodology/list", "/notes/list", "/adjustments/query", "/evaluation/runs"),
    *("/owm/semantic", "/owm/behavioral", "/owm/state", "/owm/plans", "/trade/get_reflection"),
]
POSTS = ["/trade/query_history", "/risk/get_constraints", "/state/load", "/patterns/query", "/reflect/get_insights"]
PAGES = ["/activity/", "/learned/", "/notes/", "/performance/", "/audit/", "/trades/default/a/", "/trades/default/b/"]


def everything_shown(agent, browse, as_of):
    shown = {path: agent.post(path, {"as_of": as_of}) for path in POSTS}
    for path in GETS:
        response = agent.client.get(path, {"as_of": as_of, "domain": "all", "trade_id": "a"})
        assert response.status_code == 200, path
        shown[path] = response.getvalue()
    for path in PAGES:
        page = document(browse.get(path, {"as_of": as_of}))
        assert "As of" in page.get_element_by_id("as-of").text_content()
        # These speak of today.
        for part in page.xpath("//*[@id='as-of' or @id='integrity' or @id='followers' or contains(@class, 'ledger')]"):
            part.drop_tree()
        links = page.xpath("//main//a[starts-with(@href, '/') and not(contains(@href, '/admin/'))]/@href") + page.xpath(
            "//nav[@class='tabs']/a/@href"
        )
        assert [link for link in links if "as_of=" not in link and "/download/" not in link] == []
        shown[path] = page.get_element_by_id("main").text_content()
    return shown


@pytest.mark.slow
def test_a_view_is_the_same_after_a_late_fill_a_void_and_a_re_evaluation(everything, bot, feed, assistant, browse):
    as_of = clock.now().isoformat()
    before = everything_shown(bot, browse, as_of)
    evaluate(everything.account, "test", again=True)
    feed.fills(perp(4, "sell", 1, 90, trade_id="b"), perp(3, "buy", 1, 100, trade_id="b") | {"fill_id": "late"})
    everything.void("a")
    bot.trade(7, trade_id="backdated", timestamp=START.isoformat(), strategy="Other")
    bot.trade(8)
    everything.limit(max_lot_size=50)
    everything.configure(timezone="Asia/Tokyo", starting_balance=5)
    assistant.post("/notes/save", {"statement": "Later."})
    candles = [[(START + timedelta(hours=hour)).isoformat(), 100, 120, 90, 110] for hour in range(30)]
    feed.post("/prices/record", {"symbol": "BTC-PERP", "interval": "1h", "candles": candles})
    bot.post("/reflect/run_daily")
    assert everything_shown(bot, browse, as_of) == before

    restated = {one["id"]: one for one in bot.get("/audit/restatements", as_of=as_of)["restatements"]}
    assert restated.pop("timezone")["changes"] == {"timezone": ["UTC", "Asia/Tokyo"]}
    assert restated.pop("starting_balance")["changes"] == {"starting_balance": [None, 5]}
    assert (restated["a"]["kind"], restated["backdated"]["kind"]) == ("voided", "late")
    assert restated["b"]["changes"]["net_pnl"] == [18.5, 8.5]
    assert {one["kind"] for name, one in restated.items() if name not in ("a", "b", "backdated")} == {"re-evaluated"}
    for query in ({}, {"section": "restated"}):
        assert "net pnl 18.5 → 8.5" in text_of(browse.get("/audit/", query | {"as_of": as_of}))


def test_a_trade_that_merely_closed_later_was_not_restated(bot):
    bot.decide(trade_id="a")
    as_of = clock.now().isoformat()
    bot.close("a")
    assert bot.get("/audit/restatements", as_of=as_of)["total"] == 0


@pytest.mark.parametrize("path", PAGES[:5])
def test_before_the_account_existed_there_is_nothing(bot, browse, path):
    bot.trade(5, strategy="Zebra")
    assert "Zebra" not in text_of(browse.get(path, {"as_of": "2020-01-01"}))
    assert browse.get(path, {"as_of": "once"}).status_code == 400


def test_the_form_means_the_accounts_clock(desk, browse):
    desk.configure(timezone="Asia/Tokyo")
    moved = browse.get("/notes/", {"as_of_local": "2026-03-01T09:00", "mode": "paper"})
    assert moved.url == "/notes/?mode=paper&as_of=2026-03-01T09%3A00%3A00%2B09%3A00"


def test_every_tool_that_reads_takes_as_of():
    of_now = {"check_trade", "verify_audit_hash", "verify_audit_chain"}
    assert {name for name, one in TOOLS.items() if not one.right and "as_of" not in one.schema.model_fields} == of_now
