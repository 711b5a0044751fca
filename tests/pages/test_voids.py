"""Each void says what it withdrew, and by how much the figures moved."""

from datetime import timedelta
from decimal import Decimal

import pytest

from memory.evaluation.prices.store import void_prices
from memory.evaluation.runner import evaluate
from memory.facts.actor import Right
from memory.facts.writing import writing
from memory.models import Fill, Run
from memory.recording.statement_fills import restate_fee
from tests.support import START, fill, movement, perp
from tests.support.witnesses import agents_trade, brokers_row, rows_in


def voids(browse, path="/audit/", **query):
    """What was voided and what that changed."""
    return [(row[1], row[4]) for row in rows_in(browse.get(path, query | {"section": "voids"}), "voids")]


def test_a_fill_is_not_its_whole_trade(desk, feed, browse):
    feed.fills(fill(1, "buy", 10, 100), fill(2, "sell", 5, 60), fill(3, "sell", 5, 110))
    desk.void("2", "fill")
    feed.fills(fill(2, "sell", 5, 160))
    desk.void("fill:1")
    listed = [("Trade fill:1", "Net -350.00 USD Trades -1"), ("Fill 2 Sell 5 ACME at 60, in fill:1", "Net +200.00 USD")]
    assert voids(browse) == listed
    assert voids(browse, "/audit/period/") == listed[::-1]


def test_an_outcome_is_not_its_whole_trade(desk, bot, browse):
    desk.void(bot.trade(-40, trade_id="a"), "outcome")
    desk.void(bot.trade(7, trade_id="b", mode="paper"))
    desk.void("a")
    assert voids(browse) == [
        ("Trade a", "Net unchanged Trades -1"),
        ("Trade b", "Net -7.00 USD (paper) Trades -1"),
        ("Outcome of a", "Net +40.00 USD"),
    ]


@pytest.mark.parametrize(
    ("moved", "listed"),
    [
        (movement("m", -3, 5), ("Funding m -3.00 USD", "Net +3.00 USD")),
        (movement("m", -2, 50), ("Funding m -2.00 USD", "Net +2.00 USD")),
        (movement("m", 500, 0, "deposit"), ("Deposit m 500.00 USD", "Net unchanged Cash -500.00 USD")),
        (movement("m", 50, 0, "transfer"), ("Transfer m 50.00 USD", "Net unchanged Cash -50.00 USD")),
    ],
)
def test_cash(desk, feed, browse, moved, listed):
    feed.fills(perp(1, "buy", 1, 100), perp(9, "sell", 1, 104))
    feed.cash(moved)
    desk.void("m", "movement")
    assert voids(browse) == [listed]


def test_an_import_is_one_void(desk, browse):
    rows = [f"{n},EURUSD,buy,1,2026-02-0{n} 10:00,1.1,2026-02-0{n} 11:00,1.2,{n * 10}" for n in (2, 3)]
    heading = "id,symbol,side,quantity,open time,open price,close time,close price,net pnl"
    desk.void(desk.load("\n".join([heading, *rows]))["import_id"])
    assert voids(browse) == [("Import I-0001 report", "Net -50.00 USD Trades -2")]


def test_the_brokers_record_leaves_the_agents_figure(desk, bot, browse):
    agents_trade(bot, pnl=100)
    brokers_row(desk, net=97)
    desk.void("ROW-7")
    assert voids(browse) == [("Trade ROW-7", "Net +3.00 USD")]


def test_a_split(desk, feed, browse):
    feed.fills(fill(1, "buy", 10, 100))
    feed.post("/trade/record_split", {"symbol": "ACME", "new": 2, "old": 1, "time": "2026-02-02T10:02:00Z"})
    split_id = desk.entries()[-1].body["split_id"]
    feed.fills(fill(3, "sell", 10, 60))
    desk.void(split_id)
    # Ten shares that cost 50 made 100. At a cost of 100 they lose 400.
    assert voids(browse) == [(f"Split {split_id} of ACME", "Net -500.00 USD")]


def test_candles(desk, bot, feed, browse):
    bot.trade(10, timestamp=START.isoformat(), closed=(START + timedelta(hours=2)).isoformat())
    candles = [[(START + timedelta(hours=hour)).isoformat(), 2000, 2020, 1990, 2010] for hour in range(30)]
    batch = feed.post("/prices/record", {"symbol": "XAUUSD", "interval": "1h", "candles": candles})["batch_id"]
    evaluate(desk.account, "test")
    scored = sum(batch in run.batches for run in Run.objects.current())
    void_prices(batch_id=batch, reason="Another contract.", **desk.by_owner)
    [(what, changed)] = voids(browse)
    assert what == f"Candles {batch} 30 of XAUUSD"
    assert changed.startswith(f"Net unchanged {scored} score")


def test_a_void_among_new_fills_gives_what_they_changed_together(desk, feed, browse):
    feed.fills(fill(1, "buy", 10, 100), fill(2, "sell", 10, 110))
    with writing(desk.account, desk.actor, Right.IMPORT) as writer:
        restate_fee(writer, writer.rows.require(Fill, "2"), Decimal(5), "The broker kept its commission.")
    assert voids(browse) == [("Fill 2 Sell 10 ACME at 110, in fill:1", "With its import’s new records: Net -5.00 USD")]
