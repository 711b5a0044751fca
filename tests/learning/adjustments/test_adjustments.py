from datetime import timedelta

import pytest

from audit import clock
from tests.learning.adjustments.steps import act, listed, most, play, set_status
from tests.learning.histories import MONDAY, alternating, losing_segment, record, results, winning_and_losing
from tests.support import decision, fill, text_of


@pytest.mark.parametrize(
    ("spelt", "limit"),
    [
        ("LLL", 1),
        ("LLLL", 0.5),
        ("LLBLL", 0.5),
        ("LLWLL", 1),
        ("LLLLW", 0.5),
        ("LLLLWLW", 1),
        ("L" * 8, 0.25),
        ("L" * 8 + "WW", 1),
    ],
)
def test_a_losing_streak_cuts_the_size_at_once_and_two_wins_restore_it(desk, bot, spelt, limit):
    desk.limit(max_lot_size=1)
    play(bot, spelt)
    assert most(bot) == limit
    assert bot.refused(lot_size=limit + 0.01) == ["max_lot_size"]
    bot.decide(lot_size=limit)


def test_a_cut_says_what_changed_and_why_wherever_it_is_met(desk, bot, browse):
    desk.limit(max_lot_size=1, session_constraints={"london": {"max_lot_size": 0.8}})
    ids = play(bot, "LLLL")
    (cut,) = listed(bot)
    expected = {"parameter": "max_lot_size", "old_value": 1, "new_value": 0.5, "evidence": ids, "status": "applied"}
    assert cut | expected == cut
    assert "50% of your own limit, under ADJ-0001: 4 losses in a row" in bot.decide(lot_size=0.5, expect=422)["detail"]
    check = bot.post("/risk/check_trade", decision(lot_size=1) | {"session": "london"})
    assert (check["adjusted_lot_size"], check["constraints"]["status"], check["constraints"]["scale_factor"]) == (
        0.4,
        "reduced",
        0.5,
    )
    assert check["constraints"]["session_constraints"]["london"]["max_lot_size"] == 0.4
    assert "All trades: max lot size 1 → 0.5 In force" in text_of(browse.get("/learned/"))
    assert "ADJ-0001" in text_of(browse.get("/notes/"))
    assert most(bot, mode="paper") == 1
    desk.limit(max_lot_size=0.2)
    assert most(bot) == 0.1


def test_a_streaks_cut_runs_out_after_seven_days_and_does_not_return(noon, desk, bot):
    desk.limit(max_lot_size=1)
    record(bot, results("LLLL"))
    with clock.stopped_at(noon + timedelta(days=7, seconds=-1)):
        assert most(bot) == 0.5
    with clock.stopped_at(noon + timedelta(days=7)):
        assert most(bot) == 1
        for _ in range(2):
            assert bot.post("/reflect/generate_adjustments")["adjustments"] == []
        assert [one["lift_reason"] for one in listed(bot)] == ["7 days have passed."]


def test_drawdown_cuts_in_steps_and_recovers_with_a_margin(desk, bot):
    desk.configure(starting_balance=1000)
    desk.limit(max_lot_size=1)
    seen = []
    for pnl in (-99, -1, -100, 40, 20, 90, 1):  # equity 901, 900, 800, 840, 860, 950, 951
        bot.trade(pnl, lot_size=0.01)
        seen.append(most(bot))
    assert seen == [1, 0.5, 0.25, 0.25, 0.5, 0.5, 1]


def test_losses_by_fills_and_outside_memory_count_and_an_earlier_decision_is_no_breach(desk, bot):
    desk.limit(max_lot_size=1)
    bot.decide(trade_id="before", symbol="ACME", lot_size=1)
    bot.fills(*(fill(n, "sell" if n % 2 else "buy", 1, 100 - n, symbol="BTC-PERP") for n in range(8)))
    assert most(bot) == 0.5
    now = {"time": clock.now().isoformat()}
    assert bot.fills(fill(9, "buy", 1, 5, trade_id="before", **now))["breaches"] == []
    assert bot.fills(fill(10, "buy", 1, 5, symbol="OTHER", **now))["breaches"][0]["allowed"] == 0.5


def test_an_account_with_no_limits_refuses_nothing_until_it_has_one(desk, bot):
    record(bot, losing_segment(session="asian") + results("LLLLWW"))
    cuts = [one for one in bot.post("/reflect/generate_adjustments")["adjustments"] if one["factor"] < 1]
    assert [(one["adjustment_type"], one["status"], one["in_force"]) for one in cuts] == [
        ("session_reduce", "proposed", False)
    ]
    bot.decide(lot_size=1000, session="asian")
    desk.limit(max_lot_size=1)
    bot.post("/reflect/run_daily")
    assert bot.refused(lot_size=0.6, session="asian") == ["max_lot_size"]


