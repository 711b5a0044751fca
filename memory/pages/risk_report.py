"""One account over one period, on a page that is made to be printed."""

from typing import Any

from django.db.models import QuerySet

from audit import clock
from memory.models import Breach, Halt
from memory.operations.agreement import agreements_of
from memory.pages.audit import HEADINGS, loosened_limits
from memory.pages.base import Page
from memory.pages.evidence import integrity_of
from memory.pages.exposure import exposure
from memory.pages.findings import findings
from memory.pages.performance import tables
from memory.pages.performance.receipts import Receipts
from memory.pages.performance.results import Results
from memory.pages.periods import usual_periods
from memory.performance.reconciliation import Books
from memory.performance.summary import Summary
from memory.risk.sign_offs import with_trades
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection
from memory.words import Domain

MOST_ROWS = 200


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
        results = Results(summary, summary.currency, every.having(currency=one_currency.currency))
        agents, period = results.by_label("agent"), selection.period
        quarantined = selection.trades().filter(domain=Domain.QUARANTINE).order_by("at", "key")
        verdicts = books.of_mode(Breach).filter(voided=False, **period).order_by("at", "index", "key")

        def listed(title: str, table: str, rows: QuerySet[Any], url: str) -> dict[str, Any]:
            some = list(rows[:MOST_ROWS])
            shown = with_trades(some) if rows.model is Breach else some
            return {"title": title, "table": table, "rows": shown, "count": rows.count(), "url": url}

        start, end = period.get("at__gte"), period.get("at__lte")
        loosened = [
            edit
            for edit in loosened_limits(self.account)
            if (not start or edit[0].changed_at >= start) and (not end or edit[0].changed_at <= end)
        ]
        halts = [
            halt
            for halt in books.every(Halt).order_by("halted_at", "key")
            if (not end or halt.halted_at <= end) and not (start and halt.resumed_at and halt.resumed_at < start)
        ]
        breaches = verdicts.filter(refused=False)
        unsigned = {"unsigned": breaches.filter(signed_at=None).count()}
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
            "by_currency": whole.figures.net,
            "every": results.any_currency.url(),
            "parts": [
                *((name, whole.figures.only(domain=one), every.url(domain=one)) for one, name in Domain.choices),
                ("Of these, over a limit", whole.figures.only(breached=True), every.url(breached="yes")),
                ("Of these, attested as manual", whole.attested, every.url(attested="yes")),
                ("Voided, and not counted", whole.voided, every.url(voided="yes")),
            ],
            "agents": tables.breakdown("agent", "agent", agents, results.unit, results.of_closed) if agents else None,
            "integrity": integrity_of(self.account),
            "exposure": exposure(books),
            "findings": [(one.name, HEADINGS[one.name][0], one.count) for one in found],
            "lists": [
                listed("Breaches", "verdicts", breaches, every.url(breached="yes")) | unsigned,
                listed("Refusals", "verdicts", verdicts.filter(refused=True), every.url(status="refused")),
                {"title": "Halts", "table": "halts", "rows": halts, "count": len(halts)},
                {"title": "Loosened limits", "table": "loosened", "rows": loosened, "count": len(loosened)},
                listed("Quarantine", "trades", quarantined.prefetch_related("account"), every.url(domain="quarantine")),
            ],
        }
