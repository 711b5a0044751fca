"""Queueing alerts for an address. However many come, two messages of a kind wait at most for each account."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from audit import clock
from memory.alerts.kinds import Alert, Kind
from memory.models import AlertAddress, AlertCursor

FIRST_FEW = 4


@dataclass
class Burst:
    """The last alert is kept beside the first few, because it says how things stand: halted, or resumed."""

    count: int = 0
    items: list[dict[str, Any]] = field(default_factory=list)

    def add(self, count: int, items: list[dict[str, Any]]) -> None:
        self.count += count
        self.items = self.items + items
        del self.items[FIRST_FEW:-1]


def bursts_of(alerts: Iterable[Alert]) -> dict[Kind, Burst]:
    bursts: dict[Kind, Burst] = defaultdict(Burst)
    for alert in alerts:
        bursts[alert.kind].add(1, [alert.as_item()])
    return bursts


def addresses_of(account_name: str) -> QuerySet[AlertAddress]:
    """The account's own, and those of every account."""
    return AlertAddress.objects.filter(account_name__in=(account_name, "")).order_by("name")


def cursor_of(address: AlertAddress, account_name: str) -> AlertCursor:
    """An account that is newer than the address has none yet, and is followed from its first entry."""
    stored = address.cursors.filter(account_name=account_name).first()
    return stored or AlertCursor(address=address, account_name=account_name)


@contextmanager
def holding(address: AlertAddress) -> Iterator[bool]:
    """Lock an address's cursors and messages in a transaction. It gives False if the address has been removed."""
    with transaction.atomic():
        yield AlertAddress.objects.select_for_update().filter(pk=address.pk).first() is not None


def queue(cursor: AlertCursor, bursts: dict[Kind, Burst]) -> None:
    """Save the cursor with the messages that it has passed. The caller is `holding` the address."""
    now, messages = clock.now(), cursor.address.messages
    for kind, burst in bursts.items():
        message, _ = messages.get_or_create(
            account_name=cursor.account_name, kind=kind, tries=0, defaults={"began_at": now, "grew_at": now}
        )
        whole = Burst(message.count, message.items)
        whole.add(burst.count, burst.items)
        message.count, message.items, message.grew_at = whole.count, whole.items, now
        message.save()
    cursor.save()


def tell_once(
    address: AlertAddress,
    account_name: str,
    kind: Kind,
    holds: dict[str, Alert],
    lingers: Collection[str] = (),
    topic: str = "",
) -> None:
    """Queue each condition that holds and has not been told. One that neither holds nor lingers is forgotten.

    Conditions of one kind that are looked at apart each have a `topic`, so that they do not forget each other.
    """
    topic = topic or kind

    def standing(told: list[str] | None) -> list[str]:
        return sorted({*holds, *(key for key in told or [] if key in lingers)})

    told = cursor_of(address, account_name).standing.get(topic)
    if told == standing(told):
        return
    with holding(address) as exists:
        if exists:
            cursor = cursor_of(address, account_name)
            told = cursor.standing.get(topic, [])
            cursor.standing[topic] = standing(told)
            queue(cursor, bursts_of(alert for key, alert in holds.items() if key not in told))
