"""The threads in which the event loop has requests answered."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Threads:
    """The thread that finished last gets the next request, since its connection has the database's pages at hand.

    ThreadPoolExecutor gives it to the one that has waited longest, which must read them all again.
    """

    def __init__(self, most: int, name: str) -> None:
        self._name = name
        self._turns = asyncio.Semaphore(most)
        self._idle: list[_Thread] = []

    async def run(self, work: Callable[[], T]) -> T:
        async with self._turns:
            thread = self._idle.pop() if self._idle else _Thread(self._name)
            result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
            thread.inbox.put((work, result))
            try:
                return await result
            finally:
                self._idle.append(thread)


class _Thread(threading.Thread):
    def __init__(self, name: str) -> None:
        super().__init__(name=name, daemon=True)
        self.inbox: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]]] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while True:
            _work_for(*self.inbox.get())


def _work_for(work: Callable[[], T], result: asyncio.Future[T]) -> None:
    try:
        settle = partial(result.set_result, work())
    except BaseException as error:
        settle = partial(result.set_exception, error)
    with suppress(RuntimeError):  # the loop has closed, so nobody waits
        result.get_loop().call_soon_threadsafe(_unless_given_up, result, settle)


def _unless_given_up(result: asyncio.Future[Any], settle: Callable[[], None]) -> None:
    """A server that is stopping gives up on slow requests."""
    if not result.cancelled():
        settle()
