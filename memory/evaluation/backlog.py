"""What a pass of the runner leaves for the next, so that a server does not go through a long history each time."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from django.db.models import QuerySet

from memory.facts.head import Head
from memory.models import Account, Trade


@dataclass
class Backlog:
    """Trades go by their row's id, which holds until the trade changes or the account is rebuilt."""

    head: Head | None = None
    basis: Hashable = None  # all that could change what is due for any trade
    newest_prices: int = 0
    unsettled: set[int] = field(default_factory=set)
    short_of_prices: set[int] = field(default_factory=set)

    def take(
        self, account: Account, trades: QuerySet[Trade], basis: Hashable, now: Head, newest_prices: int
    ) -> list[int]:
        """Those to look at: the changed and the unsettled, or all of them. Set `head` once that is done."""
        then, self.head = self.head, None
        if then is None or basis != self.basis or not now.follows(then, account):
            self.short_of_prices.clear()
            ids = list(trades.order_by("at", "key").values_list("pk", flat=True))
        else:
            if newest_prices != self.newest_prices:
                self.unsettled |= self.short_of_prices
                self.short_of_prices.clear()
            changed = Trade.objects.filter(account=account, valid_from__gt=then.index).values_list("pk", flat=True)
            ids = sorted(self.unsettled.union(changed))
        self.basis, self.newest_prices, self.unsettled = basis, newest_prices, set()
        return ids
