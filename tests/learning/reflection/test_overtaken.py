from datetime import UTC, datetime, timedelta

import pytest

from memory.learning.reflection.whole_reflection import catch_up
from tests.learning.histories import MONDAY, losing_segment, record, results
from tests.support import document, fill, text_of


def listed(browse, path="/learned/reports/"):
    rows = document(browse.get(path)).xpath("//*[@id='reports']//tbody/tr")
    return [" ".join(" ".join(row.itertext()).split()) for row in rows]


def insights(bot, **asked):
    return bot.post("/reflect/get_insights", asked)


def opened_by(browse, path):
    link = document(browse.get(path)).xpath("//*[@class='tiles']//a/@href")[0]
    return [trade.key for trade in browse.get(link).context["page"]]


def test_this_week_and_month_are_drafts_before_any_trade_and_reading_records_nothing(noon, desk, bot, browse):
    size = desk.size
    for path in ("/learned/", "/learned/reports/"):
        week, month = listed(browse, path)
        assert (week.startswith("Week of 16 March 2026 Draft 0"), month.startswith("March 2026 Draft 0")) == (
            True,
            True,
        )
    assert "This is a draft: the week has not ended." in text_of(browse.get("/reports/default/REFL-2026-W12/"))
    assert insights(bot, month="2026-03")["notices"] == ["This is a draft: the month has not ended."]
    assert desk.size == size
    bot.post("/reflect/run_monthly")
    trade_id = bot.trade(7)
    assert listed(browse)[1:] == ["March 2026 Draft 1 1 +7.00 USD"]
    assert opened_by(browse, "/reports/default/REFL-2026-03/") == [trade_id]


def test_what_is_no_report_is_not_found(noon, desk, browse):
    for ending in (
        "2026-W13/",
        "2026-13/",
        "2025-W53/",
        "2026-03-live/",
        "9999-12/",
        "2026-03/?version=1",
        "2026-03/?fault=x",
    ):
        assert browse.get(f"/reports/default/REFL-{ending}").status_code == 404, ending


def test_a_report_whose_trades_were_all_voided_is_marked_and_then_restated(noon, desk, bot, browse):
    ids = record(bot, results("WWL"), MONDAY.replace(year=2025))
    bot.post("/reflect/run_monthly?year=2025&month=1")
    for month in (10, 11, 12):
        record(bot, results("W"), datetime(2025, month, 7, tzinfo=UTC))
    assert (listed(browse)[-1], insights(bot, month="2025-01")["overtaken"]) == ("January 2025 3 2 +10.00 USD", False)
    for trade_id in ids:
        desk.void(trade_id)
    assert listed(browse)[-1].startswith("January 2025 Restated 0 0")
    assert "overtaken this version. The month now has no closed trades." in text_of(
        browse.get("/reports/default/REFL-2025-01/")
    )
    now, then = insights(bot, month="2025-01"), insights(bot, month="2025-01", version=1)
    assert (now["summary"]["total_trades"], "It restates version 1." in now["notices"][0]) == (0, True)
    assert (then["summary"]["total_trades"], then["overtaken"]) == (3, True)
    catch_up(desk.account, "test", since=desk.size - 1)
    assert listed(browse)[-1].startswith("January 2025 v2 0 0")
    assert catch_up(desk.account, "test") == []


def test_a_late_fill_restates_the_day_on_which_an_open_position_realised(noon, desk, bot, feed, browse):
    feed.fills(fill(1, "buy", 3, 100, 0), fill(2, "sell", 1, 60, 10))
    daily = bot.post("/reflect/run_daily?date=2026-02-02")
    assert (daily["report"]["summary"]["net_pnl"], listed(browse)[-1]) == (-40, "Monday 2 February 2026 0 0 -40.00 USD")
    feed.fills(fill(3, "sell", 1, 110, 5))
    assert listed(browse)[-1] == "Monday 2 February 2026 Restated 0 0 -30.00 USD"
    assert insights(bot, date="2026-02-02", version=1)["overtaken"]


def test_a_report_keeps_its_zone_and_no_money_is_in_two_reports_unmarked(desk, bot, browse):
    ids = record(bot, results("W"), MONDAY.replace(hour=20))  # Tuesday in Tokyo
    bot.post("/reflect/run_daily?date=2026-01-05")
    desk.configure(timezone="Asia/Tokyo")
    assert bot.post("/reflect/run_daily?date=2026-01-06")["report"]["timezone"] == "Asia/Tokyo"
    tuesday, monday = listed(browse)[2:]
    assert tuesday == "Tuesday 6 January 2026 1 1 +10.00 USD"
    assert monday.startswith("Monday 5 January 2026 Restated in the new time zone 0 0")
    path = "/reports/default/REFL-2026-01-05/"
    assert "written in UTC time, and the account is now in Asia/Tokyo" in text_of(browse.get(path))
    assert opened_by(browse, path) == ids
    catch_up(desk.account, "test")
    assert (opened_by(browse, path), opened_by(browse, f"{path}?version=1")) == ([], ids)


@pytest.mark.slow
def test_each_action_item_opens_what_it_asks_for(desk, bot, browse):
    record(bot, losing_segment(strategy="Fade"))
    bot.remember(5, timestamp=(MONDAY + timedelta(days=20)).isoformat())
    report = bot.post("/reflect/run_monthly?year=2026&month=1")["report"]
    assert [one["text"] for one in report["actions"]] == report["action_items"]
    urls = {one["text"]: one["url"] for one in report["actions"]}
    assert None not in urls.values()
    assert browse.get(urls["Name a stop with each decision: 80 trades had none."]).context["page"].paginator.count == 80
    (pattern,) = (url for text, url in urls.items() if text.startswith("Fade trades:"))
    assert "40 trades, newest first" in text_of(browse.get(pattern))
    assert any(url.startswith("/admin/memory/adjustment/") for url in urls.values())
