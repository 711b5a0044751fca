from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import pytest
from django.db import transaction
from lxml.html import tostring

from memory.models import Trade
from memory.performance.entry_counts import entries_by_kind
from memory.performance.totals import totals
from memory.replay.rebuild import rebuild
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from tests.support import document, fill, movement, told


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


def test_kept_figures_go_with_the_cash_that_was_taken_back(desk, bot, feed):
    bot.remember(10)
    everything = Selection.of(desk.account, Filters(domain="all"))
    assert totals(everything).net == {"USD": 10}
    for amount in (-3, -4):  # both get the same place in the ledger
        with transaction.atomic():
            feed.cash(movement("f", amount, 0))
            assert totals(everything).net == {"USD": 10 + amount}
            transaction.set_rollback(True)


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


def test_what_was_derived_goes_when_a_trade_or_the_cash_changes(desk, bot, feed):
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


@pytest.mark.slow
def test_kept_pages_are_the_pages_worked_out_afresh(desk, bot, feed, browse):
    def shown():
        queries = ("", "unit=r&month=2026-01", "strategy=A&start=2026-02-01")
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
        lambda: feed.fills(fill(1, "buy", 2, 100), fill(2, "sell", 1, 90)),
        lambda: feed.fills(fill(3, "sell", 1, 120)),
        lambda: desk.void("fill:1"),
    ):
        change()
        kept = shown()
        rebuild(desk.account)  # which empties every cache
        assert kept == shown()


def test_entry_counts_go_forward_and_back_and_forget_a_rollback(desk, bot):
    def counts(index):
        kinds = entries_by_kind(desk.account, index)
        assert sum(kinds.values()) == index + 1
        return kinds.get("decision.recorded"), kinds.get("outcome.recorded")

    first, then = bot.decide()["trade_id"], desk.size - 1
    assert counts(then) == (1, None)
    with transaction.atomic():
        bot.decide()
        assert counts(desk.size - 1) == (2, None)
        transaction.set_rollback(True)
    bot.close(first, 5)
    assert counts(desk.size - 1) == (1, 1)
    bot.decide()
    assert (counts(desk.size - 1), counts(then)) == ((2, 1), (1, None))


def test_totals_go_forward_and_back(desk, bot):
    def by_status(index=None):
        everything = Selection.of(desk.account, Filters(), index).without("status")
        return {status: (part.trades, part.net) for status, part in totals(everything).by("status").items()}

    first = bot.trade("0.1")
    assert by_status() == {"closed": (1, {"USD": Decimal("0.1")})}
    then = desk.size - 1
    bot.trade("0.2")
    assert by_status() == {"closed": (2, {"USD": Decimal("0.3")})}
    desk.void(first)
    assert (by_status()["closed"], by_status()["void"][0]) == ((1, {"USD": Decimal("0.2")}), 1)
    assert by_status(then) == {"closed": (1, {"USD": Decimal("0.1")})}


def test_money_stays_exact_when_an_amount_has_many_digits(desk, bot):
    amounts = ["0.1", "123456789012345", "0.000000000000000000000000000001", "-0.3"]
    for count, amount in enumerate(amounts, 1):
        bot.trade(amount)
        expected = sum(map(Fraction, amounts[:count]))
        assert Fraction(totals(Selection.of(desk.account, Filters())).net["USD"]) == expected


def test_an_absurd_r_that_is_voided_leaves_no_trace(desk, bot):
    bot.trade(10, pnl_r=0.3)
    mistake = bot.trade(10, pnl_r=10**14)
    assert bot.summary()["average_r"] > 10**13
    desk.void(mistake)
    assert bot.summary()["average_r"] == 0.3
