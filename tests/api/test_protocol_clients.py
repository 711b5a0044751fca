"""What clients of tradememory-protocol 0.5.6 send, with no token, and the keys that they read."""

import pytest
from django.test import Client

from tests.mcp.conftest import Host
from tests.support import Agent, told

TRADE = (
    "id timestamp symbol direction lot_size strategy confidence reasoning market_context references "
    "exit_timestamp exit_price pnl pnl_r hold_duration exit_reasoning slippage execution_quality lessons "
    "tags grade"
)
CONSTRAINTS = (
    "max_lot_size risk_per_trade_pct daily_loss_limit scale_factor session_adjustments "
    "consecutive_loss_limit kelly_fraction status reason updated_at"
)
REMEMBERED = "memory_id symbol direction strategy stored_at memory_layers status"
RECALL = "query_symbol query_context query_regime memory_types_queried matches_found affective_state memories"
BEHAVIOR = (
    "strategy symbol avg_hold_winners avg_hold_losers disposition_ratio lot_sizing_variance "
    "kelly_fraction_suggested lot_vs_kelly_ratio sample_size"
)
STATE = (
    "status confidence_level risk_appetite drawdown_pct consecutive_wins consecutive_losses "
    "current_equity peak_equity recommended_action"
)
PLAN = "plan_id trigger_type trigger_condition planned_action priority reasoning expiry"
NEW_PLAN = {
    "trigger_type": "market_condition",
    "trigger_condition": '{"regime": "ranging", "atr_d1_max": 50}',
    "planned_action": '{"type": "skip"}',
    "reasoning": "Chop.",
}


def has(reply, keys):
    assert set(keys.split()) - reply.keys() == set()
    return reply


@pytest.fixture
def local(desk, settings):
    settings.TRUST_LOCAL = ("default", "mt5-sync")
    agent = Agent("")
    agent.client = Client(headers={"Host": "localhost:8000"})
    return agent


@pytest.mark.parametrize(
    ("entry", "context", "close"),
    [
        ({}, {"description": "XAUUSD long at the London open"}, {"hold_duration": 0}),
        (
            {"confidence": 0.75, "references": ["unknown (long pnl=28.50)"], "strategy": "Unknown_Magic_7"},
            {
                "decision_data": {"indicators": {"atr_m5": 8.5}},
                "decision_event": {},
                "regime": {"regime": "TRENDING", "atr_d1": 171},
            },
            {"hold_duration": 87, "pnl_r": None},
        ),
        ({"strategy": "Unknown_7"}, {}, {"hold_duration": 5}),
    ],
)
def test_a_sync_script_reports_after_the_close_retries_and_then_asks_for_advice(desk, local, entry, context, close):
    desk.limit(max_lot_size=0.01, allowed_sessions=["newyork"])
    decision = {
        "trade_id": "MT5-1",
        "symbol": "XAUUSD",
        "direction": "long",
        "lot_size": 0.1,
        "strategy": "VolBreakout",
    }
    decision |= {"confidence": 0.5, "reasoning": "Auto-synced.", "references": []} | entry
    decision["market_context"] = {"price": 2891.5, "session": "london", "magic_number": 7} | context
    outcome = {"trade_id": "MT5-1", "exit_price": 2880, "pnl": -115.0, "exit_reasoning": "Closed."} | close
    local.post("/trade/record_decision", decision)  # its reply was lost
    for recalled in ("unknown (long pnl=28.50)", "MT5-1 (long pnl=-115.00)"):
        has(local.post("/trade/record_decision", decision | {"references": [recalled]}), "success trade_id timestamp")
        has(local.post("/trade/record_outcome", outcome), "success trade_id")
    (trade,) = has(local.post("/trade/query_history", {"limit": 100}), "success count trades")["trades"]
    assert (has(trade, TRADE)["pnl"], trade["hold_duration"]) == (-115, close["hold_duration"])
    assert local.get("/trade/get_active")["count"] == 0

    asked = {
        "symbol": "XAUUSD",
        "market_context": "Opening a short now",
        "strategy_name": decision["strategy"],
        "limit": 10,
    }
    episode, belief = has(local.post("/owm/recall", asked), RECALL)["memories"]
    assert (
        has(episode, "memory_type strategy direction pnl pnl_r reflection")["memory_id"],
        episode["score"] >= 0.2,
    ) == ("MT5-1", True)
    has(has(belief, "proposition confidence sample_size")["components"], "Q Sim Rec Conf Aff")
    has(has(local.get("/owm/behavioral", strategy=decision["strategy"]), "status count")["behaviors"][0], BEHAVIOR)
    state = has(local.get("/owm/state"), STATE)
    assert (state["drawdown_pct"], state["current_equity"], "assumed" in state["warnings"][0]) == (0.0115, 9885, True)


