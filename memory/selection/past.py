"""Reading an account as it stood at a past moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime

from audit import clock, ledger
from memory.models import Account
from memory.models.base import Past, past
from memory.selection.filters import last_moment


@contextmanager
def as_it_stood(account: Account, as_of: date | datetime | None) -> Iterator[Account]:
    """Yields the account to read. Inside, rows and the clock are those of that moment. Never write in it."""
    if as_of is None:
        yield account
        return
    index = ledger.index_at(account.log_id, asked := last_moment(as_of, account.settings))
    present = clock.now()
    moment = min(asked, present)
    token = past.set(Past(account.pk, index, moment, as_of.isoformat(), present))
    try:
        with clock.stopped_at(moment):
            yield Account.objects.select_related("log").get(pk=account.pk)
    finally:
        past.reset(token)


@contextmanager
def in_the_present() -> Iterator[None]:
    """Step out of a view of the past, to read today's rows. The clock stays where it is."""
    token = past.set(None)
    try:
        yield
    finally:
        past.reset(token)
