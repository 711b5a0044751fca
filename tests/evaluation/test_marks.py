"""Open P&L, as the API and the pages give it."""

from datetime import timedelta

import pytest

from tests.evaluation.conftest import hours
from tests.support import OMIT, START, document, fill, text_of
from tests.support.first_release import old_fills
from tests.support.witnesses import rows_in


def mark(lab, **query):
    [found] = lab.feed.shown("open_pnl", **query)
    return found


@pytest.mark.parametrize(
    ("symbol", "market", "side", "quantity", "entry", "last", "pnl", "currency"),
    [
        ("ACME", "stock", "buy", 10, 50, 53, 30, "USD"),
        ("ACME", "stock", "sell", 10, 50, 53, -30, "USD"),
        ("MESH6", "future", "sell", 2, 6000, 5990, 10 * 2 * 5, "USD"),
        ("VOD.L", "stock", "buy", 1000, 70, 72, 20, "GBP"),
        ("PI_XBTUSD", "perp", "buy", 10000, 50000, 62500, 0.2 - 0.16, "BTC"),
        ("PI_XBTUSD", "perp", "sell", 10000, 50000, 40000, 0.25 - 0.2, "BTC"),
    ],
)
def test_each_kind_of_contract(lab, symbol, market, side, quantity, entry, last, pnl, currency):
    lab.feed.fills(fill(1, side, quantity, entry, symbol=symbol, market=market))
    lab.prices([entry, last], symbol)
    found = mark(lab)
    assert (found["pnl"], found["currency"], found["price"]) == (pytest.approx(pnl), currency, last)
    assert found["priced_at"] == "2026-02-02T12:00:00Z"


def test_only_what_is_still_held_is_valued_and_net_leaves_it_out(lab, browse):
    lab.feed.fills(fill(1, "buy", 10, 50), fill(2, "buy", 10, 52), fill(3, "sell", 15, 55))
    lab.prices([60], "ACME")
    assert (mark(lab)["pnl"], lab.feed.shown("net_pnl")) == (5 * (60 - 51), [15 * (55 - 51)])
    with hours(4):
        assert "net +60.00 USD · open P&L +45.00 USD at prices up to 3h 0m old" in text_of(browse.get("/activity/"))
        assert "On what is held+45.00 USD" in text_of(browse.get("/trades/default/fill:1/"))
        [row] = rows_in(browse.get("/audit/"), "exposure")
    assert row[5:7] == ["+60.00 USD", "+45.00 USD at prices up to 3h 0m old"]


def test_the_latest_candle_of_any_interval_counts(lab):
    lab.feed.fills(fill(1, "buy", 1, 50))
    lab.prices([51] * 3, "ACME", interval="1m", step=1)
    lab.prices([52, 53], "ACME")
    assert mark(lab)["price"] == 53


def test_sums_keep_currencies_apart_and_count_what_has_no_figure(lab, browse):
    lab.feed.fills(
        fill(1, "buy", 10, 50), fill(2, "buy", 1000, 70, symbol="VOD.L"), fill(3, "buy", 1, 5, symbol="NONE")
    )
    lab.prices([53], "ACME")
    lab.prices([72], "VOD.L")
    total = " ".join(document(browse.get("/activity/")).get_element_by_id("open-total").text_content().split())
    assert "+20.00 GBP, +30.00 USD" in total
    assert total.endswith("without 1 that has no figure")
    lead = document(browse.get("/activity/?symbol=ACME")).get_element_by_id("open-now")
    words = " ".join(lead.text_content().split())
    assert words.startswith("Open P&L +20.00 GBP, +30.00 USD")
    assert words.endswith("no figure 3 open Long NONE Long VOD.L +20.00 GBP Long ACME +30.00")


def test_a_decision_is_valued_in_the_currency_of_its_prices_with_the_accounts_multiplier(lab):
    lab.agent.decide(symbol="USDJPY", lot_size=0.1, price=150, timestamp=START.isoformat())
    lab.prices([151], "USDJPY")
    assert (mark(lab)["pnl"], mark(lab)["reason"]) == (None, "the contract multiplier of USDJPY is unknown")
    lab.desk.configure(multipliers={"USDJPY": "100000"})
    assert (mark(lab)["pnl"], mark(lab)["currency"]) == (10000, "JPY")


def test_a_price_from_before_the_entry_gives_no_figure(lab, browse):
    lab.prices([53], "ACME")
    lab.feed.fills(fill(90, "buy", 10, 50))
    assert mark(lab)["pnl"] is None
    assert "no price of ACME is stored since its entry" in text_of(browse.get("/trades/default/fill:90/"))


def test_candles_in_pounds_give_no_figure_for_a_share_in_pence(lab):
    lab.feed.fills(fill(1, "buy", 1000, 70, symbol="VOD.L"))
    lab.prices([0.72], "VOD.L")
    assert "hundredths" in mark(lab)["reason"]


def test_a_size_that_is_only_assumed_to_count_units_says_so(lab):
    lab.feed.fills(fill(1, "buy", 10, 50, market=OMIT))
    lab.prices([53], "ACME")
    assert (mark(lab)["pnl"], "taken to count units" in mark(lab)["caveat"]) == (30, True)


@pytest.mark.parametrize("has_fills", [True, False])
def test_a_split_needs_a_price_after_it(lab, has_fills):
    if has_fills:
        lab.feed.fills(fill(1, "buy", 10, 400))
    else:
        lab.agent.decide(symbol="ACME", market="stock", lot_size=10, price=400, timestamp=START.isoformat())
    lab.prices([404], "ACME")
    split = {"symbol": "ACME", "new": 4, "old": 1, "time": (START + timedelta(hours=5)).isoformat()}
    lab.feed.post("/trade/record_split", split)
    assert "since its split" in mark(lab)["reason"]
    lab.prices([103], "ACME", first=6)
    assert mark(lab)["pnl"] == 40 * 3


def test_an_old_future_goes_by_the_catalogue_and_an_old_inverse_contract_has_no_figure(lab):
    old_fills(lab.desk, "MESH6", (1, "buy", 1, 6000))
    old_fills(lab.desk, "XBTUSD", (2, "buy", 100, 50000, {"venue": "bitmex"}))
    lab.prices([6010], "MESH6")
    lab.prices([51000], "XBTUSD")
    assert [found["pnl"] for found in lab.feed.shown("open_pnl")] == [50, None]


def test_a_view_of_the_past_has_the_price_of_that_time(lab):
    with hours(2):
        lab.feed.fills(fill(1, "buy", 10, 50))
        lab.prices([51], "ACME")
    lab.prices([60], "ACME", first=5)
    assert (mark(lab, as_of=(START + timedelta(hours=3)).isoformat())["pnl"], mark(lab)["pnl"]) == (10, 100)


@pytest.mark.parametrize(("candles", "pnl"), [("NYSE:CL", None), ("CL", 1000), ("CL1!", 1000)])
def test_a_future_is_not_valued_at_the_share_of_the_same_name(lab, candles, pnl):
    lab.feed.fills(fill(1, "buy", 1, 60, symbol="CL", market="future"))
    lab.prices([60, 61], candles)
    assert mark(lab)["pnl"] == pnl
