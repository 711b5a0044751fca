"""An account's projected rows as one transaction sees them: what is stored, under what it has changed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from itertools import compress, islice
from typing import Any, Self, TypeVar, cast

from django.db.models import Model

from audit import ledger
from audit.proofs.entry import Entry
from audit.tables import Where, table_of
from memory.amounts import EXACT
from memory.facts.totals import Filter, Total, total_of
from memory.facts.writer_cache import WriterCache
from memory.models import Account, Projection
from memory.models.base import Versions, past

R = TypeVar("R", bound=Projection)
T = TypeVar("T")
Address = tuple[type[Projection], str]
Version = tuple[str, int]  # a key, and the index at which it began
Change = tuple[Projection | None, Projection]
Read = Callable[[list[int]], list[Entry]]

CHUNK = 500
_LATELY = 10  # changes ago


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
        self._totals: dict[Total, tuple[Decimal, int]] = {}
        self._has_stored: dict[type[Projection], bool] = {}
        self._models_put: set[type[Projection]] = set()
        self._watchers: list[tuple[type[Projection], set[str]]] = []
        self.cache: WriterCache | None = None  # a writer sets it, and it holds until the first flush
        self.recent: dict[int, Entry] = {}  # projected since the last flush, so perhaps not stored yet
        self.currencies: set[str] = set()  # of every row that was put, flushed or not
        self.money_moves = 0  # it rises with each change, except a new row on which no balance depends

    @classmethod
    def as_of(cls, account: Account, index: int | None, using: str | None = None) -> Self:
        """For a reader. None is the present."""
        return cls(account, -1, using=using) if index is None else cls(account, index + 1, replaying=True, using=using)

    @property
    def base_index(self) -> int | None:
        """The last entry before this transaction, or the one that a reader looks at. None is the present."""
        if self.start >= 0:
            return self.start - 1
        return view.index if (view := past.get()) else None

    def watch(self, model: type[Projection]) -> set[str]:
        """Return the keys that have changed since `base_index`. Later changes join the set as they are made."""
        has_flushed = self.cache is None and self._as_of is None and self.start >= 0
        keys = {row.key for row in self.select(model, ("key",), valid_from=self.start)} if has_flushed else set()
        keys.update(key for kind, key in self._changed if kind is model)
        self._watchers.append((model, keys))
        return keys

    def entries(self, indexes: list[int]) -> list[Entry]:
        found = {entry.index: entry for entry in self.entries_at_hand(indexes)}
        return [found[index] for index in indexes]

    def entries_at_hand(self, indexes: list[int]) -> list[Entry]:
        """Leave out those that cannot be had, as in a filtered pack."""
        stored = [index for index in indexes if index not in self.recent]
        found = {entry.index: entry for entry in self._read(stored)} if stored else {}
        return [entry for index in indexes if (entry := self.recent.get(index) or found.get(index))]

    def stored(self, model: type[R]) -> Versions[R]:
        return self.versions(model).as_of(self._as_of)

    def versions(self, model: type[R]) -> Versions[R]:
        return model.objects.using(self._using).filter(account=self.account)

    def get(self, model: type[R], key: str) -> R | None:
        """A copy to change and `put`. It is shallow: replace a list, do not append to it."""
        row = self.peek(model, key)
        return row and row.replaced()

    def peek(self, model: type[R], key: str) -> R | None:
        """Like `get`, to read only."""
        address = (model, key)
        if address not in self._stored:
            self._stored[address] = next(iter(self.select(model, key=key)), None)
        return cast("R | None", self._changed.get(address) or self._stored[address])

    def require(self, model: type[R], key: str) -> R:
        row = self.get(model, key)
        if row is None:
            raise ValueError(f"there is no {model._meta.verbose_name} {key}")
        return row

    def preload(self, model: type[Projection], keys: Iterable[str]) -> None:
        unread = [key for key in keys if (model, key) not in self._stored]
        for chunk in chunks(unread) if unread else ():
            self._stored.update(dict.fromkeys((model, key) for key in chunk))
            self._stored.update({(model, row.key): row for row in self.select(model, key__in=chunk)})

    def preload_if_any(self, model: type[Projection], keys: Iterable[str]) -> None:
        """Like `preload`, for keys that are usually new. Asking for a wide row costs more than asking for its key."""
        unread = [key for key in keys if (model, key) not in self._stored]
        for chunk in chunks(unread) if unread else ():
            found = table_of(model, self._using).fetch('"key"', self._where(model, {"key__in": chunk}))
            self.preload(model, [key for (key,) in found])
            for key in chunk:
                self._stored.setdefault((model, key), None)

    def has_stored(self, model: type[Projection]) -> bool:
        if model not in self._has_stored:
            read = partial(self._is_any_stored, model)
            self._has_stored[model] = self.cache.answer(model, "any", read) if self.cache else read()
        return self._has_stored[model]

    def _is_any_stored(self, model: type[Projection]) -> bool:
        return bool(table_of(model, self._using).fetch("1", self._where(model, {}), "LIMIT 1"))

    def has_any(self, model: type[Projection]) -> bool:
        """Like `has_stored`, with the rows that are not flushed yet."""
        return model in self._models_put or self.has_stored(model)

    def has_begun(self, model: type[Projection], since: int) -> bool:
        """Say whether a stored version of any row began after a ledger index."""
        return bool(self.begun(since, model))

    def begun(self, since: int, *models: type[Projection]) -> set[type[Projection]]:
        """Return those of the models of which that is so, in one query."""
        tables = [table_of(model, self._using) for model in models]
        tests = (f"EXISTS (SELECT 1 FROM {one.name} WHERE account_id = %s AND valid_from > %s)" for one in tables)  # noqa: S608
        [found] = tables[0].run(f"SELECT {', '.join(tests)}", [self.account.pk, since] * len(tables))
        return set(compress(models, found))

    def count_versions(self, model: type[Projection], size: int) -> tuple[int, int]:
        """Count the stored versions that began before `size`, and those that began or ended at or after it."""
        table = table_of(model, self._using)
        clause, values = table.where(account_id=self.account.pk)
        counts = "COUNT(*) FILTER (WHERE valid_from < %s), COUNT(*) FILTER (WHERE valid_from >= %s OR valid_to >= %s)"
        [(before, after)] = table.fetch(counts, (clause, [size, size, size, *values]))
        return before, after

    def as_spelt(
        self, model: type[Projection], fields: list[str], first: Version, last: Version, size: int
    ) -> list[tuple[Any, ...]]:
        """Read a range of the stored versions that began before `size`, in order and without loading any value."""
        table = table_of(model, self._using)
        clause, values = table.where(account_id=self.account.pk)
        clause += ' AND ("key", valid_from) BETWEEN (%s, %s) AND (%s, %s) AND +valid_from < %s'
        return table.unconverted(tuple(fields), (clause, [*values, *first, *last, size]), 'ORDER BY "key", valid_from')

    def highest(self, model: type[Projection], field: str, **lookups: Any) -> Any:
        """Among stored rows."""
        return table_of(model, self._using).fetch(f'MAX("{field}")', self._where(model, lookups))[0][0]

    def select(self, model: type[R], only: tuple[str, ...] = (), **lookups: Any) -> list[R]:
        """Stored rows alone, to read only."""

        def read() -> list[R]:
            return table_of(model, self._using).select(self._where(model, lookups), only=only)

        return self.cache.answer(model, repr((only, lookups)), read) if self.cache and model.SELDOM_CHANGES else read()

    def some(self, model: type[R], most: int, **lookups: Any) -> list[R]:
        """Like `select`, but it stops at `most` rows."""
        return table_of(model, self._using).select(self._where(model, lookups), f"LIMIT {most:d}")

    def distinct(self, model: type[Projection], texts: tuple[str, ...], **lookups: Any) -> list[tuple[str, ...]]:
        """Each combination of some text fields that the stored rows have."""
        columns = ", ".join(f'"{name}"' for name in texts)
        return table_of(model, self._using).fetch(f"DISTINCT {columns}", self._where(model, lookups))

    def _where(self, model: type[Projection], lookups: dict[str, Any]) -> Where:
        clauses, values = table_of(model, self._using).where(account_id=self.account.pk, **lookups)
        index = view.index if self._as_of is None and (view := past.get()) else self._as_of
        if index is None:
            return f"{clauses} AND valid_to IS NULL", values
        return f"{clauses} AND +valid_from <= %s AND (valid_to IS NULL OR valid_to > %s)", [*values, index, index]

    def put(self, row: Projection) -> None:
        """Make `row` the new version of its key."""
        address = (type(row), row.key)
        if address not in self._stored:
            self.preload(type(row), [row.key])
        before = self._changed.get(address) or self._stored[address]
        self._history.append((before, row))
        if before or row.may_move_money:
            self.money_moves += 1
        vars(row).update(id=None, account_id=self.account.id, valid_from=self.start, valid_to=None)
        self._changed[address] = row
        self._models_put.add(address[0])
        for model, keys in self._watchers:
            if model is address[0]:
                keys.add(row.key)
        if currency := vars(row).get("currency"):
            self.currencies.add(currency)

    def put_if_changed(self, row: Projection) -> None:
        before = self.peek(type(row), row.key)
        if before is None or any(getattr(before, name) != getattr(row, name) for name in row.content_fields()):
            self.put(row)

    def add(self, row: Projection) -> None:
        """Like `put`, without the look-up, for a key that cannot exist yet."""
        self._stored.setdefault((type(row), row.key), None)
        self.put(row)

    def find(self, model: type[R], only: tuple[str, ...] = (), /, **lookups: Any) -> list[R]:
        """Matching rows in key order, to read only. Look-ups are those of Filter."""
        found = [row for row in self.select(model, only, **lookups) if (model, row.key) not in self._changed]
        if changed := [row for row in self._changed.values() if isinstance(row, model)]:
            wanted = Filter(lookups)
            found += [row for row in changed if wanted.passes(vars(row))]
        return sorted(found, key=lambda row: row.key)

    def count(self, model: type[Projection], **lookups: Any) -> int:
        return int(self.total(model, None, **lookups))

    def total(self, model: type[Projection], field: str | None, **lookups: Any) -> Decimal:
        """The sum of a field. A batch that asks again pays only for the rows that it changed since."""
        return self._total(total_of(model, field, tuple(lookups.items())))

    def _total(self, total: Total) -> Decimal:
        answer, seen = self._totals.get(total) or (self._stored_total(total), 0)
        for before, after in self._history[seen:]:
            if type(after) is total.model:
                if added := total.share(vars(after)):
                    answer = EXACT.add(answer, added)
                if before:
                    answer = EXACT.subtract(answer, total.share(vars(before)))
        self._totals[total] = (answer, len(self._history))
        return answer

    def _stored_total(self, total: Total) -> Decimal:
        if self.cache:
            return self.cache.total(total)
        return total.stored(table_of(total.model, self._using), self._where(total.model, total.lookups))

    def hand_on(self) -> None:
        """Only as a transaction ends: its later rows would begin before the head that is handed on."""
        if self.cache and self.recent:
            totals = {total: self._total(total) for total in list(self._totals)}
            self.cache.hand_on(self.recent[max(self.recent)].receipt, (model for model, _ in self._changed), totals)

    def changes(self) -> Iterator[Change]:
        """Each changed row, after the stored version that it replaces."""
        return ((self._stored[address], row) for address, row in self._changed.items())

    @property
    def is_full(self) -> bool:
        return len(self._history) >= CHUNK

    def flush(self) -> None:
        # A total that a batch asks for each record would otherwise be counted afresh, over ever more rows.
        in_use = [total for total, (_, seen) in self._totals.items() if 0 < len(self._history) - _LATELY <= seen]
        totals = {total: (self._total(total), 0) for total in in_use}
        by_model: dict[type[Projection], list[Change]] = defaultdict(list)
        for change in self.changes():
            by_model[type(change[1])].append(change)
        for model, changes in by_model.items():
            table, replaced = table_of(model, self._using), [old for old, _ in changes if old]
            # A version from an earlier flush of this same transaction never held for anyone.
            for interim in chunks(old.pk for old in replaced if old.valid_from == self.start):
                table.delete(table.where(id__in=interim))
            for earlier in chunks(old.pk for old in replaced if old.valid_from != self.start):
                table.update(table.where(id__in=earlier), valid_to=self.start)
            table.insert(vars(new) for _, new in changes)
            self._has_stored.pop(model, None)
        for address in self._changed:
            del self._stored[address]
        self.money_moves += 1  # `has_stored` may now answer otherwise
        self.cache = None if self._changed else self.cache
        self._changed, self._history, self._totals, self.recent = {}, [], totals, {}


def versions_by_id(model: type[R], ids: list[int]) -> list[R]:
    """In the order given, whether or not they still hold. The ORM takes three times as long over a wide row."""
    table = table_of(model)
    found = {row.pk: row for some in chunks(ids) for row in table.select(table.where(id__in=some))}
    return [found[pk] for pk in ids if pk in found]


def insert_plain(model: type[Model], rows: Iterable[dict[str, Any]]) -> None:
    """For the many rows that a writer keeps outside the ledger, such as candles. Each holds every column but the id."""
    for chunk in chunks(rows):
        table_of(model).insert(chunk)


def chunks(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk
