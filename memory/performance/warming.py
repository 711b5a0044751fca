"""Filling the caches as a server starts, so that its first reader does not wait for all of it."""

import logging

from django.db import connections

from memory.models import Account
from memory.performance.cache import columns_of
from memory.performance.tallies import tally_of

logger = logging.getLogger(__name__)


def warm() -> None:
    try:
        for load in (tally_of, columns_of):
            for account in Account.objects.all():
                load(account)
    except Exception:
        logger.exception("The caches were not filled. They will be when they are first read.")
    finally:
        connections.close_all()
