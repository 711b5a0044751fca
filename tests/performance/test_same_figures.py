"""For one selection, every page, route, tool, report and CSV gives the figures of a plain reckoning."""

import csv
import io
import json
from datetime import date, timedelta
from decimal import Decimal

import pytest
from pytest import approx  # noqa: PT013

from memory.models import Account
from memory.recording.exposure import Exposure
from memory.replay.pack_totals import Chosen, tally_of
from tests.mcp.conftest import Host
from tests.performance.books import BALANCE, HOME, MODE, STRATEGIES, Books, Reckoning, day_of
from tests.support import SHARED_DATA, document, fill, movement, text_of

WEEK = {"start": date(2026, 3, 2), "end": date(2026, 3, 8)}
SELECTIONS = [
    {},
    WEEK,
    {"start": date(2026, 3, 7)},
    {"strategy": "Fade"},
    {"currency": "EUR"},
    WEEK | {"symbol": "XAUUSD"},
]


def in_words(net):
    return ", ".join(f"{amount:+,.2f} {currency}".replace("+0.00", "0.00") for currency, amount in net.items())


def percent(fraction):
    return "—" if fraction is None else f"{fraction * 100:.1f}%"


def words(element):
    return " ".join(element.text_content().split())


def tile(page, name):
    return words(page.xpath(f"//dl[@class='tiles']//dt[starts-with(., '{name}')]/../dd[1]")[0])


def chart(page, name):
    return json.loads(page.get_element_by_id("chart-data").text)[name]


def exported(browse, query):
    return list(csv.DictReader(io.StringIO(browse.get("/activity/export.csv", query).getvalue().decode("utf-8-sig"))))


def check_summary(summary, due):
    counts = [summary[name] for name in ("closed_trades", "open_trades", "wins", "losses", "breakeven")]
    assert counts == [len(due.closed), len(due.trades) - len(due.closed), due.wins, due.losses, due.breakeven]
    assert summary["unpriced_trades"] == sum(one.net is None for one in due.closed)
    assert (summary["realized_net"], summary["currency"]) == (due.net(), due.currency)
    assert (summary["converted"]["net"], summary["converted"]["missing"]) == (due.converted, [])
    assert (summary["open_net"], summary["loose_funding"]) == (due.net("open"), due.net(""))
    assert [summary["win_rate"], summary["average_r"]] == approx([due.win_rate, due.average_r])
    assert (summary["return_pct"], summary["max_drawdown_pct"]) == approx(due.return_and_drawdown())


def check_performance_page(browse, query, due):
    page, net = document(browse.get("/performance/", query)), due.net().get(due.currency)
    if net is None:
        return
    assert tile(page, "Net") == in_words({HOME: due.converted} if len(due.net()) > 1 else due.net())
    assert tile(page, "Win rate") == percent(due.win_rate)
    assert chart(page, "equity")["y"][-1] == approx(due.converted if due.is_converted else net)
    days = {day_of(at) for at, _ in due.steps}
    cells = page.xpath("//table[@class='calendar']//td[time and a]")
    assert {cell.find("time").get("datetime"): float(cell.find("a").get("title")) for cell in cells} == {
        str(day): float(sum(amount for at, amount in due.steps if day_of(at) == day)) for day in days
    }


def check_activity(browse, bot, query, due):
    assert bot.get("/activity/list", **query)["total"] == len(due.trades)
    if due.net():
        assert f"net {in_words(due.net())}" in text_of(browse.get("/activity/", query))
    listed = [
        (row["status"], row["result"] or None, row["net_pnl"] and Decimal(row["net_pnl"]))
        for row in exported(browse, query)
    ]
    newest_first = sorted(due.trades, key=lambda one: one.at, reverse=True)
    assert listed == [(one.status, one.result, "" if one.net is None else one.net) for one in newest_first]


def check_strategies(reply, items, filters):
    assert reply["total_closed_trades"] == len(Reckoning(items, **filters).closed)
    for name in [filters["strategy"]] if "strategy" in filters else STRATEGIES:
        due = Reckoning(items, **filters | {"strategy": name})
        assert (name in reply["strategies"]) == bool(due.with_result)
        if one := reply["strategies"].get(name):
            assert (one["trade_count"], one["wins"], one["losses"]) == (len(due.closed), due.wins, due.losses)
            assert [one["win_rate"] / 100, one["mean_r"]] == approx([due.win_rate, due.average_r])
            assert (one["net"], one["open_net"]) == (due.net("closed"), due.net("open"))


