"""A desk's total and exposure, against hand sums."""

import io
import json
from datetime import UTC, datetime

import pytest
from django.core.management import call_command

from tests.currencies.conftest import MORNING, post_closes, round_trip
from tests.support import fill

LAST_WEEK = datetime(2026, 3, 11, 10, tzinfo=UTC)  # a euro was 1.10 dollars, and today it is 1.25


def shown(*options):
    call_command("desk", "show", "macro", "--json", *options, stdout=(out := io.StringIO()))
    return json.loads(out.getvalue())


def held(name, side, quantity, price, **about):
    return fill(name, side, quantity, price, 0, time="2026-03-18T09:00:00Z", **about)


def exposure():
    return {one.pop("instrument"): tuple(one.values()) for one in shown()["exposure"]}


@pytest.mark.parametrize(
    ("currency", "net", "today", "nets"), [("USD", 770, -550, [600, 170]), ("EUR", 760, -440, [600, 160])]
)
def test_each_close_counts_at_its_own_rate_into_the_desks_currency(floor, currency, net, today, nets):
    floor.change(currency=currency, max_daily_loss=1000)
    floor.paris_bot.fills(*round_trip(1000, "EUR", LAST_WEEK), *round_trip(-400, "EUR"))  # 1,100 and -500 dollars
    floor.york_bot.fills(*round_trip(220, "USD", LAST_WEEK), *round_trip(-50, "USD"))  # 200 and -40 euros
    floor.york_bot.trade(77, mode="paper")
    desk = shown()
    assert (desk["net"], desk["today"], desk["room"], desk["warnings"]) == (net, today, 1000 + today, [])
    assert [part["net"] for part in desk["parts"]] == nets
    assert shown("--mode", "paper")["net"] == {"USD": 77, "EUR": 61.6}[currency]


def test_a_rate_that_arrives_later_is_taken_in(floor):
    floor.paris_bot.fills(*round_trip(-3000, "JPY"))
    assert shown()["warnings"][0] == "The net leaves out -3,000.00 JPY, which has no rate into USD."
    post_closes(floor.paris.agent("relay", "feed"), "USDJPY", {MORNING.replace(hour=9): 150})
    desk = shown()
    assert (desk["net"], desk["today"], desk["warnings"]) == (-20, -20, [])


def test_exposure_joins_spellings_and_says_what_it_is_valued_at(floor):
    floor.york_bot.decide(symbol="XAUUSD", lot_size=0.5, price=2000, multiplier=100, timestamp="2026-03-18T09:00:00Z")
    floor.paris_bot.decide(symbol="XAU/USD", lot_size=0.2, price=2100, multiplier=100, direction="short")
    floor.paris_bot.fills(held("s", "sell", 10, 200, symbol="SAP", currency="EUR"))
    post_closes(floor.york.agent("relay", "feed"), "XAUUSD", {MORNING: 2010})
    post_closes(floor.paris.agent("relay", "feed"), "SAP", {MORNING: 180})
    # Long, short, net, and how many trades are at a mark, at cost and at face value.
    assert exposure() == {
        "XAUUSD": (0.5 * 100 * 2010, 0.2 * 100 * 2100, 58_500, 1, 1, 0),
        "SAP": (0, 10 * 180 * 1.25, -2250, 1, 0, 0),
    }
    desk = shown()
    assert desk["open_pnl"] == 0.5 * 100 * 10 + 10 * 20 * 1.25
    assert desk["warnings"] == ["Open P&L leaves out open trades that have no figure: 1."]


def test_contracts_count_by_their_size_and_what_cannot_be_valued_is_named(floor):
    floor.york_bot.fills(
        held("a", "buy", 2, 5000, symbol="MESM6", market="future"),
        held("b", "sell", 30, 60_000, symbol="BTCUSD_PERP", market="perp"),  # 100 dollars each
        held("c", "buy", 1, 70, symbol="QQZM6", market="future"),
        held("d", "buy", 4, 25, symbol="ACME", currency="XYZ"),
    )
    sizes = [one[:3] + one[-1:] for one in exposure().values()]
    assert sizes == [(2 * 5 * 5000, 0, 50_000, 0), (0, 3000, -3000, 1), *[(None, None, None, 0)] * 2]
    warnings = " ".join(shown()["warnings"])
    assert "ACME: Leaves out 100.00 XYZ long, which has no rate into USD." in warnings
    assert "Leaves out 1 trade: " in warnings
    assert "multiplier" in warnings


def test_a_close_with_no_pnl_leaves_the_limit_unchecked_in_part(floor):
    contract = {"symbol": "QQZM6", "market": "future"}
    floor.york_bot.fills(held("a", "buy", 1, 70, **contract), held("b", "sell", 1, 60, **contract))
    assert shown()["warnings"] == [
        "The net leaves out closed trades that have no P&L: 1.",
        "The daily loss limit of the desk macro was not checked in full: york closed 1 trade with no P&L.",
    ]
