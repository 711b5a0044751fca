import csv
import io
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit.proofs.entry import leaf_hash
from memory.replay.rebuild import rebuild
from memory.risk.notes import NoteInput, save_note
from tests.support import SAMPLES, document, fill, text_of

MARKUP = '<img src=x onerror="alert(1)"></script>'
PAGES = ["/activity/", "/notes/", "/performance/"]


def rows(response):
    return [span.text for span in document(response).xpath('//tbody//span[contains(@class, "id")]')]


def download(browse, query=""):
    content = b"".join(browse.get(f"/activity/export.csv{query}").streaming_content)
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize(("path", "way"), [("/activity/", "Upload a file"), ("/performance/", "Upload a file")])
def test_an_empty_page_says_how_to_fill_it(browse, path, way):
    text = text_of(browse.get(path))
    assert way in text
    assert "no advice" in text


def test_a_question_that_a_statement_cannot_answer_says_what_is_missing(feed, browse):
    feed.fills(fill(1, "buy", 1, 100), fill(2, "sell", 1, 104))
    assert "No trade here has both a confidence and a result" in text_of(browse.get("/learned/calibration/"))
    assert "No filter or limit has stopped a signal" in text_of(browse.get("/audit/scorecard/"))


@pytest.mark.parametrize("path", ["/", *PAGES, "/audit/", "/learned/", "/trades/default/a/", "/activity/export.csv"])
def test_pages_answer_get_only(bot, browse, path):
    bot.decide(trade_id="a")
    assert [method(path).status_code for method in (browse.post, browse.put, browse.delete)] == [405] * 3


def test_activity_filters_and_sorts_by_its_url(bot, browse):
    for trade_id, pnl, symbol in [("a", 9, "EURUSD"), ("b", 100, "EURUSD"), ("c", -20, "EURUSD"), ("d", 1, "XAUUSD")]:
        bot.trade(pnl, trade_id=trade_id, symbol=symbol)
    bot.decide(trade_id="open", symbol="EURUSD")
    assert rows(browse.get("/activity/?symbol=eurusd&sort=-net&strategy=")) == ["b", "a", "c", "open"]
    assert rows(browse.get("/activity/?symbol=eurusd&sort=net")) == ["c", "a", "b", "open"]


def test_htmx_gets_the_results_alone(bot, browse):
    bot.decide(trade_id="a")
    response = browse.get("/activity/", headers={"HX-Request": "true", "HX-Target": "results"})
    assert (rows(response), b"<html" in response.content) == (["a"], False)


def test_paging_keeps_the_filters(bot, browse):
    for _ in range(51):
        bot.decide(mode="paper")
    [next_page] = document(browse.get("/activity/?mode=paper")).xpath('//a[@rel="next"]/@href')
    assert len(rows(browse.get(f"/activity/{next_page}"))) == 1
    assert len(download(browse, "?mode=paper")) == 51


@pytest.mark.parametrize("path", PAGES)
def test_a_bad_filter_is_explained_on_the_page(browse, path):
    response = browse.get(path, {"mode": "dream"})
    assert (response.status_code, "mode must be" in text_of(response)) == (400, True)


def test_what_is_left_out_is_named_with_its_pnl_and_a_link(bot, browse):
    bot.trade(-70, trade_id="perp", symbol="BTC-PERP")
    response = browse.get("/activity/")
    assert (rows(response), "1 automated perp (-70.00 USD)" in text_of(response)) == ([], True)
    assert rows(browse.get(document(response).xpath('//*[@class="left-out"]//a/@href')[0])) == ["perp"]


def test_one_local_day_in_table_chart_and_export(desk, bot, browse):
    desk.configure(timezone="Asia/Tokyo")
    bot.trade(5, closed="2026-02-10T16:30:00Z")
    assert "2026-02-11 01:30" in text_of(browse.get("/activity/"))
    assert chart_data(browse)["equity"]["x"][-1] == "2026-02-11 01:30:00"
    assert download(browse)[0]["closed_at"] == "2026-02-11T01:30:00+09:00"


def chart_data(browse):
    pages = (document(browse.get(path)) for path in ("/performance/", "/performance/risk/"))
    results, risk = (json.loads(page.get_element_by_id("chart-data").text) for page in pages)
    return results | risk


def test_the_charts_numbers(desk, bot, browse):
    desk.configure(starting_balance=1000)
    for day, (pnl, r) in enumerate([(-200, -1.02), (-80, -0.9), (580, 40)], 1):
        bot.trade(pnl, pnl_r=r, closed=f"2026-02-0{day}T12:00:00Z")
    charts = chart_data(browse)
    assert charts["equity"]["y"] == [0, -200, -280, 300]
    assert charts["drawdown"]["y"] == [0, -20, -28, 0]
    assert (charts["r"]["x"], charts["r"]["y"]) == ([-1, 6], [2, 1])


