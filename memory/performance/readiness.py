"""Waiting for a cache that a server is still filling, without letting the wait take all of its threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from memory.errors import Busy
from memory.models import Account

Cache = Callable[[Account], object]

_filling: dict[tuple[Cache, int], threading.Event] = {}
_waiting = threading.BoundedSemaphore(2)
_patience: ContextVar[float | None] = ContextVar("patience", default=None)
_is_filler: ContextVar[bool] = ContextVar("is_filler", default=False)


class Warming(Busy):
    code = "warming"


def expect(cache: Cache, account: Account) -> None:
    """From now until `fill` has ended, readers wait."""
    _filling[cache, account.pk] = threading.Event()


def fill(cache: Cache, account: Account) -> None:
    token = _is_filler.set(True)
    try:
        cache(account)
    finally:
        _is_filler.reset(token)
        _filling.pop((cache, account.pk)).set()


def wait_for(cache: Cache, account: Account) -> None:
    if (filled := _filling.get((cache, account.pk))) is None or _is_filler.get():
        return
    if _waiting.acquire(blocking=False):
        try:
            filled.wait(_patience.get())
        finally:
            _waiting.release()
    if not filled.is_set():
        raise Warming("The server has just started and is still loading this account's trades. Ask again.")


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    token = _patience.set(seconds)
    try:
        yield
    finally:
        _patience.reset(token)
