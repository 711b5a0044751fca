"""Sums that limits ask for at every decision, such as equity. They are topped up by ledger index."""

import operator
import threading
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from audit import ledger
from audit.proofs.entry import Receipt
from audit.tables import table_of
from memory.amounts import EXACT, ZERO
from memory.models import Account, Projection

MOST_KEPT = 2000
MOST_ENTRIES_BEHIND = 20_000

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "": operator.eq,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
    "in": lambda value, options: value in options,
}

# By question: the last entry that its answer includes, that entry's hash, and the answer. The oldest comes first.
_kept: dict[Any, tuple[int, str, Decimal]] = {}
_keeping = threading.Lock()


class RunningTotals:
    """For a writer that holds the log's lock, and has stored nothing since the entry at `last`."""

    def __init__(self, account: Account, last: int) -> None:
        self.account, self.last = account, last
        self._hashes: dict[int, str] = {}

    def total(
        self, model: type[Projection], field: str | None, lookups: dict[str, Any], afresh: Callable[[], Decimal]
    ) -> Decimal:
        question = (self.account.generation, model, field, *sorted(lookups.items()))
        index, leaf_hash, answer = _kept.get(question, (self.last, "", ZERO))
        if unread := {index, self.last} - self._hashes.keys():
            self._hashes |= ledger.leaf_hashes(self.account.log_id, unread)
        # A restore or a rollback may have taken that entry away.
        if self._hashes.get(index) != leaf_hash or not 0 <= self.last - index <= MOST_ENTRIES_BEHIND:
            answer = afresh()
        elif index < self.last:
            answer = EXACT.add(answer, self._change_since(index, model, field, lookups))
        self.keep(model, field, lookups, answer, Receipt(self.last, self._hashes.get(self.last, "none")))
        return answer

    def keep(
        self, model: type[Projection], field: str | None, lookups: dict[str, Any], answer: Decimal, last: Receipt
    ) -> None:
        question = (self.account.generation, model, field, *sorted(lookups.items()))
        with _keeping:
            _kept.pop(question, None)
            _kept[question] = (last.index, last.leaf_hash, answer)
            if len(_kept) > MOST_KEPT:
                del _kept[next(iter(_kept))]

    def _change_since(self, index: int, model: type[Projection], field: str | None, lookups: dict[str, Any]) -> Decimal:
        """The versions that began since, less those that ended. Only the range is left to the database's index."""
        table, change = table_of(model), ZERO
        names = tuple({name.partition("__")[0] for name in [*lookups, field or "key"]})
        for edge, apply in (("valid_from__gt", EXACT.add), ("valid_to__gt", EXACT.subtract)):
            for row in table.values(names, table.where(account_id=self.account.pk, **{edge: index})):
                change = apply(change, share(dict(zip(names, row, strict=True)), field, lookups))
        return change


def matches(row: dict[str, Any], lookups: dict[str, Any]) -> bool:
    for lookup, wanted in lookups.items():
        field, _, comparison = lookup.partition("__")
        if row[field] is None or not _COMPARISONS[comparison](row[field], wanted):
            return False
    return True


def share(row: dict[str, Any] | None, field: str | None, lookups: dict[str, Any]) -> Decimal:
    """What a row adds to a sum, or with no field to a count."""
    if row is None or not matches(row, lookups):
        return ZERO
    return (row[field] or ZERO) if field else Decimal(1)