def test_the_other_routes(local):
    has(local.get("/health"), "status service version")
    state = {"agent_id": "ng", "last_active": "2026-02-23T08:45:12", "warm_memory": {"a": 1}, "active_positions": ["x"]}
    assert local.post("/state/load", {"agent_id": "ng"})["state"]["warm_memory"] == {}
    assert local.post("/state/save", {"state": state | {"risk_constraints": {}}})["agent_id"] == "ng"
    loaded = has(local.post("/state/load", {"agent_id": "ng"})["state"], "agent_id last_active risk_constraints")
    assert (loaded["warm_memory"], loaded["active_positions"]) == ({"a": 1}, ["x"])
    has(local.post("/risk/get_constraints", {"agent_id": "ng", "recalculate": True})["constraints"], CONSTRAINTS)
    proposal = {"agent_id": "ng", "symbol": "X", "direction": "long", "lot_size": 1, "strategy": "S", "confidence": 0.5}
    has(
        has(local.post("/risk/check_trade", proposal), "success approved adjusted_lot_size reasons")["constraints"],
        CONSTRAINTS,
    )

    assert has(local.get("/owm/behavioral"), "message")["status"] == "no_data"
    stored = has(local.post("/owm/remember", told(symbol="xauusd", direction="LONG", pnl_r=None)), REMEMBERED)
    assert (stored["symbol"], stored["direction"], stored["memory_id"][:4], stored["status"]) == (
        "XAUUSD",
        "long",
        "owm-",
        "stored",
    )
    assert stored["memory_layers"] == ["episodic", "semantic", "procedural", "affective", "trade_records"]
    assert has(local.post("/owm/plan", NEW_PLAN), "plan_id expiry message")["status"] == "active"
    plans = has(local.get("/owm/plans", regime="ranging", atr_d1=30), "active_count pending")
    assert has(plans["triggered"][0], PLAN)["planned_action"] == {"type": "skip"}
    has(local.post("/owm/migrate"), "success episodic_migrated semantic_migrated affective_initialized")


def test_the_tools(desk):
    host = Host(desk.account, "assistant")
    assert has(host.call("get_strategy_performance"), "strategy symbol message")["trade_count"] == 0
    times = {"entry_timestamp": "2026-02-01T09:00:00", "exit_timestamp": "2026-02-01T10:00:00", "lot_size": 0.1}
    has(
        host.call("remember_trade", told(trade_id="one", max_adverse_excursion=3, context_atr_d1=None) | times),
        REMEMBERED,
    )
    asked = {
        "symbol": "XAUUSD",
        "market_context": "London",
        "use_hybrid": False,
        "hybrid_alpha": 0.3,
        "order": "losses_first",
    }
    recalled = has(host.call("recall_memories", asked), f"{RECALL} order")
    has(recalled["drift_summary"], "avg_delta_s usable_count risky_count")
    has(has(recalled["memories"][0], "lot_size")["context_drift"], "delta_s zone warning")
    performance = has(host.call("get_strategy_performance", {"strategy_name": "Swing"}), "symbol total_closed_trades")
    swing = has(
        performance["strategies"]["Swing"], "trade_count total_pnl avg_pnl avg_winner avg_loser best_trade worst_trade"
    )
    assert (swing["win_rate"], swing["profit_factor"]) == (100, None)
    reflection = (
        "trade_id symbol direction strategy timestamp market_context reasoning exit_price pnl exit_reasoning "
        "lessons grade tags"
    )
    has(host.call("get_trade_reflection", {"trade_id": "one"}), reflection)
    has(host.call("get_trade_reflection", {"trade_id": "none"}), "error")
    assert (
        has(host.call("get_behavioral_analysis", {"strategy_name": "Swing"})["behaviors"][0], BEHAVIOR)[
            "avg_hold_winners"
        ]
        == 3600
    )
    has(host.call("get_agent_state"), STATE)
    has(host.call("create_trading_plan", NEW_PLAN), "plan_id status expiry message")
    has(host.call("check_active_plans", {"context_regime": "ranging", "context_atr_d1": 51})["pending"][0], PLAN)
