"""Appending to a log and reading it back."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from typing import Any

from django.db import OperationalError, transaction

from audit import clock, deadline
from audit.lock_waits import LockWait
from audit.models import Log, StoredEntry, as_bytes
from audit.proofs.entry import Entry
from audit.tables import table_of

CHUNK = 500

# SQLite's waiting writers poll and can starve one another. Threads queue here instead.
_sqlite_writers = threading.Lock()

written_to: set[int] = set()  # the logs that this process has appended to


class Appender:
    """One transaction on one locked log. All its entries share a time of recording."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.start = log.size
        self.next_index = log.size
        # A clock that steps back must not reorder the log.
        self.now = max(filter(None, [clock.now(), log.last_recorded_at]))
        self._pending: dict[int, Entry] = {}

    def append(
        self, *, kind: str, version: int, actor: dict[str, str], occurred_at: datetime, body: dict[str, Any]
    ) -> Entry:
        entry = Entry(self.log.name, self.next_index, self.start, kind, version, actor, occurred_at, self.now, body)
        self._pending[entry.index] = entry
        self.next_index += 1
        if len(self._pending) >= CHUNK:
            self.flush()
        return entry

    def entry(self, index: int) -> Entry:
        return self._pending.get(index) or read(self.log.pk, [index])[0]

    def flush(self) -> None:
        if not self._pending:
            return
        log_id = self.log.pk
        table_of(StoredEntry).insert(
            {
                "log_id": log_id,
                "index": entry.index,
                "kind": entry.kind,
                "recorded_at": entry.recorded_at,
                "data": entry.data,
                "leaf_hash": entry.receipt.leaf_hash,
            }
            for entry in self._pending.values()
        )
        self._pending.clear()
        written_to.add(log_id)
        logs = table_of(Log)
        logs.update(logs.where(id=log_id), size=self.next_index, last_recorded_at=self.now)


@contextmanager
def _in_turn() -> Iterator[None]:
    if not _sqlite_writers.acquire(timeout=deadline.seconds_left()):
        raise OperationalError("database is locked")
    try:
        yield
    finally:
        _sqlite_writers.release()


@contextmanager
def appending(log_id: int) -> Iterator[Appender]:
    """Lock a log. What is appended commits together, or not at all."""
    logs = table_of(Log)
    connection = logs.connection
    # Inside a transaction this thread already holds SQLite's lock, and queueing would deadlock.
    queued = connection.vendor == "sqlite" and not connection.in_atomic_block
    queue: AbstractContextManager[Any] = _in_turn() if queued else nullcontext()
    with LockWait() as wait, queue, deadline.database_deadline(), transaction.atomic():
        locked = logs.select(logs.where(id=log_id), "FOR UPDATE" * connection.features.has_select_for_update)
        wait.end()
        if not locked:
            raise Log.DoesNotExist
        appender = Appender(locked[0])
        yield appender
        appender.flush()


def read(log_id: int, indexes: Iterable[int]) -> list[Entry]:
    return list(map(Entry.from_bytes, stored_bytes(log_id, indexes).values()))


def stored_bytes(log_id: int, indexes: Iterable[int]) -> dict[int, bytes]:
    stored = table_of(StoredEntry)
    found = stored.fetch('"index", data', stored.where(log_id=log_id, index__in=indexes), 'ORDER BY "index"')
    return {index: data if type(data) is bytes else as_bytes(data) for index, data in found}


def leaf_hashes(log_id: int, indexes: Iterable[int]) -> dict[int, str]:
    stored = table_of(StoredEntry)
    return dict(stored.fetch('"index", leaf_hash', stored.where(log_id=log_id, index__in=indexes)))


def scan(log_id: int, start: int, stop: int) -> Iterator[StoredEntry]:
    """Stored entries in order, a chunk at a time, so that the caller may write in between."""
    stored, in_order = table_of(StoredEntry), f'ORDER BY "index" LIMIT {CHUNK}'
    while chunk := stored.select(stored.where(log_id=log_id, index__gte=start, index__lt=stop), in_order):
        yield from chunk
        start = chunk[-1].index + 1


def last_of_kind(log_id: int, kind: str) -> StoredEntry | None:
    stored = table_of(StoredEntry)
    return next(iter(stored.select(stored.where(log_id=log_id, kind=kind), 'ORDER BY "index" DESC LIMIT 1')), None)


def size(log_id: int) -> int:
    logs = table_of(Log)
    for (found,) in logs.fetch("size", logs.where(id=log_id)):
        return int(found)
    raise Log.DoesNotExist


def index_at(log_id: int, moment: datetime) -> int:
    """The last index recorded by `moment`, or -1. It always ends a transaction."""
    recorded = StoredEntry.objects.filter(log_id=log_id, recorded_at__lte=moment)
    last = recorded.order_by("-recorded_at", "-index").values_list("index", flat=True).first()
    return -1 if last is None else last
