"""Worked examples of each rule. Chicago's clocks went forward on 8 March 2026, and back on 1 November."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from audit import clock
from memory.errors import Invalid
from tests.support import decision, fill, movement, outcome

CHICAGO = "17:00 America/Chicago"


@pytest.fixture(autouse=True)
def _opened_in_january():
    """A ledger's clock never goes back, so the account must be older than its examples."""
    with clock.stopped_at(utc("01-01 00:00")):
        yield


def utc(text):
    return datetime.fromisoformat(f"2026-{text}").replace(tzinfo=UTC)


def room(agent, name, at=None):
    with clock.stopped_at(utc(at) if at else clock.now()):
        return agent.post("/risk/get_constraints")["room"][name]


def closes(bot, pnl, at):
    with clock.stopped_at(utc(at)):
        opened = (utc(at) - timedelta(minutes=1)).isoformat()
        trade_id = bot.decide(executed=True, timestamp=opened)["trade_id"]
        return [one["limit"] for one in bot.close(trade_id, pnl)["breaches"]]


# The day ends at 23:00 UTC on the 7th, and at 22:00 UTC on the 8th.
SPRING = [
    (1000, "03-07 22:30"),  # 51,000, and it is the 7th's close
    (1500, "03-08 15:00"),  # 52,500, the peak
    (-700, "03-08 21:30"),  # 51,800, the 8th's close
    (-900, "03-08 22:30"),  # 50,900. By the old clocks this would still be the 8th
]
# The day ends at 22:00 UTC on 31 October, and at 23:00 UTC on 1 November.
AUTUMN = [
    (1000, "10-31 21:30"),
    (1500, "11-01 15:00"),  # 52,500, the peak. By the old clocks this would be the close
    (-700, "11-01 22:30"),  # 51,800, the close
    (-900, "11-01 23:30"),
]


@pytest.mark.parametrize("history", [SPRING, AUTUMN], ids=["spring", "autumn"])
@pytest.mark.parametrize(
    ("limits", "floor"),
    [
        ({"max_drawdown": 2000, "drawdown_from": "start"}, 48_000),
        ({"max_drawdown": 2000, "drawdown_from": "peak"}, 50_500),
        ({"max_drawdown": 2000}, 50_500),
        ({"max_drawdown": 2000, "drawdown_from": "daily_close"}, 49_800),
        ({"max_drawdown": 2000, "drawdown_from": "peak", "drawdown_stops_at": 50_100}, 50_100),
        ({"max_drawdown_percent": 4, "drawdown_from": "start"}, 48_000),
        ({"max_drawdown_percent": 4, "drawdown_from": "peak"}, 50_400),
        ({"max_drawdown_percent": 4, "drawdown_from": "daily_close"}, 49_728),
    ],
)
def test_each_rule_across_a_change_of_the_clocks(desk, bot, history, limits, floor):
    desk.configure(starting_balance=50_000)
    desk.limit(day_starts=CHICAGO, **limits)
    assert [closes(bot, *one) for one in history] == [[]] * 4
    last, name = history[-1][1], next(iter(limits))
    assert room(bot, "drawdown", last) == 50_900 - floor
    assert closes(bot, floor - 50_900, last + ":01") == []
    with clock.stopped_at(utc(last + ":02")):
        assert bot.refused() == [name]
    assert closes(bot, -1, last + ":59") == [name]


@pytest.mark.parametrize(
    ("loss_at", "last_moment", "next_day"),
    [("03-07 23:00", "03-08 21:59", "03-08 22:00"), ("10-31 22:00", "11-01 22:59", "11-01 23:00")],
    ids=["23 hours", "25 hours"],
)
def test_a_trading_day_follows_its_own_clock(desk, bot, loss_at, last_moment, next_day):
    desk.configure(starting_balance=10_000)
    desk.limit(max_daily_loss_percent=5, day_starts=CHICAGO)
    closes(bot, -300, loss_at)
    assert room(bot, "daily_loss", last_moment) == 500 - 300
    assert room(bot, "daily_loss", next_day) == 9700 * 0.05
    assert closes(bot, -486, next_day + ":30") == ["max_daily_loss_percent"]


