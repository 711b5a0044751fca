"""How long a writer waits for a locked log, where its caller cannot wait as long as the settings allow."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import ceil, inf
from time import monotonic

from django.db import connection

_LEAST_SECONDS = 0.001  # PostgreSQL reads 0 as for ever
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


@contextmanager
def locks_within(seconds: float) -> Iterator[None]:
    """All the writers in the block share this much time. One that finds its log locked after it fails."""
    token = _deadline.set(min(monotonic() + seconds, _deadline.get() or inf))
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    deadline, usual = _deadline.get(), _usual_seconds()
    return usual if deadline is None else min(usual, max(deadline - monotonic(), _LEAST_SECONDS))


@contextmanager
def database_deadline() -> Iterator[None]:
    """Hold the database's own waiting to the deadline, if there is one."""
    if _deadline.get() is None:
        yield
        return
    left = ceil(seconds_left() * 1000)
    if connection.vendor == "sqlite":
        shorten, restore = f"PRAGMA busy_timeout = {left}", f"PRAGMA busy_timeout = {ceil(_usual_seconds() * 1000)}"
    else:
        shorten, restore = f"SET lock_timeout = {left}", "RESET lock_timeout"
    _run(shorten)
    try:
        yield
    finally:
        _run(restore)


def _usual_seconds() -> float:
    return float(connection.settings_dict["OPTIONS"].get("timeout", 30))


def _run(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)
