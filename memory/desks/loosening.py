"""The changes of desks that allowed an account more, as its own ledger has them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from audit.proofs.entry import Entry
from memory.desks.facts import DeskSaved
from memory.facts.base import fact_of
from memory.models import Account


@dataclass(frozen=True)
class Loosening:
    """Its fields are named as a set of limits names them, so that one table shows both."""

    desk: str
    changes: list[str]
    reason: str
    changed_at: datetime
    changed_by: str

    def __str__(self) -> str:
        return f"the desk {self.desk}"


def loosenings(account: Account, indexes: range) -> Iterator[Loosening]:
    saved = account.log.entries.filter(kind=DeskSaved.KIND, index__gte=indexes.start, index__lt=indexes.stop)
    for stored in saved.order_by("index"):
        entry = Entry.from_bytes(bytes(stored.data))
        fact = cast("DeskSaved", fact_of(entry))
        if fact.loosened:
            yield Loosening(fact.name, fact.loosened, fact.reason, entry.recorded_at, entry.actor["name"])
