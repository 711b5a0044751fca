"""The invented agents' strategies, and how one of their trades plays out on the invented prices."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random
from statistics import fmean
from typing import Any

from memory import sessions
from memory.demo import market
from memory.demo.market import STEP, Instrument, Market

RISK = 180


@dataclass(frozen=True)
class Strategy:
    name: str
    agent: str
    instruments: tuple[Instrument, ...]
    hours: tuple[int, ...]  # UTC
    per_day: float
    skill: float  # how often it picks the side that the price then favours
    reward: float
    reasons: tuple[str, ...]
    mode: str = "live"


# fmt: off
PLAYBOOK = (
    Strategy(
        "VolBreakout", "gold-scout", (market.GOLD,), (8, 8, 9, 10, 13, 14), 0.9, 0.95, 2.0,
        (
            "Price left the overnight range at {price} on rising volume. The stop is back inside it, at {stop}.",
            "The session's extreme gave way at {price} on the third test. ATR is expanding and no news is due.",
            "Two narrow hours, then a wide bar through {price}. Going with the first close outside the range.",
        ),
    ),
    Strategy(
        "Pullback", "gold-scout", (market.GOLD, market.INDEX), (9, 11, 14, 15, 16), 0.55, 0.56, 1.6,
        (
            "The hourly trend is intact and price is back at its 20-period average, {price}. Wrong beyond {stop}.",
            "A shallow retracement on falling volume stalled at {price}. Joining the move from the open.",
        ),
    ),
    Strategy(
        "RangeFade", "desk-assistant", (market.EURO, market.POUND), (1, 2, 3, 5, 9), 0.7, 0.03, 1.2,
        (
            "A quiet range, and {price} is at its edge with RSI stretched. Looking for the midpoint.",
            "The push to {price} found no follow-through. Fading it, with a stop past the spike at {stop}.",
        ),
    ),
    Strategy(
        "WeeklyTrend", "desk-assistant", (market.BITCOIN,), (13, 15, 18), 0.16, 0.6, 2.5,
        ("The daily close confirmed the weekly trend, and {price} holds the retest. Sized for a wide stop at {stop}.",),
    ),
    Strategy(
        "NewsDrift", "gold-scout", (market.INDEX,), (14, 15), 0.15, 0.5, 1.5,
        ("On trial. The first reaction to the release has held for 15 minutes at {price}.",),
        mode="paper",
    ),
)
PERPS = Strategy(
    "FundingFlip", "", (market.ETHER_PERP,), (8, 10, 15), 0, 0.55, 1.5,
    ("Funding changed sign while open interest kept rising. Entering at {price} against the crowded side.",),
)
# fmt: on

# By strategy.
FRAMEWORKS = {
    "VolBreakout": ("Range break", "Trade the first close outside the overnight range, only on rising volume."),
    "Pullback": ("Trend and retest", "Join an hourly trend at its 20-period average. No entry after the second test."),
    "RangeFade": ("Fade the edge", "In a quiet session, trade back toward the middle of the range."),
    "FundingFlip": ("Crowded funding", "Take the other side when funding changes sign while open interest rises."),
}
_EXITS = {
    "target": ("Target reached.", "Took profit at the planned level as momentum faded."),
    "stop": ("Stopped out.", "Stopped out: the move reversed within the hour."),
    "time": ("Closed on time, with neither level reached.", "The session ended, so the trade did."),
}
_LESSONS = {
    "target": ("", "", "Waiting for the close beyond the level was worth the worse price."),
    "stop": ("", "The loss was the planned one.", "Entered before the volume confirmed it."),
    "time": ("", "A trade that has not moved in two hours rarely does."),
}


@dataclass(frozen=True)
class Play:
    decision: dict[str, Any]
    outcome: dict[str, Any] | None  # None while it is still open
    closes_at: datetime

    def cut_to(self, factor: Decimal) -> "Play":
        outcome = self.outcome and self.outcome | {
            name: round(self.outcome[name] * factor, 2) for name in ("pnl", "fees")
        }
        return Play(self.decision | {"lot_size": self.decision["lot_size"] * factor}, outcome, self.closes_at)


def play(strategy: Strategy, at: datetime, prices: Market, random: Random, *, oversize: int = 1) -> Play:
    instrument = random.choice(strategy.instruments)
    steps = 90 if instrument.market != "cfd" else 20
    path = prices.path(instrument, at, steps)
    a_day_on = prices.path(instrument, at, timedelta(days=1) // STEP)[-1]
    favoured = 1 if 6 * fmean(path) + a_day_on >= 7 * path[0] else -1
    side = favoured if random.random() < strategy.skill else -favoured
    distance = path[0] * instrument.daily_move * random.uniform(0.2, 0.3) * (steps / 20) ** 0.5
    entry, stop = instrument.price(path[0]), instrument.price(path[0] - side * distance)
    target = instrument.price(path[0] + side * distance * strategy.reward)
    step = instrument.lot_step
    size = max(1, round(RISK / distance / instrument.multiplier / float(step))) * step * oversize
    decision = {
        "symbol": instrument.symbol,
        "market": instrument.market,
        "mode": strategy.mode,
        "direction": "long" if side > 0 else "short",
        "lot_size": size,
        "stop": stop,
        "target": target,
        "strategy": strategy.name,
        "confidence": round(min(0.92, random.gauss(0.7 + 0.02 * side * favoured, 0.07)), 2),
        "reasoning": random.choice(strategy.reasons).format(price=entry, stop=stop),
        "frameworks": FRAMEWORKS[strategy.name][:1] if strategy.name in FRAMEWORKS else [],
        "model_version": "2.4.1",
        "market_context": {
            "price": entry,
            "session": sessions.session_at(at),
            "atr": instrument.price(path[0] * instrument.daily_move * (liveliness := random.uniform(0.85, 1.2))),
            "regime": _regime(
                prices.path(instrument, max(at - timedelta(days=1), prices.start), 1)[0], path[0], instrument
            ),
            "volatility": "low" if liveliness < 0.95 else "high" if liveliness > 1.1 else "normal",
            "indicators": {
                "rsi_14": round(random.gauss(50 + 8 * side, 6), 1),
                "volume_ratio": round(random.uniform(0.8, 2), 2),
            },
        },
    }
    moves = [side * (price - path[0]) / distance for price in path]
    hit = next((n for n, move in enumerate(moves) if not -1 < move < strategy.reward), None)
    if hit is None and len(path) <= steps:
        return Play(decision, None, at)
    why = "time" if hit is None else "stop" if moves[hit] < 0 else "target"
    slipped = instrument.price(float(stop) - side * distance * abs(random.gauss(0, 0.05)))
    exit_price = {"time": instrument.price(path[-1]), "stop": slipped, "target": target}[why]
    fees = round(
        size * instrument.multiplier * entry * Decimal("0.00004" if instrument.market == "cfd" else "0.0006"), 2
    )
    outcome = {
        "exit_price": exit_price,
        "pnl": round(side * (exit_price - entry) * size * instrument.multiplier - fees, 2),
        "fees": fees,
        "funding": 0,
        "exit_reasoning": random.choice(_EXITS[why]),
        "lessons": random.choice(_LESSONS[why]),
    }
    return Play(decision, outcome, at + STEP * (hit or steps) - timedelta(seconds=random.randrange(600)))


def _regime(a_day_ago: float, price: float, instrument: Instrument) -> str:
    move = (price / a_day_ago - 1) / instrument.daily_move
    return "ranging" if abs(move) < 0.6 else "trending_up" if move > 0 else "trending_down"
