"""Sums over an account's current rows, such as its equity, and what one row adds to them."""

import operator
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any

from audit.tables import Table, Where
from memory.amounts import ZERO
from memory.models import Projection
from memory.models.exact import exact_sum, stored_amount

Row = dict[str, Any]
Lookups = tuple[tuple[str, Any], ...]

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "": operator.eq,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
    "in": lambda value, options: value in options,
    "isnull": lambda value, wanted: not wanted,  # of a value that is there
    "contains": operator.contains,
}
_ONE = Decimal(1)


class Filter:
    """The ORM's look-ups, for rows in memory."""

    def __init__(self, lookups: dict[str, Any]) -> None:
        self.lookups = lookups
        self._tests = []
        for lookup, wanted in lookups.items():
            name, _, comparison = lookup.partition("__")
            takes_null = wanted is None or (comparison == "isnull" and wanted)
            self._tests.append((name, COMPARISONS[comparison], wanted, takes_null))

    @property
    def fields(self) -> set[str]:
        return {name for name, *_ in self._tests}

    def passes(self, row: Row) -> bool:
        for name, compare, wanted, takes_null in self._tests:
            is_met = takes_null if row[name] is None else compare(row[name], wanted)
            if not is_met:
                return False
        return True


class Total(Filter):
    """The sum of a field, or with none a count. `total_of` gives one object for one question."""

    def __init__(self, model: type[Projection], field: str | None, lookups: Lookups) -> None:
        super().__init__(dict(lookups))
        self.model, self.field = model, field

    def stored(self, table: Table[Any], where: Where) -> Decimal:
        aggregate = f'{exact_sum(table.connection)}("{self.field}")' if self.field else "COUNT(*)"
        return stored_amount(table.fetch(aggregate, where)[0][0] or 0)

    def share(self, row: Row) -> Decimal:
        amount = row[self.field] if self.field else _ONE
        return amount if amount and self.passes(row) else ZERO


total_of = lru_cache(maxsize=2000)(Total)
