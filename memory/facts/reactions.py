"""Work that follows a write. A reaction is registered for its facts, as a projector is, so no door has to call it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from memory.facts.actor import Actor
from memory.facts.base import Fact
from memory.facts.rows import Rows
from memory.models import Account

logger = logging.getLogger(__name__)

Reaction = Callable[[Account, Actor], None]
Condition = Callable[[Rows], bool]

_registry: dict[Reaction, tuple[tuple[type[Fact], ...], Condition | None]] = {}
_is_left_to_jobs = ContextVar("is_left_to_jobs", default=False)


def reacts_to(*fact_types: type[Fact], or_when: Condition | None = None) -> Callable[[Reaction], Reaction]:
    """Run a function once after each commit that holds any of these facts, with the account and who wrote them.

    `or_when` sees the writer's rows after every other commit, so it must need no query.
    The log is unlocked by then, so a reaction may write. A crash can lose the call, so a job must be able to catch up.
    """

    def register(reaction: Reaction) -> Reaction:
        _registry[reaction] = fact_types, or_when
        return reaction

    return register


@contextmanager
def left_to_jobs() -> Iterator[None]:
    """No reaction follows the commits in this block. It is for many writes, after which the server's jobs start."""
    token = _is_left_to_jobs.set(True)
    try:
        yield
    finally:
        _is_left_to_jobs.reset(token)


def react(account: Account, actor: Actor, recorded: set[type[Fact]], rows: Rows) -> None:
    if _is_left_to_jobs.get():
        return
    for reaction, (fact_types, or_when) in _registry.items():
        if recorded.isdisjoint(fact_types) and not (or_when and or_when(rows)):
            continue
        try:
            reaction(account, actor)
        except Exception:
            # The facts are on disk, so this must not look like a failure to record them.
            logger.exception("%s failed after a write to %s.", reaction.__name__, account)
