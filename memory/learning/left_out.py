"""What a recall at a past moment leaves out because it came later, in sentences."""

from django.template.defaultfilters import pluralize

from memory.learning.recall import Recollection
from memory.models import Adjustment, LimitSet, Methodology, Note, Plan, Projection, RoleCase
from memory.performance.totals import totals

_PLURALS = {"methodology": "methodologies", "set of limits": "sets of limits"}


def left_out(found: Recollection) -> list[str]:
    """It counts and never quotes, since a backtest must not learn from it."""
    memory, query = found.memory, found.query
    if not query.at:
        return []
    closed = totals(memory.selection.without("at")).closed - totals(memory.selection).closed
    said = [f"Left out: {closed} trade{pluralize(closed)} that closed later."] if closed else []
    if found.guidance_index == memory.index:
        return said

    def later(model: type[Projection], **only: str) -> int:
        rows = model.objects.as_of(memory.index).filter(account=memory.account, **only)
        return rows.filter(valid_from__gt=found.guidance_index).count()

    counts = {"note": later(Note), "methodology": later(Methodology)}
    if "prospective" in query.memory_types:
        counts["plan"] = later(Plan, mode=query.mode)
    if query.role:
        counts["role case"] = later(RoleCase, mode=query.mode)
        counts["set of limits"] = later(LimitSet)
        counts["adaptive limit"] = later(Adjustment, mode=query.mode)
    for name, count in counts.items():
        if count:
            named = name if count == 1 else _PLURALS.get(name, f"{name}s")
            said.append(f"Left out: what was written or changed later in {count} {named}.")
    return said