def check_memory(bot, browse, items):
    beliefs = [one for one in bot.get("/owm/semantic", mode=MODE)["knowledge"] if not one["session"]]
    assert sum(one["n"] for one in beliefs) == Reckoning(items).with_result
    for one in beliefs:
        due = Reckoning(items, strategy=one["strategy"], symbol=one["symbol"])
        assert (one["win_rate"], one["net"]) == (approx(due.win_rate), due.net("closed"))
        assert one["proposition"] in text_of(browse.get("/learned/strategies/", {"mode": MODE, "all": "yes"}))
    base_rate, due = bot.recall(mode=MODE)["base_rate"], Reckoning(items, symbol="XAUUSD")
    assert (base_rate["n"], base_rate["wins"], base_rate["net"]) == (due.with_result, due.wins, due.net())
    assert bot.get("/owm/state", mode=MODE)["current_equity"] == approx(BALANCE + Reckoning(items).converted)


def check_reports(bot, browse, items):
    due = Reckoning(items, **WEEK)
    reply = bot.post(f"/reflect/run_weekly?week_ending={WEEK['end']}&mode={MODE}")
    summary = reply["report"]["summary"]
    assert (summary["total_trades"], summary["winners"], summary["net_by_currency"]) == (
        len(due.closed),
        due.wins,
        due.net(),
    )
    assert [summary["win_rate"], summary["avg_r"]] == approx([due.win_rate, due.average_r])
    assert f"Net P&L: {in_words(due.net())}\n" in reply["summary"]
    assert tile(document(browse.get(f"/reports/default/{reply['report_id']}/")), "Win rate") == percent(due.win_rate)

    printed = words(document(browse.get("/audit/period/", WEEK | {"mode": MODE})).get_element_by_id("result"))
    assert f"Net{in_words({due.currency: due.net()[due.currency]})}" in printed
    assert f"Win rate{percent(due.win_rate)}" in printed
    of_trades = Reckoning(items).net("open", "closed")
    assert f"{in_words(of_trades)}" in text_of(browse.get("/audit/reconciliation/", {"mode": MODE}))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_every_door_gives_the_same_figures(desk, browse, seed):
    books, host = Books(seed, desk), Host(desk.account, "reader")
    # The second round is answered by caches that were topped up.
    for count in (24, 8):
        books.add(count)
        for filters in SELECTIONS:
            due, query = Reckoning(books.items, **filters), {"mode": MODE} | {k: str(v) for k, v in filters.items()}
            check_summary(books.bot.summary(**query), due)
            check_performance_page(browse, query, due)
            check_activity(browse, books.bot, query, due)
            if "currency" not in filters:
                check_strategies(books.bot.get("/performance/strategies", **query), books.items, filters)
                check_strategies(host.call("get_strategy_performance", query), books.items, filters)
        check_memory(books.bot, browse, books.items)
        check_reports(books.bot, browse, books.items)
    assert {one.status for one in books.items} == {"closed", "open", ""}


def test_limits_and_packs_keep_their_own_sums_and_agree(desk):
    books = Books(7, desk)
    books.add(30)
    exposure = Exposure.now_of(Account.objects.get())
    net = books.bot.summary(mode=MODE)["realized_net"]
    converted, packed = Reckoning(books.items).converted, tally_of(desk.account, Chosen())[MODE]
    assert float(exposure.standing.equity({"mode": MODE}, exposure.now).value) == approx(BALANCE + converted)
    assert {name: float(amount) for name, amount in packed.net.items()} == net
    assert float(packed.converted.net) == converted


def test_a_days_net_is_what_the_daily_loss_limit_counts(noon, desk, bot, feed):
    yesterday, today = (noon - timedelta(hours=hours) for hours in (24, 1))
    buy, sell = fill(1, "buy", 3, 100, time=yesterday.isoformat()), fill(2, "sell", 1, 10, time=yesterday.isoformat())
    feed.fills(buy, sell, fill(3, "sell", 1, 60, time=today.isoformat()))
    assert bot.summary(start="2026-03-18")["realized_net"] == {"USD": -40}
    desk.limit(max_daily_loss="40.01")
    bot.decide()
    desk.limit(max_daily_loss=40)
    assert bot.refused() == ["max_daily_loss"]


