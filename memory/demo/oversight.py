"""A halt that is over, and a breach that the owner has reviewed."""

from datetime import timedelta

from memory.demo.story import Story
from memory.models import Trade
from memory.recording.signing_off import sign_off_trades
from memory.risk.halts import halt, resume
from memory.risk.sign_offs import open_breaches

_BOT = "gold-scout"


def plan_oversight(story: Story) -> None:
    # The bot does not trade at a weekend, so the halt changes nothing else in the story.
    saturday = story.days[64] + timedelta(days=1, hours=9)
    bot = story.by_owner | {"agent": _BOT}
    story.at(saturday, halt, reason="It traded after a refusal. Stopped until its order code is checked.", **bot)
    story.at(saturday + timedelta(hours=5), _sign_off_latest, story)
    story.at(saturday + timedelta(hours=6), resume, reason="The order code is checked, and has a test.", **bot)


def _sign_off_latest(story: Story) -> None:
    own = Trade.objects.current().filter(account=story.account, agent=_BOT).values("key")
    if breach := open_breaches([story.account]).filter(trade_id__in=own).first():
        comment = "Reviewed: the order was sent before the answer had come back."
        sign_off_trades(trade_ids=[breach.trade_id], comment=comment, **story.by_owner)
