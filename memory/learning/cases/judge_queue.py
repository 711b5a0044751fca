"""Which cases the judge is asked about next, and when it is left alone. Its state is part of a job's cursor."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.conf import settings
from django.utils.crypto import salted_hmac

from audit import clock
from memory.models import RoleCase

_KEY = "judge"
LONGEST_WAIT = 86_400  # seconds

# Accounts have a cursor each and share the endpoint, so a Retry-After that one of them got holds for all.
_pauses: dict[str, "_Pause"] = {}


class _Pause(NamedTuple):
    since: float = 0
    seconds: float = 0

    def holds(self) -> bool:
        """A clock that was put back holds nothing up."""
        return 0 <= clock.now().timestamp() - self.since < self.seconds


class _Tried(NamedTuple):
    at: float = 0
    failures: int = 0

    def is_due(self) -> bool:
        if self.failures < 2:
            return True
        seconds = min(settings.REFLECT_SECONDS * 2 ** min(self.failures - 1, 32), LONGEST_WAIT)
        return not _Pause(self.at, seconds).holds()


class JudgeQueue:
    """It updates the cursor as it goes. With other settings of the judge it starts afresh."""

    def __init__(self, cursor: dict[str, Any], waiting: list[RoleCase]) -> None:
        chosen = [settings.JUDGE_URL, settings.JUDGE_MODEL, settings.JUDGE_KEY, settings.JUDGE_TIMEOUT]
        self._basis = salted_hmac(_KEY, repr(chosen), algorithm="sha256").hexdigest()[:16]
        stored = cursor.get(_KEY, {})
        if stored.get("basis") != self._basis:
            stored = {"tried": {}, "pause": _Pause()}
        self._waiting = waiting
        self._tried = {name: _Tried(*stored["tried"][name]) for name in map(_name, waiting) if name in stored["tried"]}
        pause = _pauses[self._basis] = max(_Pause(*stored["pause"]), _pauses.get(self._basis, _Pause()))
        self._state = cursor[_KEY] = {"basis": self._basis, "tried": self._tried, "pause": pause}

    @property
    def failing(self) -> int:
        """How many cases have been tried, and still have no verdict."""
        return len(self._tried)

    @property
    def paused_until(self) -> datetime | None:
        pause = _pauses[self._basis]
        return datetime.fromtimestamp(pause.since + pause.seconds, UTC) if pause.holds() else None

    def due(self) -> list[RoleCase]:
        """Those never tried come first, newest first. Then come those that were tried longest ago."""
        due = [case for case in self._waiting if self._last(case).is_due()]
        return sorted(due, key=lambda case: (self._last(case).at, -case.index))

    def done(self, case: RoleCase) -> None:
        self._tried.pop(_name(case), None)

    def failed(self, case: RoleCase, *, counts: bool) -> None:
        """The case goes to the back. Only a failure that `counts` makes it wait longer."""
        self._tried[_name(case)] = _Tried(clock.now().timestamp(), self._last(case).failures + counts)

    def pause(self, seconds: float) -> None:
        self._state["pause"] = _pauses[self._basis] = _Pause(clock.now().timestamp(), min(seconds, LONGEST_WAIT))

    def _last(self, case: RoleCase) -> _Tried:
        return self._tried.get(_name(case), _Tried())


def _name(case: RoleCase) -> str:
    """A new version of a case has other words, and starts afresh."""
    return f"{case.version}:{case.key}"
