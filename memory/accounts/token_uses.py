"""When each token was last used. A request only notes the time in memory, and a thread of its own saves it."""

import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import Error as DatabaseError
from django.db import connections, transaction
from django.db.models import OuterRef, Subquery

from audit import clock
from memory.models import TokenUse

SAVE_EVERY = timedelta(minutes=1)  # for one token. Its first use does not wait
_LOOK_SECONDS = 0.5


def last_use() -> Subquery:
    """An annotation for a query of tokens."""
    return Subquery(TokenUse.objects.filter(token_id=OuterRef("key")).values("at"))


class Uses:
    def __init__(self) -> None:
        self._latest: dict[str, datetime] = {}
        self._saved: dict[str, datetime] = {}
        self._rests_until: dict[str, datetime] = {}

    def note(self, token_id: str) -> None:
        self._latest[token_id] = clock.now()

    def start_saving(self) -> None:
        """Each process that takes tokens calls this once."""
        threading.Thread(target=self._keep_saving, name="Saving tokens' uses", daemon=True).start()

    def save(self) -> None:
        now = clock.now()
        due = {
            token_id: at
            for token_id, at in self._latest.copy().items()
            if at != self._saved.get(token_id) and self._rests_until.get(token_id, now) <= now
        }
        if not due:
            return
        with transaction.atomic():
            for token_id, at in sorted(due.items()):
                # Another server may have saved a later use.
                if not TokenUse.objects.filter(token_id=token_id, at__lt=at).update(at=at):
                    TokenUse.objects.get_or_create(token_id=token_id, defaults={"at": at})
        self._saved |= due
        self._rests_until |= dict.fromkeys(due, now + SAVE_EVERY)

    def _keep_saving(self) -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            with suppress(DatabaseError):  # what a locked or absent database refused is still due on the next round
                self.save()
            connections.close_all()


uses = Uses()
