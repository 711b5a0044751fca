"""Your notes: how much room is left, did I keep my rules, and what did breaking them cost?"""

from collections.abc import Callable
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, ClassVar

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase

from audit import clock
from memory.facts.cache import Warming
from memory.learning.conditions import Reading
from memory.learning.plans import Checked, check_plans, checked
from memory.models import Breach, Note, Plan
from memory.pages.audit_lists import trades_behind
from memory.pages.base import Page
from memory.pages.reflection import Change
from memory.pages.rule_book import RuleBook, room_left
from memory.performance.figures import Figures
from memory.recording.exposure import Exposure
from memory.risk.sign_offs import open_breaches, with_trades

PAGE_SIZE = 15
MOST_RULES = 6
MOST_NOTES = 5
MOST_PLANS = 3
MOST_EDITS = 3


class NotesSection(Page):
    """What the tab and its sub-pages share."""

    name = "notes"
    section: ClassVar[str]  # its template in pages/notes/
    title: ClassVar[str]
    question: ClassVar[str]

    def findings(self) -> dict[str, Any]:
        raise NotImplementedError

    def controls(self) -> dict[str, Any]:
        return {"title": self.title, "question": self.question}

    def content(self) -> dict[str, Any]:
        mode = self.mode()
        place = {"part": f"pages/notes/{self.section}.html", "mode": mode, "other_modes": sorted(self._modes - {mode})}
        return place | self.findings()

    @cached_property
    def _verdicts(self) -> QuerySet[Breach]:
        """The refusals and breaches of every mode."""
        return Breach.objects.current().filter(account=self.account, voided=False)

    @cached_property
    def _modes(self) -> set[str]:
        """Those that have a refusal or a breach."""
        return set(self._verdicts.values_list("mode", flat=True).distinct())

    @cached_property
    def verdicts(self) -> QuerySet[Breach]:
        return self._verdicts.filter(mode=self.mode())

    @cached_property
    def rule_book(self) -> RuleBook:
        return RuleBook(self.account, self.mode(), self.verdicts)

    def notes(self) -> list[list[Note]]:
        """Each note's versions, newest first. Retired notes come last."""
        versions = Note.objects.so_far().filter(account=self.account).order_by("key", "-valid_from")
        return sorted(
            (list(group) for _, group in groupby(versions, attrgetter("key"))), key=lambda note: note[0].retired
        )


class NotesPage(NotesSection):
    section = "overview"
    title = "Your notes"
    question = "The room left under your limits, whether they were kept, and what breaking them cost."
    waits_for_caches = False

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        # Addresses from earlier releases narrow or page the log here.
        if any(request.GET.get(name) for name in ("limit_set", "limit", "kind", "page")):
            return BreachesPage.as_view()(request)
        return super().get(request, **kwargs)

    def findings(self) -> dict[str, Any]:
        mode, limit_sets = self.mode(), self.rule_book.limit_sets()
        exposure, scopes = Exposure.now_of(self.account), {one.current.key: one.current for one in limit_sets}
        gauges = [(gauge, scopes[gauge.limit_set]) for gauge in exposure.gauges(mode)]
        tested = [(rule, one.current) for one in limit_sets for rule in one.rules if rule.was_tested]
        tested.sort(key=lambda pair: (-pair[0].breaches.trades, -pair[0].refusals))
        edits = [edit for one in limit_sets for edit in one.edits]
        edits.sort(key=lambda edit: edit[0].valid_from, reverse=True)
        notes = [versions for versions in self.notes() if not versions[0].retired]
        plans = check_plans(self.account, Reading(), mode=mode, now=clock.now())
        broken = _unless_loading(self.rule_book.cost)
        return {
            "gauges": gauges,
            "room": room_left([gauge for gauge, _ in gauges]),
            "fullest": max(gauges, key=lambda pair: pair[0].share, default=None),
            "cuts": [Change(row) for row in exposure.adaptation(mode).in_force],
            "limit_sets": limit_sets,
            "broken": broken,
            "is_warming": broken is None,
            "refused": trades_behind(self.verdicts.filter(refused=True)) if mode in self._modes else 0,
            "unsigned": open_breaches([self.account], mode).count() if mode in self._modes else 0,
            "tested": tested[:MOST_RULES],
            "more_rules": len(tested[MOST_RULES:]),
            "notes": notes[:MOST_NOTES],
            "more_notes": len(notes[MOST_NOTES:]),
            "plans": plans[:MOST_PLANS],
            "more_plans": len(plans[MOST_PLANS:]),
            "more_stuck": sum(_can_never_trigger(plan) for plan in plans[MOST_PLANS:]),
            "edits": edits[:MOST_EDITS],
        }


class LimitsPage(NotesSection):
    section = "limits"
    title = "Limits"
    question = "Each limit, how often it was tested, and every change to it."

    def findings(self) -> dict[str, Any]:
        in_force = Exposure.now_of(self.account).adaptation(self.mode()).in_force
        return {"limit_sets": self.rule_book.limit_sets(), "cuts": [Change(row) for row in in_force]}


class BreachesPage(NotesSection):
    section = "breaches"
    title = "Refusals and breaches"
    question = "A refusal stopped a decision. A breach is a trade that went over a limit."

    def findings(self) -> dict[str, Any]:
        query = self.request.GET
        narrowed: dict[str, Any] = {name: query[name] for name in ("limit_set", "limit") if query.get(name)}
        if kind := query.get("kind"):
            narrowed["refused"] = kind == "refusals"
        rows = self.verdicts.filter(**narrowed).order_by("-at", "-index", "key")
        page = Paginator(rows, PAGE_SIZE).get_page(query.get("page"))
        return {"page": page, "log": with_trades(page), "is_filtered": bool(narrowed)}


class FactsPage(NotesSection):
    section = "facts"
    title = "Notes"
    question = "Facts, preferences, constraints and standing instructions, in your own words."

    def findings(self) -> dict[str, Any]:
        return {"notes": self.notes(), "other_modes": []}


class PlansPage(NotesSection):
    section = "plans"
    title = "Plans"
    question = "What you mean to do when the market does something."

    def findings(self) -> dict[str, Any]:
        mode, now = self.mode(), clock.now()
        plans = Plan.objects.current().filter(account=self.account, mode=mode)
        over = plans.filter(Q(ended_at__isnull=False) | Q(expires_at__lte=now)).order_by("-index")
        return {
            "plans": check_plans(self.account, Reading(), mode=mode, now=now),
            "past_plans": [checked(plan, Reading()) for plan in over[:PAGE_SIZE]],
            "past_plan_count": over.count(),
        }


def _can_never_trigger(plan: Checked) -> bool:
    return any(not test.understood and not test.is_in_words for test in plan.entry)


def _unless_loading(cost: Callable[[], Figures]) -> Figures | None:
    """The gauges need no trade table, and must not wait while a server that has just started loads it."""
    try:
        return cost()
    except Warming:
        return None
