"""Sending what waits for one address, and waiting longer after each failure."""

import logging
import traceback
from datetime import datetime, timedelta

from audit import clock
from memory.alerts import mail_and_chat, outbox, webhooks
from memory.alerts.content import Undelivered
from memory.alerts.kinds import Kind
from memory.connections import keys
from memory.connections.venue import VenueError
from memory.models import AlertAddress, AlertMessage

logger = logging.getLogger(__name__)

_QUIET = timedelta(seconds=1.5)  # a burst has ended when nothing has joined it for this long
_LONGEST_BURST = timedelta(seconds=30)
_LONGEST_RETRY = 300  # seconds
# A bot or a venue can repeat these all day, too slowly to make a burst.
_REPETITIVE = (Kind.REFUSAL, Kind.NEAR_LIMIT, Kind.SYNC)
_MOST, _WITHIN = 10, timedelta(minutes=10)
_LOCKED = "The home's connection_key cannot open it, as after a restore without keys. Remove it, and add it again."


def next_message(address: AlertAddress) -> AlertMessage | None:
    """Messages of a kind keep their order. One that a receiver always refuses does not hold up other kinds."""
    now, firsts = clock.now(), dict[tuple[str, str], AlertMessage]()
    for message in address.messages.order_by("pk"):
        firsts.setdefault((message.account_name, message.kind), message)
    ready = [message for message in firsts.values() if message.tries or _has_waited(address, message, now)]
    return min(ready, key=lambda message: message.tries, default=None)


def deliver(address: AlertAddress) -> None:
    """Send what is ready, until one fails. A message is deleted only once its receiver has taken it."""
    while message := _taken(address):
        error = attempt(address, message)
        with outbox.holding(address) as exists:
            if not exists:
                return
            if not error:
                address.messages.filter(pk=message.pk).delete()
                times = [*address.lately.get(message.kind, []), clock.now().isoformat()]
                address.lately[message.kind] = times[-_MOST:]
                address.save(update_fields=["lately"])
            note(address, error)
        if error:
            return


def attempt(address: AlertAddress, message: AlertMessage) -> str:
    """Return what went wrong, if anything. No transaction is open meanwhile, so no write waits for a receiver."""
    try:
        secrets = keys.opened(address.secrets)
        if address.scheme in webhooks.SCHEMES:
            webhooks.send(secrets["url"], secrets["secret"], message)
        else:
            mail_and_chat.send(secrets["url"], message)
    except VenueError:
        return _LOCKED
    except Undelivered as fault:
        return str(fault)
    except Exception as bug:
        # A library's message may hold the address, so only the frames are logged.
        frames = "".join(traceback.format_tb(bug.__traceback__))
        logger.error("Alerting %s raised %s:\n%s", address.name, type(bug).__name__, frames)
        return f"It met something unexpected ({type(bug).__name__}). The server's log says where."
    return ""


def checked(address: AlertAddress) -> AlertAddress:
    """Show an address that cannot be opened as failing, before an alert is needed. Nothing is stored."""
    try:
        keys.opened(address.secrets)
    except VenueError:
        address.error, address.failed_at = _LOCKED, address.failed_at if address.error else clock.now()
    return address


def note(address: AlertAddress, error: str) -> None:
    now, stored = clock.now(), AlertAddress.objects.filter(pk=address.pk)
    address.failures = address.failures + 1 if error else 0
    if error:
        retry_at = now + timedelta(seconds=min(2**address.failures, _LONGEST_RETRY))
        stored.update(error=error, failed_at=now, failures=address.failures, retry_at=retry_at)
    else:
        stored.update(error="", delivered_at=now, failures=0, retry_at=None)


def _taken(address: AlertAddress) -> AlertMessage | None:
    """Counting the try closes the message, so every retry has the same id and the same content."""
    with outbox.holding(address):
        if message := next_message(address):
            message.tries += 1
            message.save(update_fields=["tries"])
    return message


def _has_waited(address: AlertAddress, message: AlertMessage, now: datetime) -> bool:
    times = address.lately.get(message.kind, []) if message.kind in _REPETITIVE else []
    if len(times) >= _MOST and timedelta() <= now - datetime.fromisoformat(times[0]) < _WITHIN:
        return False
    is_clock_set_back = now < message.grew_at
    return is_clock_set_back or now - message.grew_at >= _QUIET or now - message.began_at >= _LONGEST_BURST


def is_resting(address: AlertAddress) -> bool:
    """Whether it is too soon after a failure to try again."""
    if address.retry_at is None or address.failed_at is None:
        return False
    return address.failed_at <= clock.now() < address.retry_at
