"""The links between the pages of Audit, and between those of Your notes."""

from typing import Any
from urllib.parse import urlencode

from django import template
from django.urls import reverse

register = template.Library()

_SECTIONS = {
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


@register.inclusion_tag("pages/parts/sections.html", takes_context=True)
def sections_of(context: template.RequestContext, tab: str, current: str = "") -> dict[str, Any]:
    """Each link keeps the account, the mode and the moment. `current` names the page if its address does not."""
    request, query = context["request"], context["here"]
    if mode := context.get("mode"):
        query += "&" + urlencode({"mode": mode})
    current = current or request.resolver_match.url_name
    # All accounts is always today's, so a view of the past does not lead to it.
    pages = {name: title for name, title in _SECTIONS[tab].items() if name != "overview" or not context["past"]}
    links = [(title, f"{reverse(name)}?{query}", name == current) for name, title in pages.items()]
    return {"tab": tab, "links": links}
