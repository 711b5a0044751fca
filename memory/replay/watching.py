"""What a long-running process does for the audit trail: it signs new entries, and verifies on a schedule."""

import logging
import threading
from collections.abc import Callable, Iterable

from django.db import connections

from audit import checkpoints
from audit.errors import Fault
from audit.models import Log
from memory.models import Account
from memory.replay.verify import vanished, verify

logger = logging.getLogger(__name__)


def refusal(name: str, fault: Fault) -> str:
    return (
        f"No checkpoint was signed for {name}: {fault}. Run `tradememory verify`. "
        "After a deliberate restore or a lost key, run `tradememory new_epoch --reason TEXT`."
    )


def sign_all(logs: Iterable[Log], say: Callable[[str], None]) -> list[Log]:
    """Returns those that the disk would not take, which are worth trying again."""
    unwritten = []
    for log in logs:
        try:
            checkpoints.sign(log.pk)
        except Fault as fault:
            say(refusal(log.name, fault))
        except OSError as error:
            say(f"No checkpoint was written for {log.name}: {error}.")
            unwritten.append(log)
    return unwritten


class Signer:
    """Signs the logs that have grown since it last looked."""

    def __init__(self) -> None:
        self._sizes: dict[int, int] = {}

    def __call__(self) -> None:
        grown = [log for log in Log.objects.all() if self._sizes.get(log.pk) != log.size]
        unwritten = sign_all(grown, logger.error)
        self._sizes |= {log.pk: log.size for log in grown if log not in unwritten}


def verify_all() -> None:
    faults = {account.name: verify(account).fault for account in Account.objects.all()} | vanished()
    for name, fault in faults.items():
        if fault:
            logger.error("Verification of %s failed: %s.", name, fault)


def repeat(job: Callable[[], None], seconds: float) -> None:
    """Now, and then on an interval, for as long as the process lives."""

    def run() -> None:
        while True:
            try:
                job()
            except Exception:
                logger.exception("A scheduled check failed, and will be tried again.")
            finally:
                connections.close_all()
            threading.Event().wait(seconds)

    threading.Thread(target=run, daemon=True).start()