def test_a_close_raises_the_floor_with_no_trade_after_it(desk, bot):
    desk.limit(max_drawdown=2000, drawdown_from="daily_close", day_starts=CHICAGO)
    closes(bot, 500, "03-08 15:00")
    assert [room(bot, "drawdown", at) for at in ("03-08 21:59", "03-08 22:00")] == [2500, 2000]


@pytest.mark.parametrize("text", ["25:00 UTC", "17:00 Mars/Olympus", "five", "17:00 America/Chicago daily"])
def test_a_bad_start_of_the_day_is_named(desk, text):
    with pytest.raises(Invalid, match="day_starts must be"):
        desk.limit(day_starts=text)


def test_a_percent_of_no_known_equity_is_not_checked(noon, desk, bot):
    desk.limit(max_drawdown_percent=5)
    bot.trade(-9000)
    assert bot.decide()["warnings"] == [
        "max_drawdown_percent was not checked: the account has no starting balance or deposit."
    ]
    assert room(bot, "drawdown") is None


def test_a_part_that_was_sold_at_a_gain_is_a_peak(noon, desk, bot, feed):
    desk.limit(max_drawdown=2000)
    feed.fills(fill(1, "buy", 200, 50), fill(2, "sell", 100, 60), fill(3, "sell", 100, 35))
    assert room(bot, "drawdown") == 2000 - 1500


def test_closing_two_trades_at_once_makes_no_peak(noon, desk, bot):
    desk.limit(max_drawdown=2000)
    for pnl in (900, -900):
        bot.trade(pnl, closed="2026-03-02T10:00:00Z")
    assert room(bot, "drawdown") == 2000


@pytest.mark.parametrize(
    ("counts_from", "cash", "left"),
    [("peak", 5000, 1600), ("peak", -5000, 1600), ("start", 5000, 2600), ("start", -500, 2100), ("start", -5000, 2000)],
)
def test_cash_is_no_gain_or_loss_but_a_payout_takes_the_cushion(noon, desk, bot, feed, counts_from, cash, left):
    desk.configure(starting_balance=50_000)
    desk.limit(max_drawdown=2000, drawdown_from=counts_from)
    bot.trade(1000, closed="2026-01-05T10:00:00Z")
    bot.trade(-400, closed="2026-01-06T10:00:00Z")
    feed.cash(movement("c", cash, 0, kind="transfer", symbol=None))
    assert room(bot, "drawdown") == left


@pytest.mark.parametrize("seed", range(3))
def test_late_voided_and_batched_results_give_the_plain_walk(noon, desk, bot, seed):
    chance, results = random.Random(seed), {}
    desk.limit(max_drawdown=100_000)
    for number in range(12):
        records = []
        for trade_id in (f"{number}a", f"{number}b"):
            closed = noon - timedelta(minutes=chance.randrange(1, 10**5), seconds=len(results))
            results[trade_id] = closed, chance.randint(-500, 500)
            records.append({"op": "record_decision"} | decision(trade_id=trade_id, timestamp="2026-01-01T00:00:00Z"))
            records.append(
                {"op": "record_outcome"} | outcome(trade_id, results[trade_id][1], exit_timestamp=str(closed))
            )
        bot.post("/trade/record_batch", {"records": records})
        if chance.random() < 0.3:
            desk.void(voided := chance.choice(sorted(results)))
            del results[voided]
        balance = peak = 0
        for _, pnl in sorted(results.values()):
            balance += pnl
            peak = max(peak, balance)
        assert room(bot, "drawdown") == 100_000 - (peak - balance)


def test_an_import_is_judged_as_the_account_stood_at_each_trade(noon, desk, bot):
    desk.limit(max_drawdown=100)
    rows = [f"{day},ACME,buy,1,900,{900 + pnl},2026-02-0{day} 10:00,2026-02-0{day} 11:00,{pnl}" for day, pnl in RESULTS]
    desk.load("id,symbol,side,quantity,entry_price,exit_price,open_time,close_time,pnl\n" + "\n".join(rows))
    assert bot.shown("breached") == [False, False, True, True, False]


# The third falls 110 under the peak, and the fourth is entered there.
RESULTS = [(1, 200), (2, -60), (3, -50), (4, 300), (5, -90)]
