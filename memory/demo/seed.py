"""Four invented months, written through the real services with the clock set to each moment in turn."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from itertools import count
from typing import Any

from django.db import transaction

from audit import clock
from memory import sessions
from memory.demo.oversight import plan_oversight
from memory.demo.perps import plan_perps
from memory.demo.playbook import PLAYBOOK, Play, Strategy, play
from memory.demo.recalling import plan_plans, recalled
from memory.demo.scoring import plan_scoring
from memory.demo.statement import sample_statement
from memory.demo.story import Story
from memory.demo.venue import checks_of, filtered_event
from memory.facts.actor import Actor
from memory.facts.rows import Rows
from memory.importers.importing import ImportOptions, import_statements, parse_statement
from memory.journal.facts import DecisionRefused
from memory.journal.requests import Annotation, Decision, Event, Outcome
from memory.learning.adjustments.adapting import adapt
from memory.learning.reflection.whole_reflection import catch_up
from memory.models import Account, AccountSettings
from memory.recording.doubles import doubtful_pairs
from memory.recording.exposure import Exposure
from memory.recording.hindsight import annotate_all
from memory.recording.linking import keep_apart
from memory.recording.voids import Void, void
from memory.risk.limits import Scope, set_limits
from memory.risk.notes import NoteInput, save_note
from memory.words import Mode

_EVENING = timedelta(hours=20)
_FIRST_LIMITS = {
    "risk_per_trade_percent": 1,
    "max_daily_loss": 600,
    "max_open_trades": 4,
    "strategy_constraints": {"VolBreakout": {"min_confidence": 0.6}},
    "reason": "House rules for the first quarter with agents.",
}
_LATER_LIMITS = {
    "max_daily_loss": 450,
    "max_drawdown_percent": 15,
    "max_open_risk_percent": 3,
    "session_constraints": {"asian": {"max_lot_size": 1.5, "max_trades_per_session": 1}},
    "reason": "RangeFade keeps losing overnight, so the Asian session gets less room.",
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
    {"fact_type": "preference", "statement": "Flat by Friday's New York close, except for spot bitcoin."},
    {"fact_type": "standing_instruction", "statement": "Give the stop and the reason before every entry, never after."},
]


def ensure_demo(owner: Actor, say: Callable[[str], None]) -> Account | None:
    """Add the sample account and return it, unless there is one."""
    if existing := AccountSettings.objects.current().filter(sample=True).first():
        if existing.archived:
            say(f"The sample account is archived. `tradememory account unarchive {existing}` shows it again.")
        return None
    say("Writing the sample account. This happens once.")
    names = (f"demo-{number}" if number > 1 else "demo" for number in count(1))
    name = next(name for name in names if not Account.objects.filter(name=name).exists())
    with transaction.atomic():
        story = Story(name, Actor(owner.name, owner.kind, "demo"), clock.now())
        _plan_housekeeping(story)
        _plan_trades(story)
        plan_perps(story)
        plan_scoring(story)
        plan_plans(story)
        _plan_reflection(story)
        plan_oversight(story)
        story.at(story.now, _keep_neighbours_apart, story)
        story.tell()
    return story.account


def _keep_neighbours_apart(story: Story) -> None:
    """The bot and the owner sometimes trade gold in the same hour, and those are two trades."""
    for decision, broker in doubtful_pairs(Rows.as_of(story.account, None), Mode.LIVE, story.days[0], story.now):
        keep_apart(trade_id=decision.key, other_id=broker.key, **story.by_owner)


def _plan_housekeeping(story: Story) -> None:
    days, owner = story.days, story.by_owner
    story.at(days[0], set_limits, changes=_FIRST_LIMITS, **owner)
    story.at(days[0], set_limits, changes={"max_lot_size": 0.25}, scope=Scope(symbol="XAUUSD"), **owner)
    story.at(days[60] + _EVENING, set_limits, changes=_LATER_LIMITS, **owner)
    roomier = {"max_open_trades": 5, "reason": "Room for a perp beside the agents' trades."}
    story.at(days[80] + _EVENING, set_limits, changes=roomier, **owner)
    for day, note in zip(days[::9], _NOTES, strict=False):
        story.at(day + _EVENING, save_note, note=NoteInput.parse(note), **owner)
    stricter = _NOTES[0] | {"statement": "No new positions in the hour before US payrolls, CPI or a Fed decision."}
    story.at(days[48] + _EVENING, save_note, note=NoteInput.parse(stricter), note_id="N-0001", **owner)
    story.at(days[45] + _EVENING, _import, story, sample_statement(days[:45], story.prices, story.random))


def _plan_reflection(story: Story) -> None:
    """Limits adapt each night, as they would under `serve`."""
    for day in story.days[:-1]:
        story.at(day + timedelta(hours=23), adapt, story.account, "demo", patterns=day.weekday() == 4)
    story.at(story.now, catch_up, story.account, "demo")


def _import(story: Story, data: bytes) -> None:
    options = ImportOptions(timezone="UTC", origin="manual")
    file = parse_statement("SampleHistory.csv", data, story.account, options)
    import_statements(files=[file], options=options, **story.by_owner)
    named = {"strategy": "Discretionary", "tags": ["by hand"]}
    annotations = [Annotation.parse(named | {"trade_id": one.ticket.trade_id}) for one in file.statement.trades]
    annotate_all(requests=annotations, **story.by_owner)


def _plan_trades(story: Story) -> None:
    random, breakout = story.random, PLAYBOOK[0]
    for day in story.days:
        for strategy in PLAYBOOK:
            at = day + timedelta(hours=random.choice(strategy.hours), seconds=random.randrange(3600))
            if at >= story.now:
                continue
            trade = play(strategy, at, story.prices, random, oversize=2 if random.random() < 0.05 else 1)
            if random.random() < strategy.per_day:
                story.at(at, _decide, story, strategy, trade, defiant=random.random() < 0.35)
            elif strategy is breakout:
                trade = play(replace(strategy, skill=0.15), at, story.prices, random)
                story.at(at, story.send, strategy.agent, Event, filtered_event(trade, random.randint(38, 70)))
    at = story.days[70] + timedelta(hours=11)
    story.at(at, _decide, story, breakout, play(breakout, at, story.prices, random), misreported=True)
    # One trade is open whatever the hour, so neither a limit nor the price may end it.
    at, trend = story.now - timedelta(minutes=40), PLAYBOOK[3]
    story.at(at, story.send, trend.agent, Decision, play(trend, at, story.prices, random).decision | {"executed": True})


def _decide(story: Story, strategy: Strategy, trade: Play, *, defiant: bool = False, misreported: bool = False) -> None:
    about = {name: trade.decision[name] for name in ("strategy", "symbol", "direction")}
    adaptation = Exposure.now_of(story.account).adaptation(strategy.mode)
    if cut := adaptation.cut(session=sessions.session_at(clock.now()), **about):
        trade = trade.cut_to(cut.factor)
    decision = trade.decision
    if strategy is PLAYBOOK[0]:
        decision = decision | checks_of(decision["market_context"]["price"], decision["direction"] == "long", 18)
        if clock.now() > story.days[-25]:
            decision = recalled(story, strategy.agent, decision)
    made = story.send(strategy.agent, Decision, decision)
    # Now and then an agent trades in spite of a refusal, which is how a breach comes about.
    if trade.outcome is None or (isinstance(made.fact, DecisionRefused) and not defiant):
        return
    trade_id = made.entry.body["trade_id"]
    outcome: dict[str, Any] = trade.outcome | {"trade_id": trade_id, "exit_timestamp": trade.closes_at}
    if misreported:
        mistake = Void(id=trade_id, only="outcome", reason="The agent reported the P&L with the wrong sign.")
        story.at(trade.closes_at, story.send, strategy.agent, Outcome, outcome | {"pnl": -outcome["pnl"]})
        story.at(trade.closes_at + timedelta(hours=7), void, request=mistake, **story.by_owner)
    story.at(trade.closes_at + timedelta(hours=8 * misreported), story.send, strategy.agent, Outcome, outcome)
