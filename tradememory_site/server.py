"""The production server: granian, with one worker process and a few threads."""

import ctypes
import gc
import multiprocessing
import os
import platform
import socket
import threading
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.urls import get_resolver
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

THREADS = 4
_M_ARENA_MAX = -8

# granian logs to standard output, which is for results.
_LOG_TO_STDERR = {
    "handlers": {
        name: {"class": "logging.StreamHandler", "formatter": "generic", "stream": "ext://sys.stderr"}
        for name in ("console", "access")
    }
}


def run(address: str, port: int, *, overrides: dict[str, Any], on_ready: Callable[[], None]) -> None:
    """Serve until interrupted. `overrides` are settings for the worker."""
    connections.close_all()
    server = Granian(
        "tradememory",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        blocking_threads=THREADS,
        # Idle keep-alive connections count against this, so it is far above the number of threads.
        backpressure=1024,
        workers_kill_timeout=10,
        log_level=LogLevels.error,
        log_dictconfig=_LOG_TO_STDERR,
    )
    threading.Thread(target=_when_listening, args=(address, port, on_ready), daemon=True).start()
    server.serve(target_loader=partial(_application, overrides), wrap_loader=False)


def _when_listening(address: str, port: int, then: Callable[[], None]) -> None:
    target = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)  # noqa: S104
    pause = threading.Event()
    for _ in range(600):
        with socket.socket(socket.AF_INET6 if ":" in target else socket.AF_INET) as probe:
            if probe.connect_ex((target, port)) == 0:
                then()
                return
        pause.wait(0.05)


def _application(overrides: dict[str, Any]) -> Any:
    django.setup()
    for name, value in overrides.items():
        setattr(settings, name, value)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    application = get_wsgi_application()
    get_resolver().check()  # imports the views now, and not under the first request
    gc.freeze()  # what was imported lives on, so no collection need look at it
    gc.set_threshold(20_000)
    _share_one_heap()
    # By name, since their models need Django to be set up.
    import_module("memory.accounts.token_uses").uses.start_saving()
    start_jobs = import_module("memory.jobs.scheduler").start_jobs
    import_module("memory.installation.warming").warm(then=partial(start_jobs, in_worker=True))
    return application


def _share_one_heap() -> None:
    """glibc keeps for each thread the most that it ever used. One heap saves 180 MB at a million trades."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _exit_with_parent() -> None:
    """If `serve` is killed outright, its worker must not go on holding the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
