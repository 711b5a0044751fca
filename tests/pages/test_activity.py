"""Activity's lead, its filters under every other control, the way through its trades, and its CSV."""

from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.pages.test_pages import download, rows
from tests.support import document, fill, perp, text_of

SWAP = {"HX-Request": "true", "HX-Target": "results"}


def words(element):
    return " ".join(element.text_content().split())


def query_of(link):
    return dict(parse_qsl(urlsplit(link).query))


def tile(browse, name, query=None):
    return document(browse.get("/activity/", query)).get_element_by_id(name)


def test_today_and_this_week_go_by_the_accounts_days_and_open_their_trades(noon, desk, bot, browse):
    desk.configure(timezone="Asia/Tokyo")  # where noon is 21:00 on Wednesday 18 March
    bot.trade(1000, trade_id="sunday", closed="2026-03-15T14:59:00Z")
    bot.trade(200, trade_id="monday", closed="2026-03-15T15:00:00Z")
    bot.trade(-30, trade_id="early", closed="2026-03-17T15:00:00Z")
    bot.trade(4, trade_id="late", closed="2026-03-18T11:00:00Z")
    bot.trade(-70, symbol="BTC-PERP", closed="2026-03-18T11:00:00Z")
    bot.trade(9, mode="paper", closed="2026-03-18T11:00:00Z")
    today, week = (tile(browse, name, {"result": "win"}) for name in ("today", "this-week"))
    assert words(today) == "Today -26.00 USD 2 closed: 1 won, 1 lost Without 1 automated perp (-70.00 USD)"
    assert words(week).startswith("This week +174.00 USD 3 closed: 2 won, 1 lost")
    assert rows(browse.get(today.xpath(".//a/@href")[0])) == ["late", "early"]
    assert rows(browse.get(week.xpath(".//a/@href")[0])) == ["late", "early", "monday"]
    assert words(tile(browse, "today", {"mode": "paper"})) == "Today, paper +9.00 USD 1 closed: 1 won, 0 lost"


def test_what_waits_is_linked_and_takes_no_room_otherwise(noon, desk, bot, feed, browse):
    assert not document(browse.get("/activity/")).xpath("//*[@id='this-week']")
    bot.trade(5, closed="2026-03-02T00:00:00Z")
    assert words(tile(browse, "lead")) == "This week Nothing has closed, and nothing is open."
    assert not document(browse.get("/activity/")).xpath("//*[@id='waiting']")
    desk.limit(max_lot_size=1)
    bot.trade(5, trade_id="big", lot_size=2, executed=True)
    feed.fills(perp(1, "buy", 1, 100))
    links = {words(link): link.get("href") for link in tile(browse, "waiting").iter("a")}
    assert list(links) == ["1 breach to sign off", "1 perp in quarantine"]
    assert "big" in text_of(browse.get(links["1 breach to sign off"]))
    assert len(rows(browse.get(links["1 perp in quarantine"]))) == 1
    feed.fills(fill("new", "buy", 1, 100, 0, time=noon.isoformat()))
    [link] = tile(browse, "waiting").xpath(".//a[. = '1 trade this week with no note']/@href")
    assert "ACME" in text_of(browse.get(link, follow=True))


@pytest.mark.parametrize(
    ("path", "kept"),
    [
        ("/activity/", {"result": "loss", "sort": "-net"}),
        ("/performance/", {"tag": "late"}),
        ("/learned/", {"agent": "bot"}),
        ("/learned/compare/", {"domain": "all"}),
    ],
)
def test_dates_in_the_wrong_order_drop_no_other_filter(browse, path, kept):
    response = browse.get(path, kept | {"start": "2026-03-02", "end": "2026-03-01"}, headers=SWAP)
    carried = {one.name: one.value for one in document(response).xpath("//input[@form='filters']")}
    assert (response.status_code, carried) == (400, kept)


def test_a_filter_that_is_not_valid_can_be_removed_alone(browse):
    page = document(browse.get("/activity/?result=maybe&tag=late"))
    [link] = page.xpath("//a[@aria-label='Remove the filter result']/@href")
    assert query_of(link) == {"account": "default", "tag": "late"}


