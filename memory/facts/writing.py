"""The transaction in which every service writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property, partial

from django.db import transaction

from audit.ledger import Appender, appending
from audit.proofs.entry import Entry
from memory.amounts import exactly
from memory.apps import register_projectors_and_reactions
from memory.errors import Forbidden
from memory.facts.actor import Actor, Right
from memory.facts.base import Fact, project
from memory.facts.reactions import react
from memory.facts.rows import Rows
from memory.facts.writer_cache import WriterCache
from memory.models import Account, AccountSettings


class Writer:
    def __init__(self, account: Account, actor: Actor, log: Appender) -> None:
        self.account = account
        self.actor = actor
        self._signature = actor.signature()
        self.log = log
        self.now = log.now
        self.rows = Rows(account, log.start)
        self.rows.cache = WriterCache(account)
        self.recorded: set[type[Fact]] = set()

    @cached_property
    def settings(self) -> AccountSettings:
        """Read under the lock, unlike `account.settings`."""
        return self.rows.require(AccountSettings, AccountSettings.KEY)

    def record(self, fact: Fact, occurred_at: datetime | None = None) -> Entry:
        entry = self.log.append(
            kind=fact.KIND,
            version=fact.VERSION,
            actor=self._signature,
            occurred_at=occurred_at or self.now,
            body=fact.body(),
        )
        project(self.rows, entry)
        self.recorded.add(type(fact))
        if self.rows.is_full:
            self.flush()
        return entry

    def flush(self) -> None:
        """Write what is pending, without committing it."""
        self.log.flush()
        self.rows.flush()


@contextmanager
def writing(account: Account, actor: Actor, right: Right) -> Iterator[Writer]:
    """Lock the account's log. On leaving, its facts and their rows are on disk, or none of them is."""
    register_projectors_and_reactions()
    with appending(account.log_id) as log, exactly():
        actor.require(right, account)
        writer = Writer(account, actor, log)
        if right != Right.MANAGE and writer.settings.archived:
            raise Forbidden(f"The account {account.name} is archived.", code="archived")
        yield writer
        writer.rows.hand_on()
        writer.rows.flush()
    # A caller's own transaction, such as the admin's, may still be open.
    transaction.on_commit(partial(react, account, actor, writer.recorded, writer.rows))
