from io import StringIO

import pytest
from django.core.management import call_command

from memory.errors import Conflict
from memory.evaluation.promotion import delegate
from memory.evaluation.run_sums import run_sums
from memory.evaluation.statistics import profile_results
from memory.models import Methodology, Profile
from memory.performance.estimates import estimate, mean_interval, wilson
from memory.replay.verify import verify
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from tests.admin.test_memory_settings import change_url, submit
from tests.evaluation.conftest import hours
from tests.replay.tampering import sql
from tests.support import START, perp, text_of

RETEST = {"frameworks": ["retest"]}


@pytest.mark.parametrize(
    ("wins", "n", "bounds"),
    [(6, 10, (0.3127, 0.8318)), (9, 10, (0.5958, 0.9821)), (5, 5, (0.5655, 1)), (1, 4, (0.0456, 0.6994))],
)
def test_wilson(wins, n, bounds):
    assert wilson(wins, n) == pytest.approx(bounds, abs=5e-5)


@pytest.mark.parametrize(("n", "t"), [(4, 3.182), (12, 2.201), (30, 2.045)])
def test_a_means_interval_is_students(n, t):
    # Alternating 1 and -1 have a standard error of one over the root of n - 1.
    assert mean_interval(n, total=0, squares=n)[1] * (n - 1) ** 0.5 == pytest.approx(t, abs=1e-3)


@pytest.mark.parametrize(
    ("wins", "n", "verdict"), [(9, 10, "supported"), (9, 9, "too_early"), (8, 10, "too_early"), (1, 10, "unsupported")]
)
def test_verdicts(wins, n, verdict):
    assert estimate([(1, True)] * wins + [(-1, False)] * (n - wins)).verdict == verdict


def test_only_promoted_runs_count_and_a_reevaluation_waits_for_its_own_promotion(lab, browse):
    lab.enter(**RETEST)
    lab.prices([101] * 23 + [None, 101])
    lab.evaluate()
    assert lab.record("trades", "n", "mean") == (1, 0, None)
    assert "1 run waits to be promoted" in text_of(browse.get("/learned/methodologies/"))
    lab.promote()
    [first] = lab.runs()

    lab.prices([95], first=23)
    assert lab.evaluate().scored == 0
    lab.evaluate(again=True)
    assert (lab.runs()[0], lab.runs()[1]["value"]) == (first, -5)
    assert (lab.record("n", "wins", "mean"), lab.outcome()["return_pct"]) == ((1, 1, 1), 1)
    lab.promote(lab.runs()[1]["run_id"])
    assert (lab.record("n", "wins", "mean"), lab.outcome()["return_pct"]) == ((1, 0, -5), -5)
    assert lab.desk.entries()[-1].body["by"] == "owner"


def test_the_runner_promotes_first_complete_runs_in_a_persons_name(lab):
    lab.enter(**RETEST)
    lab.enter("weekend", symbol="EURUSD", **RETEST)
    lab.prices([101] * 30)
    lab.prices([101] * 10 + [None] * 48 + [101], "EURUSD")
    delegate(always=True, **lab.desk.by_owner)
    assert (lab.evaluate().promoted, lab.evaluate(again=True).promoted, lab.record("n")) == (1, 0, (1,))
    [promotion] = [entry for entry in lab.desk.entries() if entry.kind == "run.promoted"]
    assert (promotion.body["by"], promotion.actor["name"]) == ("owner", "runner")


def test_only_each_trades_newest_run_waits(lab):
    def report(*options):
        call_command("evaluate", *options, stdout=(output := StringIO()), stderr=StringIO())
        return output.getvalue()

    lab.enter("a")
    lab.enter("b")
    lab.prices([101] * 30)
    assert "Not promoted, 2:" in report()
    lab.promote(lab.runs("a")[0]["run_id"])
    assert "Not promoted, 1:" in report()
    assert "Not promoted, 2:" in report("--again")
    assert sorted(lab.promote()) == sorted(lab.runs(name)[1]["run_id"] for name in "ab")
    assert "Not promoted" not in report()


def test_a_run_that_was_edited_to_name_no_trade_gives_the_failed_check(lab, browse):
    lab.enter(**RETEST)
    lab.prices([101] * 30)
    lab.evaluate()
    lab.desk.tampered = True
    sql("UPDATE memory_run SET subject = 'nobody'")
    sql("UPDATE memory_account SET generation = '00000000000000000000000000000001'")  # as after a restart
    assert verify(lab.desk.account).fault
    assert lab.agent.get("/methodology/list", expect=409)["error"]["code"] == "verification_failed"
    assert "failed its last check" in text_of(browse.get("/learned/methodologies/"))


def test_only_a_primary_run_can_be_promoted(lab):
    lab.enter()
    lab.agent.close("a")
    lab.evaluate()
    with pytest.raises(Conflict, match="not the primary"):
        lab.promote(lab.runs()[0]["run_id"])


