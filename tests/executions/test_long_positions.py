"""What a write costs in a long position, counted in queries and rows, and the day's net of such a position."""

from collections import Counter
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection

from memory.facts.rows import Rows
from memory.models import AccountSettings
from memory.standing.gauging import Standing
from memory.standing.money import scope_of
from tests.support import START, movement, perp


@contextmanager
def counting():
    """SQLite's steps also count the rows that it passes over and does not return."""
    counts, driver = Counter(), connection.connection

    def count_row(cursor, row):
        counts["rows"] += 1
        return row

    driver.row_factory = count_row
    driver.set_trace_callback(lambda statement: counts.update(["queries"]))
    driver.set_progress_handler(lambda: counts.update(["steps"]), 1)
    try:
        yield counts
    finally:
        driver.row_factory = None
        driver.set_trace_callback(None)
        driver.set_progress_handler(None, 0)


def costs(desk, size, named):
    def numbered(n):
        side, price = ("sell", 99) if n % 3 == 2 else ("buy", 100)
        return perp(n, side, 1, price, fee="0.01", **named(n))

    feed, found = desk.agent("relay", "feed"), {}
    for start in range(0, size, 24):
        feed.fills(*map(numbered, range(start, start + 24)))
    feed.cash(*(movement(f"f{n}", "-0.1", n * size // 4) for n in range(4)))
    desk.limit(max_daily_loss=10_000, max_daily_loss_percent=50)
    feed.fills(numbered(size))
    for name, send, one in (
        ("an exit", feed.fills, numbered(size + 2)),
        ("an entry", feed.fills, numbered(size + 3)),
        ("a late entry", feed.fills, numbered(size + 1)),
        ("funding", feed.cash, movement("last", "-0.1", size + 3)),
    ):
        with counting() as found[name]:
            send(one)
    return found


@pytest.mark.parametrize(
    "named",
    [lambda n: {}, lambda n: {"position_id": "7"} | ({} if n else {"trade_id": "d1", "mode": "live"})],
    ids=["from flat to flat", "the first fill cites a decision"],
)
@pytest.mark.slow
def test_a_write_costs_the_same_however_long_its_position(noon, sqlite_only, open_desk, named):
    short = costs(open_desk("short", starting_balance=100_000), 72, named)
    long = costs(open_desk("long", starting_balance=100_000), 720, named)
    for name, counts in long.items():
        assert 0 < counts["queries"] <= short[name]["queries"], name
        assert 0 < counts["rows"] <= short[name]["rows"], name
        assert 0 < counts["steps"] <= short[name]["steps"] * 1.02, name


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_long_position_counts_each_fill_on_its_own_day_and_from_its_own_moment(noon, desk, feed, is_closed):
    """Every buy is at 100, so a sale realises its price less 100. Two fills share each moment."""
    sent, moves = [perp("first", "buy", 30, 100, 0, fee="0.5")], [(0, Decimal("-0.5"))]
    for n in range(2, 62):
        minute, price = n // 2 * 120, 100 - n % 7 * (n % 2)
        sent.append(perp(n, "sell" if n % 2 else "buy", 1, price, minute, fee="0.01"))
        moves.append((minute, price - 100 - Decimal("0.01")))
    if is_closed:
        sent.append(perp("last", "sell", 30, 98, 3660))
        moves.append((3660, -60))
    feed.fills(*sent)
    feed.cash(movement("a", -3, 500), movement("b", 2, 900))
    moves += [(500, -3), (900, 2)]

    rows = Rows.as_of(desk.account, None)
    standing = Standing(rows, rows.require(AccountSettings, AccountSettings.KEY), noon)
    for minute in (0, 119, 120, 600, 839, 840, 1000, 2279, 2280, 3599, 3600, 3659, 3660, 3719, 3720):
        moment = START + timedelta(minutes=minute)
        today = [net for at, net in moves if at <= minute and (START + timedelta(minutes=at)).date() == moment.date()]
        assert standing.day_net(scope_of("live"), moment, None).net == sum(today), minute
