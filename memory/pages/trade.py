"""A trade: why was it taken, and what followed? And a decision event, which may have led to none."""

import heapq
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, cast

from django.core.paginator import Paginator
from django.http import Http404, HttpResponseBase
from django.shortcuts import redirect

from memory.evaluation.context.measures import METHOD
from memory.evaluation.prices.marks import Marks
from memory.evaluation.scorecard import stopped_signal
from memory.executions.facts import FillsCorrected
from memory.executions.position import Place
from memory.executions.splits import splits_of
from memory.facts.actor import Actor
from memory.facts.cache import Warming
from memory.facts.rows import Rows
from memory.journal.contracts import contract_of
from memory.journal.facts import DecisionRecorded, PreviewConfirmed, TradeVoided
from memory.learning.cases.role_cases import standing_cases
from memory.learning.grading import AfterTrade
from memory.learning.lessons import lessons_of, with_findings
from memory.learning.scope import Memory
from memory.models import Breach, CashMovement, DecisionEvent, Fill, Person, RoleCase, Trade
from memory.operations.context import derived_context
from memory.pages.base import Page
from memory.pages.listing import way_through
from memory.pages.market import market_of
from memory.pages.steps import Step, steps_at
from memory.pages.witnesses import side_by_side
from memory.performance.doubts import Doubts, with_their_trades
from memory.performance.entry_counts import entries_by_kind
from memory.performance.figures import Costs
from memory.replay.damage import Damaged
from memory.replay.row_check import RowCheck, check_row
from memory.risk.halts import same_halt
from memory.words import LinkBasis

PAGE_SIZE = 100


