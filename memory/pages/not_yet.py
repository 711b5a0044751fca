"""For a view of the past that lacks what its address names: whether the account has it today, and since when."""

from typing import Any

from django.http import QueryDict

from audit import ledger
from memory.learning.patterns.behaviour import behaviours
from memory.learning.patterns.search import search
from memory.learning.scope import Memory
from memory.models import Account, DecisionEvent, ReflectionReport, Trade
from memory.selection.filters import Filters
from memory.selection.past import in_the_present

# By a part of the address, what it may name. A trade's page also finds an event.
_RECORDED: dict[str, dict[str, Any]] = {
    "trade_id": {"trade": Trade, "event": DecisionEvent},
    "event_id": {"event": DecisionEvent},
    "report_id": {"report": ReflectionReport},
}


def later_record(account: Account, then: int, named: dict[str, str], query: QueryDict) -> dict[str, Any] | None:
    """Return what pages/not_yet.html needs, or None. Pass only an account that the person may see."""
    with in_the_present():
        if "pattern_id" in named:
            return {"what": "pattern"} if _is_found(account, named["pattern_id"], query) else None
        for part in named.keys() & _RECORDED:
            for what, model in _RECORDED[part].items():
                versions = model.objects.filter(account=account, key=named[part], valid_from__gt=then)
                for row in versions.order_by("valid_from").iterator():
                    if what != "report" or query.get("version") in (None, str(row.version)):
                        return {"what": what, "entry": ledger.read(account.log_id, [row.valid_from])[0]}
    return None


def _is_found(account: Account, pattern_id: str, query: QueryDict) -> bool:
    """A pattern is worked out and not recorded, so it has no time."""
    filters = Filters.parse(query.dict())
    history = Memory.of(account, mode=filters.mode, run=filters.run, end=filters.end).history
    return pattern_id in {one.id for one in search(history).patterns} | {one.id for one in behaviours(history)}
