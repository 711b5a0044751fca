"""Where a person writes their own words on a day or a week."""

from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet

from memory.admin.base import checked, site
from memory.admin.journal.parts import JournalPage, WordsField
from memory.learning.period_notes import OwnWords, period_named, write_period_note
from memory.learning.reflection.periods import Period
from memory.learning.reflection.reports import today
from memory.models import PeriodNote
from memory.words import ReportType

MOST_LISTED = 10


class OwnWordsForm(forms.Form):
    words = WordsField(rows=10, label="Your words", help_text="Each save is a new version, and earlier ones are kept.")
    replaces = forms.IntegerField(required=False)

    def clean(self) -> None:
        self.note = checked(self, OwnWords, self.cleaned_data)


@site.add_page
class DayNotePage(JournalPage[OwnWordsForm]):
    name = "day_note"
    title = "Write about a day or a week"
    about = "Keep your own words beside its trades and its report."

    def make_form(self, data: Any) -> OwnWordsForm:
        latest = self._versions().first()
        return OwnWordsForm(data, initial={"words": latest.words if latest else ""})

    def content(self) -> dict[str, Any]:
        others = PeriodNote.objects.current().filter(account=self.account).exclude(words="")
        return {
            "form": self.form,
            "period": self.period,
            "versions": list(self._versions()),
            "others": others.exclude(key=self.period.name).order_by("-last_day", "first_day")[:MOST_LISTED],
        }

    def act(self) -> str | None:
        if not (self.form.is_valid() and self.form.note):
            return None
        is_new = write_period_note(**self.by, period=self.period, note=self.form.note)
        return f"Saved your words on this {self.period.unit}." if is_new else "Nothing new was left to save."

    def afterwards(self) -> str:
        return self.address("activity", start=self.period.first.isoformat(), end=self.period.last.isoformat())

    @cached_property
    def period(self) -> Period:
        if week := self.sent("week"):
            return period_named(ReportType.WEEKLY, week)
        report_type = ReportType.WEEKLY if self.sent("span") == "week" else ReportType.DAILY
        return period_named(report_type, self.sent("day") or today(self.account).isoformat())

    def _versions(self) -> QuerySet[PeriodNote]:
        return PeriodNote.objects.filter(account=self.account, key=self.period.name).order_by("-version")
