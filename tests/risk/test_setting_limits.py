import pytest

from memory.errors import Invalid

EVERYTHING = {
    "max_lot_size": 0.4,
    "risk_per_trade_percent": 1.5,
    "max_daily_loss": 250,
    "max_open_trades": 4,
    "allowed_sessions": ["london", "newyork"],
    "restricted_strategies": ["Grid"],
    "session_constraints": {"london": {"max_lot_size": 0.3, "max_trades_per_session": 6}},
    "strategy_constraints": {"Fade": {"max_lot_size": 0.2, "min_confidence": 0.55}},
    "reason": "A calmer month.",
}


def test_constraints_come_back_under_both_sets_of_names(desk, bot):
    desk.limit(**EVERYTHING, last_updated="2026-01-01T00:00:00Z")
    reply = bot.post("/risk/get_constraints", {"agent_id": "scout"})
    assert {name: reply[name] for name in EVERYTHING} == EVERYTHING
    theirs = reply["constraints"]
    assert (theirs["risk_per_trade_pct"], theirs["daily_loss_limit"], theirs["status"]) == (1.5, 250, "active")
    assert theirs["session_adjustments"] == {"asian": 0, "london": 1, "newyork": 1}


def test_no_limits_are_null_and_not_invented(bot):
    assert bot.post("/risk/get_constraints")["max_lot_size"] is None


def test_the_strictest_of_the_limits_that_apply(desk, bot):
    desk.limit(**EVERYTHING)
    desk.limit(
        agent="scout",
        max_lot_size=9,
        allowed_sessions=["NY", "asia"],
        strategy_constraints={"FADE": {"min_confidence": 0.8}},
    )
    desk.limit(symbol="XAUUSD", max_open_trades=1)
    desk.limit(agent="other", max_daily_loss=1)
    reply = bot.post("/risk/get_constraints", {"symbol": "xauusd"})
    assert [reply[name] for name in ("max_lot_size", "max_open_trades", "max_daily_loss")] == [0.4, 1, 250]
    assert reply["allowed_sessions"] == ["newyork"]
    assert list(reply["strategy_constraints"].values()) == [{"max_lot_size": 0.2, "min_confidence": 0.8}]


def test_an_edit_merges_and_null_removes(desk):
    desk.limit(
        max_lot_size=1, max_open_trades=2, session_constraints={"asian": {"max_lot_size": 1}, "x": {"max_lot_size": 1}}
    )
    after = desk.limit(
        max_open_trades=None, daily_loss_limit=5, session_constraints={"Asia": {"max_trades_per_session": 0}, "x": None}
    )
    asian = {"max_lot_size": "1", "max_trades_per_session": 0}
    assert after == {"max_lot_size": "1", "max_daily_loss": "5", "session_constraints": {"asian": asian}}
    assert desk.limit(replace=True, max_open_trades=0) == {"max_open_trades": 0}


def test_each_edit_is_a_fact_and_no_edit_is_none(desk):
    for size in (1, "1.0", 2):
        desk.limit(max_lot_size=size)
    assert [entry.body["limits"] for entry in desk.entries()[1:]] == [{"max_lot_size": "1"}, {"max_lot_size": "2"}]


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"max_lots": 1}, "max_lots"),
        ({"max_lots": None}, "max_lots"),
        ({"max_lot_size": -1}, "max_lot_size"),
        ({"max_open_trades": 1.5}, "max_open_trades"),
        ({"risk_per_trade_percent": 101}, "risk_per_trade_percent"),
        ({"allowed_sessions": "london"}, "allowed_sessions"),
        ({"strategy_constraints": {"A": {"min_confidence": 65}}}, "strategy_constraints.A.min_confidence"),
        ({"session_constraints": {"asia": {"max_lot_size": 1}, "Asian": {}}}, "session_constraints"),
    ],
)
def test_a_bad_limit_is_named_and_sets_nothing(desk, changes, field):
    with pytest.raises(Invalid) as raised:
        desk.limit(max_daily_loss=1, **changes)
    assert (raised.value.field, desk.size) == (field, 1)
