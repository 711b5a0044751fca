"""What waits for a person in some accounts: halts in force, and breaches that nobody has signed off."""

from collections import defaultdict
from typing import Any

from django.db.models import Count

from memory.models import Account, Halt
from memory.risk.halts import standing_in
from memory.risk.sign_offs import open_breaches, with_trades

LATEST_BREACHES = 3


def open_items(accounts: list[Account], mode: str) -> dict[str, Any]:
    """It takes the same few queries for any number of accounts."""
    waiting = open_breaches(accounts, mode)
    counts = dict(waiting.order_by().values_list("account").annotate(Count("key")))
    return {
        "halts": _halts(accounts),
        "mode": mode,
        "count": sum(counts.values()),
        "counts": [(account, counts[account.pk]) for account in accounts if account.pk in counts],
        "latest": with_trades(waiting[:LATEST_BREACHES]) if counts else [],
    }


def _halts(accounts: list[Account]) -> list[list[Halt]]:
    """A desk's halt is a fact in each of its accounts, and one item."""
    items: dict[str | int, list[Halt]] = defaultdict(list)
    for halt in standing_in(accounts):
        items[halt.desk or halt.pk].append(halt)
    return list(items.values())
