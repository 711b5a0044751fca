"""The pages under What it learned: one pattern, and the full lists of reports, changes and cases."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import Http404

from audit import clock
from memory.amounts import counted
from memory.learning.adjustments.wording import change_in_words
from memory.learning.cases.role_cases import standing_cases
from memory.learning.edge.results import edges
from memory.learning.lessons import recommendation_for, with_findings
from memory.learning.patterns.behaviour import Behaviour, behaviours
from memory.learning.patterns.search import Pattern, search
from memory.learning.patterns.sides import Sides
from memory.learning.reflection.overtaken import lines_of
from memory.learning.reflection.periods import Period
from memory.learning.reflection.reports import today
from memory.learning.scope import Memory
from memory.models import Account, Adjustment, ReflectionReport, Trade
from memory.pages.base import Page
from memory.pages.intervals import Plot, rate_row
from memory.performance.trade_table import trade_ids
from memory.selection.filters import Filters
from memory.words import ReportType

PAGE_SIZE = 50


@dataclass(frozen=True)
class Change:
    row: Adjustment

    @property
    def words(self) -> str:
        return change_in_words(self.row)

    @property
    def is_current(self) -> bool:
        return not self.row.is_rejected and not self.row.has_ended(clock.now())

    @property
    def state(self) -> tuple[str, str]:
        """In words, and its tone."""
        if self.row.is_rejected:
            return "Rejected", ""
        if self.row.has_ended(clock.now()):
            return "Ended", ""
        if self.row.applied_at:
            return "In force", "breach"
        if self.row.waits_for_person:
            return "Waits for a person", "note"
        return "Approved" if self.row.reviewed_by_person else "Proposed", "note"


def _running(account: Account) -> list[Period]:
    return [Period.around(report_type, today(account)) for report_type in (ReportType.WEEKLY, ReportType.MONTHLY)]


def lists_of(account: Account, mode: str, index: int | None = None) -> dict[str, QuerySet[Any]]:
    about = {"account": account, "mode": mode}
    running = [period.report_id(mode) for period in _running(account)]
    reports = ReflectionReport.objects.as_of(index).filter(**about).exclude(key__in=running)
    adjustments = Adjustment.objects.as_of(index).filter(**about)
    return {
        "reports": reports.order_by("-period_end", "period_start"),
        "adjustments": adjustments.order_by(F("lifted_at").desc(nulls_first=True), "-index"),
        "cases": standing_cases(account, mode, index).order_by("-at", "key"),
    }


def shown(section: str, rows: Any, memory: Memory, *, is_first_page: bool = True) -> dict[str, Any]:
    # A list is of the whole record, whatever period the page is filtered to.
    history = memory.history.without("at")
    if section == "adjustments":
        return {section: [Change(row) for row in rows]}
    if section == "cases":
        return {section: with_findings(rows, history), "role_memory_mode": settings.ROLE_MEMORY_MODE}
    account, mode, day = memory.account, history.filters.mode, today(memory.account)
    drafts = _running(account) if is_first_page else []
    lines = [
        (line, ReflectionReport.url_of("reports", account, line.period.report_id(mode)), line.period.last >= day)
        for line in lines_of(history, [*drafts, *rows])
    ]
    return {section: lines}


class ListPage(Page):
    name = "learned_list"
    tab = "learned"

    def controls(self) -> dict[str, Any]:
        section = self.kwargs["section"]
        return {"section": "Limit changes" if section == "adjustments" else section.capitalize()}

    def content(self) -> dict[str, Any]:
        section, mode = self.kwargs["section"], self.mode()
        page = Paginator(lists_of(self.account, mode)[section], PAGE_SIZE).get_page(self.request.GET.get("page"))
        listed = shown(section, page, Memory.of(self.account, mode=mode), is_first_page=page.number == 1)
        return listed | {"page": page, "part": f"pages/learned/{section}.html"}


class PatternPage(Page):
    name = "pattern"
    tab = "learned"

    def content(self) -> dict[str, Any]:
        query = self.request.GET
        filters, seen = Filters.parse(query.dict()), query.get("seen", "")
        index = min(int(seen), self.account.last_index) if seen.isdecimal() and len(seen) < 19 else None
        memory = Memory.of(
            self.account, index, mode=filters.mode, run=filters.run, end=filters.end, as_of=filters.as_of
        )
        done = search(memory.history)
        findings: list[Pattern | Behaviour] = [*done.patterns, *behaviours(memory.history)]
        pattern = next((one for one in findings if one.id == self.kwargs["pattern_id"]), None)
        if pattern is None:
            raise Http404
        page = Paginator(pattern.evidence.index.tolist()[::-1], PAGE_SIZE).get_page(query.get("page"))
        keys = trade_ids(self.account, list(page))
        trades: QuerySet[Trade] = memory.selection.trades().filter(key__in=keys).select_related("account")
        parts = []
        if isinstance(pattern, Pattern):
            named = {"In all": pattern.sides, "Until it was established": pattern.at_discovery, "Since": pattern.since}
            parts = [(name, sides) for name, sides in named.items() if sides]
        return {
            "pattern": pattern,
            "recommendation": recommendation_for(pattern, edges(memory.history)),
            "search": done,
            "parts": parts,
            "plot": _sides_plot(parts),
            "filters": filters,
            "page": page,
            "trades": sorted(trades, key=lambda trade: keys.index(trade.key)),
        }


def _sides_plot(parts: list[tuple[str, Sides]]) -> Plot | None:
    rows = []
    for name, sides in parts:
        if sides.own.trades:
            row = rate_row(
                name, "#evidence", counted(sides.own.trades, "trade"), sides.own.win_rate.value or 0, sides.own.wilson
            )
            rows.append(row.against(sides.rest.win_rate.value))
    caption = (
        "The dot is how often these trades won, and the bar is its 95% interval. The tick is how often the rest won."
    )
    return Plot(rows, caption) if rows else None
