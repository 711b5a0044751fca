"""The summary, the charts, the reports, the lists behind them and the CSV all tell of the same trades."""

import csv
import io
import json
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from tests.support import OMIT, decision, document, fill, outcome, text_of


@pytest.fixture
def history(desk, bot):
    """Around a change of the clocks, with closes that tie and trades that have no R."""
    desk.configure(starting_balance=10_000, timezone="America/New_York")
    dice, records, trades = random.Random(5), [], []
    for number in range(60):
        closed = datetime(2026, 2, 23, tzinfo=UTC) + timedelta(hours=19 * dice.randrange(25))
        pnl, strategy = dice.randrange(-150, 170), dice.choice(["Breakout", "breakout", "Fade"])
        r = pnl / 40 if number % 5 else None
        trade_id, opened = f"{dice.choice('aB_')}{number}", closed - timedelta(hours=dice.choice([1, 30]))
        records += [
            decision(op="record_decision", trade_id=trade_id, timestamp=opened.isoformat(), strategy=strategy),
            outcome(
                trade_id, pnl, op="record_outcome", exit_timestamp=closed.isoformat(), pnl_r=OMIT if r is None else r
            ),
        ]
        trades.append({"pnl": pnl, "r": r, "strategy": strategy.lower(), "closed": closed})
    bot.post("/trade/record_batch", {"records": records})
    return trades


def behind(browse, link):
    content = browse.get(link.replace("/activity/", "/activity/export.csv")).getvalue()
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def number(text):
    return float(text.strip().removesuffix("R").replace(",", ""))


@pytest.mark.parametrize(("unit", "column", "own"), [("money", "net_pnl", "pnl"), ("r", "r", "r")])
@pytest.mark.slow
def test_each_figure_opens_exactly_its_trades(history, bot, browse, unit, column, own):
    asked = {"strategy": "BREAKOUT", "start": "2026-02-24T03:00:00Z", "end": "2026-03-20"}
    chosen = [
        one
        for one in history
        if one["strategy"] == "breakout" and one["closed"] >= datetime(2026, 2, 24, 3, tzinfo=UTC)
    ]
    values = [one[own] for one in chosen if one[own] is not None]
    page = document(browse.get("/performance/", asked | {"unit": unit}))
    charts = json.loads(page.get_element_by_id("chart-data").text)
    risk = document(browse.get("/performance/risk/", asked | {"unit": unit}))
    charts |= json.loads(risk.get_element_by_id("chart-data").text)

    def opened(link):
        return [float(row[column]) for row in behind(browse, link)]

    assert bot.summary(**asked)["realized_net"] == {"USD": sum(one["pnl"] for one in chosen)}
    assert charts["equity"]["y"][-1] == pytest.approx(sum(values))
    assert sorted(opened(page.xpath("//dt[starts-with(., 'Expectancy')]/../dd/a/@href")[0])) == sorted(values)
    assert opened(page.xpath("//dt[starts-with(., 'Worst')]/../dd/a/@href")[0]) == [min(values)]

    segments = page.xpath("//section[contains(@class, 'breakdown')]//tbody/tr")
    assert sum(int(row[1].text) for row in segments) == 7 * len(chosen)
    for row in segments:
        trades = behind(browse, row.find("th/a").get("href"))
        assert len(trades) == int(row[1].text)
        if results := [float(trade[column]) for trade in trades if trade[column]]:
            assert sum(results) == pytest.approx(number(row[4].text_content()), abs=0.006)
        else:
            assert row[4].text_content() == "—"

    days = page.xpath("//table[@class='calendar']//a")
    assert len(days) > 5
    for link in days:
        assert sum(opened(link.get("href"))) == pytest.approx(number(link[0].text_content()), abs=0.006)
    assert [len(behind(browse, link)) for link in charts["r"]["links"]] == charts["r"]["y"]
    for link, mean in zip(charts["rolling"]["links"], charts["rolling"]["y"], strict=True):
        trades = opened(link)
        assert (len(trades), sum(trades) / 20) == (20, pytest.approx(mean))
    for row in risk.xpath("//*[@id='drawdowns']//tbody/tr"):
        trades = opened(row.find("th/a").get("href"))
        assert len(trades) == int(row[2].text)
        assert unit == "money" or sum(trades) == pytest.approx(number(row[1].text_content()), abs=0.006)


