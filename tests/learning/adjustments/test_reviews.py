"""A person's review lasts as long as its cause, whatever happens to the limits."""

import random
from datetime import timedelta

import pytest

from memory.facts.actor import RUNNER, Actor, Right
from memory.facts.writing import writing
from memory.learning.adjustments.facts import AdjustmentLifted, AdjustmentMade
from memory.replay.rebuild import rebuild
from tests.learning.adjustments.steps import act, listed, most, play, set_status
from tests.learning.histories import MONDAY, losing_segment, record, results, winning_and_losing
from tests.support import text_of


def reflect(agent):
    """The adjustments that stand, by their type."""
    standing = agent.post("/reflect/generate_adjustments")["adjustments"]
    by_type = {one["adjustment_type"]: one for one in standing}
    assert len(by_type) == len(standing)
    return by_type


def test_a_rejection_and_an_approval_made_with_no_size_limit_hold_once_one_is_set(desk, bot, browse):
    record(bot, winning_and_losing(session="asian", even={"session": "newyork"}))
    proposed = reflect(bot)
    act(browse, "reject", proposed["session_reduce"])
    act(browse, "approve", proposed["session_increase"])
    assert "once a size limit is set Approved" in text_of(browse.get("/learned/"))
    desk.limit(max_lot_size=1)
    record(bot, results("LLLL", session="newyork"), MONDAY + timedelta(days=40))
    for _ in range(2):
        bot.decide(lot_size=1, session="london")
        assert bot.refused(lot_size=0.6, session="newyork") == ["max_lot_size"]
        cut = reflect(bot)["session_reduce"]
        assert (cut["status"], cut["in_force"], cut["reviewed_by"]) == ("rejected", False, desk.by_owner["actor"].name)
    set_status(bot, cut, "approved", expect=403)
    act(browse, "approve", cut)
    assert reflect(bot)["session_reduce"]["in_force"]


def test_an_agents_rejection_does_not_keep_a_cut_away(desk, bot):
    record(bot, losing_segment(session="asian"))
    set_status(bot, reflect(bot)["session_reduce"], "rejected")
    desk.limit(max_lot_size=1)
    assert bot.refused(lot_size=0.6, session="asian") == ["max_lot_size"]


def test_a_rejection_holds_for_its_own_drawdown_on_any_balance_and_not_for_the_next(noon, desk, bot, browse):
    desk.configure(starting_balance=1000)
    desk.limit(max_lot_size=1)
    for pnl in (-60, -30, -20):
        bot.trade(pnl, lot_size=0.01)
    act(browse, "reject", *listed(bot))
    for balance in (800, 600, 5000, 1000):  # 10% is reached by the second loss, the first, none and the third
        desk.configure(starting_balance=balance)
        assert most(bot) == 1
    bot.trade(70, lot_size=0.01)  # 4% under the peak
    bot.trade(-70, lot_size=0.01)
    assert most(bot) == 0.5


def test_a_rejection_holds_for_its_own_streak_after_a_void_and_not_for_the_next(noon, desk, bot, browse):
    desk.limit(max_lot_size=1)
    losses = play(bot, "LLLLL")
    act(browse, "reject", *listed(bot))
    desk.void(losses[0])
    assert most(bot) == 1
    play(bot, "WLLLL")
    assert most(bot) == 0.5


def test_a_review_that_the_first_release_lost_is_found_again(desk, bot, browse):
    record(bot, winning_and_losing(session="asian", even={"session": "newyork"}))
    proposed = reflect(bot)
    act(browse, "reject", proposed["session_reduce"])
    act(browse, "approve", proposed["session_increase"])
    # Release 0.1.0 wrote these facts once a limit was set: the same adjustments again, with no review.
    made = [AdjustmentMade(**entry.body) for entry in desk.entries() if entry.kind == AdjustmentMade.KIND]
    with writing(desk.account, Actor(RUNNER, RUNNER, "test"), Right.REFLECT) as writer:
        for number, fact in enumerate(made, len(made) + 1):
            writer.record(AdjustmentLifted(adjustment_id=fact.adjustment_id, reason="The size limits were changed."))
            again = {"adjustment_id": f"ADJ-{number:04}", "cause": fact.cause.removesuffix(":size_factor")}
            writer.record(fact.model_copy(update=again | {"parameter": "max_lot_size", "in_force": fact.factor < 1}))
    desk.limit(max_lot_size=1)
    assert {kind: (one["status"], one["in_force"]) for kind, one in reflect(bot).items()} == {
        "session_reduce": ("rejected", False),
        "session_increase": ("applied", True),
    }


SCOPES = [{}, {"agent": "other"}, {"symbol": "EURUSD"}]
SIZES = [{"max_lot_size": 1}, {"max_lot_size": 2}, {"risk_per_trade_percent": 1}, {"max_notional": 5000}]
CUTS = {"streak_reduce", "drawdown_reduce", "strategy_reduce"}
SPARING, RETIREMENT = "strategy_prefer", "strategy_disable"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_reviews_survive_any_run_of_changes(noon, desk, bot, browse, seed):
    chance = random.Random(seed)
    desk.configure(starting_balance=1000)
    # It ends where it began, and stays within 40 of its peak.
    record(bot, winning_and_losing(strategy="Fade", even={"strategy": "Even"}))
    record(bot, [(-3, {"strategy": "Other"})] * 4, MONDAY + timedelta(days=40))
    sized, verdicts = set(), {}
    for _ in range(20):
        change, scope = chance.choice(["set", "set", "remove", "remove", "balance", "rebuild"]), chance.randrange(3)
        if change == "set":
            desk.limit(**SCOPES[scope], **chance.choice(SIZES), replace=True)
            sized.add(scope)
        elif change == "remove":
            sized.clear()
            for one in SCOPES:
                desk.limit(**one, **chance.choice([{}, {"max_open_trades": 5}]), replace=True)
        elif change == "balance":
            desk.configure(starting_balance=100_000)  # the drawdown is none for a moment
            desk.configure(starting_balance=chance.choice([850, 1000, 1100]))
        else:
            rebuild(desk.account)

        standing = reflect(bot)
        assert standing.keys() == {SPARING, RETIREMENT} | (CUTS if sized else {"strategy_reduce"})
        for kind, one in standing.items():
            verdict = verdicts.get(kind)
            is_wanted = verdict == "approve" if verdict else kind in CUTS
            assert one["in_force"] == (is_wanted and (bool(sized) or kind == RETIREMENT)), kind
            assert (bool(one["reviewed_by"]), one["status"] == "rejected") == (bool(verdict), verdict == "reject"), kind
        kind = chance.choice(sorted(standing))
        verdicts[kind] = chance.choice(["approve", "reject"])
        act(browse, verdicts[kind], standing[kind])
