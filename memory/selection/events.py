"""Finding decision events by words."""

from django.db.models import QuerySet

from memory.models import DecisionEvent
from memory.selection.filters import ListFilters, listed_under, period_of
from memory.selection.trades import Selection, searched

_SEARCHED = ("key", "symbol", "strategy", "agent", "model_version", "words")


def searched_events(events: QuerySet[DecisionEvent], text: str) -> QuerySet[DecisionEvent]:
    """Newest first."""
    return searched(events, text, _SEARCHED).order_by("-at", "-index", "account_id").prefetch_related("account")


def events_beside(selection: Selection) -> QuerySet[DecisionEvent]:
    """Return the events that a list's search finds, under those of its filters that an event can answer."""
    filters, account = selection.filters, selection.account
    if not (isinstance(filters, ListFilters) and filters.q):
        return DecisionEvent.objects.none()
    wanted = {
        "mode": filters.mode,
        "agent": filters.agent,
        "model_version": filters.model_version,
        "direction": filters.direction,
        "strategy__iexact": filters.strategy,
        **period_of(filters.start, filters.end, selection.settings),
    }
    events = DecisionEvent.objects.as_of(selection.index).filter(account=account)
    events = events.filter(**{name: value for name, value in wanted.items() if value})
    if filters.symbol:
        events = events.filter(symbol__in={filters.symbol, *listed_under(account, filters.symbol)})
    return searched_events(events, filters.q)
