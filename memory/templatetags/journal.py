"""How pages show what a person wrote."""

import re
from datetime import date
from typing import Any

from django import template
from django.utils.html import Urlizer
from django.utils.safestring import SafeString, mark_safe

from memory.learning.period_notes import notes_within
from memory.learning.reflection.periods import Period
from memory.models import PeriodNote
from memory.recording.by_hand import can_be_closed_by_hand
from memory.words import ReportType

register = template.Library()

register.filter("can_be_closed_by_hand", can_be_closed_by_hand)


class _WebLinks(Urlizer):
    """Links only what starts with http:// or https://, since a symbol such as BRK.NET is no address."""

    simple_url_2_re = re.compile(r"(?!)")
    url_template = '<a href="{href}" rel="nofollow noopener noreferrer">{url}</a>'

    @staticmethod
    def is_email_simple(value: str) -> bool:
        return False

    def trim_punctuation(self, word: str) -> tuple[str, str, str]:
        # Django's own loses the full stop of "(https://example.com).".
        lead, middle, _ = super().trim_punctuation(word)
        return lead, middle, word[len(lead) + len(middle) :]


@register.filter
def linked(text: str) -> SafeString:
    """Return a text escaped, with its web addresses as links."""
    return mark_safe(_WebLinks()(text, autoescape=True))  # noqa: S308


@register.filter
def period_of(note: PeriodNote) -> Period:
    return Period(note.report_type, note.first_day, note.last_day)


@register.simple_tag
def period_between(start: object, end: object) -> Period | None:
    """Return the day, or else the week, in which both dates of a filter lie."""
    if type(start) is not date or type(end) is not date:
        return None
    spans = (Period.around(kind, start) for kind in (ReportType.DAILY, ReportType.WEEKLY))
    return next((period for period in spans if start <= end <= period.last), None)


@register.inclusion_tag("pages/parts/own_words.html", takes_context=True)
def own_words(context: template.RequestContext, period: Period | None) -> dict[str, Any]:
    """Show the notes on a period and inside it, with a link to write its own."""
    if period is None:
        return {}
    notes = list(notes_within(context["account"], period))
    return {
        "account": context["account"],
        "period": period,
        "notes": notes,
        "lacks_its_own": period.report_type != ReportType.MONTHLY and all(note.key != period.name for note in notes),
        "may_write": context["user"].may_edit and not context["past"],
        "back": context.request.get_full_path(),
    }
