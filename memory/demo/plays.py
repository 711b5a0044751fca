"""How a trade plays out on the invented prices. Pure.

A strategy's record comes from which of its real setups it takes, so every level and exit agrees with the candles.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

from memory import sessions
from memory.demo.market import DAY_STEPS, HOUR_STEPS, Instrument, Market
from memory.demo.playbook import ENDINGS, Strategy, Watch

_RANGE_STEPS = 2 * HOUR_STEPS
_DECK = 20


@dataclass(frozen=True)
class Play:
    strategy: Strategy
    at: datetime
    decision: dict[str, Any]
    outcome: dict[str, Any]
    closes_at: datetime  # it may be in the future
    range: tuple[Decimal, Decimal]  # the low and the high of the two hours before it

    def times(self, factor: int) -> "Play":
        decision = self.decision | {"lot_size": self.decision["lot_size"] * factor}
        outcome = self.outcome | {name: self.outcome[name] * factor for name in ("pnl", "fees")}
        return replace(self, decision=decision, outcome=outcome)


class Entry(NamedTuple):
    instrument: Instrument
    step: int
    side: int  # 1 or -1


def plays(strategy: Strategy, days: list[datetime], prices: Market, random: Random) -> Iterator[Play]:
    """Wins and losses are dealt from a shuffled deck, so they come in streaks and still keep to the win rate."""
    deck: list[bool] = []
    for day in days:
        for watch in strategy.watches:
            if random.random() >= strategy.chance:
                continue
            deck = deck or random.sample([True] * strategy.wins + [False] * (_DECK - strategy.wins), _DECK)
            lean = strategy.foresight if random.random() < abs(strategy.foresight) else 0
            entries = list(_setups(strategy, watch, day, prices))
            random.shuffle(entries)
            for entry in entries:
                if lean * _a_day_on(entry, prices) >= 0 and (_moves(strategy, entry, prices)[-1] > 0) == deck[-1]:
                    deck.pop()
                    yield play(strategy, entry, prices, random)
                    break


def _setups(strategy: Strategy, watch: Watch, day: datetime, prices: Market) -> Iterator[Entry]:
    path, first = prices.paths[watch.instrument], prices.step_at(day + timedelta(hours=watch.first_hour))
    for step in range(first, first + watch.hours * HOUR_STEPS):
        price, before = path[step], path[step - _RANGE_STEPS : step]
        broke = (price > max(before)) - (price < min(before))
        trend = trend_at(watch.instrument, step, prices)
        pulled_back = trend if trend * (price - path[step - HOUR_STEPS]) < 0 else 0
        if side := {"break": broke, "fade": -broke, "pullback": pulled_back}[strategy.setup]:
            yield Entry(watch.instrument, step, side)


def trend_at(instrument: Instrument, step: int, prices: Market) -> int:
    path = prices.paths[instrument]
    return 1 if path[step] > path[step - DAY_STEPS] else -1


def _a_day_on(entry: Entry, prices: Market) -> float:
    path = prices.paths[entry.instrument]
    return entry.side * (path[entry.step + DAY_STEPS] - path[entry.step])


def _atr(entry: Entry, prices: Market) -> float:
    instrument, step, _ = entry
    return prices.paths[instrument][step] * instrument.daily_move * prices.liveliness(instrument, step)


def _moves(strategy: Strategy, entry: Entry, prices: Market) -> list[float]:
    """Where the trade stands after each step, in R, until it passes its stop or its target or its time is up."""
    path, distance, moves = prices.paths[entry.instrument], _atr(entry, prices) * strategy.stop, []
    for price in path[entry.step + 1 : entry.step + strategy.hold + 1]:
        moves.append(entry.side * (price - path[entry.step]) / distance)
        if not -1 < moves[-1] < strategy.reward:
            break
    return moves


def play(strategy: Strategy, entry: Entry, prices: Market, random: Random) -> Play:
    instrument, step, side = entry
    price, distance = prices.paths[instrument][step], _atr(entry, prices) * strategy.stop
    moves = _moves(strategy, entry, prices)
    # A stop slips, but not past the price that was there.
    result = min(max(moves[-1], -1 - abs(random.gauss(0, 0.06))), strategy.reward)
    stop, target, exit_price = (instrument.price(price + side * distance * r) for r in (-1, strategy.reward, result))
    lots = strategy.risk / distance / instrument.multiplier
    at = prices.time_of(step) + timedelta(seconds=random.randrange(1, 15))
    closes_at = prices.time_of(step + len(moves)) - timedelta(seconds=random.randrange(1, 300))
    context = context_of(entry, prices, random)
    before = prices.paths[instrument][step - _RANGE_STEPS : step]
    low, high = instrument.price(min(before)), instrument.price(max(before))
    words = {
        **{"price": context["price"], "stop": stop, "target": target, "low": low, "high": high, "atr": context["atr"]},
        **{"rsi": round(context["indicators"]["rsi_14"]), "volume": context["indicators"]["volume_ratio"]},
        **{"best": f"{max(0, *moves):.1f}", "worst": f"{abs(min(0, *moves)):.1f}", "held": _in_words(closes_at - at)},
        **(
            {"way": "up", "beyond": "above", "behind": "below", "extreme": "high", "edge": high}
            if side > 0
            else {"way": "down", "beyond": "below", "behind": "above", "extreme": "low", "edge": low}
        ),
    }
    hunch = 0.04 if result > 0 else -0.04  # confidence knows a little
    decision = {
        "symbol": instrument.symbol,
        "market": instrument.market,
        "mode": strategy.mode,
        "direction": "long" if side > 0 else "short",
        "lot_size": max(1, round(lots / float(instrument.lot_step))) * instrument.lot_step,
        "stop": stop,
        "target": target,
        "strategy": strategy.name,
        "confidence": round(min(max(random.gauss(strategy.confidence + hunch, 0.12), 0.3), 0.9), 2),
        "reasoning": random.choice(strategy.reasons).format(**words),
        "frameworks": [strategy.framework] if strategy.framework else [],
        "model_version": "2.4.1" if step < 80 * DAY_STEPS else "2.5.0",
        "market_context": context,
    }
    why, lesson = (random.choice(some).format(**words) for some in ENDINGS[_ending(strategy, moves)])
    outcome = closed_at(exit_price, instrument, decision) | {"exit_reasoning": why, "lessons": lesson}
    return Play(strategy, at, decision, outcome, closes_at, (low, high))


def closed_at(exit_price: Decimal, instrument: Instrument, decision: dict[str, Any]) -> dict[str, Any]:
    price, units = decision["market_context"]["price"], decision["lot_size"] * instrument.multiplier
    gain = (exit_price - price) * units * (1 if decision["direction"] == "long" else -1)
    fees = round(units * price * instrument.fee_rate, 2)
    return {"exit_price": exit_price, "pnl": round(gain - fees, 2), "fees": fees, "funding": 0}


def context_of(entry: Entry, prices: Market, random: Random) -> dict[str, Any]:
    instrument, step, _ = entry
    path, atr, liveliness = prices.paths[instrument], _atr(entry, prices), prices.liveliness(instrument, step)
    days_move = (path[step] - path[step - DAY_STEPS]) / atr
    changes = [later - earlier for earlier, later in pairwise(path[step - 14 : step + 1])]
    rsi = 100 * sum(change for change in changes if change > 0) / sum(map(abs, changes))
    session = sessions.session_at(prices.time_of(step))
    volume = random.uniform(0.4, 0.9) if session == "asian" else random.uniform(1.2, 2.4)
    return {
        "price": instrument.price(path[step]),
        "session": session,
        "atr": instrument.price(atr),
        "regime": "ranging" if abs(days_move) < 0.6 else "trending_up" if days_move > 0 else "trending_down",
        "volatility": "low" if liveliness < 0.88 else "high" if liveliness > 1.14 else "normal",
        "indicators": {"rsi_14": round(rsi, 1), "volume_ratio": round(volume, 1)},
    }


def _ending(strategy: Strategy, moves: list[float]) -> str:
    if moves[-1] >= strategy.reward:
        return "hard win" if min(moves) < -0.55 else "clean win"
    if moves[-1] > -1:
        return "time"
    if max(moves) > strategy.reward / 2:
        return "gave back"
    return "quick stop" if len(moves) <= 3 else "slow stop"


def _in_words(held: timedelta) -> str:
    minutes = held // timedelta(minutes=1)
    return f"{minutes} minutes" if minutes < 100 else f"{round(minutes / 60)} hours"
