"""The pages that a report leads to. They follow from its stored words, so every release's reports have them."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from memory.learning.lessons import REVIEW_THE_EDGE
from memory.learning.patterns.observations import segment_name
from memory.learning.reflection import drafting
from memory.learning.reflection.facts import ReportedPattern
from memory.learning.reflection.reports import Reflected
from memory.models import Account
from memory.models.base import past

DRAFT = "draft"  # in place of a version's number


class Action(NamedTuple):
    text: str
    url: str | None


@dataclass(frozen=True)
class Links:
    account: Account
    report: Reflected

    @property
    def trades(self) -> str:
        """A day in a filter is the account's, so a report from another zone gives its exact bounds."""
        report, content = self.report, self.report.content
        bounds = {"start": report.period.first.isoformat(), "end": report.period.last.isoformat()}
        if report.timezone != self.account.settings.timezone:
            bounds = {"start": content.period_start.isoformat(), "end": content.period_end.isoformat()}
        then = {"as_of": report.generated_at.isoformat()} if report.entry else {}
        return self._page("activity", status="closed", **bounds, **then)

    def pattern(self, pattern: ReportedPattern) -> str:
        end = self.report.content.period_end.isoformat()
        return self._page("pattern", pattern.pattern_id, end=end, seen=self.report.seen)

    @property
    def actions(self) -> list[Action]:
        return [Action(text, self._asked_for(text)) for text in self.report.content.action_items]

    def _asked_for(self, text: str) -> str | None:
        report, in_settings = self.report, f"?account__id__exact={self.account.pk}"
        for pattern in report.content.patterns:
            if text == (
                pattern.recommendation
                if "behaviour" in pattern.segment
                else f"{segment_name(pattern.segment)}: {pattern.recommendation}"
            ):
                return self.pattern(pattern)
        if text.endswith(REVIEW_THE_EDGE):
            return self._page("learned", end=report.period.last.isoformat())
        for fault, wording in drafting.TO_MEND.items():
            if _says(wording, text):
                about = {"version": report.version or DRAFT, "fault": fault}
                return self._page("report", self.account.name, report.report_id, **about) + "#trades"
        if _says(drafting.APPROVE, text):
            return reverse("admin:memory_adjustment_changelist") + in_settings
        if _says(drafting.SET_A_LIMIT, text):
            return reverse("admin:memory_limitset_changelist") + in_settings
        if _says(drafting.ESTABLISH_ORIGIN, text):
            return self._page("audit", section="quarantine")
        return None

    def _page(self, name: str, *path: str, **query: Any) -> str:
        here = {"account": self.account.name, "mode": self.report.content.mode}
        if view := past.get():
            here["as_of"] = view.asked
        return f"{reverse(name, args=path)}?{urlencode(here | query)}"


def _says(wording: str, text: str) -> bool:
    return re.fullmatch(".+".join(map(re.escape, wording.split("{}"))), text) is not None
