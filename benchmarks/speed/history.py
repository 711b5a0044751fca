"""The invented trades that both programs get: a year of them, from seed 1."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

STRATEGIES = ("Breakout", "Pullback", "RangeFade", "Trend")
REGIMES = ("trending_up", "trending_down", "ranging", "volatile")
CONTEXTS = ("quiet Asian range", "violent London breakout", "New York reversal after news", "slow drift to support")
END = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=3)
START = END - timedelta(days=365)


def closed_trades(count: int, prefix: str = "h") -> Iterator[dict[str, Any]]:
    dice = random.Random(1)  # noqa: S311
    for number in range(count):
        r, at = round(dice.gauss(0.15, 1.3), 2), START + (END - START) * number / count
        yield {
            "trade_id": f"{prefix}{number:07}",
            "symbol": dice.choice(("XAUUSD", "XAUUSD", "EURUSD", "GBPUSD")),
            "direction": dice.choice(("long", "short")),
            "strategy_name": dice.choice(STRATEGIES),
            "market_context": dice.choice(CONTEXTS),
            "context_regime": dice.choice(REGIMES),
            "context_atr_d1": round(dice.uniform(20, 180), 1),
            "confidence": round(dice.uniform(0.3, 0.95), 2),
            "lot_size": 0.1,
            "entry_price": 2000,
            "exit_price": 2001,
            "pnl": round(r * 100),
            "pnl_r": r,
            "entry_timestamp": (at - timedelta(hours=2)).isoformat(),
            "timestamp": at.isoformat(),
        }


def decision(trade_id: str) -> dict[str, Any]:
    return {
        "trade_id": trade_id,
        "symbol": "XAUUSD",
        "direction": "long",
        "lot_size": 0.05,
        "stop": 1990,
        "multiplier": 100,
        "strategy": "Breakout",
        "confidence": 0.7,
        "reasoning": "The overnight high gave way on rising volume.",
        "market_context": {"price": 2000, "session": "london"},
    }


def fill(symbol: str, number: float) -> dict[str, Any]:
    """The fills of a position are a second apart. Two in three add to it, and the third takes some off."""
    return {
        "fill_id": f"{symbol}-{number}",
        "symbol": symbol,
        "side": "sell" if number % 3 == 2 else "buy",
        "quantity": 1,
        "price": 100 + int(number) % 7,
        "fee": 0.01,
        "time": (END + timedelta(seconds=number)).isoformat(),
    }
