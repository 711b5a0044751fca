"""The one way in which a process keeps something that follows from an account's ledger."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

from memory.errors import Busy
from memory.facts.head import Head
from memory.models import Account

Q = TypeVar("Q", bound=Hashable)
T = TypeVar("T")

# Readers that wait for a warming cache must not take all of a server's threads.
_waiting_room = threading.BoundedSemaphore(2)
_patience: ContextVar[float | None] = ContextVar("patience", default=None)
_is_warmer: ContextVar[bool] = ContextVar("is_warmer", default=False)


class Warming(Busy):
    code = "warming"


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """Inside the block, a reader of a cache that is still warming gets `Warming` after this long."""
    token = _patience.set(seconds)
    try:
        yield
    finally:
        _patience.reset(token)


class _Kept(NamedTuple):
    head: Head
    answer: Any
    weight: int


class LedgerCache(Generic[Q, T]):
    """One answer for each account and question, kept with the head of the ledger at which it held.

    A subclass says how to `load` an answer and, if that can be quicker, how to `advance` one.
    """

    capacity: ClassVar[int] = 1000  # in the unit of `weigh`

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, _Kept] = OrderedDict()  # the least recently used comes first
        self._weight = 0
        self._guard = threading.RLock()
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._warming: dict[int, threading.Event] = {}

    def load(self, account: Account, question: Q, index: int) -> T:
        """Work out the answer as it stood at a ledger index."""
        raise NotImplementedError

    def advance(self, answer: T, account: Account, question: Q, since: int, index: int) -> T | None:
        """Bring an answer from `since` up to `index`, or return None to have it loaded afresh.

        Other threads may still be reading the old answer.
        """
        return None

    def weigh(self, answer: T) -> int:
        return 1

    def get(self, account: Account, question: Q, at: int | Head | None = None) -> T:
        """Return the answer at a ledger index, or else with all that any process has committed.

        A caller that has just checked the head at that index gives it instead, and saves a query.
        """
        self._wait_until_warm(account)
        key: Hashable = (account.pk, question)
        with self._guard:
            lock = self._locks.setdefault(key, threading.Lock())
        with lock:
            kept, head = self._kept.get(key), at if isinstance(at, Head) else Head.of(account, at)
            if at is not None and kept and kept.head.generation == head.generation and head.index < kept.head.index:
                key = (key, head.index)  # a view of the past must not displace the present
            return self._follow(key, head, account, question)

    def get_at(self, head: Head, account: Account, question: Q) -> T:
        """As `get`, for a writer that holds the log's lock and so knows the head."""
        return self._follow((account.pk, question), head, account, question)

    def put(self, head: Head, account: Account, question: Q, answer: T) -> None:
        """Keep what a writer has worked out. If its transaction never commits, no later head will follow this one."""
        self._keep((account.pk, question), head, answer)

    def expect(self, account: Account) -> None:
        """Have the account's readers wait until `warming` has ended."""
        self._warming[account.pk] = threading.Event()

    @contextmanager
    def warming(self, account: Account) -> Iterator[None]:
        """Inside the block this thread reads the cache, and so fills it, while the others wait."""
        token = _is_warmer.set(True)
        try:
            yield
        finally:
            _is_warmer.reset(token)
            self._warming.pop(account.pk).set()

    def _wait_until_warm(self, account: Account) -> None:
        warmed = self._warming.get(account.pk)
        if warmed is None or _is_warmer.get():
            return
        if _waiting_room.acquire(blocking=False):
            try:
                warmed.wait(_patience.get())
            finally:
                _waiting_room.release()
        if not warmed.is_set():
            raise Warming("The server has just started and is still loading this account's trades. Ask again.")

    def _follow(self, key: Hashable, head: Head, account: Account, question: Q) -> T:
        with self._guard:
            if (kept := self._kept.get(key)) and kept.head == head:
                self._kept.move_to_end(key)
                return cast("T", kept.answer)
        # The answer is out of the cache while it changes, so a failure leaves nothing half done behind.
        kept, answer = self._take(key), None
        if kept and head.follows(kept.head, account):
            answer = self.advance(kept.answer, account, question, kept.head.index, head.index)
        del kept  # a large answer is let go before its successor is loaded
        if answer is None:
            answer = self.load(account, question, head.index)
        self._keep(key, head, answer)
        return answer

    def _take(self, key: Hashable) -> _Kept | None:
        with self._guard:
            kept = self._kept.pop(key, None)
            if kept:
                self._weight -= kept.weight
            return kept

    def _keep(self, key: Hashable, head: Head, answer: T) -> None:
        kept = _Kept(head, answer, self.weigh(answer))
        with self._guard:
            if earlier := self._kept.pop(key, None):
                self._weight -= earlier.weight
            while self._kept and self._weight + kept.weight > self.capacity:
                self._take(next(iter(self._kept)))
            self._kept[key] = kept
            self._weight += kept.weight
