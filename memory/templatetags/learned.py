"""The links between the pages of What it learned."""

from urllib.parse import urlencode

from django import template
from django.urls import reverse

from memory.selection.filters import Filters

register = template.Library()

_SECTIONS = {
    "Overview": "",
    "Strategies": "strategies/",
    "Patterns": "patterns/",
    "Methodologies": "methodologies/",
    "Calibration": "calibration/",
    "Behaviour": "behaviour/",
    "Compare": "compare/",
    "Reports": "reports/",
    "Limit changes": "adjustments/",
    "Cases": "cases/",
    "Recall": "recall/",
}


@register.simple_tag(takes_context=True)
def learned_sections(context: template.RequestContext) -> list[tuple[str, str, bool]]:
    """Each link keeps the filters, so that they survive a visit to any of the pages."""
    request = context["request"]
    asked = {name: value for name, value in request.GET.items() if name in Filters.model_fields and value}
    query = urlencode(asked | {"account": context["account"].name})
    paths = {title: reverse("learned") + path for title, path in _SECTIONS.items()}
    return [(title, f"{path}?{query}", path == request.path) for title, path in paths.items()]
