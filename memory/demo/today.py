"""The last hours, in bitcoin since it never closes: a trade of seven minutes that loses, and one that is open."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from memory.demo.agents import confirmed
from memory.demo.market import BITCOIN
from memory.demo.playbook import ASSISTANT, TREND
from memory.demo.plays import Entry, closed_at, context_of, play, trend_at
from memory.demo.sketch import sketch
from memory.demo.story import Story
from memory.journal.pictures import read_picture
from memory.journal.requests import Outcome
from memory.recording.journalling import TradeNote, write_note

_HELD = 7  # minutes
_LATEST_START = 50  # minutes into the hour
_STOP = 0.004  # of the price


def plan_today(story: Story) -> None:
    # Its hour is over, so that the trade has an hourly candle as well as those of each minute.
    hour = story.now.replace(minute=0, second=0, microsecond=0) - timedelta(hours=1)
    _plan_short_trade(story, hour)
    step = story.prices.step_at(hour + timedelta(hours=1))
    entry = Entry(BITCOIN, step, trend_at(BITCOIN, step, story.prices))
    decision = play(TREND, entry, story.prices, story.random("open")).decision
    story.at(story.prices.time_of(step), confirmed, story, decision)


def _plan_short_trade(story: Story, hour: datetime) -> None:
    prices = story.prices.minutes(BITCOIN, hour)
    first = max(range(_LATEST_START), key=lambda minute: abs(prices[minute + _HELD] - prices[minute]))
    held = prices[first : first + _HELD + 1]
    price, side = held[0], 1 if held[-1] < held[0] else -1
    distance = max(price * _STOP, 1.2 * max(side * (price - later) for later in held))
    at = hour + timedelta(minutes=first, seconds=2)
    context = context_of(Entry(BITCOIN, story.prices.step_at(at), side), story.prices, story.random("short"))
    decision = {
        "symbol": BITCOIN.symbol,
        "market": BITCOIN.market,
        "direction": "long" if side > 0 else "short",
        "lot_size": Decimal("0.2"),
        "stop": BITCOIN.price(price - side * distance),
        "target": BITCOIN.price(price + side * distance * 1.5),
        "strategy": "Discretionary",
        "confidence": 0.4,
        "reasoning": "You saw a spike on the minute chart and asked to get in at once. It fits none of your setups.",
        "market_context": context | {"price": BITCOIN.price(price)},
    }
    outcome = closed_at(BITCOIN.price(held[-1]), BITCOIN, decision) | {
        "exit_reasoning": "You closed it by hand when the spike failed.",
        "lessons": "Seven minutes from the urge to the loss. If it was not on the list this morning, leave it.",
    }
    marks = {first: "In, with no setup", first + _HELD: "Out"}
    picture = sketch(f"{BITCOIN.symbol}, each minute from {hour:%H:%M} UTC", prices[: first + _HELD + 2], marks)
    story.at(at, _enter, story, decision, outcome, at + timedelta(minutes=_HELD), picture)


def _enter(
    story: Story, decision: dict[str, Any], outcome: dict[str, Any], closes_at: datetime, picture: bytes
) -> None:
    if trade_id := confirmed(story, decision):
        story.at(closes_at, story.send, ASSISTANT, Outcome, outcome | {"trade_id": trade_id})
        note, added = TradeNote.parse({"trade_id": trade_id, "tags": ["chased"]}), [read_picture("spike.png", picture)]
        story.at(closes_at + timedelta(minutes=2), write_note, note=note, added=added, **story.by_owner)
