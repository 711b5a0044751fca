"""While a server fills its caches."""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest

from memory.installation import warming
from memory.performance import readiness
from memory.performance.cache import columns_of
from memory.performance.tallies import tally_of
from tests.support import document, text_of


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr("memory.pages.base.PATIENCE", 0)
    monkeypatch.setattr("memory.learning.adjustments.adapting.PATIENCE", 0)
    monkeypatch.setattr(readiness, "_filling", {})


def is_loading(response):
    assert response.status_code == 200
    return bool(document(response).xpath("//*[@id='warming'] and //meta[@http-equiv='refresh']"))


def test_each_page_answers_and_is_whole_once_its_own_cache_is(desk, bot, browse):
    bot.trade(5, trade_id="a")
    pages = ["/activity/", "/audit/", "/performance/", "/learned/", "/notes/", "/trades/default/a/"]
    for cache in (tally_of, columns_of):
        readiness.expect(cache, desk.account)
    assert [page for page in pages if is_loading(browse.get(page))] == pages[:4]
    assert browse.get("/activity/?q=a", headers={"HX-Request": "true"})["HX-Redirect"] == "/activity/?q=a"
    bot.trade(7)
    readiness.fill(tally_of, desk.account)
    assert [page for page in pages if is_loading(browse.get(page))] == pages[2:4]
    readiness.fill(columns_of, desk.account)
    assert "+12.00" in text_of(browse.get("/performance/"))


def test_two_readers_wait_and_a_third_is_told_to_ask_again(desk):
    def cache(account):
        pass

    readiness.expect(cache, desk.account)
    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(readiness.wait_for, cache, desk.account) for _ in range(3)]
        [refused], waiting = wait(readers, return_when=FIRST_COMPLETED)
        readiness.fill(cache, desk.account)
    assert (refused.exception().status, [one.exception() for one in waiting]) == (503, [None, None])


def test_a_close_does_not_wait_and_its_cut_follows_the_loading(noon, desk, bot):
    desk.limit(max_lot_size=1)
    for cache in warming._CACHES:
        readiness.expect(cache, desk.account)
    for _ in range(4):
        bot.trade(-10)
    warming.fill(desk.account)
    assert bot.refused(lot_size=1) == ["max_lot_size"]
