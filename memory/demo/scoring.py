"""The sample's methodologies and candles, from which the server's job scores it."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from memory.demo.market import BITCOIN, HOUR_STEPS, INSTRUMENTS, Instrument
from memory.demo.playbook import FRAMEWORKS
from memory.demo.story import Story
from memory.evaluation.methodologies import MethodologyInput, save_methodology
from memory.evaluation.prices.intervals import HOUR
from memory.evaluation.prices.store import Bar, store
from memory.evaluation.profiles import save_profile
from memory.evaluation.promotion import delegate
from memory.facts.actor import Right
from memory.facts.writing import writing

_MINUTE = 60
_HOURS_BY_THE_MINUTE = 4


def plan_scoring(story: Story) -> None:
    first = story.days[0]
    for name, description in FRAMEWORKS.items():
        story.at(
            first, save_methodology, request=MethodologyInput(name=name, description=description), **story.by_owner
        )
    for profile in ("excess", "hedged"):
        story.at(first, save_profile, name=profile, changes={"config": {"benchmark": "BTCUSD"}}, **story.by_owner)
    story.at(first, delegate, always=True, **story.by_owner)
    story.at(story.now, _store_candles, story)


def _store_candles(story: Story) -> None:
    with writing(story.account, story.by_owner["actor"], Right.PRICE) as writer:
        for instrument in INSTRUMENTS:
            store(writer, instrument.symbol, "invented", list(enumerate(_hourly(story, instrument))))
        store(writer, BITCOIN.symbol, "invented", list(enumerate(_by_the_minute(story, BITCOIN))))


def _hourly(story: Story, instrument: Instrument) -> Iterator[Bar]:
    market = story.prices
    path = [round(price, instrument.digits) for price in market.paths[instrument]]
    for step in range(0, market.step_at(story.now) - HOUR_STEPS + 1, HOUR_STEPS):
        opened, prices = market.time_of(step), path[step : step + HOUR_STEPS + 1]
        if instrument.trades_on(opened):
            yield Bar(HOUR, int(opened.timestamp()) + HOUR, prices[0], max(prices), min(prices), prices[-1])


def _by_the_minute(story: Story, instrument: Instrument) -> Iterator[Bar]:
    this_hour, random = story.now.replace(minute=0, second=0, microsecond=0), story.random("wicks")
    for hours_ago in reversed(range(_HOURS_BY_THE_MINUTE)):
        hour = this_hour - timedelta(hours=hours_ago)
        prices = story.prices.minutes(instrument, hour)
        top, bottom = max(prices), min(prices)
        for minute, (first, last) in enumerate(pairwise(prices), 1):
            high = min(max(first, last) + random.random() * (top - bottom) / 15, top)
            low = max(min(first, last) - random.random() * (top - bottom) / 15, bottom)
            if (ends := int(hour.timestamp()) + minute * _MINUTE) <= story.now.timestamp():
                yield Bar(_MINUTE, ends, *(round(price, instrument.digits) for price in (first, high, low, last)))
