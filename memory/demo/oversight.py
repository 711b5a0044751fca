"""The owner's limits and notes, a halt that is over, and a breach that has been reviewed."""

from datetime import timedelta
from typing import Any

from memory.demo.playbook import BOT
from memory.demo.story import Story
from memory.models import Trade
from memory.recording.signing_off import sign_off_trades
from memory.risk.halts import halt, resume
from memory.risk.limits import Scope, set_limits
from memory.risk.notes import NoteInput, save_note
from memory.risk.sign_offs import open_breaches

HALT_DAY = 64  # a Friday

_EVENING = timedelta(hours=20)
_FIRST_LIMITS = {"require_stop": True, "reason": "House rules for the first quarter with agents."}
_NIGHT_LIMITS = {
    "session_constraints": {"asian": {"max_lot_size": 2.5}},
    "reason": "RangeFade keeps losing overnight, so it may not size up when the range is narrow.",
}
_MONEY_LIMITS = {
    "risk_per_trade_percent": 1,
    "max_open_trades": 5,
    "max_daily_loss": 800,
    "max_drawdown_percent": 10,
    "max_open_risk_percent": 2,
    "reason": "After the oversized order, limits in money as well as in lots.",
}
_NOTES: list[dict[str, Any]] = [
    {
        "fact_type": "constraint",
        "statement": "No new positions in the 30 minutes before US payrolls or a Fed decision.",
    },
    {
        "fact_type": "fact",
        "statement": "My broker's gold spread triples around the daily rollover.",
        "tickers": ["XAUUSD"],
    },
    {"fact_type": "preference", "statement": "Flat over the weekend, except in crypto."},
    {"fact_type": "standing_instruction", "statement": "Give the stop and the reason before every entry, never after."},
]


def plan_oversight(story: Story) -> None:
    days, owner = story.days, story.by_owner
    story.at(days[0], set_limits, changes=_FIRST_LIMITS, **owner)
    story.at(days[0], set_limits, changes={"max_lot_size": 0.3}, scope=Scope(symbol="XAUUSD"), **owner)
    story.at(days[50] + _EVENING, set_limits, changes=_NIGHT_LIMITS, **owner)
    story.at(days[79] + _EVENING, set_limits, changes=_MONEY_LIMITS, **owner)
    for day, note in zip(days[::9], _NOTES, strict=False):
        story.at(day + _EVENING, save_note, note=NoteInput.parse(note), **owner)
    stricter = _NOTES[0] | {"statement": "No new positions in the hour before US payrolls, CPI or a Fed decision."}
    story.at(days[48] + _EVENING, save_note, note=NoteInput.parse(stricter), note_id="N-0001", **owner)

    # The bot does not trade at a weekend, so the halt changes nothing else in the story.
    saturday, bot = days[HALT_DAY] + timedelta(days=1, hours=9), owner | {"agent": BOT}
    story.at(saturday, halt, reason="It traded after a refusal. Stopped until its order code is checked.", **bot)
    story.at(saturday + timedelta(hours=5), _sign_off_latest, story)
    story.at(saturday + timedelta(hours=6), resume, reason="The order code is checked, and has a test.", **bot)


def _sign_off_latest(story: Story) -> None:
    own = Trade.objects.current().filter(account=story.account, agent=BOT).values("key")
    if breach := open_breaches([story.account]).filter(trade_id__in=own).first():
        comment = "Reviewed: the order was sent before the answer had come back."
        sign_off_trades(trade_ids=[breach.trade_id], comment=comment, **story.by_owner)
