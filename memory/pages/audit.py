"""Audit: what needs attention, and was anything changed or left out? It counts all three domains."""

from functools import cached_property
from typing import Any, ClassVar

from memory.errors import Invalid
from memory.models import DecisionEvent
from memory.models.base import past
from memory.operations.agreement import Agreement, agreements_of
from memory.pages.attention import Attention
from memory.pages.audit_lists import Section, sections_of, signals_section, unsigned_section
from memory.pages.base import Page
from memory.pages.evidence import integrity_of
from memory.pages.exposure import exposure, in_brief
from memory.pages.open_items import open_items
from memory.pages.scorecard import scorecard_section
from memory.performance.reconciliation import Books
from memory.performance.restatements.listing import Restatements
from memory.replay.integrity import Integrity

GLIMPSE = 5
PAGE_SIZE = 50
MOST_RULES = 6

# These lists hold the ordinary course of things. The first page counts all the others.
_ROUTINE = ("events", "cash", "imports", "snapshots", "prices", "connected", "comparisons", "synced", "synced_prices")


class AuditSection(Page):
    """What the tab and its sub-pages share."""

    name = "audit"
    section: ClassVar[str]  # its template in pages/audit/pages/
    title: ClassVar[str]
    question: ClassVar[str]
    has_modes: ClassVar[bool] = True

    def findings(self) -> dict[str, Any]:
        return {}

    def controls(self) -> dict[str, Any]:
        return {"title": self.title, "question": self.question}

    def content(self) -> dict[str, Any]:
        context = {"part": f"pages/audit/pages/{self.section}.html", "mode": self.mode(), "has_modes": self.has_modes}
        return context | {"other_modes": self._other_modes() if self.has_modes else []} | self.findings()

    def _other_modes(self) -> list[str]:
        of_events = self.books.every(DecisionEvent).values_list("mode", flat=True).distinct()
        return sorted({*self.books.all_ids.by("mode"), *of_events} - {self.books.mode})

    @cached_property
    def books(self) -> Books:
        return Books(self.account, self.account.last_index, self.mode())

    @cached_property
    def agreements(self) -> list[Agreement]:
        return agreements_of(self.account)


class AuditPage(AuditSection):
    """The first page, or with `section` one list in full."""

    section = "overview"
    title = "Audit"
    question = "What needs your attention, and whether anything was changed or left out."

    def findings(self) -> dict[str, Any]:
        sections = sections_of(self.books, self.agreements)
        if wanted := self.request.GET.get("section"):
            return self._one_list(wanted, sections)
        found = [one for one in sections if one.name not in _ROUTINE and one.size]
        doubts = [one for one in found if one.is_finding]
        items, integrity = open_items([self.account], self.books.mode), integrity_of(self.account)
        attention = Attention(
            fault=Integrity.of(self.account).fault,
            halts=len(items["halts"]),
            breaches=items["count"],
            doubts={one.name: one.size for one in doubts},
            stale=[one for one in self.agreements if one.is_stale],
            unbalanced=[one for one in self.books.reconciliations() if one.unexplained],
            stamp_error=integrity.get("stamp_error", "") if integrity.get("is_stamping") else "",
        )
        migrations = [step for one in found if one.name == "migrations" for step in one.show(one.rows)]
        held = exposure(self.books)
        return {
            "attention": attention,
            "items": items,
            "doubts": [(one, one.show(one.page(GLIMPSE))) for one in doubts],
            "lists": [one for one in found if not one.is_finding],
            "agreements": self.agreements,
            "integrity": integrity,
            "past_failures": integrity["failures"].exclude(cleared_at=None).count(),
            "hash_mismatches": sum(len(step.fact.hash_mismatches) for step in migrations),
            "exposure": held[:GLIMPSE],
            "held": in_brief(held),
            "scorecard": scorecard_section(self.account, self.books.mode, MOST_RULES),
        }

    def _one_list(self, wanted: str, sections: list[Section]) -> dict[str, Any]:
        query = self.request.GET
        if wanted == "signals":
            sections.append(signals_section(self.books, query.get("kind", ""), query.get("rule", "")))
        if wanted == "unsigned":
            sections.append(unsigned_section(self.books))
        if wanted == "restated" and (view := past.get()):
            sections.append(Section(wanted, wanted, Restatements(self.account, view)))
        chosen = next((section for section in sections if section.name == wanted), None)
        if chosen is None:
            raise Invalid(f"section must be one of {', '.join(section.name for section in sections)}.")
        page = chosen.page(PAGE_SIZE, query.get("page"))
        listed = {"section": chosen, "page": page, "count": page.paginator.count, "rows": chosen.show(page)}
        return listed | {"part": "pages/audit/section.html"}


class IntegrityPage(AuditSection):
    section = "integrity"
    title = "Integrity"
    question = "Whether the ledger was changed, and who outside this server could tell."
    has_modes = False

    def findings(self) -> dict[str, Any]:
        return {"integrity": integrity_of(self.account)}


class ExposurePage(AuditSection):
    section = "exposure"
    title = "Exposure"
    question = "What is open, by asset and side."

    def findings(self) -> dict[str, Any]:
        held = exposure(self.books)
        return {"exposure": held, "held": in_brief(held)}


class ScorecardPage(AuditSection):
    section = "scorecard"
    title = "Filter scorecard"
    question = "Whether each filter and limit saved you money or cost you some."

    def findings(self) -> dict[str, Any]:
        return {"scorecard": scorecard_section(self.account, self.books.mode)}


class ReconciliationPage(AuditSection):
    section = "reconciliation"
    title = "Reconciliation"
    question = "Where each thing that this account received has gone."

    def findings(self) -> dict[str, Any]:
        reconciliations = self.books.reconciliations()
        return {"reconciliations": reconciliations, "unbalanced": [one for one in reconciliations if one.unexplained]}


class ListsPage(AuditSection):
    section = "lists"
    title = "Lists"
    question = "All that was left out, refused, changed or brought in."

    def findings(self) -> dict[str, Any]:
        sections = sections_of(self.books, self.agreements)
        return {"lists": [one for one in sections if one.size], "empty": [one for one in sections if not one.size]}


class ExportsPage(AuditSection):
    section = "exports"
    title = "Exports"
    question = "The record, in files that you can hand to someone else."
    has_modes = False
