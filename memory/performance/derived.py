"""What has been worked out from one state of the column cache. It goes when a closed trade changes."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

MOST_BYTES = 64 * 2**20
_OVERHEAD = 2000  # so that many small answers are bounded too


class Derived:
    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Any, int]] = {}  # the least recently used comes first
        self._bytes, self._lock = 0, threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T], size: int | None = None) -> T:
        """`size` is about how many bytes the answer holds, unless it has `nbytes` to say so."""
        with self._lock:
            if kept := self._kept.pop(key, None):
                self._kept[key] = kept
                value: T = kept[0]
                return value
        value = make()
        with self._lock:
            if key not in self._kept:
                self._kept[key] = (value, (getattr(value, "nbytes", 0) if size is None else size) + _OVERHEAD)
                self._bytes += self._kept[key][1]
            while self._bytes > MOST_BYTES:
                self._bytes -= self._kept.pop(next(iter(self._kept)))[1]
        return value

    def clear(self) -> None:
        """Answers refer back to their columns, so left alone they would stay until a full garbage collection."""
        with self._lock:
            self._kept, self._bytes = {}, 0
