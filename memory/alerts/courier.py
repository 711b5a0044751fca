"""The round that `serve` makes each second. Every address is sent to by a thread of its own."""

import logging
import threading

from django.db import Error as DatabaseError
from django.db import connections

from memory.alerts import delivery, failures, following
from memory.models import AlertAddress

logger = logging.getLogger(__name__)


class Courier:
    def __init__(self) -> None:
        self._senders: dict[int, threading.Thread] = {}  # the latest of each address

    def make_round(self) -> list[str]:
        """Return what went wrong. With no address it costs one query, and with nothing new it writes nothing."""
        if not (addresses := list(AlertAddress.objects.all())):
            return []
        failures.tell_verifications(addresses)
        faults = []
        for account in following.moved_accounts(addresses):
            try:
                following.follow(account)
            except Exception as fault:  # a damaged account must not hold back the alert that says so
                faults.append(f"{account}: {type(fault).__name__}: {fault}")
        for address in AlertAddress.objects.filter(messages__isnull=False).distinct():
            if self._is_free(address) and delivery.next_message(address):
                sender = threading.Thread(target=_send, args=(address,), name=f"Alerting {address}", daemon=True)
                self._senders[address.pk] = sender
                sender.start()
        return faults

    def _is_free(self, address: AlertAddress) -> bool:
        """A server that has just started tries each address at once."""
        last = self._senders.get(address.pk)
        return last is None or not (last.is_alive() or delivery.is_resting(address))


def _send(address: AlertAddress) -> None:
    try:
        delivery.deliver(address)
    except DatabaseError as outage:
        logger.error("Alerting %s will try again. The database failed: %s", address, outage)
    finally:
        connections.close_all()