def test_the_bar_keeps_the_time_of_a_bound(browse):
    [form] = document(browse.get("/activity/", {"start": "2026-03-02T10:30:00+09:00"})).xpath("//form[@id='filters']")
    assert (form.inputs["start"].type, form.fields["start"]) == ("text", "2026-03-02T10:30:00+09:00")


@pytest.mark.parametrize("path", ["/activity/", "/performance/", "/learned/", "/learned/recall/"])
def test_new_results_bring_the_frame_up_to_date(noon, browse, path):
    page = document(browse.get(path, {"mode": "paper", "symbol": "EURUSD", "as_of": "2026-03-18"}, headers=SWAP))
    swapped = {one.get("id"): one for one in page.xpath("//*[@hx-swap-oob]")}
    assert {one.name: one.value for one in swapped["as-of-filters"]} == {"mode": "paper", "symbol": "EURUSD"}
    assert [query_of(link.get("href"))["mode"] for link in swapped["tabs"]] == ["paper"] * 5
    assert query_of(swapped["back-to-now"].get("href")) == {"account": "default", "mode": "paper", "symbol": "EURUSD"}


def test_the_folded_filters_say_how_many_are_set(browse):
    assert (
        words(tile(browse, "filter-count", {"q": "a", "tag": "b", "mode": "live", "sort": "r", "end": ""})) == "2 set"
    )


@pytest.mark.parametrize(
    ("given", "listed"),
    [
        ({"mode": "paper"}, {"mode": "paper"}),
        ({"mode": "backtest", "run": "r1"}, {"mode": "backtest", "run": "r1"}),
        ({"symbol": "BTC-PERP"}, {"domain": "automated"}),
    ],
)
def test_a_breadcrumb_returns_to_a_list_that_has_the_trade(noon, bot, browse, given, listed):
    bot.trade(5, trade_id="a", **given)
    for query in ({}, {"list": "mode=dream"}, {"list": "from_trade=nothing"}):
        page = document(browse.get("/trades/default/a/", query))
        back = page.get_element_by_id("back-to-list").get("href")
        assert query_of(back) == {"account": "default"} | listed
    assert rows(browse.get(back)) == ["a"]
    assert {query_of(link.get("href")).get("mode") for link in page.get_element_by_id("tabs")} == {given.get("mode")}


@pytest.mark.parametrize(("sort", "order"), [("-time", "edcba"), ("net", "bacde"), ("-net", "cabed"), ("r", "abcde")])
def test_previous_and_next_walk_the_list_as_it_was_filtered_and_sorted(noon, bot, browse, sort, order):
    for trade_id, pnl in {"a": 0.1, "b": -20, "c": 0.1}.items():
        bot.trade(pnl, trade_id=trade_id, closed="2026-03-02T00:00:00Z")
    for trade_id, symbol in {"d": "XAUUSD", "dd": "EURUSD", "e": "XAUUSD"}.items():
        bot.decide(trade_id=trade_id, symbol=symbol)

    def walk(link, way):
        page = document(browse.get(link))
        back = page.get_element_by_id("back-to-list").get("href")
        assert query_of(back) == {"account": "default", "symbol": "XAUUSD", "sort": sort}
        onward = page.xpath(f"//nav[@id='neighbours']/a[@rel='{way}']/@href")
        return link.split("/")[3] + (walk(onward[0], way) if onward else "")

    links = document(browse.get("/activity/", {"symbol": "XAUUSD", "sort": sort})).xpath("//tbody/tr/th/a/@href")
    assert (walk(links[0], "next"), walk(links[-1], "prev")) == (order, order[::-1])


