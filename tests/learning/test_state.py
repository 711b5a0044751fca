"""An agent's state between sessions, its checks against the limits, and what an assistant may change."""

from datetime import timedelta

import pytest

from audit import clock
from memory.risk.notes import NoteInput, save_note


def check(agent, **changes):
    asked = {"symbol": "XAUUSD", "direction": "long", "lot_size": 0.05, "strategy": "Breakout", "confidence": 0.7}
    reply = agent.post("/risk/check_trade", asked | {"session": "london"} | changes)
    return reply["approved"], reply["adjusted_lot_size"], [one["limit"] for one in reply["violations"]]


def test_what_is_saved_comes_back_and_the_rest_is_from_the_ledger(noon, desk, bot, feed):
    desk.configure(multipliers={"XAUUSD": 100})
    desk.limit(max_lot_size=0.1)
    bot.trade(10, pnl_r=1)
    bot.trade(30, pnl_r=2)
    bot.decide(trade_id="open")
    desk.agent("other").decide()
    state = {"agent_id": "scout", "agent_name": "Gold Scout", "personality": "Patient", "session_id": "s-7"}
    state |= {
        "warm_memory": {"level": 2891.5},
        "risk_constraints": {"max_lot_size": 99},
        "performance": {"win_rate": 0},
    }
    assert bot.post("/state/save", state)["warnings"] == ["risk_constraints were kept, and change no limit."]
    with clock.stopped_at(noon + timedelta(hours=2)):
        feed.post(
            "/prices/record",
            {"symbol": "XAUUSD", "interval": "1h", "candles": [[noon.isoformat(), 2000, 2003, 2000, 2002.5]]},
        )
        loaded = bot.post("/state/load", {"agent_id": "scout"})
    assert [loaded[name] for name in list(state)[:5]] == list(state.values())[:5]
    assert (loaded["last_active"], loaded["saved"]) == ("2026-03-18T12:00:00Z", state)
    assert loaded["risk_constraints"]["max_lot_size"] == loaded["state"]["risk_constraints"]["max_lot_size"] == 0.1
    (position,) = loaded["active_positions"]
    assert (position["trade_id"], position["entry_price"], position["unrealized_pnl"]) == ("open", 2000, 12.5)
    assert list(loaded["performance"].values())[:4] == [2, 1, 1.5, 2]
    assert bot.refused(lot_size=1) == ["max_lot_size"]


def test_what_was_loaded_can_be_saved_and_a_repeat_adds_nothing(bot):
    bot.post("/state/save", {"state": {"warm_memory": {"a": 1}, "active_positions": ["MT5-9"]}})
    loaded = bot.post("/state/load")
    assert loaded["state"]["active_positions"] == ["MT5-9"]
    assert [bot.post("/state/save", {"state": loaded["state"]})["duplicate"] for _ in range(2)] == [False, True]
    assert bot.post("/state/load")["warm_memory"] == {"a": 1}


def test_one_agent_cannot_overwrite_the_state_of_another(desk, bot):
    bot.post("/state/save", {"agent_id": "nickname"})
    other = desk.agent("other")
    for name in ("SCOUT", "nickname"):
        other.post("/state/save", {"agent_id": name}, expect=403)


def test_check_trade_agrees_with_record_decision_and_records_nothing(desk, bot):
    desk.configure(starting_balance=1000)
    assert check(bot, lot_size=0.001) == (True, 0.001, [])
    desk.limit(max_lot_size=0.1, allowed_sessions=["london"], risk_per_trade_percent=1)
    size = desk.size
    assert check(bot, lot_size=0.5) == (True, 0.1, ["max_lot_size"])
    assert check(bot, session="asia") == (False, 0, ["allowed_sessions"])
    assert check(bot, price=2000, stop=1990) == (False, 0, ["risk_per_trade_percent"])
    assert desk.size == size
    assert bot.refused(stop=1990) == ["risk_per_trade_percent"]


def test_check_trade_sees_losses_at_once(noon, desk, bot):
    desk.limit(max_daily_loss=500)
    bot.trade(-500)
    assert check(bot) == (False, 0, ["max_daily_loss"])


@pytest.mark.parametrize(
    "looser",
    [
        {"max_lot_size": 2},
        {"max_lot_size": None},
        {"allowed_sessions": []},
        {"allowed_sessions": ["london", "asian"]},
        {"restricted_strategies": ["Other"]},
        {"strategy_constraints": {"BREAKOUT": {"min_confidence": 0.1}}},
        {"strategy_constraints": None},
    ],
)
def test_an_assistant_may_tighten_limits_and_never_loosen_them(desk, bot, assistant, looser):
    desk.limit(
        max_lot_size=1,
        allowed_sessions=["london"],
        restricted_strategies=["Grid"],
        strategy_constraints={"Breakout": {"min_confidence": 0.5}},
    )
    assert assistant.post("/risk/tighten", {"limits": looser}, expect=403)["error"]["code"] == "loosens"
    bot.post("/risk/tighten", {"limits": {"max_lot_size": 0.01}}, expect=403)
    assistant.post("/risk/tighten", {"limits": {"max_lot_size": 0.01}})
    assert bot.refused() == ["max_lot_size"]


def test_an_assistant_saves_notes_and_cannot_retire_a_hard_one(desk, bot, assistant):
    hard = save_note(note=NoteInput(statement="No oil.", fact_type="constraint"), **desk.by_owner)
    note = {"statement": "Gold gaps.", "tickers": ["xauusd"]}
    first = assistant.post("/notes/save", note)
    assert assistant.post("/notes/save", note) == first | {"duplicate": True}
    bot.post("/notes/save", note, expect=403)
    assistant.post("/notes/save", {"note_id": hard, "statement": "No oil.", "retired": True}, expect=403)
    assistant.post("/notes/save", note | {"note_id": first["note_id"], "statement": "Gold gaps on Sundays."})
    assert [one["statement"] for one in bot.get("/notes/list")["notes"]] == ["No oil.", "Gold gaps on Sundays."]
