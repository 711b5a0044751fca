"""What an edge verdict proposes: retiring a strategy, or a raise that only a person can make."""

from datetime import timedelta

import pytest

from audit import clock
from memory.errors import Forbidden
from memory.facts.actor import Actor
from memory.learning.adjustments.reviewing import review
from memory.pages.audit_lists import loosened_limits
from tests.learning.adjustments.steps import act, listed, play, set_status
from tests.learning.histories import MONDAY, alternating, losing_segment, record, results
from tests.support import movement, perp, text_of

RETIREMENT, RAISE = "strategy_disable", "size_raise"


def standing(agent, kind):
    found = agent.post("/reflect/generate_adjustments")["adjustments"]
    return [one for one in found if one["adjustment_type"] == kind]


def earn(agent, start=MONDAY, **changes):
    record(agent, [(3, changes)] * 30, start)


def on_day(day):
    return MONDAY + timedelta(days=day)


def test_the_only_strategy_is_proposed_for_retirement_and_a_rejection_lasts_as_long_as_its_losses(bot, browse):
    record(bot, results("L", 48))
    (proposal,) = standing(bot, RETIREMENT)
    assert "negative edge: a mean of -1.00R over 48 trades" in proposal["reason"]
    assert not proposal["in_force"]
    act(browse, "reject", proposal)
    record(bot, results("W", 5), on_day(11))
    assert bot.get("/performance/edge")["items"][0]["verdict"] == "undecided"
    assert [(one["adjustment_id"], one["status"]) for one in standing(bot, RETIREMENT)] == [("ADJ-0001", "rejected")]
    record(bot, [(5, {})] * 9, on_day(13))  # it has now lost nothing in all
    assert standing(bot, RETIREMENT) == []
    assert listed(bot)[0]["lift_reason"] == "Its edge is no longer shown to be negative."


def test_a_pattern_adds_no_second_proposal_and_an_approval_retires_the_strategy(desk, bot, browse):
    record(bot, results("L", 48, strategy="Fade"))
    (proposal,) = standing(bot, RETIREMENT)
    desk.limit(max_lot_size=1)
    record(bot, results("W", 15), on_day(11))
    assert standing(bot, "strategy_reduce")
    assert standing(bot, RETIREMENT) == listed(bot, adjustment_type=RETIREMENT) == [proposal]
    act(browse, "approve", proposal)
    assert bot.refused(strategy="fade", lot_size=0.01) == ["restricted_strategies"]


def test_funding_that_an_agent_claims_does_not_keep_a_retirement_away(bot):
    cfd = {"symbol": "US500", "market": "cfd", "multiplier": 1}
    for number in range(48):
        bot.decide(trade_id=f"t{number}", symbol="US500", lot_size=1)
    minutes = range(0, 4800, 100)
    entries = [perp(at, "buy", 1, 1000, trade_id=f"t{at // 100}", **cfd) for at in minutes]
    exits = [perp(at + 5, "sell", 1, 990, trade_id=f"t{at // 100}", **cfd) for at in minutes]
    bot.fills(*alternating(entries, exits))
    bot.cash(*(movement(f"p{at}", 20, at + 2, symbol="US500") for at in minutes))
    assert bot.get("/performance/edge")["items"][0]["mean"] > 0
    assert len(standing(bot, RETIREMENT)) == 1


def test_only_a_person_makes_a_raise_and_it_loosens_no_other_trade(desk, bot, assistant, browse):
    earn(bot)
    assert standing(bot, RAISE) == []
    desk.limit(max_lot_size=0.05)
    desk.limit(symbol="XAUUSD", max_lot_size=0.06)
    desk.limit(symbol="EURUSD", max_lot_size=0.01)
    (proposal,) = standing(bot, RAISE)
    assert (proposal["old_value"], proposal["new_value"], proposal["needs_person"]) == (0.05, 0.075, True)
    assert "from 0.06 to 0.09" in proposal["reason"]

    set_status(assistant, proposal, "approved")
    set_status(bot, proposal, "applied", expect=403)
    wider = {"strategy_constraints": {"Breakout": {"size_multiple": 1.5}}}
    assert assistant.post("/risk/tighten", {"limits": wider}, expect=403)["error"]["code"] == "loosens"
    manager = Actor("rita", "risk_manager", "admin", intervenes=True)
    with pytest.raises(Forbidden):
        review(account=desk.account, actor=manager, adjustment_id=proposal["adjustment_id"], status="applied")
    assert bot.refused(lot_size=0.055) == ["max_lot_size"]

    act(browse, "approve", proposal)
    bot.decide(lot_size=0.075)
    assert bot.refused(lot_size=0.076) == bot.refused(lot_size=0.055, strategy="Other") == ["max_lot_size"]
    assert bot.refused(lot_size=0.011, symbol="EURUSD") == ["max_lot_size"]
    for symbol, sizes in (("XAUUSD", (0.05, 0.075)), ("EURUSD", (0.01, 0.01))):
        shown = bot.post("/risk/get_constraints", {"symbol": symbol})
        assert (shown["max_lot_size"], shown["strategy_constraints"]["Breakout"]["max_lot_size"]) == sizes
    assert [edit.changed_by for edit, _ in loosened_limits(desk.account)] == [desk.actor.name] * 2
    assert "max lot size 0.05 → 0.075 Approved" in text_of(browse.get("/learned/adjustments/"))
    assert "1.5 times the shared size limits" in text_of(browse.get("/notes/"))
    assert standing(bot, RAISE) == []

    play(bot, "LLLL")
    assert bot.post("/risk/get_constraints")["strategy_constraints"]["Breakout"]["max_lot_size"] == 0.0375
    bot.decide(lot_size=0.0375)
    assert bot.refused(lot_size=0.038) == ["max_lot_size"]