def test_a_framework_named_after_the_execution_stays_a_dash(lab):
    lab.enter("before", **RETEST)
    assert "saved as 'Later'" in lab.enter("unsaved", frameworks=["Later"])["warnings"][0]
    lab.enter("executed", executed=True, **RETEST)
    lab.enter("long held", **RETEST)
    with hours(1):
        lab.agent.close("long held", hold_duration=300)
        lab.agent.decide(trade_id="backdated", timestamp=START.isoformat(), **RETEST)
        lab.feed.fills(perp(60, "buy", 1, 100, trade_id="after its fill", symbol="XAUUSD"))
        lab.agent.decide(trade_id="after its fill", **RETEST)
        lab.agent.decide(trade_id="filled earlier", **RETEST)
        lab.feed.fills(perp("early", "buy", 0.05, 100, 59.5, trade_id="filled earlier", symbol="XAUUSD"))
        lab.agent.annotate("unsaved", tags=["x"], **RETEST)
        lab.agent.post("/methodology/save", {"name": "Later"})
    lab.prices([101] * 40, first=-10)
    lab.evaluate()
    named = dict(lab.agent.shown("trade_id", "frameworks"))
    assert (named.pop("before"), list(named.values())) == (["Retest"], [[]] * 6)
    assert lab.agent.listed(framework="RETEST") == ["before"]


def test_a_late_ai_marker_withdraws_a_perp_from_the_statistics(lab):
    with hours(0):
        trade_id = lab.agent.confirmed(**RETEST)
        lab.feed.fills(perp(0, "buy", 1, 100, trade_id=trade_id))
    lab.prices([104] * 30, "BTC-PERP")
    lab.evaluate()
    lab.promote()
    assert lab.record("n", "mean") == (1, 4)
    lab.feed.fills(perp(0, "buy", 1, 100, trade_id=trade_id, sources=["autopilot"]))
    assert (lab.record("trades", "n"), lab.outcome(trade_id)["label"]) == ((0, 0), "Not scored")


def test_a_supported_methodology_on_its_page_and_modes_apart(lab, browse):
    for number in range(10):
        with hours(24 * number):
            lab.agent.decide(price=100, direction="long" if number else "short", **RETEST)
    lab.enter("paper", mode="paper", **RETEST)
    lab.prices([101] * 250)
    lab.evaluate()
    lab.promote()
    assert "10 trades, 10 promoted 90.0% (59.6% to 98.2%) Supported a mean of +0.80% in 24h" in text_of(
        browse.get("/learned/methodologies/")
    )


def test_saving_a_methodology(lab, bot):
    def save(agent=lab.agent, **options):
        return agent.post("/methodology/save", {"name": "RETEST", "description": "Wait for it."}, **options)

    assert [(reply["name"], reply["version"], reply["duplicate"]) for reply in (save(), save())] == [
        ("Retest", 2, False),
        ("Retest", 2, True),
    ]
    save(bot, expect=403)


def test_methodologies_and_profiles_in_memory_settings(lab, browse):
    submit(browse, change_url(Methodology), description="Twice.")
    assert "already exists" in text_of(submit(browse, "/admin/memory/methodology/add/", name="retest"))
    assert lab.record("version", "description") == (2, "Twice.")

    new = {"name": "Gold", "evaluator": "directional_excess_return", "asset": "xau*", "primary": "on", "always": "on"}
    assert "benchmark is required" in text_of(submit(browse, "/admin/memory/profile/add/", **new))
    submit(browse, "/admin/memory/profile/add/", **new, **{"config-0-0": "benchmark", "config-0-1": "XAGUSD"})
    submit(browse, change_url(Profile), horizon_hours="48")
    gold = Profile.objects.current().get(key="gold")
    assert (gold.version, gold.config, gold.horizon_hours, gold.promotes_for) == (
        2,
        {"benchmark": "XAGUSD"},
        48,
        "owner",
    )


def test_the_kept_sums_follow_runs_promotions_and_voids(lab):
    for trade_id, price in (("a", 100), ("b", 88), ("c", 125)):  # +10%, +25% and -12%
        with hours(24 * "abc".index(trade_id)):
            lab.agent.decide(trade_id=trade_id, price=price, **RETEST)
    lab.prices([110] * 80)
    assert lab.record("trades", "n") == (3, 0)
    lab.evaluate()
    assert lab.agent.get("/methodology/list")["runs_waiting"] == 3
    lab.promote()
    assert lab.record("n", "wins", "mean") == (3, 2, pytest.approx(23 / 3))
    lab.desk.void("b")
    # Student's t for one degree of freedom is 12.706, and the standard error is 11.
    [result] = profile_results(run_sums(Selection.of(lab.desk.account, Filters())))
    assert result.estimate.mean_interval == pytest.approx((-140.766, 138.766))
    assert lab.record("trades", "n", "mean") == (2, 2, -1)
    assert lab.agent.get("/methodology/list")["runs_waiting"] == 0


def test_trades_whose_horizons_overlap_count_once(lab, browse):
    for hour in range(12):  # each has closed before the next, and all see the same rise
        with hours(hour):
            lab.agent.decide(trade_id=f"h{hour}", price=102 if hour == 1 else 100, **RETEST)
        with hours(hour + 0.5):
            lab.agent.close(f"h{hour}")
    with hours(24):
        lab.agent.decide(trade_id="next day", price=100, **RETEST)
    lab.prices([101] * 50)
    lab.evaluate()
    lab.promote()
    assert lab.record("n", "wins", "independent", "independent_wins", "status") == (13, 12, 2, 2, "too_early")
    assert lab.record("wilson") == (pytest.approx([0.3424, 1], abs=1e-4),)
    page = text_of(browse.get("/learned/methodologies/"))
    assert (page.count("34.2% to 100.0%"), page.count("rom 2 right of 2 independent")) == (2, 2)
    results = profile_results(run_sums(Selection.of(lab.desk.account, Filters())))
    assert {one.profile: one.estimate.independent.n for one in results} == {"direction": 2, "net": 12}

    lab.desk.void("h0")  # the loser is now the first, and its horizon takes in the next day's entry
    assert lab.record("n", "independent", "independent_wins") == (12, 1, 0)
