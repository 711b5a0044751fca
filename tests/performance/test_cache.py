from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import transaction
from lxml.html import tostring

from memory.models import Trade
from memory.replay.rebuild import rebuild
from tests.support import document, movement, told


def test_a_rebuild_replaces_what_was_cached_from_edited_rows(desk, bot):
    bot.remember(10)
    Trade.objects.update(net_pnl=999)
    assert bot.summary()["expectancy"] == 999
    rebuild(desk.account)
    assert bot.summary()["expectancy"] == 10


def test_entries_that_were_taken_back_leave_the_cache(bot):
    with transaction.atomic():
        bot.remember(trade_id="undone")
        assert bot.summary()["expectancy"] == 10
        transaction.set_rollback(True)
    bot.remember(trade_id="kept")
    assert bot.recalled() == ["kept"]


def test_two_servers_and_a_command_see_each_others_writes_at_once(installation):
    token = installation.run("token", "create", "scout")

    def recalled(server):
        asked = {"symbol": "XAUUSD", "market_context": "", "memory_types": ["episodic"], "limit": 100}
        return [one["memory_id"] for one in server.call("/owm/recall", asked, token)[1]["memories"]]

    with installation.serving() as one, installation.serving() as other:

        def write_then_read(number):
            writer, reader = (one, other) if number % 2 else (other, one)
            assert writer.call("/owm/remember", told(trade_id=f"t{number}"), token)[0] == 200
            return recalled(reader).count(f"t{number}")

        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(write_then_read, range(24))) == [1] * 24
        installation.run("void", "t0", "--reason", "a test")
        assert sorted(recalled(one)) == sorted(recalled(other)) == sorted(f"t{number}" for number in range(1, 24))


def test_what_was_derived_goes_when_a_trade_or_the_cash_changes(desk, bot, feed, monkeypatch):
    monkeypatch.setattr("memory.performance.columns.WORTH_KEEPING", 0)
    desk.configure(starting_balance=1000)
    first = bot.trade(-100, closed="2026-02-03T10:00:00Z")
    then = desk.entries()[-1].recorded_at.isoformat()
    assert bot.summary()["max_drawdown_pct"] == pytest.approx(10)
    feed.cash(movement("d", 1000, 0, kind="deposit"))
    assert bot.summary()["max_drawdown_pct"] == pytest.approx(5)
    second = bot.trade(-100, closed="2026-02-04T10:00:00Z")
    assert (bot.summary()["max_drawdown_pct"], len(bot.recalled())) == (pytest.approx(10), 2)
    desk.void(first)
    assert (bot.recalled(), bot.recalled(as_of=then)) == ([second], [first])


def test_a_label_with_more_names_than_a_byte_can_number(bot):
    for first in (0, 120, 240):
        trades = (told(n + 1, op="remember", strategy_name=f"S{n}") for n in range(first, first + 120))
        bot.post("/trade/record_batch", {"records": list(trades)})
        strategies = bot.get("/performance/strategies")["strategies"]
        assert {name: one["total_pnl"] for name, one in strategies.items()} == {
            f"S{n}": n + 1 for n in range(first + 120)
        }
    assert bot.recall(strategy_name="S300")["scored"] == 1


def test_kept_pages_are_the_pages_worked_out_afresh(desk, bot, feed, browse, monkeypatch):
    def shown(worth_keeping):
        monkeypatch.setattr("memory.performance.columns.WORTH_KEEPING", worth_keeping)
        queries = ("", "unit=r", "month=2026-01", "strategy=A", "start=2026-02-01", "end=2026-01-31", "currency=USD")
        pages = (document(browse.get(f"/{page}/?{query}")) for page in ("performance", "learned") for query in queries)
        return [tostring(page.get_element_by_id("results")) for page in pages]

    for day, pnl in enumerate([30, -10, -20, 40]):
        closed = f"2026-{day // 2 + 1:02}-{day + 10}T23:00:00Z"
        bot.remember(pnl, pnl_r=pnl / 10, strategy_name="AB"[day % 2], timestamp=closed)
    for change in (
        lambda: None,
        lambda: desk.configure(starting_balance=1000, timezone="Asia/Tokyo"),
        lambda: feed.cash(movement("d", 1000, 0, kind="deposit")),
        lambda: bot.remember(-5),
    ):
        change()
        assert shown(0) == shown(10**9)
