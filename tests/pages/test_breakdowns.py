"""The breakdowns that only some trades have: a journal's labels, and hold time."""

import json
from datetime import timedelta

from tests.learning.histories import alternating, found, record, results
from tests.pages.test_receipts import behind
from tests.support import document, text_of


def rows_of(browse, title, **query):
    """Each row's label, with the ids of the trades that it opens."""
    rows = document(browse.get("/performance/", query)).xpath(f"//section[div/h2 = 'By {title}']//tbody/tr")
    opened = {row.find("th/a").text: behind(browse, row.find("th/a").get("href")) for row in rows}
    assert [len(trades) for trades in opened.values()] == [int(row[1].text) for row in rows]
    return {label: sorted(trade["trade_id"] for trade in trades) for label, trades in opened.items()}


def test_a_journals_labels_open_their_own_trades(desk, bot, browse):
    usual = {"date": "2026-01-06", "strategy": "Sweep", "direction": "Long", "entry": 10, "stop": 9, "target": 12}
    usual |= {"outcome": "Win", "r": 2, "notes": "", "pd": "N/A"}
    labels = [
        {"session": "NY AM", "fib": 0.62, "narrative": "External → Internal"},
        {"session": "ny pm", "fib": "0.62", "narrative": "A & <b>\nB"},
        {"session": "London Close", "fib": "N/A"},
        {"session": "London", "fib": [50, 62]},
    ]
    trades = [usual | own | {"id": number, "entry": 10 + number / 10} for number, own in enumerate(labels, 1)]
    desk.load(json.dumps({"metadata": {"symbol": "XAUUSD", "riskPerR": 100}, "trades": trades}))
    a, b, c, d = (f"BT-XAUUSD-{number}" for number in (1, 2, 3, 4))
    for title, expected in {
        "journal session": {"NY AM": [a], "NY PM": [b], "London Close": [c], "London": [d]},
        "session": {"New York": [a, b], "London": [c, d]},
        "fib level": {"0.62": [a, b], "50, 62": [d], "None recorded": [c]},
        "narrative": {"External → Internal": [a], "A & <b> B": [b], "None recorded": [c, d]},
        "PD array": {},
        "hold time": {},
    }.items():
        assert rows_of(browse, title, mode="backtest") == expected
    narratives = document(browse.get("/performance/?mode=backtest")).xpath(
        "//section[div/h2 = 'By narrative']//tbody//th"
    )
    assert {cell.get("class") for cell in narratives} == {"prose"}  # which wraps, and is never cut short
    record(bot, results("W"))
    assert rows_of(browse, "journal session") == rows_of(browse, "fib level") == {}


def test_hold_time_describes_and_counts_what_it_leaves_out(bot, browse):
    short, long = results("LLLLW", 15, held=timedelta(minutes=29)), results("WWWWL", 15, held=timedelta(hours=2))
    ids = record(bot, alternating(short, long))
    bot.remember()
    assert rows_of(browse, "hold time") == {"5m to 30m": ids[::2], "2h to 8h": ids[1::2]}
    assert "It leaves out 1 trade with no known time" in text_of(browse.get("/performance/"))
    assert len(bot.listed(without="hold_band")) == 1
    held = bot.get("/owm/behavioral")["hold_times"]
    assert [(one["hold_band"], one["n"], one["wins"]) for one in held["bands"]] == [
        ("5m_to_30m", 15, 3),
        ("2h_to_8h", 15, 12),
    ]
    pattern = found(bot, behaviour="hold_time")
    assert (pattern["status"], pattern["evidence"], held["trades_left_out"]) == ("tentative", ids[1::2], 1)
    for words in ("won 12 of 15", "shorter ones won 3 of 15", "known only afterwards", "left out: 1"):
        assert words in pattern["description"]


def test_what_a_tag_cost_is_one_row_that_opens_its_trades(noon, desk, bot, browse):
    for key, pnl, tags in [("a", -30, ["Chased", "news"]), ("b", -20, ["chased"]), ("c", 50, ["news"]), ("d", 5, [])]:
        bot.trade(pnl, trade_id=key)
        if tags:
            bot.post("/trade/annotate", {"trade_id": key, "tags": tags})
    assert rows_of(browse, "tag") == {"chased": ["a", "b"], "news": ["a", "c"], "None recorded": ["d"]}
    assert "chased 2 0.0% -25.00 -50.00" in text_of(browse.get("/performance/"))
    assert rows_of(browse, "tag", tag="NEWS") == {"news": ["a", "c"]}


def test_each_cell_of_weekday_by_hour_opens_its_trades(noon, desk, bot, browse):
    desk.configure(timezone="America/New_York")
    # In New York these are Sunday 21:00, twice, and Tuesday 23:00.
    for key, pnl, opened in [("a", -30, "03-02T02:10"), ("b", 10, "03-02T02:50"), ("c", 7, "03-11T03:00")]:
        bot.trade(pnl, trade_id=key, timestamp=f"2026-{opened}:00Z", closed="2026-03-12T10:00:00Z")
    heat = json.loads(document(browse.get("/performance/")).get_element_by_id("chart-data").text)["entries"]
    assert (heat["x"], heat["y"], heat["z"]) == (
        ["21", "22", "23"],
        ["Tue", "Sun"],
        [[None, None, 7], [-20, None, None]],
    )
    assert sorted(trade["trade_id"] for trade in behind(browse, heat["links"][1][0])) == ["a", "b"]
