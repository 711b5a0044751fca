"""The runner inside `serve`: once at start-up, to catch up, and then on an interval."""

import logging
import threading
from collections import defaultdict

from django.conf import settings
from django.db import connections

from memory.evaluation.backlog import Backlog
from memory.evaluation.runner import evaluate
from memory.models import Account

logger = logging.getLogger(__name__)


def run_until(stopped: threading.Event) -> None:
    backlogs: dict[int, Backlog] = defaultdict(Backlog)
    while True:
        try:
            for account in Account.objects.all():
                _evaluate(account, backlogs[account.pk])
        except Exception:
            logger.exception("The runner could not list the accounts.")
        finally:
            connections.close_all()  # so that a restarted database does not leave it a dead connection
        if stopped.wait(settings.EVALUATE_SECONDS):
            return


def _evaluate(account: Account, backlog: Backlog) -> None:
    try:
        if not account.settings.archived:
            evaluate(account, "serve", backlog=backlog)
    except Exception:
        logger.exception("The runner failed in %s, and will try again.", account)