def test_reports_agree_with_the_summary_and_the_csv(history, bot, browse):
    week = {"start": "2026-03-02", "end": "2026-03-08"}
    first, after = datetime(2026, 3, 2, 5, tzinfo=UTC), datetime(2026, 3, 9, 4, tzinfo=UTC)
    results = [one["pnl"] for one in history if first <= one["closed"] < after]
    summary, reflected = (
        bot.summary(**week),
        bot.post("/reflect/run_weekly?week_ending=2026-03-08")["report"]["summary"],
    )
    assert (summary["closed_trades"], summary["realized_net"]["USD"]) == (len(results), sum(results))
    assert (reflected["total_trades"], reflected["net_pnl"]) == (len(results), sum(results))
    printed = document(browse.get("/audit/period/", week)).get_element_by_id("result")
    assert f"{sum(results):+,.2f}" in printed.text_content()
    assert sum(Decimal(row["net_pnl"]) for row in behind(browse, printed.xpath(".//dd/a/@href")[0])) == sum(results)


def test_a_risk_manager_searches_every_account(open_desk, bot, browse):
    other = open_desk("fund").agent("night-owl")
    wanted = other.decide(trade_id="far-1", model_version="sonar-7", reasoning="Copper squeezed.", mode="paper")
    bot.decide()
    for words in (wanted["trade_id"], "NIGHT-OWL", "sonar-7", "squeezed copper"):
        assert document(browse.get("/audit/overview/", {"q": words})).xpath("//tbody//a/@href") == [
            "/trades/fund/far-1/"
        ]


def test_the_overview_counts_all_three_domains(desk, bot, browse):
    desk.configure(starting_balance=1000)
    desk.limit(max_lot_size=0.1)
    bot.trade(-100, lot_size=1, executed=True, symbol="BTC-PERP")
    bot.decide(lot_size=2, expect=422)
    bot.decide()
    shown = text_of(browse.get("/audit/overview/"))
    assert "1 trade-100.00 USD 1 decision 1 open1 with no stop -10.00%at worst -10.00% 0 trades" in shown


@pytest.mark.parametrize("unit", ["money", "r"])
def test_trades_with_an_r_and_no_money(desk, bot, browse, unit):
    entries = [{"id": f"s{day}", "date": f"2026-01-0{day}", "type": "Missed", "r": 2, "note": "x"} for day in (5, 6)]
    desk.load(json.dumps({"metadata": {"symbol": "XAUUSD"}, "shadowTrades": entries}))
    assert "+2.00R" in text_of(browse.get("/performance/", {"mode": "shadow", "unit": unit}))
    bot.trade(10, pnl_r=1, mode="shadow")
    rows = document(browse.get("/performance/", {"mode": "shadow", "unit": unit})).xpath(
        "//section[contains(@class, 'breakdown')]//tbody/tr"
    )
    assert sum(int(row[1].text) for row in rows) == 6 * 3 + 1  # one has a known hold
    assert [len(behind(browse, row.find("th/a").get("href"))) for row in rows] == [int(row[1].text) for row in rows]


def test_a_report_in_one_currency_still_lists_the_others(bot, feed, browse):
    bot.trade(12)
    feed.fills(fill(1, "buy", 1, 100, currency="JPY"), fill(2, "sell", 1, 130, currency="JPY"))
    assert "Learning2+30.00 JPY, +12.00 USD" in text_of(browse.get("/audit/period/?currency=JPY"))
    assert "+12.00 USD 1 closed, 0 open" in text_of(browse.get("/performance/?currency=USD"))