class TradePage(Page):
    name = "trade"
    tab = "activity"
    waits_for_caches = False

    def respond(self) -> HttpResponseBase:
        self.check = check_row(self.account, self.kwargs["trade_id"], "a trade's page")
        trade = _row_to_show(self.check)
        if isinstance(trade, DecisionEvent):
            return redirect(trade)
        if trade.merged_into:
            return redirect(Trade.url_of("trades", self.account, trade.merged_into))
        self.trade, trade.account = trade, self.account
        return super().respond()

    def content(self) -> dict[str, Any]:
        trade = self.trade
        cited = self._rows.select(Trade, ("key",), key__in=[one for one in trade.references if len(one) <= 200])
        links = {other.key: Trade.url_of("trades", self.account, other.key) for other in cited}
        page = Paginator(self._timeline(), PAGE_SIZE).get_page(self.request.GET.get("page"))
        read = iter(steps_at(self.account, [item.index for item in page if not isinstance(item, Step)]))
        steps = [
            item if isinstance(item, Step) else replace(next(read), row=item, withdrawn=getattr(item, "voided", False))
            for item in page
        ]
        doubts, actor = Doubts(self.account, trade.mode), Actor.person(cast("Person", self.request.user), "page")
        return market_of(self.account, trade, self.request.GET.get("interval", "")) | {
            "verdicts": self._verdicts(),
            "has_open_breach": any(one.is_open for one in self._breaches),
            "is_halted": bool(same_halt(self.halts, actor, trade.agent)),
            "contract": contract_of(trade, self.account.settings),
            "mark": Marks(self.account).of(trade),
            "comparisons": side_by_side(trade),
            "link_basis": LinkBasis(trade.link["basis"]).label if trade.link else "",
            "pairs": with_their_trades(self.account, doubts.pairs_of(trade.key)),
            "old_doubt": doubts.old.get(trade.key),
            "old_reason": doubts.old[trade.key].reasons[trade.key] if trade.key in doubts.old else "",
            "trade": trade,
            "tab_mode": trade.mode,
            **way_through(self.account, trade, self.request.GET.get("list", "")),
            "row_check": self.check,
            "derived": derived_context(trade),
            "derived_by": METHOD,
            "after": AfterTrade(trade),
            **self._learned(),
            "page": page,
            "steps": steps,
            "references": [(text, links.get(text)) for text in trade.references],
            "costs": None if trade.net_pnl is None else Costs(trade.net_pnl, trade.fees, trade.funding),
        }

    @cached_property
    def _rows(self) -> Rows:
        """The page makes many small look-ups, and the ORM takes ten times as long to write each as it takes to run."""
        return Rows.as_of(self.account, None)

    def _learned(self) -> dict[str, Any]:
        """These alone rest on the other trades, which a server that has just started may still be loading."""
        try:
            return {"lessons": lessons_of(self.account, self.trade), "case": self._case()}
        except Warming:
            return {"is_warming": True}

    def _case(self) -> RoleCase | None:
        if not self._rows.peek(RoleCase, self.trade.key):
            return None
        case = standing_cases(self.account, self.trade.mode).filter(key=self.trade.key).first()
        return (
            case and with_findings([case], Memory.of(self.account, mode=case.mode, run=self.trade.own_run).history)[0]
        )

    @cached_property
    def _breaches(self) -> list[Breach]:
        return sorted(self._rows.select(Breach, trade_id=self.trade.key), key=attrgetter("index", "key"))

    def _verdicts(self) -> list[Breach]:
        """Return its breaches, or else the reasons for its last refusal, unless it went ahead after all."""
        if breaches := [one for one in self._breaches if not (one.refused or one.voided)]:
            return breaches
        refusals = [] if self.trade.status in Trade.COUNTED else [one for one in self._breaches if one.refused]
        return [one for one in refusals if one.index == refusals[-1].index]

    def _timeline(self) -> list[Any]:
        """What was recalled, then its own entries in ledger order, with fills, funding and events between by time."""
        trade, rows = self.trade, self._rows
        own = [
            replace(step, withdrawn=step.entry.index in trade.withdrawn and not isinstance(step.fact, TradeVoided))
            for step in steps_at(self.account, trade.entries)
        ]
        fills = {*rows.select(Fill, trade_id=trade.key), *rows.select(Fill, next_trade_id=trade.key)}
        others = [
            sorted(rows.select(model, trade_id=trade.key), key=attrgetter("at", "index"))
            for model in (DecisionEvent, CashMovement)
        ]
        cited = [
            step.fact.recalls
            for step in own
            if step.entry.index == trade.decision_index and isinstance(step.fact, DecisionRecorded)
        ]
        recalls = steps_at(self.account, cited[0]) if cited else []
        in_order = sorted(fills, key=lambda fill: Place.of(fill).order)
        restating = steps_at(self.account, self._splits() + self._corrections(in_order))
        sign_offs = steps_at(self.account, sorted({one.signed_index for one in self._breaches if one.signed_index}))
        return recalls + list(heapq.merge(*others, restating, in_order, own, sign_offs, key=_when))

    def _splits(self) -> list[int]:
        """Return the entries of the splits that its position went through."""
        trade = self.trade
        if not trade.position:
            return []
        name = trade.instrument["id"] if trade.instrument else trade.position["symbol"]
        splits = splits_of(self._rows, name, trade.mode)
        return [one.index for one in splits if trade.opened_at < one.at <= (trade.closed_at or one.at)]

    def _corrections(self, fills: list[Fill]) -> list[int]:
        """Return the entries that had any of its fills netted again. They name a symbol, and no trade."""
        last = self.account.last_index
        if not fills or FillsCorrected.KIND not in entries_by_kind(self.account, last):
            return []
        span = (min(fill.index for fill in fills), last)
        stored = self.account.log.entries.filter(kind=FillsCorrected.KIND, index__range=span).order_by("index")
        symbols = {fill.symbol for fill in fills}
        steps = steps_at(self.account, list(stored.values_list("index", flat=True)))
        return [step.entry.index for step in steps if step.entry.body["symbol"] in symbols]


def _when(item: Any) -> tuple[datetime, bool]:
    """In one instant, a decision and its confirmation come before its fills."""
    if isinstance(item, Step):
        return item.entry.occurred_at, not isinstance(item.fact, DecisionRecorded | PreviewConfirmed)
    return item.at, True


class EventPage(Page):
    name = "event"
    tab = "audit"

    def content(self) -> dict[str, Any]:
        check = check_row(self.account, self.kwargs["event_id"], "an event's page", is_event=True)
        event = cast("DecisionEvent", _row_to_show(check))
        trade = Trade.objects.current().filter(account=self.account, key=event.trade_id).first()
        (step,) = steps_at(self.account, [event.index])
        shown = {"event": event, "step": step, "trade": trade, "stopped": stopped_signal(event), "row_check": check}
        return shown | {"tab_mode": event.mode}


def _row_to_show(check: RowCheck) -> Trade | DecisionEvent:
    if check.row:
        return check.row
    if check.faults:
        raise Damaged(check.faults[0])
    raise Http404
