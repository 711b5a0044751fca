"""The runner inside `serve`: once at start-up, to catch up, and then on an interval."""

import logging
import threading

from django.conf import settings
from django.db import connections

from memory.evaluation.runner import evaluate
from memory.models import Account

logger = logging.getLogger(__name__)


def run_until(stopped: threading.Event) -> None:
    while True:
        try:
            for account in Account.objects.all():
                _evaluate(account)
        except Exception:
            logger.exception("The runner could not list the accounts.")
        finally:
            connections.close_all()  # so that a restarted database does not leave it a dead connection
        if stopped.wait(settings.EVALUATE_SECONDS):
            return


def _evaluate(account: Account) -> None:
    try:
        if not account.settings.archived:
            evaluate(account, "serve")
    except Exception:
        logger.exception("The runner failed in %s, and will try again.", account)
