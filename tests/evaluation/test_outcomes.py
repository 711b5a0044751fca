from decimal import Decimal

import pytest

from memory.evaluation.prices.store import void_prices
from memory.evaluation.profiles import save_profile
from memory.evaluation.run_sums import run_sums
from memory.evaluation.runs import score
from memory.evaluation.statistics import profile_results
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from tests.evaluation.conftest import hours
from tests.support import OMIT, document, fill, movement, perp, text_of


def test_an_early_price_is_no_score(lab):
    lab.enter(direction="short")
    with hours(7):
        lab.prices([97] * 7)
        assert lab.evaluate().scored == 0
        assert (lab.outcome()["label"], "too young" in lab.outcome()["reason"]) == ("Not scored yet", True)
    with hours(25):
        assert "Prices of XAUUSD are missing from 2026-02-02 10:00 to 2026-02-03 10:00" in lab.outcome()["reason"]
        lab.prices([97] * 16, first=7)
        assert lab.evaluate().waiting["prices of XAUUSD"] == 1
        lab.prices([102, 150], first=23)
        lab.evaluate()
    assert (
        lab.outcome().items()
        >= {"state": "scored", "label": "-2.00% in 24h", "return_pct": -2, "quality": "complete"}.items()
    )


@pytest.mark.parametrize(("missing", "quality"), [(1, "complete"), (2, "partial")])
def test_a_close_over_one_candle_old_is_partial(lab, missing, quality):
    lab.enter()
    lab.prices([102.4] * (24 - missing) + [None] * 40 + [150])
    lab.evaluate()
    assert (lab.outcome()["label"], lab.outcome()["quality"]) == ("+2.40% in 24h", quality)


@pytest.mark.parametrize(("minutes", "label"), [([103, 103], "+3.00% in 24h"), ([103], "+1.00% in 24h")])
def test_the_finest_interval_that_covers_the_horizon(lab, minutes, label):
    lab.enter()
    lab.prices([101] * 30)
    lab.prices(minutes, first=23.5, interval="15m", step=15)
    lab.evaluate()
    assert lab.outcome()["label"] == label


def test_what_is_not_scored(lab):
    lab.enter("sizeless", lot_size=OMIT)
    lab.enter("quarantined", symbol="BTC-PERP")
    lab.feed.fills(fill(1, "sell", 1, 100, market="spot"))
    lab.prices([101] * 30, "BTC-PERP")
    assert lab.evaluate().scored == 0
    assert {lab.outcome(name)["label"] for name in ("sizeless", "quarantined", "fill:1")} == {"Not scored"}


def test_a_dry_run_changes_nothing_and_a_second_pass_adds_nothing(lab):
    lab.enter()
    lab.prices([101] * 30)
    size = lab.desk.size
    assert (lab.evaluate(dry_run=True).scored, lab.desk.size, lab.outcome()["state"]) == (1, size, "pending")
    assert [lab.evaluate().scored for _ in range(2)] == [1, 0]


def test_excess_and_beta_use_the_benchmark_and_only_candles_before_entry(lab):
    benchmark, asset = [100.0], [50.0]
    for step in [0.01, -0.02, 0.015] * 10:
        benchmark.append(benchmark[-1] * (1 + step))
        asset.append(asset[-1] * (1 + 2 * step))  # a beta of 2
    lab.enter(symbol="ETH/USDT", market="spot", direction="short", price=asset[-1])
    lab.prices(benchmark + [benchmark[-1] * 1.02] * 25, "BTCUSDT", first=-31)
    lab.prices(asset + [asset[-1] * 0.97] * 25, "ETHUSDT", first=-31)
    lab.evaluate()
    values = {run["profile"]: (pytest.approx(run["value"]), run["won"]) for run in lab.runs()}
    assert values == {"direction": (3, True), "excess": (5, True), "hedged": (7, None)}
    hedge = lab.runs(profile="hedged")[0]["factors"][1]
    assert [hedge[name] for name in ("raw", "normalized", "weight", "contribution")] == pytest.approx([2, -2, -2, 4])


@pytest.mark.parametrize(
    ("funding", "expected"), [([], (9, "partial")), ([movement("f", -0.5, 1.5)], (8.5, "complete"))]
)
def test_missing_funding_is_partial_and_never_zero(lab, funding, expected):
    lab.feed.fills(perp(1, "buy", 1, 100, sources=["manual_web"]), perp(2, "sell", 1, 110, fee=1))
    for payment in funding:
        lab.feed.cash(payment)
    lab.evaluate()
    [run] = lab.runs("fill:1")
    assert (run["value"], run["quality"], run["unit"], run["won"]) == (*expected, "USD", None)
    assert (run["factors"][2]["raw"], run["factors"][2]["quality"]) == (
        (0.5, "complete") if funding else (None, "missing")
    )


