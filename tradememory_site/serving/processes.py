"""`serve` is two processes: a worker that answers requests, and its parent, which signs, verifies and alerts."""

import multiprocessing
import signal
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from django.db import connections

from memory.jobs.scheduler import start_jobs
from tradememory_site.serving.worker import GRACE_SECONDS, work

_POLL_SECONDS = 0.05


def run(
    listener: socket.socket,
    *,
    overrides: dict[str, Any],
    sample: AbstractContextManager[bool],
    on_ready: Callable[[], None],
) -> bool:
    """Serve until told to stop, and return False if the worker ended by itself. `overrides` are its settings.

    The worker loads its code while `sample` is entered, and answers while it is left. No job runs until it has been.
    """
    connections.close_all()
    # An Event would need semaphores, which macOS tracks in a process that closing the terminal kills.
    to_worker, to_parent = multiprocessing.Pipe()
    worker = multiprocessing.Process(target=work, args=(listener, overrides, to_parent), name="worker")
    worker.start()
    listener.close()
    try:
        with sample as is_half_written:
            stops = _noting_stops()
            to_worker.send(is_half_written)
            while worker.is_alive() and not stops and not to_worker.poll(_POLL_SECONDS):
                pass
            if to_worker.poll():
                on_ready()
        if worker.is_alive() and not stops:
            to_worker.send(False)
            start_jobs(in_worker=False)
        while worker.is_alive() and not stops:
            worker.join(_POLL_SECONDS * 4)
    finally:
        worker.terminate()
        worker.join(GRACE_SECONDS + 1)
        worker.kill()
        worker.join()
    return bool(stops)


def _noting_stops() -> list[int]:
    """Return a list to which each signal to stop is added. Closing the terminal is one, except under nohup."""
    received: list[int] = []
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
            signal.signal(number, lambda number, frame: received.append(number))
    return received
