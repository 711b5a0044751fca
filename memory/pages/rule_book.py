"""An account's limits, each with its history, its refusals and what the trades that broke it made."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.db.models import Count, QuerySet

from memory.amounts import counted
from memory.models import Account, Breach, LimitSet
from memory.performance.figures import Figures
from memory.performance.totals import totals
from memory.risk import wording
from memory.risk.gauges import Gauge
from memory.risk.idle_limits import unknown_names
from memory.risk.limits import Limits
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection


@dataclass(frozen=True)
class RuleRecord:
    limit: str
    name: str
    value: str | None  # None for a limit that has since been removed
    refusals: int
    breaches: Figures

    @property
    def is_setting(self) -> bool:
        return self.limit in wording.SETTINGS

    @property
    def was_tested(self) -> bool:
        return bool(self.refusals or self.breaches.trades)


@dataclass(frozen=True)
class SetRecord:
    current: LimitSet
    rules: list[RuleRecord]
    edits: list[tuple[LimitSet, list[str]]]  # newest first
    idle: list[str]  # warnings of limits that name something which no trade has


class RuleBook:
    def __init__(self, account: Account, mode: str, verdicts: QuerySet[Breach]) -> None:
        self.account, self.verdicts = account, verdicts
        self.breached = Selection.pinned_now(account, Filters(mode=mode, domain=ALL)).having(breached=True)

    def cost(self) -> Figures:
        """A trade counts once, however many limits it broke."""
        return totals(self.breached)

    def limit_sets(self) -> list[SetRecord]:
        versions = LimitSet.objects.so_far().filter(account=self.account).order_by("key", "valid_from")
        histories = [list(group) for _, group in groupby(versions, attrgetter("key"))]
        histories.sort(key=lambda history: (history[-1].agent, history[-1].symbol))
        return [self._record(history) for history in histories]

    def _record(self, history: list[LimitSet]) -> SetRecord:
        current = history[-1]
        verdicts = self.verdicts.filter(limit_set=current.key)
        counts: dict[str, dict[bool, int]] = defaultdict(dict)
        for limit, refused, number in verdicts.order_by("limit").values_list("limit", "refused").annotate(n=Count("*")):
            counts[limit][refused] = number
        rules, records = wording.rules(Limits.parse(current.limits).stored()), []
        for limit in [*rules, *(limit for limit in counts if limit not in rules)]:
            breached = verdicts.filter(limit=limit, refused=False).values("trade_id")
            cost = totals(self.breached.having(key__in=breached)) if counts[limit].get(False) else Figures()
            value = rules[limit].value if limit in rules else None
            records.append(RuleRecord(limit, wording.rule_name(limit), value, counts[limit].get(True, 0), cost))
        before: list[dict[str, Any]] = [{}, *(version.limits for version in history)]
        edits = [(version, wording.changes(old, version.limits)) for old, version in zip(before, history, strict=False)]
        return SetRecord(current, records, edits[::-1], unknown_names(self.account, current))


def room_left(gauges: list[Gauge]) -> str:
    """Say how close the nearest limit is. A limit that could not be checked is never said to have room."""
    full = [gauge for gauge in gauges if gauge.share >= 1]
    near = [gauge for gauge in gauges if gauge.is_nearly_full]
    for found, state in ((full, "used up"), (near, "nearly used up")):
        if found:
            return f"{found[0].name} is {state}" if len(found) == 1 else f"{len(found)} limits are {state}"
    if unsure := [gauge for gauge in gauges if gauge.allowed is None or gauge.doubts]:
        return f"{counted(len(unsure), 'limit')} could not be checked in full"
    return "There is room under every limit"
