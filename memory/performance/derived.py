"""What has been worked out from one state of the column cache. It goes when a closed trade changes."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

MOST_ROWS = 20_000_000
_OVERHEAD = 2000  # in rows, so that many small answers are bounded too


class Derived:
    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Any, int]] = {}  # the least recently used comes first
        self._rows, self._lock = 0, threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T], rows: Callable[[T], int]) -> T:
        with self._lock:
            if key in self._kept:
                self._kept[key] = self._kept.pop(key)
                return self._kept[key][0]
        value = make()
        with self._lock:
            if key not in self._kept:
                self._kept[key] = (value, rows(value) + _OVERHEAD)
                self._rows += self._kept[key][1]
            while self._rows > MOST_ROWS:
                self._rows -= self._kept.pop(next(iter(self._kept)))[1]
        return value
