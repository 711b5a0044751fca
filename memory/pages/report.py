"""One report: a written version, or a draft of what it would say now."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404

from memory.amounts import counted
from memory.errors import Invalid
from memory.learning.reflection.drafting import TO_MEND, Draft
from memory.learning.reflection.links import DRAFT, Links
from memory.learning.reflection.periods import Period, mode_of_report
from memory.learning.reflection.reports import Reflected, period_of, read_report, standing_of, today, versions_of
from memory.pages.base import Page
from memory.pages.reflection import PAGE_SIZE


class ReportPage(Page):
    name = "report"
    tab = "learned"

    def content(self) -> dict[str, Any]:
        versions = [row.version for row in versions_of(self.account, self.kwargs["report_id"])]
        report = self._report(versions)
        links = Links(self.account, report)
        return self._trades_to_mend(report) | {
            "report": report,
            "content": report.content,
            "tab_mode": report.content.mode,
            "versions": versions,
            "standing": standing_of(self.account, report),
            "links": links,
            "figures_as_of": report.generated_at.isoformat() if report.entry else self.request.GET.get("as_of"),
            "patterns": [(pattern, links.pattern(pattern)) for pattern in report.content.patterns],
        }

    def _report(self, versions: list[int]) -> Reflected:
        key, asked = self.kwargs["report_id"], self.request.GET.get("version")
        try:
            period, mode = Period.of_report(key), mode_of_report(key)
            if not versions:
                period_of(self.account, period.report_type, period.first)
        except (ValueError, Invalid):
            raise Http404 from None
        if asked is None:
            asked = str(versions[0]) if versions and period.last < today(self.account) else DRAFT
        if asked != DRAFT and asked not in map(str, versions):
            raise Http404
        report = read_report(self.account, period, mode, None if asked == DRAFT else int(asked))
        if report is None:
            raise Http404
        return report

    def _trades_to_mend(self, report: Reflected) -> dict[str, Any]:
        """The trades that one of its action items counts, as the report saw them."""
        if (fault := self.request.GET.get("fault")) is None:
            return {}
        if fault not in TO_MEND:
            raise Http404
        draft = Draft.of(self.account, report.period, report.content.mode, report.seen)
        page = Paginator(draft.trades_with(fault), PAGE_SIZE).get_page(self.request.GET.get("page"))
        count = page.paginator.count
        return {"page": page, "to_mend": TO_MEND[fault].format(counted(count, "trade"))}
