"""While a server fills its caches."""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest

from audit import clock
from audit.proofs.entry import stamp
from memory.evaluation.run_sums import run_sums_cache
from memory.installation import warming
from memory.performance.trade_table import trade_tables
from tests.support import document, text_of


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr("memory.pages.base.PATIENCE", 0)
    monkeypatch.setattr("memory.learning.adjustments.reactions.PATIENCE", 0)
    for cache in (trade_tables, run_sums_cache):
        monkeypatch.setattr(cache, "_warming", {})


def is_loading(response):
    assert response.status_code == 200
    return bool(document(response).xpath("//*[@id='warming'] and //meta[@http-equiv='refresh']"))


def test_each_page_answers_and_is_whole_once_its_own_cache_is(desk, bot, browse):
    bot.trade(5, trade_id="a")
    pages = ["/activity/", "/audit/", "/performance/", "/learned/methodologies/", "/trades/default/a/", "/notes/"]
    for cache in (trade_tables, run_sums_cache):
        cache.expect(desk.account)
    assert [page for page in pages if is_loading(browse.get(page))] == pages[:5]
    assert browse.get("/activity/?q=a", headers={"HX-Request": "true"})["HX-Redirect"] == "/activity/?q=a"
    bot.trade(7)
    with trade_tables.warming(desk.account):
        pass
    assert [page for page in pages if is_loading(browse.get(page))] == ["/learned/methodologies/"]
    assert "+12.00" in text_of(browse.get("/performance/"))


def listed(response):
    return document(response).xpath("//table[contains(@class, 'trades')]//span[@class='quiet id']/text()")


def test_activity_lists_trades_without_any_total_until_the_table_is_loaded(desk, bot, browse, monkeypatch):
    monkeypatch.setattr("memory.pages.activity.PAGE_SIZE", 2)
    monkeypatch.setattr("memory.pages.base.PATIENCE", None)  # a page that waited would never answer
    for trade_id, pnl in (("a", 5), ("b", -3), ("c", 40)):
        bot.trade(pnl, trade_id=trade_id)
    trade_tables.expect(desk.account)
    meanwhile = browse.get("/activity/?sort=net")
    assert (is_loading(meanwhile), listed(meanwhile)) == (True, ["b", "a"])
    assert "+5.00" in text_of(meanwhile)
    assert "net" not in text_of(meanwhile).split()
    assert listed(browse.get("/activity/?sort=net&page=2")) == ["c"]
    assert listed(browse.get("/activity/?result=loss")) == ["b"]
    assert not is_loading(browse.get("/notes/"))
    with trade_tables.warming(desk.account):
        pass
    whole = browse.get("/activity/?sort=net")
    assert (is_loading(whole), listed(whole)) == (False, ["b", "a"])
    assert "3 trades · net +42.00 USD" in text_of(whole)


def test_a_list_names_its_filters_and_the_check_that_is_still_to_come(desk, bot, browse):
    bot.trade(-3, trade_id="b")
    trade_tables.expect(desk.account)
    assert "filtered by" not in text_of(browse.get("/activity/"))
    meanwhile = text_of(browse.get("/activity/?result=loss&q=b"))
    assert "This list is filtered by result: loss q: b" in meanwhile
    assert "the check for trades that may count twice" in meanwhile


def test_notes_reload_until_they_know_what_breaches_cost(desk, bot, browse):
    desk.limit(max_lot_size=1)
    trade_tables.expect(desk.account)
    meanwhile = browse.get("/notes/")
    assert "What breaches cost is still being loaded" in text_of(meanwhile)
    assert document(meanwhile).xpath("//meta[@http-equiv='refresh']")
    with trade_tables.warming(desk.account):
        pass
    assert not document(browse.get("/notes/")).xpath("//meta[@http-equiv='refresh']")


@pytest.mark.parametrize("query", ["q=nothing-like-it", "sort=colour", "as_of={now}"])
def test_activity_with_nothing_to_list_yet_says_only_that_it_is_loading(desk, bot, browse, query):
    bot.trade(5)
    trade_tables.expect(desk.account)
    response = browse.get("/activity/?" + query.format(now=stamp(clock.now())))
    assert is_loading(response)
    assert not listed(response)


def test_a_trade_shows_all_but_its_lessons_until_the_table_is_loaded(desk, bot, browse):
    bot.trade(5, trade_id="a", reasoning="The overnight high gave way.")
    trade_tables.expect(desk.account)
    meanwhile = browse.get("/trades/default/a/")
    assert is_loading(meanwhile)
    assert "The overnight high gave way." in text_of(meanwhile)
    assert "grade and lessons appear by themselves" in text_of(meanwhile)


def test_two_readers_wait_and_a_third_is_told_to_ask_again(desk, monkeypatch):
    monkeypatch.setattr(trade_tables, "_follow", lambda *args: "the table")
    monkeypatch.setattr("memory.facts.cache.Head.of", lambda *args: None)  # other threads cannot see a test's rows
    monkeypatch.setattr(trade_tables, "_kept", {})
    trade_tables.expect(desk.account)
    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(trade_tables.get, desk.account, None) for _ in range(3)]
        with trade_tables.warming(desk.account):
            [refused], waiting = wait(readers, return_when=FIRST_COMPLETED)
    assert (refused.exception().status, [one.result() for one in waiting]) == (503, ["the table"] * 2)


def test_a_close_does_not_wait_and_its_cut_follows_the_loading(noon, desk, bot):
    desk.limit(max_lot_size=1)
    for cache in (trade_tables, run_sums_cache):
        cache.expect(desk.account)
    for _ in range(4):
        bot.trade(-10)
    warming.fill(desk.account)
    assert bot.refused(lot_size=1) == ["max_lot_size"]
