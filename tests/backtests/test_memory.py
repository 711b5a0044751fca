"""Each run has a memory of its own."""

import pytest

from tests.support import text_of


@pytest.fixture
def runs(noon, bot):
    bot.trade(5, trade_id="a1", mode="backtest", run="a")
    bot.trade(-7, trade_id="b1", mode="backtest", run="b")
    bot.trade(3, trade_id="unnamed", mode="backtest")
    bot.trade(2, trade_id="live")
    bot.trade(1, trade_id="labelled", run="a")


def test_a_run_recalls_only_its_own_trades(runs, bot):
    assert bot.recalled(mode="backtest", run="a") == bot.recalled(run="a") == ["a1"]
    assert bot.recalled(run="new") == []
    assert bot.recall(run="a")["affective_state"]["consecutive_losses"] == 0
    assert bot.recall(run="b")["affective_state"]["consecutive_losses"] == 1


def test_a_backtest_that_names_no_run_sees_the_trades_that_name_none(runs, bot):
    assert bot.recalled(mode="backtest") == ["unnamed"]
    assert "the backtest runs 'a', 'b'" in bot.recall(mode="backtest")["left_out"][0]


def test_in_another_mode_a_run_parts_nothing(runs, bot):
    reply = bot.recall(mode="live", run="a")
    assert {one["memory_id"] for one in reply["memories"]} == {"live", "labelled"}
    assert reply["warnings"] == ["run was ignored: only mode backtest has runs, and this is mode live."]


READS = {"/owm/state": "closed_trades", "/owm/semantic": "knowledge", "/owm/behavioral": "behaviors"}


@pytest.mark.parametrize(("path", "field"), READS.items())
def test_the_other_memories_are_the_runs_too_and_say_when_runs_are_left_out(runs, bot, path, field):
    def trades(reply):
        return reply[field] if field == "closed_trades" else reply[field][0]["sample_size"]

    bot.trade(5, mode="backtest", run="a")
    own, unnamed = bot.get(path, run="a"), bot.get(path, mode="backtest")
    assert (trades(own), trades(unnamed)) == (2, 1)
    assert "backtest runs" not in str(own["warnings"])
    assert "'a', 'b'" in unnamed["warnings"][0]


def test_patterns_and_lists_are_the_runs(runs, bot):
    assert [bot.post("/patterns/query", {"run": run})["observations"] for run in ("a", "new")] == [1, 0]
    assert bot.post("/patterns/query", {"run": "a", "at": "2025-01-01"})["observations"] == 0
    assert bot.listed(run="a") == ["a1"]
    assert bot.listed(run="a", mode="live") == ["labelled"]
    bot.trade(1, trade_id="only a label", run="c")
    assert bot.listed(run="c") == ["only a label"]


def test_a_plan_lives_on_its_runs_clock(noon, bot):
    plan = {"trigger_type": "t", "trigger_condition": {"price_above": 1}, "planned_action": "buy", "reasoning": ""}
    made = bot.post("/owm/plan", plan | {"run": "a", "at": "2025-03-01T00:00:00Z", "expiry_days": 10})
    assert (made["status"], made["expiry"]) == ("active", "2025-03-11T00:00:00Z")

    def active(**asked):
        return [bot.get("/owm/plans", at=f"2025-{day}", **asked)["active_count"] for day in days]

    days = ("02-28", "03-02", "03-06", "03-11")
    assert active(run="a") == [0, 1, 1, 0]
    assert active(run="b") == active(mode="backtest") == active() == [0] * 4
    assert bot.recall(run="a", at="2025-03-02", memory_types=["prospective"])["plans"]["active_count"] == 1
    assert bot.post("/owm/end_plan", {"plan_id": made["plan_id"]}, expect=400)["error"]["field"] == "at"
    bot.post("/owm/end_plan", {"plan_id": made["plan_id"], "at": "2025-03-05"})
    assert active(run="a") == [0, 1, 0, 0]


def test_saved_state_is_the_runs_own_and_of_its_time(noon, bot):
    bot.post("/state/save", {"state": {"warm_memory": {"of": "live"}}})
    for month in ("03", "11"):
        bot.post("/state/save", {"state": {"warm_memory": {"of": month}}, "run": "a", "at": f"2025-{month}-01"})

    def warm(**asked):
        return bot.post("/state/load", asked)["warm_memory"].get("of")

    assert [warm(run="a", at=f"2025-{month}-15") for month in ("02", "03", "11")] == [None, "03", "11"]
    assert (warm(), warm(run="b")) == ("live", None)


def test_pages_and_reports_say_that_they_leave_runs_out(runs, bot, browse):
    assert "pick one under Run" in text_of(browse.get("/learned/", {"mode": "backtest"}))
    for page in ("", "behaviour/", "patterns/", "recall/"):
        response = browse.get(f"/learned/{page}", {"mode": "backtest", "run": "a"})
        assert response.status_code == 200
        assert "pick one under Run" not in text_of(response)
    report = bot.post("/reflect/run_daily", {"mode": "backtest"})
    assert report["warnings"] == ["A report leaves out the trades of backtest runs."]