def test_the_trade_page_tells_the_story_with_receipts_that_check_out(bot, browse):
    bot.decide(trade_id="earlier")
    receipt = bot.decide(trade_id="a", references=["earlier", "a hunch"], context={"regime": {"atr": 26.66}})["receipt"]
    bot.close("a", 28.5, fees=1.5, lessons="Trail the stop.", hold_duration=87)
    response = browse.get("/trades/default/a/")
    for part in ("The overnight high gave way.", "Hindsight", "regime › atr26.66", "Trail the stop.", "Gross+30.00"):
        assert part in text_of(response)
    page = document(response)
    assert page.xpath('//a[.="earlier"]/@href') == ["/trades/default/earlier/"]
    assert leaf_hash(page.xpath("//details/pre")[0].text.encode()) == receipt["leaf_hash"]


def test_every_kind_of_step_has_a_place_on_the_trade_page(desk, browse):
    desk.limit(max_daily_loss=1)
    desk.load(SAMPLES / "mt4.htm")
    desk.load(SAMPLES / "mt4.htm", origin="manual")
    desk.void("MT4-503")
    headings = [" ".join(h.text_content().split()) for h in document(browse.get("/trades/default/MT4-503/")).iter("h3")]
    assert [heading.split()[0] for heading in headings] == ["Closed", "Over", "Attested", "Void"]


@pytest.mark.parametrize("trade_id", ["a/../b", "50% #1?", "金/"])
def test_any_id_has_a_page(bot, browse, trade_id):
    bot.decide(trade_id=trade_id)
    [link] = document(browse.get("/activity/")).xpath("//tbody//a/@href")
    assert link.count("/") == 4
    assert trade_id in text_of(browse.get(link))


def test_your_notes_shows_what_breaking_a_limit_cost(desk, bot, browse):
    desk.limit(max_lot_size=2)
    desk.limit(max_lot_size=1, reason="Smaller for now.")
    bot.refused(lot_size=3)
    bot.trade(-40, lot_size=2, executed=True)
    bot.trade(15, lot_size=2, executed=True)
    response = browse.get("/notes/")
    [row] = document(response).xpath('//table[contains(@class, "rules")]/tbody/tr')
    assert [" ".join(cell.text_content().split()) for cell in row] == ["Max lot size", "1", "1", "2", "-25.00 USD"]
    assert "Max lot size: 2 → 1" in text_of(response)
    breaches = row.xpath(".//a/@href")[1]
    for url in (breaches, breaches.replace("/breaches/", "/")):  # the second is how earlier releases linked to it
        assert len(rows(browse.get(url))) == 2


def test_users_text_stays_text(desk, bot, browse):
    desk.limit(restricted_strategies=[MARKUP], reason=MARKUP)
    save_note(note=NoteInput(statement=MARKUP, tickers=[MARKUP]), **desk.by_owner)
    everywhere = dict.fromkeys(["trade_id", "symbol", "strategy", "reasoning", "session", "model_version"], MARKUP)
    bot.trade(5, **everywhere, executed=True, references=[MARKUP], context={MARKUP: MARKUP})
    bot.post("/decision/record_event", {"decision": "FILTERED", "symbol": "XAUUSD", "filters": {MARKUP: False}})
    charts = document(browse.get("/performance/")).get_element_by_id("chart-data").text
    assert "img src" not in charts  # Plotly would read it as markup
    for path in [
        *PAGES,
        "/audit/",
        *("/audit/period/", "/audit/scorecard/", "/audit/?section=breaches"),
        *("/notes/limits/", "/notes/breaches/", "/notes/facts/"),
        "/audit/overview/?q=img",
        desk.trade(MARKUP).get_absolute_url(),
        "/admin/memory/note/",
        "/admin/memory/limitset/",
    ]:
        for query in ({}, {"q": MARKUP, "result": MARKUP}):
            page = document(browse.get(path, query, follow=True))
            assert page.xpath("//*[@onerror]") == []
        assert MARKUP.lower() in text_of(browse.get(path)).lower()


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_a_spreadsheet_runs_nothing_from_the_csv(bot, browse, formula):
    bot.trade(-5, reasoning=formula, strategy=formula.strip())
    [row] = download(browse)
    assert (row["reasoning"], row["strategy"][0], row["net_pnl"]) == (f"'{formula}", "'", "-5")


@pytest.mark.parametrize("path", PAGES)
def test_more_trades_take_no_more_queries(noon, desk, bot, browse, path):
    def queries_after(trades):
        for number in range(trades):
            bot.trade(10 if number % 2 else -10, executed=True)
        rebuild(desk.account)  # which empties every cache
        with CaptureQueriesContext(connection) as queries:
            browse.get(path)
        return len(queries)

    desk.limit(max_lot_size=0.01)
    assert queries_after(10) >= queries_after(30)