@pytest.mark.parametrize(
    "segment", [{"session": "asian"}, {"symbol": "EURUSD"}, {"direction": "short"}, {"strategy": "Fade"}]
)
def test_an_established_losing_pattern_cuts_its_own_segment_alone(desk, bot, segment):
    desk.limit(max_lot_size=1)
    record(bot, losing_segment(**segment))
    bot.post("/reflect/run_daily")
    assert bot.refused(lot_size=0.6, **segment) == ["max_lot_size"]
    bot.decide(lot_size=0.5, **segment)
    bot.decide(lot_size=1)
    assert bot.refused(lot_size=1.01) == ["max_lot_size"]


def test_leaving_the_session_out_does_not_get_past_its_cut(desk, bot):
    desk.limit(max_lot_size=1)
    record(bot, losing_segment(session="asian"))
    bot.post("/reflect/generate_adjustments")
    assert bot.refused(trade_id="own", lot_size=1, market_context={"price": 2000}) == ["max_lot_size"]
    constraints = bot.post("/risk/get_constraints")["constraints"]
    assert constraints["session_adjustments"] == {"asian": 0.5, "london": 1, "newyork": 1}
    assert (constraints["max_lot_size"], constraints["session_constraints"]["asian"]["max_lot_size"]) == (1, 0.5)


def test_doing_worse_than_the_rest_cuts_nothing_while_it_makes_money(desk, bot):
    desk.limit(max_lot_size=1)
    record(bot, alternating(results("W", 90), results("WWL", 90, session="asian")))
    assert bot.post("/patterns/query", {"status": "established", "pattern_type": "session_effect"})["count"] == 1
    assert min(one["factor"] for one in bot.post("/reflect/generate_adjustments")["adjustments"]) == 1


def test_retiring_a_strategy_waits_for_a_person(bot, assistant, browse):
    record(bot, losing_segment(strategy="Fade"))
    bot.post("/reflect/generate_adjustments")
    (retirement,) = listed(bot, adjustment_type="strategy_disable")
    assert "once a person approves" in set_status(assistant, retirement, "approved")["warnings"][0]
    assert set_status(bot, retirement, "applied", expect=403)["error"]["code"] == "needs_person"
    bot.decide(strategy="Fade")
    act(browse, "approve", retirement)
    assert bot.refused(strategy="FADE") == ["restricted_strategies"]
    assert bot.post("/risk/get_constraints")["restricted_strategies"] == ["Fade"]
    set_status(bot, retirement, "rejected", expect=403)
    act(browse, "reject", retirement)
    assert bot.post("/reflect/generate_adjustments")["new"] == []
    bot.decide(strategy="Fade")


def test_sparing_needs_a_pattern_and_a_person_and_stops_at_the_users_limit(desk, bot, browse):
    desk.limit(max_lot_size=1)
    record(bot, winning_and_losing(session="asian", even={"session": "newyork"}))
    record(bot, results("LLLL", session="newyork"), MONDAY + timedelta(days=40))
    bot.post("/reflect/generate_adjustments")
    assert bot.refused(lot_size=1) == ["max_lot_size"]
    act(browse, "approve", *listed(bot, adjustment_type="session_increase"))
    bot.decide(lot_size=1)
    assert bot.refused(lot_size=1.01) == bot.refused(lot_size=1, session="newyork") == ["max_lot_size"]


def test_only_a_person_ends_a_cut_and_bad_reviews_are_named(desk, bot, browse):
    desk.limit(max_lot_size=1)
    play(bot, "LLLL")
    (cut,) = listed(bot)
    assert set_status(bot, cut, "rejected", expect=403)["error"]["code"] == "loosens"
    assert set_status(bot, cut, "approved")["in_force"]
    assert set_status(bot, cut, "approved")["duplicate"]
    assert set_status(bot, cut, "fine", expect=400)["error"]["field"] == "status"
    set_status(bot, {"adjustment_id": "none"}, "approved", expect=404)
    set_status(desk.agent("auditor", "reader"), cut, "approved", expect=403)
    act(browse, "reject", cut)
    play(bot, "L")
    assert (most(bot), len(listed(bot))) == (1, 1)


def test_a_void_takes_its_cut_away(desk, bot):
    desk.limit(max_lot_size=1)
    desk.void(play(bot, "LLLL")[0])
    bot.post("/reflect/generate_adjustments")
    assert most(bot) == 1


def test_a_run_of_losses_that_goes_on_is_cut_again(noon, desk, bot):
    desk.limit(max_lot_size=1)
    record(bot, results("L", 8), noon - timedelta(days=2))
    with clock.stopped_at(noon + timedelta(days=9)):
        record(bot, results("L"), noon + timedelta(days=8))
        assert most(bot) == 0.25
    assert bot.post("/reflect/run_daily?date=2026-03-10")["report"]["risk_adjustments"] == []


def test_an_agents_review_enforces_nothing_without_a_limit_and_dismisses_no_retirement(bot):
    record(bot, losing_segment(strategy="Fade"))
    bot.post("/reflect/generate_adjustments")
    assert not set_status(bot, *listed(bot, adjustment_type="strategy_reduce"), "applied")["in_force"]
    retirement = set_status(bot, *listed(bot, adjustment_type="strategy_disable"), "rejected")["adjustment_id"]
    assert f"Approve or reject {retirement}" in bot.post("/reflect/run_daily")["summary"]
