"""The sample's candles and methodologies, and the runner's pass over them."""

from datetime import timedelta

from memory.demo.market import INSTRUMENTS, STEP, Instrument
from memory.demo.playbook import FRAMEWORKS
from memory.demo.story import Story
from memory.evaluation.methodologies import MethodologyInput, save_methodology
from memory.evaluation.prices.intervals import HOUR
from memory.evaluation.prices.store import Bar, store
from memory.evaluation.profiles import save_profile
from memory.evaluation.promotion import delegate
from memory.evaluation.runner import evaluate
from memory.facts.actor import Right
from memory.facts.writing import writing

_STEPS = timedelta(hours=1) // STEP


def plan_scoring(story: Story) -> None:
    first = story.days[0]
    for name, description in FRAMEWORKS.values():
        story.at(
            first, save_methodology, request=MethodologyInput(name=name, description=description), **story.by_owner
        )
    for profile in ("excess", "hedged"):
        story.at(first, save_profile, name=profile, changes={"config": {"benchmark": "BTCUSD"}}, **story.by_owner)
    story.at(first, delegate, always=True, **story.by_owner)
    story.at(story.now, _store_candles, story)
    story.at(story.now, evaluate, story.account, "demo")


def _store_candles(story: Story) -> None:
    with writing(story.account, story.by_owner["actor"], Right.PRICE) as writer:
        for instrument in INSTRUMENTS:
            store(writer, instrument.symbol, "invented", list(enumerate(_hourly(story, instrument))))


def _hourly(story: Story, instrument: Instrument) -> list[Bar]:
    start, bars = story.prices.start, []
    path = [
        round(price, instrument.digits) for price in story.prices.path(instrument, start, (story.now - start) // STEP)
    ]
    for hour in range((len(path) - 1) // _STEPS):
        opened, prices = start + timedelta(hours=hour), path[hour * _STEPS : (hour + 1) * _STEPS + 1]
        if instrument.market != "cfd" or opened.weekday() < 5:
            bars.append(Bar(HOUR, int(opened.timestamp()) + HOUR, prices[0], max(prices), min(prices), prices[-1]))
    return bars
