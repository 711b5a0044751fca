"""What the invented venue and agents report about a trade, besides its decision."""

from datetime import datetime, timedelta
from decimal import Decimal
from random import Random
from typing import Any

from memory.demo.plays import Play

VENUE = "sample-dex"
FEE_RATE = Decimal("0.00035")
FUNDING_HOURS = 8


def order_of(decision: dict[str, Any]) -> dict[str, Any]:
    """What a preview and its confirmation share."""
    params = {"size": decision["lot_size"], "type": "market"}
    return {"tool": "place_order", "session_id": "desk-chat", "params": params} | {
        name: decision[name] for name in ("symbol", "direction")
    }


def fills_of(trade: Play, at: datetime, label: str, **extra: Any) -> list[dict[str, Any]]:
    """An entry in two parts, and the exit."""
    decision, is_long = trade.decision, trade.decision["direction"] == "long"
    size, price = decision["lot_size"], decision["market_context"]["price"]
    part = round(size * Decimal("0.6"), 1)
    legs = [
        (is_long, part, price, at),
        (is_long, size - part, price + Decimal("0.1" if is_long else "-0.1"), at + timedelta(seconds=2)),
        (not is_long, size, trade.outcome["exit_price"], trade.closes_at),
    ]
    return [
        {
            "fill_id": f"{label}-{number}",
            "symbol": decision["symbol"],
            "side": "buy" if buys else "sell",
            "quantity": quantity,
            "price": filled_at,
            "fee": round(quantity * filled_at * FEE_RATE, 2),
            "time": time,
            "venue": VENUE,
        }
        | extra
        for number, (buys, quantity, filled_at, time) in enumerate(legs, 1)
    ]


def funding_of(trade: Play, at: datetime, label: str, random: Random) -> list[dict[str, Any]]:
    decision, payments = trade.decision, []
    notional = (
        decision["lot_size"] * decision["market_context"]["price"] * (1 if decision["direction"] == "long" else -1)
    )
    time = at.replace(hour=at.hour - at.hour % FUNDING_HOURS, minute=0, second=0, microsecond=0)
    while (time := time + timedelta(hours=FUNDING_HOURS)) < trade.closes_at:
        amount = round(-notional * Decimal(random.randint(-40, 140)) / 1_000_000, 2)
        payments.append(
            {
                "id": f"{label}-{time:%d%H}",
                "kind": "funding",
                "amount": amount,
                "time": time,
                "symbol": decision["symbol"],
            }
        )
    return payments


def checks_of(trade: Play, random: Random, blocked_by: str = "") -> dict[str, Any]:
    """The breakout bot's conditions, and its filters, of which only the one that is named fails."""
    context, is_long = trade.decision["market_context"], trade.decision["direction"] == "long"
    price, (low, high), volume = context["price"], trade.range, context["indicators"]["volume_ratio"]
    spread = random.randint(38, 70) if blocked_by == "max_spread" else random.randint(14, 30)
    minutes_to_news = random.randint(5, 50) if blocked_by == "news_window" else random.randint(75, 400)
    volume = round(random.uniform(0.6, 1.1), 1) if blocked_by == "min_volume" else max(volume, 1.2)
    return {
        "conditions": [
            _check("above_range_high", price, ">=", high, passed=is_long),
            _check("below_range_low", price, "<=", low, passed=not is_long),
        ],
        "filters": [
            _check("max_spread", spread, "<=", 35, passed=blocked_by != "max_spread"),
            _check("news_window", minutes_to_news, ">", 60, passed=blocked_by != "news_window"),
            _check("min_volume", volume, ">=", 1.2, passed=blocked_by != "min_volume"),
        ],
    }


def _check(name: str, value: object, operator: str, threshold: object, *, passed: bool) -> dict[str, Any]:
    return {"name": name, "passed": passed, "current_value": value, "operator": operator, "threshold": threshold}


def filtered_event(trade: Play, random: Random, blocked_by: str) -> dict[str, Any]:
    decision = trade.decision
    context = decision["market_context"]
    return {
        **{name: decision[name] for name in ("symbol", "direction", "strategy", "model_version")},
        **checks_of(trade, random, blocked_by),
        "decision": "FILTERED",
        "signal_triggered": True,
        "regime": context["regime"],
        "price": context["price"],
        "indicators": {"rsi_14": context["indicators"]["rsi_14"]},
    }
