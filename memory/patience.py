"""Trying an outside service again, for as long as that is worth it."""

import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

from audit import clock

T = TypeVar("T")

RETRIES = 4
FIRST_PAUSE = 1.0
LONGEST_PAUSE = 120.0


class TryAgain(Exception):
    """A fault that may pass. Its message says what happened, and `wait` is the pause that the service asked for."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


def pause(seconds: float) -> None:
    """Every wait for an outside service goes through here."""
    time.sleep(seconds)


def patiently(call: Callable[[], T]) -> T:
    for attempt in range(RETRIES):
        try:
            return call()
        except TryAgain as fault:
            seconds = FIRST_PAUSE * 2**attempt if fault.wait is None else fault.wait
            if seconds > LONGEST_PAUSE:
                raise
            pause(seconds)
    return call()


def asked_wait(retry_after: str | None) -> float | None:
    """Read a Retry-After header, which gives seconds or a date. A date that has passed asks for no particular wait."""
    text = (retry_after or "").strip()
    if text.isdecimal():
        return float(text)
    try:
        moment = parsedate_tz(text)
        seconds = mktime_tz(moment) - clock.now().timestamp() if moment else 0
    except (ValueError, OverflowError):
        return None
    return seconds if seconds > 0 else None
