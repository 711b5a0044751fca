"""What the lists of Memory settings need beyond Django's own tags."""

from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import capfirst

register = template.Library()


@register.filter
def labelled(cells: list[SafeString], headers: list[dict[str, Any]]) -> list[SafeString]:
    """Give each of a row's cells its heading, which a narrow screen shows above the value."""
    named = []
    for cell, header in zip(cells, headers, strict=True):
        if "action-checkbox" in header["class_attrib"]:
            named.append(cell)
        else:
            label = format_html(' data-label="{}" ', capfirst(header["text"]))
            named.append(mark_safe(cell.replace(" ", label, 1)))  # noqa: S308  Django has escaped the cell
    return named
