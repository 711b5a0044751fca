"""The decision events that a search finds, which are listed under its trades."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from memory.models import DecisionEvent
from memory.pages.steps import steps_at

PAGE_SIZE = 25


def found_events(request: HttpRequest, events: QuerySet[DecisionEvent]) -> dict[str, Any]:
    page = Paginator(events, PAGE_SIZE).get_page(request.GET.get("events"))
    summaries = {}
    for account in {event.account for event in page}:
        for step in steps_at(account, [event.index for event in page if event.account == account]):
            summaries[account, step.entry.index] = step.summary
    return {"event_page": page, "found_events": [(event, summaries[event.account, event.index]) for event in page]}
