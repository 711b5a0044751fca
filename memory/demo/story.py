"""An account and a schedule of invented moments, each played with the clock set to it."""

import heapq
from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any

from audit import clock
from memory.accounts import tokens
from memory.accounts.accounts import NewAccount, create_account
from memory.demo.market import INSTRUMENTS
from memory.demo.playbook import ASSISTANT, BOT, FEED, NIGHT_BOT
from memory.demo.script import Script
from memory.executions.requests import Fills, Movements
from memory.facts.actor import Actor
from memory.recording import agent_records
from memory.recording.cash import record_cash
from memory.recording.fills import record_fills
from memory.words import TokenKind

_AGENTS = {BOT: TokenKind.BOT, NIGHT_BOT: TokenKind.BOT, ASSISTANT: TokenKind.ASSISTANT, FEED: TokenKind.FEED}


class Story(Script):
    def __init__(self, name: str, owner: Actor, now: datetime) -> None:
        super().__init__(now)
        self._schedule: list[tuple[datetime, int, Callable[[], Any]]] = []
        self._order = count()
        self.entries = 0  # in its ledger, when the last telling ended
        multipliers = {one.symbol: one.multiplier for one in INSTRUMENTS if one.market == "cfd"}
        settings = {"name": name, "starting_balance": 25_000, "timezone": "Europe/London", "multipliers": multipliers}
        with clock.stopped_at(self.days[0]):
            self.account = create_account(actor=owner, new=NewAccount.parse(settings), sample=True)
            self.by_owner: dict[str, Any] = {"account": self.account, "actor": owner}
            self._agents = {agent: self._agent(agent, kind) for agent, kind in _AGENTS.items()}

    def at(self, moment: datetime, happen: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        if moment <= self.now:
            event: Callable[[], Any] = partial(happen, *args, **kwargs)
            heapq.heappush(self._schedule, (moment, next(self._order), event))

    def tell(self, until: datetime) -> None:
        """Play what is left of the schedule, up to that moment."""
        while self._schedule and self._schedule[0][0] <= until:
            moment, _, happen = heapq.heappop(self._schedule)
            with clock.stopped_at(moment):
                happen()
        self.entries = self.account.last_index + 1

    def by(self, agent: str) -> dict[str, Any]:
        return {"account": self.account, "actor": self._agents[agent]}

    def send(self, agent: str, schema: type[agent_records.AnyRequest], data: dict[str, Any]) -> agent_records.Recorded:
        return agent_records.record(request=schema.parse(data), **self.by(agent))

    def fill(self, agent: str, fills: list[dict[str, Any]]) -> None:
        record_fills(request=Fills.parse({"fills": fills}), **self.by(agent))

    def pay(self, movement: dict[str, Any]) -> None:
        record_cash(request=Movements.parse({"movements": [movement]}), **self.by(FEED))

    def _agent(self, name: str, kind: TokenKind) -> Actor:
        token = tokens.create_token(new=tokens.NewToken(agent=name, kind=kind), **self.by_owner)
        return Actor(name, kind, "demo", tokens.id_in(token))
