"""Filling the caches as a server starts, so that its first reader does not wait for all of it."""

import logging
import threading
from collections.abc import Callable

from django.db import DatabaseError, connections

from memory.evaluation.run_sums import usual_run_sums
from memory.learning.adjustments.adapting import adapt_after_close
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
    for account in accounts:
        for cache in _CACHES:
            readiness.expect(cache, account)

    def run() -> None:
        for account in accounts:
            fill(account)
        connections.close_all()
        then()

    threading.Thread(target=run, daemon=True).start()


def fill(account: Account) -> None:
    for cache in _CACHES:
        try:
            readiness.fill(cache, account)
            if cache is columns_of and not account.settings.archived:
                adapt_after_close(account, "serve")  # for the trades that closed meanwhile
        except Exception:
            logger.exception("A cache of %s was not filled. It will be when it is first read.", account)
