import csv
import io
from datetime import timedelta

import pytest

from audit import clock
from memory.journal.recalled import leaning
from memory.journal.requests import Decision
from tests.learning import histories
from tests.support import decision, document, fill, text_of

HOUR = timedelta(hours=1)


def groups(bot, by, **query):
    items = bot.get("/performance/compare", by=by, **query)["items"]
    assert all(item[by] == item["name"] for item in items)
    return [(item["name"], item["n"], item["mean"]) for item in items]


def opened_by_rows(browse, path):
    """The ids of the trades that each row's link opens."""
    opened = {}
    for link in document(browse.get(path)).xpath("//div[@class='intervals']//a"):
        export = browse.get(link.get("href").replace("/activity/", "/activity/export.csv"))
        rows = csv.DictReader(io.StringIO(b"".join(export.streaming_content).decode("utf-8-sig")))
        opened[link.text_content()] = sorted(row["trade_id"] for row in rows)
    return opened


def test_each_label_has_its_own_figures_and_opens_its_own_trades(desk, bot, browse):
    first = histories.record(bot, histories.results("WWWL", mode="backtest", run="a", model_version="1"))
    other = desk.agent("other")
    second = histories.record(other, histories.results("LL", mode="backtest", run="A"))
    plain = histories.record(other, histories.results("W", mode="backtest"))
    assert groups(bot, "run", mode="backtest") == [("a", 4, 0.5), ("A", 2, -1), (None, 1, 1)]
    assert groups(bot, "model_version", mode="backtest") == [("1", 4, 0.5), (None, 3, pytest.approx(-1 / 3))]
    assert groups(bot, "agent", mode="backtest", run="A") == [("other", 2, -1)]
    assert "backtest" in bot.get("/performance/compare", by="run")["warnings"][0]
    assert bot.get("/performance/compare", by="moon", expect=400)["error"]["field"] == "by"
    opened = opened_by_rows(browse, "/learned/compare/?by=run&mode=backtest")
    assert opened == {"a": first, "A": second, "No backtest run": plain}
    assert bot.get("/performance/edge", mode="backtest", model_version="1")["items"][0]["n"] == 4
    assert bot.shown("run", mode="backtest", run="A") == ["A", "A"]
    form = document(browse.get("/performance/?mode=backtest&run=a"))
    assert form.xpath("//select[@name='run']/option[@selected]/text()") == ["a"]


def test_tags_overlap_and_never_get_a_verdict(bot, browse):
    ids = histories.record(bot, [(3, {})] * 30 + [(-1, {})])
    for trade_id in ids[:30]:
        bot.annotate(trade_id, tags=["Patient", *["Early"] * (trade_id == ids[0])])
    assert groups(bot, "tag") == [("Patient", 30, 3), ("Early", 1, 3), (None, 1, -1)]
    assert groups(bot, "tag", tag="early") == [("Early", 1, 3)]
    reply = bot.get("/performance/compare", by="tag")
    assert reply["items"][0]["low"] > 0
    assert reply["items"][0]["verdict"] == "undecided"
    assert "hindsight" in " ".join(reply["notes"])
    opened = opened_by_rows(browse, "/learned/compare/?by=tag")
    assert opened == {"Patient": ids[:30], "Early": ids[:1], "No tag": ids[30:]}


def test_frameworks_are_compared_by_name(assistant):
    assistant.post("/methodology/save", {"name": "Range Break", "description": "A close outside the range."})
    assistant.trade(10, pnl_r=1, frameworks=["range break"])
    assistant.trade(-20, pnl_r=-2)
    assert groups(assistant, "framework") == [("Range Break", 1, 1), (None, 1, -2)]


def test_a_trade_goes_by_what_its_recall_said_then(noon, bot, browse):
    def cited(**asked):
        return [bot.recall("London", **asked)["recall_id"]]

    empty = cited()
    histories.record(bot, histories.results("WWL", 12))
    good, of_another = cited(), cited(symbol="EURUSD")
    histories.record(bot, histories.results("L", 12), start=histories.MONDAY + 100 * HOUR)
    bad = cited()
    with clock.stopped_at(noon + HOUR):
        bot.trade(10, pnl_r=1, recall_ids=empty)
        after_good = bot.trade(20, pnl_r=2, recall_ids=good + of_another)
        bot.trade(-30, pnl_r=-3, recall_ids=bad + good)
        bot.trade(80, pnl_r=8, recall_ids=good, timestamp=(noon - HOUR).isoformat())
    # The first 24 made 8 - 4 - 12, and the last was decided before its recall.
    assert groups(bot, "recall") == [("favourable", 1, 2), ("unfavourable", 1, -3), ("too_few", 1, 1), ("none", 25, 0)]
    assert "not an experiment" in bot.get("/performance/compare", by="recall")["notes"][0]
    assert "not an experiment" in text_of(browse.get("/learned/compare/?by=recall"))
    opened = opened_by_rows(browse, "/learned/compare/?by=recall")
    assert (opened["After a favourable base rate"], len(opened["With no recall beforehand"])) == ([after_good], 25)


