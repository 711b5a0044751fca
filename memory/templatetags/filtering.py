"""Links that change a page's filters."""

from django import template

register = template.Library()


@register.simple_tag(takes_context=True)
def without_filter(context: template.RequestContext, name: str) -> str:
    query = context.request.GET.copy()
    query["account"] = context["account"].name
    for dropped in (name, "page"):
        query.pop(dropped, None)
    return f"?{query.urlencode()}"