def test_what_was_voided_is_named_only_under_filters_that_it_met(noon, desk, bot, browse):
    bot.trade(92.82, trade_id="typo", reasoning="A gap filled.")
    desk.void("typo", "outcome")
    bot.close("typo", -9)
    desk.void(bot.trade(-5, trade_id="gone", reasoning="A wedge broke."))
    for query, named, found in [
        ({"q": "gap"}, ["1 voided (+92.82 USD)"], ["typo"]),
        ({"q": "wedge"}, ["1 voided (-5.00 USD)"], ["gone"]),
        ({"result": "loss"}, ["1 voided (-5.00 USD)"], ["gone"]),
        ({"q": "flag"}, [], []),
        ({"tag": "late"}, [], []),
        ({"status": "open"}, [], []),
    ]:
        spans = document(browse.get("/activity/", query)).xpath("//*[@class='left-out']/span[contains(a, 'voided')]")
        assert [words(span) for span in spans] == named, query
        link = spans[0][0].get("href") if spans else f"/activity/?voided=yes&{urlencode(query)}"
        assert rows(browse.get(link)) == found


def test_a_weekday_and_an_hour_pick_among_trades_and_among_voids(noon, desk, bot, browse):
    tuesday = {"timestamp": "2026-03-17T09:30:00Z", "closed": "2026-03-17T11:00:00Z"}
    bot.trade(3, trade_id="kept", **tuesday)
    assert rows(browse.get("/activity/?hour=9")) == ["kept"]
    desk.void(bot.trade(-5, trade_id="gone", **tuesday))
    for query, is_met in [("hour=9", True), ("weekday=tuesday", True), ("hour=10", False), ("weekday=monday", False)]:
        page = browse.get(f"/activity/?{query}")
        assert (rows(page), "1 voided (-5.00 USD)" in text_of(page)) == (["kept"] * is_met, is_met), query
        assert rows(browse.get(f"/activity/?status=void&{query}")) == ["gone"] * is_met


def test_a_list_of_voids_gives_what_was_voided_and_no_net(noon, desk, bot, browse):
    desk.void(bot.trade(85))
    assert "1 trade · +85.00 USD was voided" in text_of(browse.get("/activity/?status=void"))


def test_status_void_lists_a_trade_whose_outcome_was_voided(noon, desk, bot, browse):
    bot.trade(92.82, trade_id="typo")
    desk.void("typo", "outcome")
    desk.void(bot.trade(-5, trade_id="gone"))
    desk.void(bot.trade(7, symbol="BTC-PERP"))
    bot.trade(1)
    response = browse.get("/activity/?status=void&sort=symbol")
    assert "Not counted here 1 automated perp" in text_of(response)
    assert (rows(response), "+87.82 USD was voided" in text_of(response)) == (["gone", "typo"], True)
    assert rows(browse.get("/activity/?status=void&q=typo")) == ["typo"]
    assert bot.listed(status="void") == ["gone"]


@pytest.mark.parametrize("path", ["/activity/", "/performance/"])
def test_an_account_of_quarantined_perps_says_where_they_are(noon, feed, browse, path):
    feed.fills(perp(1, "buy", 1, 100), perp(2, "sell", 1, 104))
    [card] = document(browse.get(path, {"mode": "live"})).find_class("empty")
    assert ("None match" in words(card), "1 perp is in quarantine" in words(card)) == (False, True)
    assert len(rows(browse.get(card.xpath(".//a/@href")[0]))) == 1


def test_the_csv_takes_no_query_for_a_trade_that_waits_for_candles(noon, bot, feed, browse):
    def queries_after(trades):
        for _ in range(trades):
            bot.trade(5, closed=(noon - timedelta(days=3)).isoformat())
        download(browse)
        with CaptureQueriesContext(connection) as queries:
            assert {row["outcome"] for row in download(browse)} == {"Not scored yet"}
        return len(queries)

    assert queries_after(1) == queries_after(4)
    assert list(download(browse)[0])[36:] == ["run", "outcome", "frameworks", "outcome_value", "outcome_caveat"]


@pytest.mark.parametrize("address", ["/activity/?", "/audit/download/?format=pack&"])
def test_dates_in_the_wrong_order_are_named_by_their_labels(noon, desk, browse, address):
    page = browse.get(f"{address}start=2026-03-10&end=2026-03-01")
    assert page.status_code == 400
    assert "The From date is after the To date." in page.text
