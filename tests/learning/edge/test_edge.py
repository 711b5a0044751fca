import math
from datetime import timedelta

import numpy as np
import pytest

from benchmarks import edge_traders
from memory.learning.edge.betting import Bet
from tests.support import OMIT, START, decision, document, outcome, perp


def record(bot, results, *, together=1, in_r=True, name="t", **changes):
    """Each trade risks 100 and takes an hour, and `together` of them are open at once."""
    records = []
    for number, r in enumerate(results):
        opened = START + timedelta(hours=2 * (number // together), minutes=number % together)
        trade_id, closed = f"{name}{number}", (opened + timedelta(hours=1)).isoformat()
        told = outcome(trade_id, 100 * r, exit_price=2000 + r, pnl_r=r if in_r else OMIT, exit_timestamp=closed)
        records.append({"op": "record_decision"} | decision(trade_id=trade_id, timestamp=opened.isoformat(), **changes))
        records.append({"op": "record_outcome"} | told)
    bot.post("/trade/record_batch", {"records": records})


def items(bot, **query):
    return {item["strategy"]: item for item in bot.get("/performance/edge", **query)["items"]}


@pytest.mark.parametrize(
    "results",
    [[1.5, -1, 1.5, 0.3, -1.2] * 30, [2.0], [0.0] * 3, [-1.0] * 500 + [10.0**7]],
    ids=["usual", "one", "all zero", "an outlier"],
)
def test_the_lowest_mean_is_where_a_plain_sum_of_bets_has_grown_fortyfold(results):
    level, stakes = Bet(np.array(results), 1).lowest_mean, [2**-k for k in range(12)]
    wealth = [math.prod(1 + stake * (x - level) / (10 + level) for x in results) for stake in stakes]
    assert sum(stake * made for stake, made in zip(stakes, wealth, strict=True)) / sum(stakes) == pytest.approx(40)


def test_each_strategy_and_the_whole_get_a_verdict(bot):
    record(bot, [2, 2, -1] * 20, strategy="Good", name="g")
    record(bot, [-1] * 9 * 7 + [1] * 2, strategy="Bad", name="b", symbol="EURUSD")
    found = items(bot)
    assert [(name, one["n"], one["verdict"]) for name, one in found.items()] == [
        (None, 125, "undecided"),
        ("Bad", 65, "negative"),
        ("Good", 60, "positive"),
    ]
    good = found["Good"]
    assert (good["unit"], good["mean"], good["trades_needed"]) == ("R", 1, None)
    assert 0 < good["low"] < 1 < good["high"]
    assert items(bot, strategy="good")[None] == good | {"strategy": None}


def test_that_many_more_trades_do_decide_it(bot):
    record(bot, [1.5, -1] * 20)
    needed = items(bot)[None]["trades_needed"]
    sooner, later = (np.array([1.5, -1] * round((40 + needed * share) / 2)) for share in (0.85, 1.1))
    assert (Bet(sooner, 1).wins, Bet(later, 1).wins) == (False, True)


def test_trades_that_overlap_count_once_with_their_sum(bot):
    record(bot, [2] * 80 + [-1] * 40, together=20)
    whole = items(bot)[None]
    assert (whole["n"], whole["independent"], whole["mean"], whole["verdict"]) == (120, 6, 1, "undecided")


def test_without_r_it_is_in_money_and_an_even_record_is_out_of_reach(bot):
    record(bot, [1, -1] * 5, in_r=False)
    whole = items(bot)[None]
    assert (whole["unit"], whole["mean"], whole["trades_needed"]) == ("USD", 0, None)


def test_a_strategy_that_was_named_afterwards_gets_no_verdict(desk, bot):
    rows = [
        f"{n},ACME,buy,1,100,90,2026-02-02 {n // 6:02}:{n % 6}0,2026-02-02 {n // 6:02}:{n % 6}5,-10" for n in range(60)
    ]
    desk.load("id,symbol,side,quantity,entry_price,exit_price,open_time,close_time,pnl\n" + "\n".join(rows))
    for trade_id in bot.listed(limit=100):
        bot.annotate(trade_id, strategy="Mistakes")
    found = items(bot)
    assert (found[None]["verdict"], found["Mistakes"]["verdict"], found["Mistakes"]["mean"]) == (
        "negative",
        "undecided",
        -10,
    )
    assert "named afterwards for 60 trades" in found["Mistakes"]["caveats"][0]


def test_an_empty_selection_is_undecided(bot):
    assert [(one["n"], one["mean"], one["verdict"]) for one in items(bot).values()] == [(0, None, "undecided")]


@pytest.mark.slow
@pytest.mark.parametrize("scenario", edge_traders.SCENARIOS, ids=lambda scenario: scenario.name)
def test_a_quick_version_of_the_simulation(scenario):
    records = [edge_traders.follow(scenario, 9000 + seed, every=20) for seed in range(40)]
    assert sum(one.was_wrong for one in records) <= 2
    assert scenario.truth == "undecided" or sum(one.ends_right for one in records) >= 34


def test_a_burst_of_like_trades_is_no_more_evidence_than_one_of_them(bot):
    record(bot, [0.5] * 25, strategy="Single", name="s", symbol="EURUSD")
    record(bot, [0.5] * 100, strategy="Grid", together=4)
    found = items(bot)
    assert found["Grid"]["verdict"] == "undecided"
    assert found["Grid"]["low"] == pytest.approx(found["Single"]["low"])


def test_a_strategy_with_no_r_is_judged_in_money_beside_those_that_have_it(bot, browse):
    record(bot, [1, -1] * 5, strategy="Stops")
    record(bot, [-1], in_r=False, strategy="Grid", name="g", symbol="EURUSD")
    found = items(bot)
    assert [(one["unit"], one["n"], one["mean"]) for one in found.values()] == [
        ("R", 10, 0),
        ("R", 10, 0),
        ("USD", 1, -100),
    ]
    _, stops, grid = document(browse.get("/learned/")).xpath("//section[@id='edge']//li")
    assert (len(stops.find_class("interval")), len(grid.find_class("interval"))) == (1, 0)
    assert "100.00 USD" in grid.text_content()


def test_losses_with_no_r_cannot_hide_behind_a_positive_verdict(bot):
    record(bot, [3] * 27)
    assert items(bot)[None]["verdict"] == "positive"
    record(bot, [-55] * 3, in_r=False, name="unstopped", symbol="EURUSD")
    for one in items(bot).values():
        assert (one["unit"], one["n"], one["mean"], one["verdict"]) == ("USD", 30, -280, "undecided")
        assert one["caveats"] == ["It is in USD, to count 3 trades with no R."]


def test_open_trades_and_those_in_other_domains_are_said_to_be_left_out(bot, browse):
    bot.trade(10)
    assert bot.get("/performance/edge")["warnings"] == []
    bot.decide(executed=True)
    bot.fills(perp(1, "buy", 1, 100), perp(2, "sell", 1, 90))
    for route in ("edge", "compare"):
        hidden, kept_open = bot.get(f"/performance/{route}")["warnings"]
        assert "1 closed trade in" in hidden
        assert "1 open trade." in kept_open
    assert bot.get("/performance/edge", domain="all")["warnings"] == [kept_open]
    assert kept_open in document(browse.get("/learned/")).get_element_by_id("edge").text_content()