def test_a_backtests_recall_counts_only_if_it_saw_no_later_trade(bot):
    histories.record(bot, histories.results("W", 10, mode="backtest"))
    at = "2026-02-01T00:00:00Z"
    for r, asked in [(2, {"at": at}), (1, {})]:
        recall_id = bot.recall("London", mode="backtest", **asked)["recall_id"]
        bot.trade(10, pnl_r=r, mode="backtest", timestamp=at, recall_ids=[recall_id])
    assert groups(bot, "recall", mode="backtest") == [("favourable", 1, 2), ("none", 11, 1)]


def test_fills_keep_a_trades_recall(noon, bot):
    bot.decide(trade_id="t", lot_size=1, recall_ids=[bot.recall()["recall_id"]])
    bot.fills(fill(1, "buy", 1, 2000, symbol="XAUUSD", trade_id="t", time=noon.isoformat()))
    assert bot.listed(recall="too_few") == ["t"]


@pytest.mark.anywhere
@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("won 3 of 10 trades (30.0%) and lost 5.00 USD, at a mean of +0.20R.", "favourable"),
        (
            "won 900 of 1,000 trades (90.0%) and lost 5.00 USD, at a mean of +2.00R over the 1 with an R.",
            "unfavourable",
        ),
        ("won 6 of 10 trades (60.0%) and broke even in USD, at a mean of +0.00R.", "unfavourable"),
        ("won 6 of 10 trades (60.0%) and lost 5.00 USD and made 9.00 EUR.", "favourable"),
        ("won 9 of 9 trades (100.0%) and made 5.00 USD. That is too few to tell from luck.", "too_few"),
    ],
)
def test_a_base_rate_is_judged_by_r_then_money_then_wins(said, expected):
    assert leaning(f"Similar setups {said}") == expected


@pytest.mark.parametrize(("sent", "name"), [("r1", "r1"), (" r1 ", "r1"), (7, "7"), (None, None), ({"id": 1}, None)])
def test_a_run_that_was_an_unknown_field_is_read_and_still_a_repeat(desk, bot, sent, name):
    body = decision(trade_id="t", mode="backtest")
    as_it_was = Decision.parse(body)
    as_it_was.model_extra["run"] = sent
    reply = bot.post("/trade/record_decision", body | {"run": sent})
    assert desk.entries()[-1].body["request_digest"] == as_it_was.digest()
    assert ("run was kept" in " ".join(reply["warnings"])) == isinstance(sent, dict)
    again = bot.post("/trade/record_batch", {"records": [body | {"op": "record_decision", "run": sent}]})
    assert again["results"][0]["duplicate"]
    assert bot.shown("run", mode="backtest") == [name]


def test_a_remembered_run_in_live_mode_is_warned_of(bot):
    assert "mode is live" in " ".join(bot.remember(run="r1")["warnings"])
    assert bot.shown("run") == ["r1"]


def test_state_can_be_asked_for_one_agent(desk, bot):
    histories.record(desk.agent("winner"), histories.results("WW"))
    histories.record(desk.agent("loser"), histories.results("LLL"), start=histories.MONDAY + 100 * HOUR)

    def state(**query):
        reply = bot.get("/owm/state", **query)
        return tuple(reply[name] for name in ("closed_trades", "consecutive_wins", "recommended_action"))

    assert state() == (5, 0, "reduce_size")
    assert state(agent="winner") == (2, 2, "normal")
    assert state(agent_id="loser") == (3, 0, "reduce_size")
    assert "no closed" in bot.get("/owm/state", agent="nobody")["warnings"][-1]


def test_what_it_learned_leads_with_the_verdict_and_cuts_wide_intervals(bot, browse):
    good = histories.record(bot, [(2, {"strategy": "Good"})] * 60)
    new = histories.record(bot, [(-1, {"strategy": "New"})], start=histories.MONDAY - 9 * HOUR)
    section = document(browse.get("/learned/")).get_element_by_id("edge")
    assert section.findtext(".//h2") == "These trades have shown an edge"
    assert [one.text for one in section.find_class("tag")] == ["Positive", "Positive", "Undecided"]
    reach = float(section.find_class("intervals")[0].get("data-end"))
    assert [float(one.get("data-high")) > reach for one in section.find_class("interval")] == [False, False, True]
    assert opened_by_rows(browse, "/learned/") == {"All these trades": good + new, "Good": good, "New": new}
