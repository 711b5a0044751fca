"""What is open, by asset and side, for Audit and the risk report."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, Min

from memory.evaluation.prices.marks import MOST_VALUED, Marks, OpenTotal
from memory.models import Trade
from memory.models.exact import ExactSum
from memory.performance.reconciliation import Books
from memory.performance.totals import totals
from memory.words import Status

_GROUPING = ("symbol", "direction", "domain", "currency")


def exposure(books: Books) -> list[dict[str, Any]]:
    figures = totals(books.selection.having(status__in=(Status.OPEN,)), _GROUPING[:-1])
    held = Trade.objects.current().filter(account=books.account, mode=books.mode, status=Status.OPEN)
    sums = {"trades": Count("*"), "size": ExactSum("quantity"), "since": Min("opened_at")}
    grouped = held.order_by(*_GROUPING).values(*_GROUPING)
    groups = [dict(group) for group in grouped.annotate(**sums, without_stop=Count("*") - Count("stop"))]

    marks, members = Marks(books.account), defaultdict(list)
    is_too_many = sum(group["trades"] for group in groups) > MOST_VALUED
    for trade in held.none() if is_too_many else held:
        members[tuple(getattr(trade, name) for name in _GROUPING)].append(trade)
    for group in groups:
        labels = {name: group[name] for name in _GROUPING}
        group["net"] = figures.only(**labels).net.get(group["currency"])
        if is_too_many:
            group["open"] = OpenTotal.too_many(group["trades"])
        else:
            group["open"] = marks.total(members[tuple(labels.values())])
    return groups


def in_brief(groups: list[dict[str, Any]]) -> dict[str, int]:
    """Count over all the groups, for a page that lists only some."""
    return {
        "groups": len(groups),
        "trades": sum(group["trades"] for group in groups),
        "without_stop": sum(group["without_stop"] for group in groups),
        "unvalued": sum(group["open"].unvalued for group in groups),
    }
