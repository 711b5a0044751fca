"""The sample's recalls and plans."""

from datetime import timedelta
from typing import Any

from memory.demo.market import GOLD
from memory.demo.story import Story
from memory.learning.plans import NewPlan, make_plan
from memory.learning.recall import RecallQuery, recall


def recalled(story: Story, agent: str, decision: dict[str, Any]) -> dict[str, Any]:
    """The decision, citing a recall that is made for it now."""
    context = decision["market_context"]
    asked = {
        "symbol": decision["symbol"],
        "direction": decision["direction"],
        "session": context["session"],
        "limit": 5,
    }
    described = {"market_context": "A close outside the overnight range", "context_regime": context["regime"]}
    _, entry, _ = recall(query=RecallQuery.parse(asked | described), **story.by(agent))
    return decision | {"recall_ids": [entry.body["recall_id"]]}


def plan_plans(story: Story) -> None:
    at = story.days[-3] + timedelta(hours=6)
    level = round(story.prices.path(GOLD, at, 1)[0] * 1.02, -1)
    breakout = {
        "trigger_type": "market_condition",
        "trigger_condition": {"symbol": GOLD.symbol, "price_above": int(level), "session": ["london", "newyork"]},
        "planned_action": {"action": "enter", "direction": "long"},
        "exit_condition": {"price_below": int(level) - 25},
        "risk_parameters": {"lot_size": 0.05},
        "reasoning": "The month's high has held twice. A third test in a liquid session is the one to take.",
        "priority": 0.7,
    }
    caution = {
        "trigger_type": "risk",
        "trigger_condition": {"regime": "ranging", "session": "asian"},
        "planned_action": {"action": "skip breakouts"},
        "reasoning": "Thin books overnight make false breaks.",
    }
    for moment, plan in [(story.days[20], caution | {"expiry_days": 14}), (at, breakout), (at, caution)]:
        story.at(moment, make_plan, request=NewPlan.parse(plan), **story.by("desk-assistant"))
