"""The address of exactly the trades behind a figure."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self
from urllib.parse import quote_plus

from django.http import QueryDict
from django.urls import reverse

from memory.models import Account
from memory.performance.equity import Curve
from memory.selection.filters import Filters


@dataclass(frozen=True)
class Receipts:
    filters: dict[str, object]

    @classmethod
    def of(cls, query: QueryDict, account: Account) -> Self:
        """Start from the filters in a page's address."""
        asked = {name: value for name, value in query.items() if name in Filters.model_fields}
        return cls({"account": account.name, **asked})

    def __hash__(self) -> int:
        return hash(tuple(self.filters.items()))

    def having(self, **filters: object) -> Self:
        return replace(self, filters=self.filters | filters)

    def url(self, **filters: object) -> str:
        return f"{_activity_path()}?{'&'.join(filter(None, (self._pairs | _encoded(filters)).values()))}"

    @cached_property
    def _pairs(self) -> dict[str, str]:
        """Hundreds of addresses share these."""
        return _encoded(self.filters)

    def behind(self, curve: Curve, first: int, last: int) -> str:
        """Return the address of a stretch of a curve. Money that is in no closed trade can only be picked by time."""
        if curve.is_closed[first : last + 1].all():
            return self.url(from_trade=curve.trade_id(first), to_trade=curve.trade_id(last))
        start, end = (curve.time(edge).isoformat() for edge in (first, last))
        return self.in_any_status.url(start=start, end=end)

    @property
    def in_any_status(self) -> Self:
        return self.having(status=None, priced=None)


def _encoded(filters: dict[str, object]) -> dict[str, str]:
    """Return each filter as a query spells it. One with no value is left empty."""
    return {name: "" if value in (None, "") else f"{name}={quote_plus(str(value))}" for name, value in filters.items()}


@cache
def _activity_path() -> str:
    """A page has hundreds of receipts, and `reverse` would take as long as the rest of each."""
    return reverse("activity")
