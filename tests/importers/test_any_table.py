"""What a table says beside its figures: units, currencies, statuses and signs."""

import pytest

from memory.errors import Invalid
from tests.support import SAMPLES


def trade(headings, cells):
    """100 shares that rose by 1."""
    return f"Date,Symbol,Side,Quantity,Entry Price,Exit Price,{headings}\n2026-02-13,ACME,Long,100,20,21,{cells}\n"


def fills(headings, *rows):
    lines = (f"2026-02-13 1{hour}:00,ACME,{row}" for hour, row in enumerate(rows))
    return "\n".join([f"Time,Symbol,Side,{headings}", *lines])


@pytest.mark.parametrize(
    ("headings", "cells", "net"),
    [
        ("Profit (%)", "5", {"USD": 100}),
        ("Profit [pips]", "20", {"USD": 100}),
        ("P&L (R)", "2", {"USD": 100}),
        ("Profit (%),Profit ($)", "5,99", {"USD": 99}),
        ("P&L (EUR)", "100", {"EUR": 100}),
        ("P&L GBP", "100", {"GBP": 100}),
        ("P&L", "€100.00", {"EUR": 100}),
        ("P&L", "100.00 CHF", {"CHF": 100}),
        ("Currency,Net (EUR)", "USD,90", {"EUR": 90}),
    ],
)
def test_units_and_currencies(desk, headings, cells, net):
    assert desk.load(trade(headings, cells), market="stock")["realized_net"] == net


def test_map_tells_two_units_apart(desk):
    assert desk.load(trade("P&L (USD),P&L (EUR)", "100,90"), map=["net=P&L (EUR)"])["realized_net"] == {"EUR": 90}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (trade("Fee (%),Gross", "1,100"), "looks like a cost"),
        (trade("Fee (USD),Gross (EUR)", "1,100"), "is in USD, beside amounts in EUR"),
        (trade("Net", "¥100"), "--currency"),
        (fills("Qty,Price,Status", "buy,10,20,Partially filled"), "--map filled="),
        (fills("Qty,Price,Status", "buy,10,20,Storniert"), "may not be a fill"),
    ],
    ids=range(5),
)
def test_what_cannot_be_known_is_refused(desk, text, cause):
    with pytest.raises(Invalid, match=cause):
        desk.load(text)


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        (
            fills(
                "Qty,Price,Status", "buy,10,20,Filled", "sell,10,25,Cancelled", "sell,9,,REJECTED", "sell,10,21,Filled"
            ),
            [3, 4],
        ),
        (fills("Qty,Price,Filled,Status", "buy,50,20,10,Cancelled", "sell,10,25,0,Open", "sell,10,21,10,Filled"), [3]),
        (fills("Amount,Price,Filled", "buy,200,20,10", "sell,210,21,10"), []),
    ],
    ids=range(3),
)
def test_only_what_was_filled_counts(desk, text, skipped):
    report = desk.load(text, market="stock")
    assert (report["realized_net"], [row["row"] for row in report["skipped"]]) == ({"USD": 10}, skipped)


def test_fills_take_the_currency_of_their_prices(desk):
    assert desk.load(fills("Qty,Price", "buy,10,€20", "sell,10,€21"), market="stock")["realized_net"] == {"EUR": 10}


def test_a_point_among_semicolons_may_group_thousands(desk):
    text = "Date;Symbol;Side;Quantity;Entry Price;Exit Price\n13.02.2026;SAP;Long;1.000;20;21\n"
    with pytest.raises(Invalid, match="--map decimal="):
        desk.load(text, market="stock")
    for given, mapped, net in [
        (text, ["decimal=comma"], 1000),
        (text, ["decimal=point"], 1),
        (text.replace(";", ","), [], 1),
    ]:
        assert desk.load(given, market="stock", map=mapped, dry_run=True)["realized_net"] == {"USD": net}


@pytest.mark.parametrize(
    ("headings", "cells", "mapped", "net", "warned"),
    [
        ("Fees,Funding,Gross", "2,3,100", [], 101, True),
        ("Fees,Funding,Gross", "2,3,100", ["funding_paid=Funding"], 95, False),
        ("Fees,Swap,Gross", "-2,3,100", [], 101, False),
        ("Fees,Funding,P&L", "2,3,95", [], 95, False),
        ("Fees,Funding,P&L", "2,3,101", [], 101, False),
    ],
)
def test_the_sign_of_funding(desk, bot, headings, cells, mapped, net, warned):
    report = desk.load(trade(headings, cells), market="stock", map=mapped)
    assert bot.shown("net_pnl", "funding") == [(net, 98 - net)]
    assert ("taken as received" in " ".join(report["warnings"])) == warned


def test_fills_with_only_dates_need_a_time_to_stand_for_them(desk):
    text = "Date,Symbol,Side,Quantity,Price\n2026-02-13,ACME,buy,10,20\n2026-02-16,ACME,sell,10,21\n"
    with pytest.raises(Invalid, match="--map clock="):
        desk.load(text)
    assert desk.load(text, market="stock", map=["clock=16:00"])["realized_net"] == {"USD": 10}


def test_every_row_of_an_activity_statement_is_accounted_for(desk):
    text = (SAMPLES / "ibkr.csv").read_text()
    assert desk.load(text.replace("Trades,Data", "TRADES,Data", 1))["realized_net"] == {"USD": 218}
    assert 4 in [row["row"] for row in desk.load(text.replace("Trades,Data", "Trade,Data", 1))["skipped"]]
