"""An account's projected rows as one transaction sees them: what is stored, under what it has changed."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any, TypeVar, cast

from django.db.models import Count

from audit import ledger
from audit.proofs.entry import Entry
from memory.amounts import EXACT, ZERO
from memory.models import Account, Projection
from memory.models.base import Versions
from memory.models.exact import ExactSum

R = TypeVar("R", bound=Projection)
T = TypeVar("T")
Address = tuple[type[Projection], str]
Change = tuple[Projection | None, Projection]
Read = Callable[[list[int]], list[Entry]]

CHUNK = 500

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "": operator.eq,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
    "in": lambda value, options: value in options,
}


class Rows:
    """With `replaying`, stored rows are read as they stood before the transaction at `start`.

    `using` names the database of the rows, and `read` gets entries from somewhere other than the account's log.
    """

    def __init__(
        self,
        account: Account,
        start: int,
        *,
        replaying: bool = False,
        using: str | None = None,
        read: Read | None = None,
    ) -> None:
        self.account = account
        self.start = start
        self._using, self._read = using, read or partial(ledger.read, account.log_id)
        self._as_of = start - 1 if replaying else None
        self._stored: dict[Address, Projection | None] = {}
        self._changed: dict[Address, Projection] = {}
        self._history: list[Change] = []
        self._totals: dict[Any, tuple[Decimal, int]] = {}
        self.recent: dict[int, Entry] = {}  # projected since the last flush, so perhaps not stored yet

    def entries(self, indexes: list[int]) -> list[Entry]:
        stored = [index for index in indexes if index not in self.recent]
        found = {entry.index: entry for entry in self._read(stored)} if stored else {}
        return [self.recent.get(index) or found[index] for index in indexes]

    def stored(self, model: type[R]) -> Versions[R]:
        return self.versions(model).as_of(self._as_of)

    def versions(self, model: type[R]) -> Versions[R]:
        return model.objects.using(self._using).filter(account=self.account)

    def get(self, model: type[R], key: str) -> R | None:
        """A copy to change and `put`. It is shallow: replace a list, do not append to it."""
        self.preload(model, [key])
        return cast("R | None", copy(self._changed.get((model, key)) or self._stored[model, key]))

    def require(self, model: type[R], key: str) -> R:
        row = self.get(model, key)
        if row is None:
            raise ValueError(f"there is no {model._meta.verbose_name} {key}")
        return row

    def preload(self, model: type[Projection], keys: Iterable[str]) -> None:
        for chunk in chunks([key for key in keys if (model, key) not in self._stored]):
            self._stored.update(dict.fromkeys((model, key) for key in chunk))
            self._stored.update({(model, row.key): row for row in self.stored(model).filter(key__in=chunk)})

    def put(self, row: Projection) -> None:
        """Make `row` the new version of its key."""
        address = (type(row), row.key)
        self.preload(type(row), [row.key])
        self._history.append((self._changed.get(address) or self._stored[address], row))
        row.pk, row.account_id, row.valid_from, row.valid_to = None, self.account.pk, self.start, None
        self._changed[address] = row

    def put_if_changed(self, row: Projection) -> None:
        before = self.get(type(row), row.key)
        if before is None or any(getattr(before, name) != getattr(row, name) for name in row.content_fields()):
            self.put(row)

    def add(self, row: Projection) -> None:
        """Like `put`, without the look-up, for a key that cannot exist yet."""
        self._stored.setdefault((type(row), row.key), None)
        self.put(row)

    def find(self, model: type[R], **lookups: Any) -> list[R]:
        """Matching rows in key order, to read only. Look-ups are those in _COMPARISONS."""
        found = [row for row in self.stored(model).filter(**lookups) if (model, row.key) not in self._changed]
        found += [row for row in self._changed.values() if isinstance(row, model) and _matches(row, lookups)]
        return sorted(found, key=lambda row: row.key)

    def count(self, model: type[Projection], **lookups: Any) -> int:
        return int(self.total(model, None, **lookups))

    def total(self, model: type[Projection], field: str | None, **lookups: Any) -> Decimal:
        """The sum of a field. A batch that asks again pays only for the rows that it changed since."""
        question = (model, field, tuple(sorted(lookups.items())))
        if question not in self._totals:
            aggregate = ExactSum(field) if field else Count("*")
            stored = self.stored(model).filter(**lookups).aggregate(total=aggregate)["total"]
            self._totals[question] = (Decimal(stored or 0), 0)
        answer, seen = self._totals[question]
        for before, after in self._history[seen:]:
            if isinstance(after, model):
                answer = EXACT.add(answer, _share(after, field, lookups))
                answer = EXACT.subtract(answer, _share(before, field, lookups))
        self._totals[question] = (answer, len(self._history))
        return answer

    def changes(self) -> Iterator[Change]:
        """Each changed row, after the stored version that it replaces."""
        return ((self._stored[address], row) for address, row in self._changed.items())

    @property
    def is_full(self) -> bool:
        return len(self._history) >= CHUNK

    def flush(self) -> None:
        by_model: dict[type[Projection], list[Change]] = defaultdict(list)
        for change in self.changes():
            by_model[type(change[1])].append(change)
        for model, changes in by_model.items():
            replaced = [old for old, _ in changes if old]
            # A version from an earlier flush of this same transaction never held for anyone.
            for interim in chunks(old.pk for old in replaced if old.valid_from == self.start):
                model.objects.using(self._using).filter(pk__in=interim).delete()
            for earlier in chunks(old.pk for old in replaced if old.valid_from != self.start):
                model.objects.using(self._using).filter(pk__in=earlier).update(valid_to=self.start)
            model.objects.using(self._using).bulk_create([new for _, new in changes], batch_size=CHUNK)
        for address in self._changed:
            del self._stored[address]
        self._changed, self._history, self._totals, self.recent = {}, [], {}, {}


def chunks(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk


def _matches(row: Projection, lookups: dict[str, Any]) -> bool:
    for lookup, wanted in lookups.items():
        field, _, comparison = lookup.partition("__")
        value = getattr(row, field)
        if value is None or not _COMPARISONS[comparison](value, wanted):
            return False
    return True


def _share(row: Projection | None, field: str | None, lookups: dict[str, Any]) -> Decimal:
    if row is None or not _matches(row, lookups):
        return ZERO
    return (getattr(row, field) or ZERO) if field else Decimal(1)
