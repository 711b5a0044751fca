"""Exports that overlap add only what is new, in either order."""

from decimal import Decimal

import pytest

from tests.importers.tables import csv_of, position
from tests.support import SAMPLES

HEADER, _, *HEDGED = (SAMPLES / "mt5-deals.csv").read_text().splitlines()
NETTED = [
    "2026.02.13 10:00:00,2,XAUUSD,buy,in,0.1,2000,12,-1,0,0,0,",
    "2026.02.13 11:00:00,3,XAUUSD,buy,in,0.1,2002,13,-1,0,0,0,",
    "2026.02.13 12:00:00,4,XAUUSD,sell,in/out,0.3,2005,14,-3,0,80,0,",
    "2026.02.13 13:00:00,5,XAUUSD,buy,out,0.1,2004,15,-1,0,10,0,",
]
either_order = pytest.mark.parametrize("step", [1, -1])


def deals(rows):
    return "\n".join([HEADER, *rows])


def net(bot):
    return bot.summary(domain="all")["realized_net"]


@either_order
@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    ("first", "second"),
    [(HEDGED, HEDGED[4:]), (HEDGED, HEDGED[1:3]), (HEDGED[:4], HEDGED[3:]), (HEDGED[:5], HEDGED[4:])],
)
def test_a_deal_counts_once(desk, bot, first, second, step, together):
    files = [deals(first), deals(second)][::step]
    reports = [desk.load(*files)] if together else [desk.load(file) for file in files]
    # 10 - 1, 40 - 1 and -30 - 1 - 1.25
    assert sorted(bot.shown("status", "net_pnl")) == [("closed", -32.25), ("closed", 9), ("closed", 39)]
    assert [sum(one[name] for one in reports) for name in ("recorded", "rows_read")] == [6, len(first + second)]
    size = desk.size
    assert (desk.load(deals(HEDGED))["duplicates"], desk.size) == (6, size)


@either_order
@pytest.mark.parametrize("start", [1, 2, 3])
def test_a_reversal_counts_once(desk, bot, start, step):
    for rows in [NETTED, NETTED[start:]][::step]:
        desk.load(deals(rows))
    assert sorted(bot.shown("direction", "entry_price", "net_pnl")) == [("long", 2001, 75), ("short", 2005, 9)]


def test_closes_that_are_already_trades_keep_their_money(desk, bot):
    rows = [
        "2026.02.13 10:00:00,2,XAUUSD,buy,in,0.2,2000,12,-2,0,0,0,",
        "2026.02.13 11:00:00,3,XAUUSD,sell,out,0.1,2001,13,-1,0,10,0,",
        "2026.02.13 12:00:00,4,XAUUSD,sell,out,0.1,2002,14,-1,0,20,0,",
    ]
    for part in (rows[1:], rows, rows, rows[2:]):
        report = desk.load(deals(part))
        assert report["rows_read"] == len(part)
    assert net(bot) == {"USD": 26}


def test_voiding_the_fuller_report_leaves_the_first_as_it_was(desk, bot):
    desk.load(deals(HEDGED[4:]))
    desk.void(desk.load(deals(HEDGED))["import_id"])
    assert net(bot) == {"USD": 7.75}
    desk.load(deals(HEDGED))
    assert net(bot) == {"USD": 15.75}


def test_deals_in_another_zone_or_of_a_voided_trade_are_conflicts(desk):
    desk.load(deals(HEDGED))
    assert desk.load(deals(HEDGED[4:]), timezone="+09:00")["conflicts"] == 2
    desk.void("MT5-15")
    assert [row["reason"] for row in desk.load(deals(HEDGED[4:]))["skipped"]] == ["MT5-15 was voided"]


@either_order
def test_a_close_and_the_position_that_a_table_lists(desk, bot, step):
    table = csv_of(position(12, 10, closed="2026.02.13 10:05:00", day=13, commission="-1"))
    for file in [table, deals(HEDGED[1:2])][::step]:
        desk.load(file)
    assert (bot.shown("entry_price", "net_pnl"), desk.load(table)["duplicates"]) == ([(2000, 9)], 1)


SITE = """time,coin,dir,px,sz,ntl,fee,closedPnl
13/02/2026 10:00:00,BTC,Open Long,100,3,300,0.3,-0.3
13/02/2026 11:00:00,BTC,Close Long,110,1,110,0.1,9.9
13/02/2026 11:00:00,BTC,Close Long,110,2,220,0.2,19.8
"""
API = (SAMPLES / "hyperliquid.json").read_text().replace("400000,", "400250,")
BINANCE = (SAMPLES / "binance-futures.csv").read_text()


@either_order
@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    ("files", "total"),
    [([API, SITE], {"USDC": 29.4}), ([BINANCE.replace(":00,", ":07,"), BINANCE.replace(":00,", ",")], {"USDT": 5})],
    ids=["hyperliquid", "binance"],
)
def test_the_same_fills_under_other_ids(desk, bot, files, total, step, together):
    reports = [desk.load(*files[::step])] if together else [desk.load(file) for file in files[::step]]
    assert (reports[-1]["duplicates"], net(bot)) == (3, total)


def test_like_fills_at_other_seconds_or_with_their_own_ids_are_new(desk):
    table = "Id,Time,Symbol,Side,Qty,Price\n{},2026-02-02 10:00:{},ACME,buy,1,20\n"
    rows = [("", "05"), ("", "06"), ("a", "30"), ("b", "30")]
    assert [desk.load(table.format(*row))["recorded"] for row in rows] == [1, 1, 1, 1]


def test_joined_fills_cannot_be_matched_and_get_a_warning(desk):
    desk.load(API)
    joined = "\n".join([*SITE.splitlines()[:2], "13/02/2026 11:00:00,BTC,Close Long,110,3,330,0.3,29.7"])
    assert "1 new fills fall within the period of I-0001" in " ".join(desk.load(joined)["warnings"])


def test_the_same_funding_in_two_formats(desk):
    desk.load('[{"time": 1770980400123, "delta": {"type": "funding", "coin": "ETH", "usdc": "-0.05"}}]')
    report = desk.load(SAMPLES / "hyperliquid-funding.csv")
    assert (report["recorded"], report["duplicates"], report["realized_net"]) == (1, 1, {"USDC": Decimal("-0.07")})


def test_an_edit_that_is_not_taken_is_named(desk):
    journal = (SAMPLES / "journal.json").read_text()
    desk.load(journal)
    assert not any("Edits" in warning for warning in desk.load(journal)["warnings"])
    report = desk.load(journal.replace("Stop moved up.", "Edited."))
    assert "Edits to BT-XAUUSD-1 (notes) were ignored" in " ".join(report["warnings"])
