"""Each account's closed trades as columns in this process, topped up by ledger index.

It holds every version of a row with its ledger range, so it only ever grows, and any past index is a filter.
"""

import threading
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import groupby, islice
from typing import Any

import numpy as np
from django.db.models import FloatField, QuerySet
from django.db.models.functions import Cast
from numpy.typing import NDArray

from audit import ledger
from audit.models import StoredEntry
from audit.tables import table_of
from memory.journal.terms import stem, words_in
from memory.models import Account, Trade
from memory.performance.derived import Derived
from memory.words import Status

Positions = NDArray[np.intp]

LABELS = (
    *("mode", "domain", "origin", "agent", "symbol", "direction", "currency", "strategy", "strategy_key", "session"),
    *("regime", "volatility", "trend", "result", "confidence_label", "tag_keys", "framework_keys"),
)
_NUMBERS = (
    *("net_pnl", "r", "confidence", "quantity", "atr", "entry_price", "exit_price", "stop", "decided_price"),
    *("hold_duration", "slippage"),
)
_TIMES = ("at", "opened_at", "decided_at")
_PLAIN: dict[str, Any] = {
    "key": object,
    "valid_from": np.int64,
    "valid_to": np.int64,
    **dict.fromkeys(["sealed", "timed", "exit_timed", "dated", "relabelled"], bool),
}
_KINDS = _PLAIN | dict.fromkeys(LABELS, np.int32) | dict.fromkeys(_TIMES, np.int64) | dict.fromkeys(_NUMBERS, float)
_WORDED = ("strategy", "session", "regime", "volatility", "trend")

_CHUNK = 5000
_NEVER = np.iinfo(np.int64).max
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def moment_of(microseconds: Any) -> datetime:
    return _EPOCH + int(microseconds) * _MICROSECOND


@dataclass(frozen=True)
class Columns:
    """The cache at one moment. Later top-ups change nothing that held at `index` or before."""

    index: int
    arrays: dict[str, NDArray[Any]]  # a label is a position in `names`; a missing number is NaN, a missing time 0
    names: dict[str, list[str]]
    order: Positions  # by time of close, then id
    _postings: dict[str, "array[int]"]
    changed_at: int = 0  # no closed trade began or ended after this index
    derived: Derived = field(default_factory=Derived)

    def with_word(self, word: str) -> NDArray[np.bool_]:
        """Which rows have a word, in any of its forms."""
        found = np.zeros(len(self.order), bool)
        # The slice is a copy, so a top-up in another thread may go on appending.
        rows = np.frombuffer(self._postings.get(stem(word), array("i"))[:], np.intc)
        found[rows[: rows.searchsorted(len(found))]] = True
        return found


