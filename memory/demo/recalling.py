"""The sample's briefs and plans."""

from datetime import timedelta
from typing import Any

from memory.demo.market import GOLD
from memory.demo.playbook import ASSISTANT
from memory.demo.story import Story
from memory.learning.plans import NewPlan, make_plan
from memory.operations.base import Call
from memory.operations.brief import before_trade


def briefed(story: Story, agent: str, decision: dict[str, Any]) -> dict[str, Any]:
    """Return the decision, citing a brief that is asked for now."""
    context = decision["market_context"]
    asked = {
        **{name: decision[name] for name in ("symbol", "direction", "confidence")},
        **{name: context[name] for name in ("session", "volatility", "price")},
        "strategy_name": decision["strategy"],
        "market_context": "A breakout from the range of the last two hours",
        "context_regime": context["regime"],
    }
    brief = before_trade(Call(**story.by(agent)), lambda: asked)
    return decision | {"recall_ids": [brief.model_dump()["recall_id"]]}


def plan_plans(story: Story) -> None:
    at = story.days[-3] + timedelta(hours=6)
    level = round(story.prices.paths[GOLD][story.prices.step_at(at)] * 1.02, -1)
    breakout = {
        "trigger_type": "market_condition",
        "trigger_condition": {"symbol": GOLD.symbol, "price_above": int(level), "session": ["london", "newyork"]},
        "planned_action": {"action": "enter", "direction": "long"},
        "exit_condition": {"price_below": int(level) - 25},
        "risk_parameters": {"lot_size": 0.05},
        "reasoning": "A rise of 2% from here would be a new leg, and is worth joining in a liquid session.",
        "priority": 0.7,
    }
    caution = {
        "trigger_type": "risk",
        "trigger_condition": {"regime": "ranging", "session": "asian"},
        "planned_action": {"action": "skip breakouts"},
        "reasoning": "Thin books overnight make false breaks.",
    }
    for moment, plan in [(story.days[20], caution | {"expiry_days": 14}), (at, breakout), (at, caution)]:
        story.at(moment, make_plan, request=NewPlan.parse(plan), **story.by(ASSISTANT))
