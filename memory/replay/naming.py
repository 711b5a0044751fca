"""Finding the entries that name a trade, an event or a fill by their own bytes, since a row could have been edited."""

from collections.abc import Iterable
from functools import cached_property

from django.db.models import QuerySet

from audit.errors import Fault
from audit.models import Log, StoredEntry
from audit.names import NAME, OTHER_NAME, as_indexed
from audit.proofs.entry import Entry
from audit.verification import checked
from memory.facts.rows import chunks
from memory.models.planning import Unindexed

OF_LINKS = ("trade.linked", "trade.unlinked")
_NAMING = ("trade_id", "event_id", "subject", "cites", "decision_id", "broker_id")


class TooLarge(Exception):
    """A check would read more than it was allowed."""


class Entries:
    """A log up to `size`. Each entry is held to its hash as it is read."""

    def __init__(self, log: Log, size: int) -> None:
        self.log, self.size = log, size
        self._read: dict[int, Entry] = {}

    def naming(self, key: str, most: int | None = None, *, citing: bool = True) -> list[Entry]:
        """`citing` takes in the fills and payments that cite it, which may be very many."""
        others = self._stored.alias(name=OTHER_NAME).filter(name=as_indexed(key))
        others = others if citing else others.filter(kind__in=("event.recorded", *OF_LINKS))
        found = [*self._named([key], most), *self._checked(others, most)]
        return sorted((one for one in found if key in map(one.body.get, _NAMING)), key=lambda one: one.index)

    def of_fills(self, fill_ids: list[str]) -> list[Entry]:
        found = self._named(fill_ids, None) if fill_ids else []
        return sorted((one for one in found if one.body.get("fill_id") in fill_ids), key=lambda one: one.index)

    def at(self, indexes: Iterable[int]) -> list[Entry]:
        wanted = list(indexes)
        for part in chunks(set(wanted) - self._read.keys()):
            self._checked(self._stored.filter(index__in=part), None)
            if missing := set(part) - self._read.keys():
                raise Fault(f"entry {min(missing)} is missing")
        return [self._read[index] for index in wanted]

    @cached_property
    def _stored(self) -> QuerySet[StoredEntry]:
        return self.log.entries.alias(place=Unindexed("index")).filter(place__lt=self.size)

    def _named(self, keys: list[str], most: int | None) -> list[Entry]:
        return self._checked(self._stored.alias(name=NAME).filter(name__in=list(map(as_indexed, keys))), most)

    def _checked(self, stored: QuerySet[StoredEntry], most: int | None) -> list[Entry]:
        found = list(stored if most is None else stored[: most + 1])
        if most is not None and len(found) > most:
            raise TooLarge
        entries = [checked(one, self.log) for one in found]
        self._read.update((one.index, one) for one in entries)
        return entries