class _Store:
    def __init__(self, account: Account, generation: object) -> None:
        self.account_id, self.generation = account.pk, generation
        self.index, self.leaf_hash, self.size = -1, "", 0
        self.arrays = {name: np.empty(0, kind) for name, kind in _KINDS.items()}
        self.names: dict[str, list[str]] = {name: [] for name in LABELS}
        self.codes: dict[str, dict[str, int]] = {name: {} for name in LABELS}
        self.postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self.order: Positions = np.empty(0, np.intp)
        self.changed_at, self.derived = -1, Derived()

    def top_up(self, index: int, leaf_hash: str) -> None:
        """Everything up to `index` is committed, since an entry and its rows commit together."""
        closed = Trade.objects.filter(account_id=self.account_id, status=Status.CLOSED)
        if self.size and not self._has_changed():
            self.index, self.leaf_hash = index, leaf_hash
            return
        self.changed_at, self.derived = index, Derived()
        if self.size:
            self._end(closed.filter(valid_to__gt=self.index, valid_to__lte=index, valid_from__lte=self.index))
        new = closed.filter(valid_from__gt=self.index, valid_from__lte=index).order_by("valid_from")
        floats = (Cast(name, FloatField()) for name in _NUMBERS)
        rows = new.values_list(*_PLAIN, *LABELS, *_TIMES, *floats, "words").iterator(_CHUNK)
        while chunk := list(islice(rows, _CHUNK)):
            self._append(dict(zip([*_KINDS, "words"], zip(*chunk, strict=True), strict=True)))
        self._sort()
        self.index, self.leaf_hash = index, leaf_hash

    def columns(self) -> Columns:
        arrays = {name: column[: self.size] for name, column in self.arrays.items()}
        return Columns(self.index, arrays, self.names, self.order, self.postings, self.changed_at, self.derived)

    def _has_changed(self) -> bool:
        table = table_of(Trade)
        return any(
            table.fetch(
                "1", table.where(account_id=self.account_id, status=Status.CLOSED, **{edge: self.index}), "LIMIT 1"
            )
            for edge in ("valid_from__gt", "valid_to__gt")
        )

    def _end(self, ended: QuerySet[Trade]) -> None:
        began, keys = self.arrays["valid_from"][: self.size], self.arrays["key"]
        rows = ended.order_by("valid_from").values_list("valid_from", "key", "valid_to")
        for start, group in groupby(rows, lambda row: row[0]):
            ends = {key: end for _, key, end in group}
            first, last = began.searchsorted([start, start + 1])
            for position, key in enumerate(keys[first:last], first):
                if key in ends:
                    self.arrays["valid_to"][position] = ends[key]

    def _append(self, values: dict[str, Sequence[Any]]) -> None:
        start, stop = self.size, self.size + len(values["key"])
        for position, (words, *labels) in enumerate(
            zip(*(values[one] for one in ("words", *_WORDED)), strict=True), start
        ):
            for root in {*map(stem, words.split()), *_roots(*labels)}:
                self.postings[root].append(position)
        values["valid_to"] = [_NEVER if end is None else end for end in values["valid_to"]]
        for name in _TIMES:
            values[name] = [micros(moment) if moment else 0 for moment in values[name]]
        for name in LABELS:
            codes = self.codes[name]
            values[name] = [codes.setdefault(text, len(codes)) for text in values[name]]
            self.names[name] += islice(codes, len(self.names[name]), None)
        for name, column in self.arrays.items():
            if stop > len(column):
                # Only what is written takes up memory.
                self.arrays[name] = np.empty(stop + stop // 4, column.dtype)
                self.arrays[name][:start] = column[:start]
            self.arrays[name][start:stop] = values[name]
        self.size = stop

    def _sort(self) -> None:
        """Only the end of the order moves, unless a trade arrives that closed long ago."""
        if len(self.order) == self.size:
            return
        at, keys, new = self.arrays["at"], self.arrays["key"], np.arange(len(self.order), self.size)
        kept = at[self.order].searchsorted(at[new].min())
        rest = np.concatenate([self.order[kept:], new])
        rest = rest[at[rest].argsort(kind="stable")]
        same = at[rest[1:]] == at[rest[:-1]]
        tied = np.flatnonzero(np.append(same, False) | np.insert(same, 0, False))
        # Ids break ties here, because databases sort text differently.
        rest[tied] = [
            row for *_, row in sorted(zip(at[rest[tied]].tolist(), keys[rest[tied]], rest[tied].tolist(), strict=True))
        ]
        self.order = np.concatenate([self.order[:kept], rest])


@lru_cache(maxsize=4096)
def _roots(strategy: str, session: str, regime: str, volatility: str, trend: str) -> tuple[str, ...]:
    """A trade's labels count among its words."""
    spoken = (
        {"low": "quiet", "high": "violent"}.get(volatility, ""),
        {"up": "uptrend", "down": "downtrend"}.get(trend, ""),
    )
    return tuple(map(stem, words_in(strategy, session, regime, *spoken)))


_stores: dict[int, _Store] = {}
_locks: dict[int, threading.Lock] = {}


def columns_of(account: Account) -> Columns:
    """With all that any process has committed so far."""
    entries, accounts = table_of(StoredEntry), table_of(Account)
    with _locks.setdefault(account.pk, threading.Lock()):
        ((generation,),) = accounts.fetch("generation", accounts.where(id=account.pk))
        head = entries.fetch(
            '"index", leaf_hash', entries.where(log_id=account.log_id), 'ORDER BY "index" DESC LIMIT 1'
        )
        index, leaf_hash = head[0]
        # Taken out while it changes, so that a failure leaves no half-filled store behind.
        store = _stores.pop(account.pk, None)
        is_current = store is not None and (store.index, store.leaf_hash) == (index, leaf_hash)
        # A rebuild may have mended rows, and a restore or a rollback may have taken entries away.
        if (
            store is None
            or store.generation != generation
            or not (is_current or store.leaf_hash in ledger.leaf_hashes(account.log_id, [store.index]).values())
        ):
            store = _Store(account, generation)
        if store.index != index:
            store.top_up(index, leaf_hash)
        _stores[account.pk] = store
        return store.columns()
