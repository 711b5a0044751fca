"""Filling the caches as a server starts, so that its first reader does not wait for all of it."""

import logging
import threading
from collections.abc import Callable

from django.db import DatabaseError, connections

from memory.evaluation.run_sums import usual_run_sums
from memory.models import Account
from memory.performance import readiness
from memory.performance.cache import columns_of
from memory.performance.tallies import tally_of

logger = logging.getLogger(__name__)

_CACHES: tuple[readiness.Cache, ...] = (tally_of, columns_of, usual_run_sums)


def warm(then: Callable[[], None]) -> None:
    """Returns at once. Small accounts come first."""
    try:
        accounts = list(Account.objects.order_by("log__size"))
    except DatabaseError:
        accounts = []  # a request will say what is wrong, and fill the caches once it is mended
    connections.close_all()
    work = [(cache, account) for account in accounts for cache in _CACHES]
    for cache, account in work:
        readiness.expect(cache, account)

    def run() -> None:
        for cache, account in work:
            try:
                readiness.fill(cache, account)
            except Exception:
                logger.exception("A cache of %s was not filled. It will be when it is first read.", account)
        connections.close_all()
        then()

    threading.Thread(target=run, daemon=True).start()
