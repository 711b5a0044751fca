"""How long this process's writers wait for a log's lock, for whoever wants to know."""

from collections.abc import Callable
from time import monotonic
from typing import Self

observers: list[Callable[[float, bool], None]] = []  # each is given the seconds, and whether the lock was taken
waiting: set["LockWait"] = set()


class LockWait:
    """A block that is left before `end` is called counts as a wait that failed."""

    def __enter__(self) -> Self:
        self._began = monotonic()
        waiting.add(self)
        return self

    def __exit__(self, *error: object) -> None:
        if self in waiting:
            self.end(is_taken=False)

    def end(self, *, is_taken: bool = True) -> None:
        waiting.remove(self)
        for observe in observers:
            observe(monotonic() - self._began, is_taken)
