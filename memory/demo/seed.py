"""Five invented months, written through the real services with the clock set to each moment in turn."""

import heapq
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from random import Random
from typing import Any

from django.db import transaction

from audit import clock
from memory.accounts import tokens
from memory.accounts.accounts import NewAccount, create_account
from memory.demo.market import INSTRUMENTS, Market
from memory.demo.playbook import PLAYBOOK, Play, Strategy, play
from memory.demo.statement import sample_statement
from memory.facts.actor import Actor
from memory.importers.importing import ImportOptions, import_statements, parse_statement
from memory.journal import recording
from memory.journal.requests import Decision, Outcome
from memory.journal.voids import Void, void
from memory.models import Account, AccountSettings
from memory.replay.verify import verify
from memory.risk.limits import Scope, set_limits
from memory.risk.notes import NoteInput, save_note
from memory.words import Status, TokenKind

DAYS = 150
SEED = 11

_AGENTS = {"gold-scout": TokenKind.BOT, "desk-assistant": TokenKind.ASSISTANT}
_FIRST_LIMITS = {
    "risk_per_trade_percent": 1,
    "max_daily_loss": 600,
    "max_open_trades": 4,
    "strategy_constraints": {"VolBreakout": {"min_confidence": 0.6}},
    "reason": "House rules for the first quarter with agents.",
}
_LATER_LIMITS = {
    "max_daily_loss": 450,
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


def ensure_demo(owner: Actor, say: Callable[[str], None]) -> None:
    """Add the sample account unless there is one."""
    if existing := AccountSettings.objects.current().filter(sample=True).first():
        if existing.archived:
            say(f"The sample account is archived. `tradememory account unarchive {existing}` shows it again.")
        return
    say("Writing the sample account. This happens once.")
    names = (f"demo-{number}" if number > 1 else "demo" for number in count(1))
    name = next(name for name in names if not Account.objects.filter(name=name).exists())
    with transaction.atomic():
        account = _Story(name, Actor(owner.name, owner.kind, "demo"), clock.now()).tell()
    verify(account)


class _Story:
    def __init__(self, name: str, owner: Actor, now: datetime) -> None:
        self.owner, self.now, self.random = owner, now, Random(SEED)  # noqa: S311
        # Always from a Monday, so that the seed tells the same story whatever today is.
        start = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=DAYS)
        self.start = start - timedelta(days=start.weekday())
        self.prices = Market(self.start, now, SEED)
        self._events: list[tuple[datetime, int, Callable[[], Any]]] = []
        self._order = count()
        multipliers = {one.symbol: one.multiplier for one in INSTRUMENTS if one.market == "cfd"}
        settings = {"name": name, "starting_balance": 25_000, "timezone": "Europe/London", "multipliers": multipliers}
        with clock.stopped_at(self.start):
            self.account = create_account(actor=owner, new=NewAccount.parse(settings), sample=True)
            self.by_owner: dict[str, Any] = {"account": self.account, "actor": owner}
            self.agents = {agent: self._agent(agent, kind) for agent, kind in _AGENTS.items()}

    def tell(self) -> Account:
        every_day = (self.start + timedelta(days=number) for number in range((self.now - self.start).days + 1))
        days = [day for day in every_day if day.weekday() < 5]
        self._plan_housekeeping(days)
        for day in days:
            for strategy in PLAYBOOK:
                if self.random.random() < strategy.per_day:
                    at = day + timedelta(hours=self.random.choice(strategy.hours), seconds=self.random.randrange(3600))
                    self._plan_trade(strategy, at, oversize=2 if self.random.random() < 0.05 else 1)
        self._plan_trade(PLAYBOOK[3], self.now - timedelta(minutes=40), oversize=1)
        while self._events:
            at, _, happen = heapq.heappop(self._events)
            with clock.stopped_at(at):
                happen()
        return self.account

    def _at(self, moment: datetime, happen: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        if moment <= self.now:
            event: Callable[[], Any] = partial(happen, *args, **kwargs)
            heapq.heappush(self._events, (moment, next(self._order), event))

    def _agent(self, name: str, kind: TokenKind) -> Actor:
        token = tokens.create_token(new=tokens.NewToken(agent=name, kind=kind), **self.by_owner)
        return Actor(name, kind, "demo", tokens.id_in(token))

    def _plan_housekeeping(self, days: list[datetime]) -> None:
        evening = timedelta(hours=20)
        self._at(days[0], set_limits, changes=_FIRST_LIMITS, **self.by_owner)
        self._at(days[0], set_limits, changes={"max_lot_size": 0.25}, scope=Scope(symbol="XAUUSD"), **self.by_owner)
        self._at(days[60] + evening, set_limits, changes=_LATER_LIMITS, **self.by_owner)
        for day, note in zip(days[::9], _NOTES, strict=False):
            self._at(day + evening, save_note, note=NoteInput.parse(note), **self.by_owner)
        stricter = NoteInput.parse(
            _NOTES[0] | {"statement": "No new positions in the hour before US payrolls, CPI or a Fed decision."}
        )
        self._at(days[48] + evening, save_note, note=stricter, note_id="N-0001", **self.by_owner)
        self._at(days[45] + evening, self._import, sample_statement(days[:45], self.prices, self.random))
        self._plan_trade(PLAYBOOK[0], days[70] + timedelta(hours=11), oversize=1, misreported=True)

    def _plan_trade(self, strategy: Strategy, at: datetime, *, oversize: int, misreported: bool = False) -> None:
        if at < self.now:
            trade = play(strategy, at, self.prices, self.random, oversize=oversize)
            self._at(at, self._decide, self.agents[strategy.agent], trade, self.random.random() < 0.35, misreported)

    def _decide(self, agent: Actor, trade: Play, defiant: bool, misreported: bool) -> None:
        made = recording.record(account=self.account, actor=agent, request=Decision.parse(trade.decision)).trade
        # Now and then an agent trades in spite of a refusal, which is how a breach comes about.
        if trade.outcome is None or (made.status == Status.REFUSED and not defiant):
            return
        outcome: dict[str, Any] = trade.outcome | {"trade_id": made.key, "exit_timestamp": trade.closes_at}
        report = partial(recording.record, account=self.account, actor=agent)
        if misreported:
            mistake = Void(id=made.key, only="outcome", reason="The agent reported the P&L with the wrong sign.")
            self._at(trade.closes_at, lambda: report(request=Outcome.parse(outcome | {"pnl": -outcome["pnl"]})))
            self._at(trade.closes_at + timedelta(hours=7), void, request=mistake, **self.by_owner)
        self._at(trade.closes_at + timedelta(hours=8 * misreported), lambda: report(request=Outcome.parse(outcome)))

    def _import(self, data: bytes) -> None:
        options = ImportOptions(timezone="UTC", origin="manual")
        file = parse_statement("SampleHistory.csv", data, self.account, options)
        import_statements(files=[file], options=options, **self.by_owner)