def test_a_raise_lapses_with_its_limit_or_at_a_cut_and_returns_only_on_new_trades(desk, bot, browse):
    with clock.stopped_at(clock.now()):
        desk.limit(strategy_constraints={"Breakout": {"max_lot_size": 1}})
        earn(bot)
        (proposal,) = standing(bot, RAISE)
        desk.limit(max_open_trades=5)
        assert standing(bot, RAISE) == [proposal]
        desk.limit(strategy_constraints={"Breakout": {"max_lot_size": 0.8}})
        assert listed(bot)[0]["lift_reason"] == "The size limits were changed."
        assert standing(bot, RAISE) == []
        start = clock.now()
    with clock.stopped_at(start + timedelta(days=10)):
        earn(bot, start)
        assert [one["new_value"] for one in standing(bot, RAISE)] == [1.2]
        play(bot, "LLLL")
        assert listed(bot, adjustment_type=RAISE)[0]["lift_reason"] == "A cut now applies to these trades."


def test_a_raise_is_not_approved_once_its_evidence_is_void_and_paper_trades_earn_none(desk, bot, browse):
    desk.limit(max_lot_size=1)
    earn(bot, mode="paper")
    ids = record(bot, [(5, {})] * 14)
    (proposal,) = standing(bot, RAISE)
    assert listed(bot, mode="paper") == []
    for trade_id in ids[:8]:
        desk.void(trade_id)
    act(browse, "approve", proposal)
    assert bot.refused(lot_size=1.1) == ["max_lot_size"]


def test_a_winning_session_is_raised_alone(desk, bot, browse):
    desk.limit(max_lot_size=1)
    record(bot, alternating([(3, {})] * 25, results("WL", 25, session="asian")))
    (proposal,) = [one for one in standing(bot, RAISE) if one["segment"] == {"session": "london"}]
    act(browse, "approve", proposal)
    bot.decide(lot_size=1.5)
    assert bot.refused(lot_size=1.1, session="asian") == ["max_lot_size"]
    bot.decide(trade_id="own", lot_size=1, market_context={"price": 2000})  # it need not name a session


def test_trades_that_win_in_r_and_lose_in_money_earn_no_raise(desk, bot):
    desk.limit(max_lot_size=1)
    earn(bot)
    bot.trade(-1000, pnl_r=-1, lot_size=1)
    whole = bot.get("/performance/edge")["items"][0]
    assert (whole["verdict"], whole["caveats"]) == (
        "positive",
        ["In money these trades made -100.00 USD: sizes differ."],
    )
    assert standing(bot, RAISE) == []


def test_the_raised_risk_and_notional_that_are_shown_are_those_enforced(desk, bot, browse):
    def shown(symbol="XAUUSD"):
        reply = bot.post("/risk/get_constraints", {"symbol": symbol})
        own = reply["strategy_constraints"]["Breakout"]
        return [(one["max_notional"], one.get("risk_per_trade_percent")) for one in (reply, own)]

    def refusals(**changes):
        trade = {"symbol": "XAUUSD", "direction": "long", "strategy": "Breakout", "confidence": 0.7} | changes
        checked = bot.post("/risk/check_trade", trade | {"price": 2000})["violations"]
        decided = bot.decide(expect=422 if checked else 200, **changes).get("violations", [])
        assert [one["limit"] for one in checked] == [one["limit"] for one in decided]
        return [one["limit"] for one in checked]

    desk.configure(starting_balance=9100)
    earn(bot)  # equity is now 10,000
    desk.limit(max_notional=20_000, risk_per_trade_percent=1)
    desk.limit(symbol="EURUSD", max_notional=25_000)
    act(browse, "approve", *standing(bot, RAISE))
    assert shown() == [(20_000, 1), (30_000, 1.5)]
    assert shown("EURUSD") == [(20_000, 1), (25_000, 1.5)]
    assert refusals(lot_size=0.15, stop=1990) == []
    assert refusals(lot_size=0.151, stop=1990) == ["risk_per_trade_percent", "max_notional"]
    assert refusals(lot_size=0.11, stop=1999, strategy="Other") == ["max_notional"]
    play(bot, "LLLL")
    assert shown() == [(10_000, 0.5), (15_000, 0.75)]
    assert refusals(lot_size=0.075, stop=1999) == []
    assert refusals(lot_size=0.076, stop=1999) == ["max_notional"]


def test_a_cut_of_one_strategy_shows_its_notional(desk, bot):
    record(bot, losing_segment(strategy="Fade"))
    desk.limit(max_notional=20_000)
    assert standing(bot, "strategy_reduce")
    shown = bot.post("/risk/get_constraints")
    assert (shown["max_notional"], shown["strategy_constraints"]["Fade"]["max_notional"]) == (20_000, 10_000)
    assert bot.refused(strategy="Fade", lot_size=0.051) == ["max_notional"]
