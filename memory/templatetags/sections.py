"""The links between the pages of a tab."""

from typing import Any
from urllib.parse import urlencode

from django import template
from django.urls import reverse

from memory.selection.filters import Filters

register = template.Library()

# Each page is the name of its address, followed by that address's argument if it has one.
_SECTIONS = {
    "What it learned": {
        "learned": "Overview",
        "learned-strategies": "Strategies",
        "learned-patterns": "Patterns",
        "learned-methodologies": "Methodologies",
        "learned-calibration": "Calibration",
        "learned-behaviour": "Behaviour",
        "compare": "Compare",
        "learned-list reports": "Reports",
        "learned-list adjustments": "Limit changes",
        "learned-list cases": "Cases",
        "recall": "Recall",
    },
    "Performance": {"performance": "Results", "performance-risk": "Drawdowns, R and excursions"},
    "Audit": {
        "audit": "Overview",
        "audit-integrity": "Integrity",
        "audit-exposure": "Exposure",
        "audit-scorecard": "Scorecard",
        "audit-reconciliation": "Reconciliation",
        "audit-lists": "Lists",
        "audit-exports": "Exports",
        "risk-report": "Report for a period",
        "overview": "All accounts",
    },
    "Your notes": {
        "notes": "Overview",
        "notes-limits": "Limits",
        "notes-breaches": "Refusals and breaches",
        "notes-facts": "Notes",
        "notes-plans": "Plans",
    },
}
_FILTERS = {"What it learned": {*Filters.model_fields}, "Performance": {*Filters.model_fields, "unit", "month"}}


@register.inclusion_tag("pages/parts/sections.html", takes_context=True)
def sections_of(context: template.RequestContext, tab: str, current: str = "", *, swap: bool = False) -> dict[str, Any]:
    """`current` names the page if its address does not. With `swap`, htmx puts the links in place of the old ones."""
    here, query = reverse(current) if current else context["request"].path, _carried(context, tab)
    links = []
    for page, title in _SECTIONS[tab].items():
        name, *arguments = page.split()
        path = reverse(name, args=arguments)
        # All accounts is always today's, so a view of the past does not lead to it.
        if name != "overview" or not context["past"]:
            links.append((title, f"{path}?{query}", path == here))
    return {"tab": tab, "links": links, "swap": swap}


def _carried(context: template.RequestContext, tab: str) -> str:
    """Each link keeps the account, the mode and the moment, and on a tab with a filter bar the other filters too."""
    if tab in _FILTERS:
        asked = {name: value for name, value in context["request"].GET.items() if name in _FILTERS[tab] and value}
        return urlencode(asked | {"account": context["account"].name})
    mode = context.get("mode")
    return f"{context['here']}&{urlencode({'mode': mode})}" if mode else str(context["here"])