def test_trades_with_only_an_r_count_in_every_win_rate(desk, bot):
    missed = [
        {"id": n, "date": "2026-01-05", "type": "Missed", "strategy": "Breakout", "r": -1, "note": "x"} for n in "ab"
    ]
    desk.load(json.dumps({"metadata": {"symbol": "XAUUSD"}, "shadowTrades": missed}))
    only_r = bot.get("/performance/strategies", mode="shadow")["strategies"]["Breakout"]
    assert (only_r["win_rate"], only_r["total_pnl"], only_r["unpriced_trades"]) == (0, None, 2)
    for pnl in (10, -10):
        bot.trade(pnl, mode="shadow")
    assert bot.summary(mode="shadow")["win_rate"] == 0.25
    assert bot.get("/performance/strategies", mode="shadow")["strategies"]["Breakout"]["win_rate"] == 25


def test_funding_in_no_position_counts_in_the_return(desk, bot, feed):
    desk.configure(starting_balance=1000)
    bot.trade(100, closed="2026-02-01T10:00:00Z")
    feed.cash(movement("f", -30, 0))
    summary = bot.summary(domain="all")
    assert (summary["realized_net"], summary["return_pct"]) == ({"USD": 70}, approx(7))
    assert summary["max_drawdown"] == 30


def test_a_part_closed_position_draws_down_and_cuts_the_size(desk, bot, feed):
    desk.configure(starting_balance=1000)
    desk.limit(max_lot_size=1)
    feed.fills(fill(1, "buy", 2, 500), fill(2, "sell", 1, 380))
    assert bot.summary()["max_drawdown_pct"] == approx(12)
    assert bot.get("/owm/state")["drawdown_pct"] == approx(0.12)
    assert bot.post("/risk/get_constraints")["max_lot_size"] == 0.5


@pytest.mark.realdata
def test_the_curve_of_real_fills_ends_at_their_net(desk, browse):
    desk.load(SHARED_DATA / "hyperliquid-fills/user-fills.json")
    page = document(browse.get("/performance/", {"domain": "quarantine"}))
    assert (tile(page, "Net"), chart(page, "equity")["y"][-1]) == ("+698.11 USDC", approx(698.111883))


def test_six_wins_of_eleven_round_once(noon, bot, browse):
    for pnl in [10] * 6 + [-10] * 5:
        bot.trade(pnl)
    reply = bot.post("/reflect/run_daily")
    assert "Win rate: 54.5%" in reply["summary"]
    assert tile(document(browse.get(f"/reports/default/{reply['report_id']}/")), "Win rate") == "54.5%"


def test_the_csv_says_which_way_funding_went(desk, feed, browse):
    feed.fills(*(fill(n, side, 1, 100, symbol="BTC-PERP", market="perp") for n, side in [(1, "buy"), (9, "sell")]))
    feed.cash(movement("f", -3, 5))
    (row,) = exported(browse, {"domain": "all"})
    assert (row["funding"], row["funding_paid"], row["funding_received"]) == ("3", "3", "-3")
    assert "Funding and swap-3.00" in text_of(browse.get("/performance/", {"domain": "all"}))


@pytest.mark.parametrize("in_dollars", [fill(3, "buy", 1, 100), fill(3, "buy", 1, 100, fee=1)])
def test_an_open_position_at_home_hides_no_drawdown_in_another_currency(desk, bot, feed, in_dollars):
    desk.limit(max_lot_size=10)
    feed.cash(movement("d", 1000, 0, kind="deposit", currency="EUR"))
    feed.fills(*(fill(*one, symbol="SAP", currency="EUR") for one in [(1, "buy", 10, 100), (2, "sell", 10, 60)]))
    feed.fills(in_dollars)
    state = bot.get("/owm/state")
    assert (state["currency"], state["drawdown_pct"]) == ("USD", approx(0.4, abs=0.001))
    assert bot.post("/risk/get_constraints")["max_lot_size"] == 2.5
