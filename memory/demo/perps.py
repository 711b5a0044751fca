"""The sample's perps: one for each way that an origin is, or is not, shown."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from memory.demo import venue
from memory.demo.playbook import ASSISTANT, BOT, FEED, PERPS
from memory.demo.plays import Play
from memory.demo.story import Story
from memory.journal.facts import PreviewCreated
from memory.journal.requests import Confirmation, Decision, Outcome, Preview
from memory.recording.hindsight import attest

_WAYS = (
    *("confirmed", "bot", "by phone", "attested", "expired", "autopilot"),
    *("never filled", "oversized", "confirmed", "no evidence"),
)
_SOURCES = {"by phone": "manual_mobile", "autopilot": "autopilot"}
_THINKING = timedelta(seconds=20)


def plan_perps(story: Story) -> None:
    for number, (trade, way) in enumerate(zip(story.plays(PERPS)[2::7], _WAYS, strict=False)):
        story.at(trade.at, _trade, story, trade, f"{70_410 + number * 13}", way)
    moved = story.days[77] + timedelta(hours=7)
    transfer = {"id": "topup-1", "kind": "transfer", "amount": 2000, "time": moved, "comment": "From the spot wallet"}
    story.at(moved, story.pay, transfer)


def _trade(story: Story, trade: Play, label: str, way: str) -> None:
    extra: dict[str, Any] = {"sources": [_SOURCES[way]]} if way in _SOURCES else {}
    if way == "bot":
        extra["trade_id"] = story.send(BOT, Decision, trade.decision).entry.body["trade_id"]
    elif way in ("confirmed", "oversized", "expired", "never filled"):
        order = venue.order_of(trade.decision)
        preview = story.send(ASSISTANT, Preview, trade.decision | order).fact
        if not isinstance(preview, PreviewCreated):
            return
        answered = trade.at + (timedelta(minutes=47) if way == "expired" else _THINKING)
        story.at(answered, story.send, ASSISTANT, Confirmation, order | {"preview_id": preview.preview_id})
        if way == "never filled":
            story.at(trade.closes_at, story.send, ASSISTANT, Outcome, trade.outcome | {"trade_id": preview.trade_id})
        if way in ("expired", "never filled"):
            return
        extra["trade_id"] = preview.trade_id
    if way == "oversized":
        trade = replace(trade, decision=trade.decision | {"lot_size": trade.decision["lot_size"] + 1})

    *entry, exit_ = venue.fills_of(trade, trade.at + _THINKING * 1.1, label, **extra)
    for fills in (entry, [exit_]):
        story.at(fills[-1]["time"], story.fill, BOT if way == "bot" else FEED, fills)
    for payment in venue.funding_of(trade, trade.at, label, story.random(label)):
        story.at(payment["time"], story.pay, payment)
    if way == "attested":
        story.at(trade.closes_at + timedelta(hours=9), attest, trade_ids=[f"fill:{label}-1"], **story.by_owner)