def test_a_run_can_be_worked_out_from_its_snapshot_alone(lab, django_assert_num_queries):
    lab.enter()
    batch = lab.prices([102.4] * 30)["batch_id"]
    lab.evaluate()
    void_prices(batch_id=batch, reason="gone", **lab.desk.by_owner)
    [run] = lab.runs()
    with django_assert_num_queries(0):
        assert score(run["snapshot"]).value == Decimal("2.4")


def test_voided_prices_withdraw_their_runs_and_right_ones_score_again(lab):
    lab.enter()
    wrong = lab.prices([200] * 30)["batch_id"]
    lab.evaluate()
    void_prices(batch_id=wrong, reason="wrong file", **lab.desk.by_owner)
    assert lab.outcome()["state"] == "pending"
    lab.prices([101] * 30)
    lab.evaluate()
    assert ([(run["value"], run["holds"]) for run in lab.runs()], lab.outcome()["return_pct"]) == (
        [(100, False), (1, True)],
        1,
    )


def test_a_fill_that_moves_the_entry_makes_the_trade_due_again(lab):
    lab.feed.fills(fill(0, "buy", 1, 100))
    lab.prices([110] * 30, "ACME")
    lab.evaluate()
    lab.feed.fills(fill(1, "buy", 1, 120))
    assert lab.outcome("fill:0")["state"] == "pending"
    lab.evaluate()
    assert lab.outcome("fill:0")["label"] == "0.00% in 24h"


def test_the_most_specific_profile_wins_and_a_change_is_a_new_version(lab, browse):
    def save(**changes):
        return save_profile(name="gold", changes=changes, **lab.desk.by_owner).version

    lab.enter()
    lab.enter("b", symbol="EURUSD")
    for symbol in ("XAUUSD", "EURUSD"):
        lab.prices([100 + n for n in range(1, 31)], symbol)
    assert (
        save(evaluator="directional_return", asset="XAU*", primary=True, horizon_hours=4)
        == save(horizon_hours="4.0")
        == 1
    )
    lab.evaluate()
    assert [lab.outcome(name)["label"] for name in "ab"] == ["+4.00% in 4h", "+24.00% in 24h"]
    assert save(horizon_hours=6) == 2
    lab.evaluate()
    assert [(run["version"], run["value"]) for run in lab.runs(profile="gold")] == [(1, 4), (2, 6)]
    text = text_of(browse.get("/learned/methodologies/"))
    assert all(part in text for part in ("gold v1", "gold v2", "+6.00% in 6h"))


def test_the_trade_page_has_candles_excursions_and_factors(lab, browse):
    lab.enter(stop=98, target=106)
    lab.prices([150, 99, 105, 50] + [102] * 30, first=-1)
    lab.agent.close("a", 3, exit_price=103, exit_timestamp="2026-02-02T12:30:00Z")
    lab.evaluate()
    response = browse.get("/trades/default/a/")
    assert all(
        part in text_of(response)
        for part in ("Best while held+5.00% · +2.50R", "Worst while held-1.00% · -0.50R", "Missing: no funding")
    )
    assert (
        '"levels": {"Entry": 100.0, "Stop": 98.0, "Target": 106.0}'
        in document(response).get_element_by_id("chart-data").text
    )


def test_a_hole_in_the_data_waits_and_a_filled_gap_is_scored_again(lab):
    lab.enter()
    lab.prices([101])
    lab.prices([90], first=83 * 24)
    assert lab.evaluate().scored == 0
    lab.prices([90], first=30)
    lab.evaluate()
    filling = lab.prices([90] * 24, first=1)["batch_id"]
    assert [lab.evaluate().scored for _ in range(2)] == [1, 0]
    assert [(run["value"], run["quality"]) for run in lab.runs()] == [(1, "partial"), (-10, "complete")]
    void_prices(batch_id=filling, reason="wrong", **lab.desk.by_owner)
    [result] = profile_results(run_sums(Selection.of(lab.desk.account, Filters())))
    assert result.estimate.mean == lab.outcome()["return_pct"] == 1


def test_a_daily_close_just_after_entry_is_partial(lab):
    lab.enter()
    lab.prices([101, 80], first=-23, interval="1d", step=1440)
    lab.evaluate()
    assert lab.outcome()["quality"] == "partial"
