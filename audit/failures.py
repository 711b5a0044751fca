"""Marking a log as failed, wherever a mismatch is found. Only a whole check that passes clears the mark."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, transaction
from django.utils import timezone

from audit.errors import Fault
from audit.models import Failure, Verification
from audit.tables import table_of

logger = logging.getLogger(__name__)

_MOST_FINDINGS = 20
_LONGEST = 1000


def standing(log_name: str) -> Failure | None:
    table = table_of(Failure)
    return next(iter(table.select(table.where(log_name=log_name, cleared_at=None))), None)


def last_check(log_id: int) -> Verification | None:
    table = table_of(Verification)
    return next(iter(table.select(table.where(log_id=log_id))), None)


def mark_failed(log_name: str, fault: object, found_by: str) -> None:
    """`found_by` completes "It was found by", as "a trade's page" does. It never raises, so that a reader can go on."""
    text = str(fault).encode(errors="replace").decode().replace("\0", "?")[:_LONGEST]
    try:
        if (known := standing(log_name)) and not _is_news(text, known):
            return
        logger.error("The account %s failed a check by %s: %s", log_name, found_by, text)
        # The time is the real one, also inside a view of the past.
        finding = {"fault": text, "found_by": found_by, "found_at": timezone.now()}
        with transaction.atomic():
            failure, _ = Failure.objects.select_for_update().get_or_create(
                log_name=log_name, cleared_at=None, defaults=finding
            )
            if _is_news(text, failure):
                failure.later_faults.append(text)
                failure.save(update_fields=["later_faults"])
    except DatabaseError as outage:
        logger.error("The failure of %s could not be stored: %s", log_name, outage)


@contextmanager
def marking(log_name: str, found_by: str) -> Iterator[None]:
    """Mark the log as failed if the block raises Fault, and let that go on."""
    try:
        yield
    except Fault as fault:
        mark_failed(log_name, fault, found_by)
        raise


def note_remedy(log_name: str, remedy: str) -> bool:
    """Keep what was done about a failure, and say whether there is one."""
    return bool(Failure.objects.filter(log_name=log_name, cleared_at=None).update(remedy=remedy))


def clear(failure: Failure) -> None:
    """For a whole check that began after `failure` was read. What has been found since keeps it standing."""
    with transaction.atomic():
        stored = Failure.objects.select_for_update().filter(pk=failure.pk, cleared_at=None).first()
        if stored and stored.later_faults == failure.later_faults:
            stored.cleared_at = timezone.now()
            stored.save(update_fields=["cleared_at"])


def _is_news(text: str, failure: Failure) -> bool:
    return text not in (failure.fault, *failure.later_faults) and len(failure.later_faults) < _MOST_FINDINGS
