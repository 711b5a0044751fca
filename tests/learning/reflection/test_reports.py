import json
from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from django.core.management import call_command

from audit import clock
from memory.learning.reflection.whole_reflection import catch_up
from memory.models import ReflectionReport
from tests.learning.histories import MONDAY, losing_segment, record, results
from tests.mcp.conftest import Host
from tests.support import document, fill, text_of


def daily(agent, date="2026-01-05", **options):
    return agent.post(f"/reflect/run_daily?date={date}", **options)


def test_a_weekly_report_has_its_figures_and_only_closed_trades_in_memory(bot):
    record(bot, [(2, {}), (-1, {}), (0, {}), (0.5, {})])
    record(bot, [(9, {"symbol": "BTC-PERP"}), (9, {"mode": "paper"})])
    bot.decide(timestamp=MONDAY.isoformat())
    run = bot.post("/reflect/run_weekly?week_ending=2026-01-11")
    assert (run["week_ending"], "Win rate: 50.0%" in run["summary"]) == ("2026-01-11", True)
    report = bot.post("/reflect/get_insights", {"report_type": "weekly", "week": "2026-W02"})
    assert report | run["report"] == report
    assert (report["report_id"], report["period_start"], report["period_end"][:19]) == (
        "REFL-2026-W02",
        "2026-01-05T00:00:00Z",
        "2026-01-11T23:59:59",
    )
    figures = {"total_trades": 4, "winners": 2, "losers": 1, "net_pnl": 15, "win_rate": 0.5, "avg_r": 0.375}
    assert report["summary"] | figures | {"left_out": {"automated": 1}, "grades": {}} == report["summary"]  # sent late
    assert "Name a stop with each decision: 4 trades had none." in report["action_items"]


def test_days_follow_the_accounts_zone_through_a_change_of_clocks(desk, bot):
    desk.configure(timezone="America/New_York")
    record(bot, results("WL"), datetime(2026, 3, 9, 2, 30, tzinfo=UTC), timedelta(hours=1))
    report = daily(bot, "2026-03-08")["report"]
    assert (report["period_start"], report["period_end"][:19]) == ("2026-03-08T05:00:00Z", "2026-03-09T03:59:59")
    assert (report["summary"]["winners"], report["summary"]["losers"]) == (1, 0)


def test_a_report_gets_a_version_only_when_a_fact_changes_it(desk, bot, browse):
    record(bot, results("W"))
    first = daily(bot)
    record(bot, losing_segment(session="asian"), MONDAY + timedelta(days=1))
    bot.post("/reflect/generate_adjustments")
    size = desk.size
    assert (daily(bot), desk.size) == (first | {"duplicate": True}, size)
    record(bot, results("L"), MONDAY + timedelta(hours=3))
    assert bot.post("/reflect/get_insights", {"date": "2026-01-05"})["version"] is None
    second = daily(bot)["report"]
    assert (second["version"], second["summary"]["total_trades"], second["patterns"]) == (2, 2, [])
    assert bot.post("/reflect/get_insights", {"date": "2026-01-05", "version": 1})["summary"]["total_trades"] == 1
    assert "version 1" in text_of(browse.get("/reports/default/REFL-2026-01-05/?version=1"))
    assert browse.get("/reports/default/REFL-2026-01-05/?version=3").status_code == 404


def test_a_report_lists_patterns_and_limit_changes_and_its_page_opens_their_trades(desk, bot, browse):
    desk.limit(max_lot_size=0.05)
    ids = record(bot, losing_segment(session="asian"))
    report = bot.post("/reflect/run_monthly?year=2026&month=1")["report"]
    (pattern,) = (one for one in report["patterns"] if one["segment"] == {"session": "asian"})
    assert (pattern["type"], pattern["status"], pattern["evidence"]) == ("negative", "established", ids[1::2])
    (cut,) = (one for one in report["risk_adjustments"] if one["status"] == "applied")
    assert (cut["parameter"], cut["old_value"], cut["new_value"]) == (
        "session_constraints.asian.max_lot_size",
        0.05,
        0.025,
    )
    desk.void(ids[1])
    page = document(browse.get("/reports/default/REFL-2026-01/"))
    (link,) = set(page.xpath(f"//a[contains(@href, '{pattern['pattern_id']}')]/@href"))
    assert "40 trades, newest first" in text_of(browse.get(link))
    assert browse.get(page.xpath("//*[@class='tiles']//a/@href")[0]).context["page"].paginator.count == 80


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("run_daily?date=soon", {}, "date"),
        ("run_daily?date=2150-01-01", {}, "date"),
        ("run_monthly?month=13", {}, "month"),
        ("get_insights", {"week": "2025-W53"}, "week"),
        ("get_insights", {"month": "February"}, "month"),
        ("get_insights", {"report_type": "daily", "week": "2026-W02"}, "week"),
        ("get_insights", {"report_type": "yearly"}, "report_type"),
    ],
)
def test_a_bad_period_is_named(bot, path, body, field):
    assert bot.post(f"/reflect/{path}", body, expect=400)["error"]["field"] == field


def test_defaults_and_a_week_that_belongs_to_the_next_year(noon, desk, bot):
    runs = [bot.post(f"/reflect/run_{name}")["report_id"] for name in ("daily", "weekly", "monthly")]
    assert runs == ["REFL-2026-03-18", "REFL-2026-W11", "REFL-2026-03"]
    assert bot.post("/reflect/run_weekly", {"week_ending": "2025-12-30"})["report_id"] == "REFL-2026-W01"
    reader, size = desk.agent("auditor", "reader"), desk.size
    daily(reader, expect=403)
    assert Host(desk.account, "reader").call("get_insights")["report_id"] == "REFL-2026-W12"
    assert desk.size == size


def test_the_runner_writes_ended_periods_once_and_again_after_a_late_trade(desk, bot):
    def turn(since=-1):
        return {(report.report_id, report.version) for report in catch_up(desk.account, "test", since)}

    with clock.stopped_at(clock.now()):
        record(bot, results("WL"), apart=timedelta(days=2))
        assert turn() == {(f"REFL-2026-{name}", 1) for name in ("01-05", "01-07", "W02", "01")}
        assert turn() == set()
        seen = desk.size - 1
        record(bot, results("W"), MONDAY + timedelta(days=2, hours=3))
        bot.trade(5)  # today has not ended
        assert turn(seen) == {(f"REFL-2026-{name}", 2) for name in ("01-07", "W02", "01")}


def test_the_command_writes_a_report(bot):
    record(bot, results("WL"))
    call_command("reflect", "weekly", "--date", "2026-01-07", "--json", stdout=(output := StringIO()))
    report = json.loads(output.getvalue())
    assert (report["report_id"], report["summary"]["total_trades"], report["duplicate"]) == ("REFL-2026-W02", 2, False)


def test_a_report_follows_what_an_open_position_realised_until_it_closes(noon, desk, feed):
    def net_of_the_third():
        return ReflectionReport.objects.current().get(key="REFL-2026-02-03").net_pnl

    day = 24 * 60
    feed.fills(fill(1, "buy", 2, 100, 0), fill(2, "sell", 1, 60, day))
    catch_up(desk.account, "test")
    assert net_of_the_third() == -40
    seen = desk.size - 1
    feed.fills(fill(3, "sell", 1, 100, 2 * day))
    catch_up(desk.account, "test", since=seen)
    assert net_of_the_third() == 0
