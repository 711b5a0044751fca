"""What waits for a person in some accounts: halts in force, and breaches that nobody has signed off."""

from typing import Any

from django.db.models import Count

from memory.models import Account
from memory.risk.halts import standing_in
from memory.risk.sign_offs import open_breaches, with_trades

GLIMPSE = 5


def open_items(accounts: list[Account], mode: str) -> dict[str, Any]:
    """It takes the same few queries for any number of accounts."""
    waiting = open_breaches(accounts, mode)
    counts = dict(waiting.order_by().values_list("account").annotate(Count("key")))
    return {
        "halts": standing_in(accounts),
        "mode": mode,
        "count": sum(counts.values()),
        "counts": [(account, counts[account.pk]) for account in accounts if account.pk in counts],
        "latest": with_trades(waiting[:GLIMPSE]) if counts else [],
    }
