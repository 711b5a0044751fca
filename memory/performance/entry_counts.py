"""How many entries of each kind a log holds. The counts are kept, and topped up by ledger index."""

from collections import Counter

from django.db.models import Count

from memory.facts.head import Head
from memory.models import Account

MOST_BEHIND = 20_000  # entries, past which it is quicker to count afresh

_kept: dict[int, tuple[Head, Counter[str]]] = {}


def entries_by_kind(account: Account, index: int) -> dict[str, int]:
    """Up to and including `index`."""
    head, entries = Head.of(account), account.log.entries.order_by().values_list("kind")
    then, counts = _kept.get(account.pk, (None, Counter()))
    if then and 0 <= index - then.index <= MOST_BEHIND and head.follows(then, account):
        counts = counts + Counter(kind for (kind,) in entries.filter(index__range=(then.index + 1, index)))
    else:
        counts = Counter(dict(entries.filter(index__lte=index).annotate(n=Count("*"))))
    if index == head.index:
        _kept[account.pk] = head, counts
    return dict(sorted(counts.items()))
