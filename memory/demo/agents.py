"""What the bots and the assistant decide, with their few mishaps."""

from datetime import timedelta
from typing import Any

from memory.demo import venue
from memory.demo.market import GOLD
from memory.demo.oversight import HALT_DAY
from memory.demo.playbook import ASSISTANT, BLOCKED, BOT, BREAKOUT, FADE, ON_PAPER, PULLBACK, TREND
from memory.demo.plays import Play
from memory.demo.recalling import briefed
from memory.demo.story import Story
from memory.journal.facts import DecisionRefused, PreviewConfirmed, PreviewCreated
from memory.journal.requests import Confirmation, Decision, Event, Outcome, Preview
from memory.recording.voids import Void, void

_BRIEFED = 3  # the latest breakouts. Each brief searches the whole history, so more would slow the start
_OVERSIZE = 3


def plan_agents(story: Story) -> None:
    for strategy in (FADE, PULLBACK, TREND, ON_PAPER):
        for trade in story.plays(strategy):
            story.at(trade.at, _trade, story, trade)
    _plan_breakouts(story)
    for name, strategy in BLOCKED.items():
        random = story.random(name)
        for signal in story.plays(strategy):
            story.at(signal.at, story.send, BOT, Event, venue.filtered_event(signal, random, name))


def _plan_breakouts(story: Story) -> None:
    trades, random = story.plays(BREAKOUT), story.random("checks")

    def last_in_gold(day: int) -> Play:
        before = [one for one in trades if one.at.date() <= story.days[day].date()]
        return [one for one in before if one.decision["symbol"] == GOLD.symbol][-1]

    # The bot sizes three orders wrongly. It heeds the first refusal, and the other two become breaches.
    heeded, defiant = last_in_gold(30), [last_in_gold(HALT_DAY), last_in_gold(83)]
    misreported = last_in_gold(70)
    for trade in trades:
        story.at(
            trade.at,
            _trade,
            story,
            trade.times(_OVERSIZE) if trade in (heeded, *defiant) else trade,
            checks=venue.checks_of(trade, random),
            with_brief=trade in trades[-_BRIEFED:],
            defiant=trade in defiant,
            misreported=trade is misreported,
        )


def confirmed(story: Story, decision: dict[str, Any]) -> str | None:
    """The assistant previews a trade and the owner says yes. Return its id, unless a limit refused it."""
    order = venue.order_of(decision)
    preview = story.send(ASSISTANT, Preview, decision | order).fact
    if not isinstance(preview, PreviewCreated):
        return None
    answer = story.send(ASSISTANT, Confirmation, order | {"preview_id": preview.preview_id}).fact
    return preview.trade_id if isinstance(answer, PreviewConfirmed) else None


def _trade(
    story: Story,
    trade: Play,
    *,
    checks: dict[str, Any] | None = None,
    with_brief: bool = False,
    defiant: bool = False,
    misreported: bool = False,
) -> None:
    agent, decision = trade.strategy.agent, trade.decision | (checks or {})
    if with_brief:
        decision = briefed(story, agent, decision)
    if agent == ASSISTANT:
        trade_id = confirmed(story, decision)
    else:
        made = story.send(agent, Decision, decision)
        trade_id = None if isinstance(made.fact, DecisionRefused) and not defiant else made.entry.body["trade_id"]
    if trade_id is None:
        return
    outcome, reported_at = trade.outcome | {"trade_id": trade_id, "exit_timestamp": trade.closes_at}, trade.closes_at
    if misreported:
        mistake = Void(id=trade_id, only="outcome", reason="The agent reported the P&L with the wrong sign.")
        story.at(reported_at, story.send, agent, Outcome, outcome | {"pnl": -trade.outcome["pnl"]})
        story.at(reported_at + timedelta(hours=7), void, request=mistake, **story.by_owner)
        reported_at += timedelta(hours=8)
    story.at(reported_at, story.send, agent, Outcome, outcome)
