"""Checking that a log's entries are whole, in order and as they were hashed."""

from collections.abc import Iterator

from django.db.models import F

from audit import ledger
from audit.errors import Fault
from audit.models import Log, StoredEntry
from audit.proofs.entry import Entry, Receipt, leaf_hash


def checked_entries(log: Log, start: int = 0) -> Iterator[Entry]:
    """Yield the entries from `start` up to `log.size`, and raise Fault at the first that is wrong."""
    previous: Entry | None = None
    expected = start
    for stored in ledger.scan(log.pk, start, log.size):
        if stored.index != expected:
            raise Fault(f"entry {expected} is missing")
        previous = checked(stored, log, previous)
        yield previous
        expected += 1
    if expected != log.size:
        raise Fault(f"entry {expected} is missing: {expected} of {log.size} entries are present")
    # One statement, so that a write made since the log was pinned is not taken for a fault.
    beyond = log.entries.filter(index__gte=log.size).filter(index__gte=F("log__size"))
    if stray := log.entries.filter(index__lt=0).order_by("index").first() or beyond.order_by("index").first():
        raise Fault(f"entry {stray.index} lies outside the log")


def checked(stored: StoredEntry, log: Log, previous: Entry | None = None) -> Entry:
    data = stored.content
    if leaf_hash(data) != stored.leaf_hash:
        raise Fault(f"{stored}: its bytes do not match its leaf hash")
    try:
        entry = Entry.from_bytes(data)
        entry.check_envelope()
        is_canonical = entry.encoded() == data
    except (AttributeError, RecursionError, TypeError, ValueError) as error:
        raise Fault(f"{stored}: its bytes cannot be read ({error})") from error
    if not is_canonical:
        raise Fault(f"{stored}: its bytes are not canonical")
    columns = {"account": log.name, "index": stored.index, "kind": stored.kind, "recorded_at": stored.recorded_at}
    for name, value in columns.items():
        if getattr(entry, name) != value:
            raise Fault(f"{stored}: {name} is {value}, but its bytes say {getattr(entry, name)}")
    if previous and entry.recorded_at < previous.recorded_at:
        raise Fault(f"{stored}: it was recorded before the entry that it follows")
    if previous and entry.transaction not in (entry.index, previous.transaction):
        raise Fault(f"{stored}: it names transaction {entry.transaction}, which had ended")
    entry.receipt = Receipt(entry.index, stored.leaf_hash)
    return entry
