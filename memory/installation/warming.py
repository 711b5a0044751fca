"""Filling the caches as a server starts, so that its first reader does not wait for all of it."""

import logging
import threading
from collections.abc import Callable

from django.db import DatabaseError, connections

from memory.evaluation.run_sums import run_sums, run_sums_cache
from memory.learning.adjustments.adapting import adapt
from memory.models import Account
from memory.performance.doubts import doubt_notice
from memory.performance.postings import ENTRY
from memory.performance.totals import by_domain
from memory.performance.trade_table import table_of, trade_tables
from memory.recording.exposure import Exposure
from memory.selection.filters import Filters
from memory.selection.trades import IN_ACTIVITY, Selection
from memory.words import Mode

logger = logging.getLogger(__name__)


def warm(then: Callable[[], None]) -> None:
    """Returns at once. Small accounts come first."""
    try:
        accounts = list(Account.objects.order_by("log__size"))
    except DatabaseError:
        accounts = []  # a request will say what is wrong, and fill the caches once it is mended
    connections.close_all()
    for account in accounts:
        trade_tables.expect(account)
        run_sums_cache.expect(account)

    def run() -> None:
        for account in accounts:
            fill(account)
        connections.close_all()
        then()

    threading.Thread(target=run, daemon=True).start()


def fill(account: Account) -> None:
    try:
        with run_sums_cache.warming(account):
            with trade_tables.warming(account):
                _add_up_activity(account)
            adapt(account, "serve", patterns=False)  # for the trades that closed meanwhile
            run_sums(Selection.of(account, Filters()))
        Exposure.now_of(account).gauges(Mode.LIVE)  # or the first decision would load them under the lock
        table_of(account).postings.read(ENTRY)
    except Exception:
        logger.exception("The caches of %s were not filled. Each will be when it is first read.", account)


def _add_up_activity(account: Account) -> None:
    """Load the trade table, and with it the slowest parts of the page that people open first."""
    listed = Selection.of(account, Filters(), statuses=IN_ACTIVITY)
    by_domain(listed)
    doubt_notice(listed)
