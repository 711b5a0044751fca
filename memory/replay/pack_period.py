"""What the pack of a period holds beside its trades: the signals that were stopped, and the rules in force."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest

from django.db.models import QuerySet

from audit.proofs.entry import Entry
from memory.desks.facts import DeskSaved
from memory.models import Account, Breach, DecisionEvent, Trade
from memory.replay.pack_totals import BOUNDS, Chosen
from memory.risk.facts import LimitsSet, scope_key
from memory.risk.halts import TradingHalted, TradingResumed

OF_LIMITS = (LimitsSet.KIND, DeskSaved.KIND)
OF_HALTS = (TradingHalted.KIND, TradingResumed.KIND)


class Period:
    def __init__(self, account: Account, chosen: Chosen, index: int) -> None:
        self.account, self.index = account, index
        given = chosen.values
        self.bounds = {lookup: datetime.fromisoformat(given[name]) for name, lookup in BOUNDS.items() if name in given}
        self.at_any_time = replace(chosen, values={name: given[name] for name in given.keys() - BOUNDS.keys()})

    def verdicts(self) -> QuerySet[Breach]:
        """Return its refusals and breaches, whichever period their trades count in."""
        trades = self.at_any_time.among(Trade.objects.as_of(self.index).filter(account=self.account))
        verdicts = Breach.objects.as_of(self.index).filter(account=self.account, **self.bounds)
        is_narrowed = self.at_any_time.values.keys() - {"dated_by"}
        return verdicts.filter(trade_id__in=trades.values("key")) if is_narrowed else verdicts

    def events(self) -> Iterator[int]:
        wanted = self.at_any_time.values
        events = DecisionEvent.objects.as_of(self.index).filter(account=self.account, **self.bounds)
        events = events.filter(**{name: wanted[name] for name in ("trade_id", "mode") if name in wanted})
        if "symbol" in wanted:
            events = events.filter(symbol__in=[wanted["symbol"], *wanted.get("also_spelt", ())])
        for index, strategy in events.values_list("index", "strategy"):
            if "strategy" not in wanted or strategy.casefold() == wanted["strategy"]:
                yield index

    def limits(self, edits: Iterable[Entry], judged: Iterable[int]) -> Iterator[int]:
        """Yield the edits that were in force in it, or that judged an entry at one of these indexes."""
        by_scope = defaultdict(list)
        for edit in edits:
            body = edit.body
            scope = body["name"] if edit.kind == DeskSaved.KIND else scope_key(body["agent"], body["symbol"])
            by_scope[scope].append(edit)
        indexes = sorted(judged)
        for versions in by_scope.values():
            for edit, successor in zip_longest(versions, versions[1:]):
                judged_by_its_end = bisect(indexes, successor.index) if successor else len(indexes)
                if self._overlaps(edit, successor) or judged_by_its_end > bisect(indexes, edit.index):
                    yield edit.index

    def halts(self, orders: list[Entry]) -> Iterator[int]:
        """Yield each halt that was in force in it, with the entry that lifted it."""
        liftings = {int(one.body["halt_id"]): one for one in orders if one.kind == TradingResumed.KIND}
        for order in orders:
            lifting = liftings.get(order.index)
            if order.kind == TradingHalted.KIND and self._overlaps(order, lifting):
                yield order.index
                if lifting:
                    yield lifting.index

    def _overlaps(self, beginning: Entry, ending: Entry | None) -> bool:
        start, end = self.bounds.get("at__gte"), self.bounds.get("at__lte")
        if end and beginning.recorded_at > end:
            return False
        return not (start and ending and ending.recorded_at < start)
