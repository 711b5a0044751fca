"""The address of exactly the trades behind a figure."""

from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import urlencode

from django.urls import reverse

from memory.performance.columns import Closed


@dataclass(frozen=True)
class Receipts:
    filters: dict[str, object]

    def having(self, **filters: object) -> Self:
        return replace(self, filters=self.filters | filters)

    def url(self, **filters: object) -> str:
        asked = {name: value for name, value in (self.filters | filters).items() if value not in (None, "")}
        return f"{reverse('activity')}?{urlencode(asked)}"

    def between(self, trades: Closed, first: int, last: int) -> str:
        keys = trades.columns.arrays["key"]
        return self.url(from_trade=keys[trades.rows[first]], to_trade=keys[trades.rows[last]])
