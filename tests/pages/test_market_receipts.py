"""The rows by regime, volatility and ATR open their own trades."""

import pytest

from tests.evaluation.context.test_deriving import derive, enter, send_days
from tests.learning.histories import alternating, found, record, results
from tests.pages.test_breakdowns import rows_of
from tests.pages.test_receipts import behind
from tests.support import document


def test_each_row_of_the_market_and_of_knowledge_opens_its_trades(bot, browse):
    wild = {"price": 2000, "session": "london", "regime": "ranging", "volatility": "volatile", "atr": 40}
    calm = {"price": 2000, "session": "asian", "volatility": "low", "atr": 39.9}
    a, b, c = record(bot, [(1, {"market_context": wild}), (-1, {"market_context": calm}), (1, {})])
    assert rows_of(browse, "volatility") == {"High": [a], "Low": [b], "None recorded": [c]}
    assert rows_of(browse, "regime") == {"Ranging": [a], "None recorded": [b, c]}
    assert bot.listed(volatility="Quiet", atr_band="30 to 40") == [b]

    rows = document(browse.get("/learned/strategies/", {"all": "yes"})).xpath("//section[@id='knowledge']//tbody/tr")
    opened = {row.find("th/a").text: behind(browse, row.find("th/a").get("href")) for row in rows}
    assert [len(trades) for trades in opened.values()] == [int(row[1].text) for row in rows]
    for label, trade_id in {
        "In high volatility": a,
        "With a daily ATR of 30 to 40": b,
        "In the London session with a daily ATR of 40 to 60": a,
    }.items():
        assert [trade["trade_id"] for trade in opened[label]] == [trade_id]


def test_knowledge_of_trades_with_no_strategy_opens_them(desk, bot, browse):
    row = "AAPL,buy,1,2026-01-05 15:00,100,2026-01-05 16:00,101,1\n"
    desk.load("symbol,side,quantity,entry_time,entry_price,exit_time,exit_price,pnl\n" + row, timezone="UTC")
    record(bot, results("W", symbol="AAPL"))
    links = document(browse.get("/learned/strategies/")).xpath("//section[@id='knowledge']//a[. = 'All']/@href")
    links += document(browse.get("/learned/behaviour/")).xpath("//a[. = 'No strategy']/@href")
    opened = sorted([trade["strategy"] for trade in behind(browse, link)] for link in links)
    assert opened == [[""], [""], ["Breakout"]]


@pytest.mark.parametrize(("asked", "offered"), [("45 to 70", "40 to 60"), ("2 to 30", "2 to 3"), ("high", "40 to 60")])
def test_a_range_that_is_no_band_is_refused(browse, asked, offered):
    page = document(browse.get("/activity/", {"atr_band": asked})).text_content()
    assert f'must be one band of ATR, such as "{offered}"' in page


def test_a_pattern_says_how_many_of_its_labels_were_derived(desk, bot, feed):
    high, low = ({"market_context": {"price": 2000, "volatility": one}} for one in ("high", "low"))
    record(bot, alternating(results("W", 12, **high), results("L", 12, **low)))
    enter(bot)
    assert "derived" not in found(bot, volatility="high")["description"]
    send_days(feed)
    derive(desk)
    sentence = "The volatility of 1 of its 13 trades was derived from candles."
    assert found(bot, volatility="high")["description"].endswith(sentence)
    assert "derived" not in found(bot, volatility="low")["description"]
