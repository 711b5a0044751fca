"""Your notes: how much room is left, did I keep my rules, and what did breaking them cost?"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet

from audit import clock
from memory.learning.conditions import Reading
from memory.learning.plans import check_plans, checked
from memory.models import Breach, LimitSet, Note, Plan
from memory.pages.base import Page
from memory.pages.reflection import Change
from memory.performance.figures import Figures
from memory.performance.totals import totals
from memory.recording.exposure import Exposure
from memory.risk import wording
from memory.risk.idle_limits import unknown_names
from memory.risk.limits import Limits
from memory.risk.sign_offs import with_trades
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection

PAGE_SIZE = 15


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


class NotesPage(Page):
    name = "notes"

    def content(self) -> dict[str, Any]:
        mode = self.mode()
        every_mode = Breach.objects.current().filter(account=self.account, voided=False)
        breaches = every_mode.filter(mode=mode)
        versions = LimitSet.objects.so_far().filter(account=self.account).order_by("key", "valid_from")
        histories = [list(group) for _, group in groupby(versions, attrgetter("key"))]
        histories.sort(key=lambda history: (history[-1].agent, history[-1].symbol))
        exposure, scopes = Exposure.now_of(self.account), {history[-1].key: history[-1] for history in histories}
        gauges = [(gauge, scopes[gauge.limit_set]) for gauge in exposure.gauges(mode)]
        context = {
            "mode": mode,
            "gauges": gauges,
            "fullest": max(gauges, key=lambda pair: pair[0].share, default=None),
            "other_modes": sorted(set(every_mode.exclude(mode=mode).values_list("mode", flat=True).distinct())),
            "limit_sets": [self._limit_set(history, breaches) for history in histories],
            "notes": self._notes(),
            "cuts": [Change(row) for row in exposure.adaptation(mode).in_force],
        }
        return context | self._plans(mode) | self._log(breaches)

    def _limit_set(self, history: list[LimitSet], breaches: QuerySet[Breach]) -> dict[str, Any]:
        current = history[-1]
        breaches = breaches.filter(limit_set=current.key)
        counts: dict[str, dict[bool, int]] = defaultdict(dict)
        for limit, refused, number in breaches.order_by("limit").values_list("limit", "refused").annotate(n=Count("*")):
            counts[limit][refused] = number
        rules, records = wording.rules(Limits.parse(current.limits).stored()), []
        for limit in [*rules, *(limit for limit in counts if limit not in rules)]:
            breached = breaches.filter(limit=limit, refused=False).values("trade_id")
            cost = totals(self._breached.having(key__in=breached)) if counts[limit].get(False) else Figures()
            value = rules[limit].value if limit in rules else None
            records.append(RuleRecord(limit, wording.rule_name(limit), value, counts[limit].get(True, 0), cost))
        before: list[dict[str, Any]] = [{}, *(version.limits for version in history)]
        edits = [(version, wording.changes(old, version.limits)) for old, version in zip(before, history, strict=False)]
        return {
            "current": current,
            "rules": records,
            "edits": edits[::-1],
            "idle": unknown_names(self.account, current),
        }

    def _log(self, breaches: QuerySet[Breach]) -> dict[str, Any]:
        query = self.request.GET
        narrowed = {name: query[name] for name in ("limit_set", "limit") if query.get(name)}
        if kind := query.get("kind"):
            breaches = breaches.filter(refused=kind == "refusals")
        page = Paginator(breaches.filter(**narrowed).order_by("-at", "-index", "key"), PAGE_SIZE).get_page(
            query.get("page")
        )
        return {"page": page, "log": with_trades(page), "is_filtered": bool(narrowed or kind)}

    def _notes(self) -> list[list[Note]]:
        """Each note's versions, newest first. Retired notes come last."""
        versions = Note.objects.so_far().filter(account=self.account).order_by("key", "-valid_from")
        return sorted(
            (list(group) for _, group in groupby(versions, attrgetter("key"))), key=lambda note: note[0].retired
        )

    def _plans(self, mode: str) -> dict[str, Any]:
        now = clock.now()
        plans = Plan.objects.current().filter(account=self.account, mode=mode)
        over = plans.filter(Q(ended_at__isnull=False) | Q(expires_at__lte=now)).order_by("-index")
        return {
            "plans": check_plans(self.account, Reading(), mode=mode, now=now),
            "past_plans": [checked(plan, Reading()) for plan in over[:PAGE_SIZE]],
            "past_plan_count": over.count(),
        }

    @cached_property
    def _breached(self) -> Selection:
        return Selection.pinned_now(self.account, Filters(mode=self.mode(), domain=ALL)).having(breached=True)
