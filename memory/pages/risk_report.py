"""One account over one period, on a page that is made to be printed."""

from decimal import Decimal
from typing import Any, NamedTuple

from audit import clock
from memory.operations.agreement import agreements_of
from memory.pages.audit_lists import HEADINGS
from memory.pages.base import Page
from memory.pages.evidence import integrity_of
from memory.pages.exposure import exposure
from memory.pages.findings import findings
from memory.pages.performance import tables
from memory.pages.performance.receipts import Receipts
from memory.pages.performance.results import Results
from memory.pages.periods import usual_periods
from memory.pages.report_lists import lists_of
from memory.performance.figures import Figures
from memory.performance.reconciliation import Books
from memory.performance.summary import Summary
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection
from memory.words import Domain, Status


class Part(NamedTuple):
    name: str
    url: str
    net: dict[str, Decimal]
    trades: int | None = None


class RiskReportPage(Page):
    name = "risk_report"
    tab = "audit"

    def content(self) -> dict[str, Any]:
        asked = {name: self.request.GET.get(name) for name in ("start", "end", "mode", "as_of")}
        selection = Selection.pinned_now(self.account, Filters.parse(asked | {"domain": ALL}))
        # Only the result is in one currency. Every list covers them all.
        one_currency = Filters.parse(asked | {"domain": ALL, "currency": self.request.GET.get("currency")})
        whole, summary = Summary(selection), Summary(Selection.of(self.account, one_currency, selection.index))
        books = Books(self.account, self.account.last_index, selection.filters.mode)
        every = Receipts({"account": self.account.name, "domain": ALL, **asked})
        shown = every.having(currency=one_currency.currency)
        results = Results(summary, summary.currency, shown)
        agents = results.by_label("agent")
        by_agent = tables.breakdown("agent", "agent", agents, results.unit, results.of_closed, is_whole=True)
        agreements = agreements_of(self.account)
        found = [one for one in findings(books, agreements) if one.count]
        return {
            "agreements": agreements,
            "filters": selection.filters,
            "mode": books.mode,
            "made_at": clock.now(),
            "periods": usual_periods(),
            "summary": summary,
            "results": results,
            "whole": whole.figures,
            "every": results.any_currency.url(),
            "statuses": [
                (status, count, shown.url(status=status))
                for status in (Status.CLOSED, Status.OPEN, Status.DECIDED)
                if (count := summary.figures.count(status=status)) or status != Status.DECIDED
            ],
            "parts": _parts(whole.figures, every),
            "marked": _marked(whole, every),
            "agents": by_agent if agents else None,
            "integrity": integrity_of(self.account),
            "exposure": exposure(books),
            "findings": [(one.name, HEADINGS[one.name][0], one.count) for one in found],
            "lists": lists_of(books, selection),
            "lists_restated": True,
        }


def _parts(figures: Figures, every: Receipts) -> list[Part]:
    """These add up to Net."""
    parts = []
    for domain, name in Domain.choices:
        closed = figures.only(domain=domain, status=Status.CLOSED)
        parts.append(Part(name, every.url(domain=domain, status=Status.CLOSED), closed.net, closed.trades))
    if figures.open_net:
        still_open = every.url(status=Status.OPEN, start=None, end=None)
        parts.append(Part("Realised in this period by open positions", still_open, figures.open_net))
    if figures.loose_funding:
        parts.append(Part("Funding in no position", "#funding", figures.loose_funding))
    return parts


def _marked(whole: Summary, every: Receipts) -> list[Part]:
    breached, attested, voided = whole.figures.only(breached=True), whole.attested, whole.voided
    return [
        Part("Over a limit at any time", every.url(breached="yes"), breached.net, breached.trades),
        Part("Attested as manual", every.url(attested="yes"), attested.net, attested.trades),
        Part(
            "Voided in whole or in part, at their net before that", every.url(voided="yes"), voided.net, voided.trades
        ),
    ]
