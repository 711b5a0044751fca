"""Long positions whose fills come a few places late. They must give the rows of one sorted request."""

from datetime import timedelta
from decimal import Decimal
from random import Random

import pytest

from memory.executions.requests import NewSplit
from memory.models import CashMovement, Fill, Trade
from memory.recording.splits import record_split
from tests.executions.test_properties import COMPARED
from tests.support import START, fill, movement, perp

PERP = {"symbol": "BTC-PERP", "market": "perp"}
SPOT = {"symbol": "ETH/USD", "market": "spot"}
BOOKS = {
    "flips": lambda random: PERP,
    "dust": lambda random: SPOT,
    "splits": lambda random: {},
    "a venue's position": lambda random: PERP | {"position_id": "7"},
    "some cite a decision": lambda random: (
        PERP | {"position_id": "7", "mode": "live"} | random.choice([{}, {}, {"trade_id": "d1"}])
    ),
}


def long_positions(random, book):
    """Three positions of about twelve fills, which end flat, in a flip or in dust. Minutes repeat."""
    fills, held, minute = [], Decimal(0), 0
    endings = {"flips": ["1", "1.5", "1"], "dust": ["0.999", "0.999", "1"]}.get(book, ["0.5", "0.5", "1"])
    for ending in map(Decimal, endings):
        for left in range(random.randrange(9, 16), -1, -1):
            change = Decimal(random.choice([1, 2, 7, 7, -1, -3])) * (-1 if held < 0 else 1)
            if not left:
                change = -held * ending
            elif (held + change) * (held or 1) <= 0:
                change = -change
            held, minute = held + change, minute + random.randrange(3)
            price, fee = Decimal(random.randrange(9000, 11000)) / 100, random.choice(["0", "0.07", "-0.01", None])
            own = {"fee": fee, "sources": random.choice([["manual_web"]] * 20 + [[], ["autopilot"]])}
            side = "buy" if change > 0 else "sell"
            fills.append(fill(len(fills), side, str(abs(change)), str(price), minute, **own, **BOOKS[book](random)))
    return fills, minute


def rows_of(desk, index=None):
    fills, trades, payments = (
        model.objects.as_of(index).filter(account=desk.account).order_by("key") for model in (Fill, Trade, CashMovement)
    )
    return (
        list(fills.filter(voided=False).values("key", *(set(Fill.content_fields()) - {"index"}))),
        list(trades.filter(status__in=Trade.COUNTED).values(*COMPARED, "position", "remarks", "gaps")),
        list(payments.values_list("key", "trade_id")),
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("book", BOOKS)
@pytest.mark.slow
def test_slightly_late_fills_give_the_rows_of_the_sorted_order(noon, open_desk, book, seed):
    random = Random(f"{book} {seed}")
    fills, last = long_positions(random, book)
    payments = [movement(f"f{n}", "-0.25", random.randrange(last + 2)) for n in range(5) if book != "splits"]
    split = NewSplit.parse({"symbol": "ACME", "new": 3, "old": 2, "time": (START + timedelta(minutes=11)).isoformat()})
    orderly, late = open_desk("orderly"), open_desk("late")
    feed = orderly.agent("relay", "feed")
    record_split(request=split, **orderly.by_owner)
    feed.fills(*fills)
    if payments:
        feed.cash(*payments)

    feed, seen = late.agent("relay", "feed"), {}
    if payments:
        feed.cash(*payments)
    arriving = sorted(fills, key=lambda one: int(one["fill_id"]) + random.choice([0, 0, 1.5, 2.5, 9.5]))
    for number, one in enumerate(arriving):
        feed.fills(one)
        if number == 14:
            record_split(request=split, **late.by_owner)
        if number == 20:
            feed.fills(one | {"fill_id": "wrong", "price": "1"})
        if number == 24:
            late.void("wrong", "fill")
        if number % 10 == 0:
            seen[late.size - 1] = rows_of(late)

    assert any(one["position_so_far"] for one in rows_of(late)[0])
    assert rows_of(late) == rows_of(orderly)
    assert {index: rows_of(late, index) for index in seen} == seen


def test_a_late_fill_that_closes_a_long_position_sets_its_later_funding_loose(noon, desk, feed):
    feed.fills(*(perp(n, "buy", 1, 100) for n in range(20)), perp(40, "sell", 19, 101))
    feed.cash(movement("within", -1, 30), movement("after", -2, 50))
    assert desk.trade("fill:0").funding == 3
    feed.fills(perp(39, "sell", 1, 101))
    assert (desk.trade("fill:0").status, desk.trade("fill:0").net_pnl) == ("closed", 20 - 1)
    desk.void("39", "fill")
    assert (desk.trade("fill:0").status, desk.trade("fill:0").net_pnl) == ("open", 19 - 3)


def test_voiding_a_stray_fill_gives_back_the_close_before_it(noon, desk, feed):
    own = {"position_id": "7"}
    feed.fills(*(perp(n, "buy", 1, 100, **own) for n in range(20)), perp(20, "sell", 20, 101, **own))
    feed.fills(perp(60, "buy", 1, 100, **own))
    feed.cash(movement("between", -2, 50))
    assert desk.trade("position:7").funding == 2
    desk.void("60", "fill")
    assert (desk.trade("position:7").funding, desk.trade("position:7").net_pnl) == (None, 20)


def test_a_decision_cited_late_takes_every_fill_of_each_position(noon, desk, feed):
    """The first position fills a page of the look-up, which must not hide the others."""
    sizes = {"c": 30, "b": 1, "a": 9}
    feed.fills(*(perp(f"{key}{n}", "buy", 1, 100, n, position_id=key) for key in sizes for n in range(sizes[key])))
    feed.fills(*(perp(f"{key}+", "buy", 1, 100, 40, position_id=key, trade_id=f"d{key}", mode="live") for key in sizes))
    feed.fills(*(perp(f"{key}++", "buy", 1, 100, 41, position_id=key) for key in sizes))
    assert sorted(feed.listed(domain="all")) == ["da", "db", "dc"]
    assert [desk.trade(f"d{key}").quantity for key in sizes] == [32, 3, 11]
