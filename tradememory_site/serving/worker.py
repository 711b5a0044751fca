"""The process that answers requests."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from memory.apps import register_projectors_and_reactions
from tradememory_site.serving.address_space import keep_threads_small
from tradememory_site.serving.log import write_from_a_thread

GRACE_SECONDS = 10  # for the requests that are running when the server is told to stop

_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's own, so that the proxy is the one to close

logger = logging.getLogger(__name__)


def work(listener: socket.socket, overrides: dict[str, Any], parent: Connection) -> None:
    try:
        _serve(listener, overrides, parent)
    except Exception:
        logger.exception("The server failed.")
    finally:
        logging.shutdown()
        os._exit(0)  # a thread that still waits for a lock must not keep the process


def _serve(listener: socket.socket, overrides: dict[str, Any], parent: Connection) -> None:
    import uvicorn

    # The parent decides when to stop, and says so with SIGTERM. uvicorn passes that on once its requests have ended.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    for name in ("SIGINT", "SIGHUP"):
        if number := getattr(signal, name, None):
            signal.signal(number, signal.SIG_IGN)
    keep_threads_small()
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    django.setup()
    for name, value in overrides.items():
        setattr(settings, name, value)
    application = get_wsgi_application()
    write_from_a_thread()
    register_projectors_and_reactions()
    get_resolver().check()  # imports the views now, and not under the first request
    # By name, since their models need Django to be set up.
    gateway = import_module("tradememory_site.serving.gateway").Gateway(application)
    config = uvicorn.Config(
        gateway,
        interface="asgi3",
        http="tradememory_site.serving.connection:Connection",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=None,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    config.load()
    if not parent.poll():
        import_module("pandas")  # the first page needs it, and the parent is still busy
    gc.freeze()  # what was imported lives on, so no collection need look at it
    gc.set_threshold(20_000)
    import_module("memory.accounts.token_uses").uses.start_saving()
    _warm_and_start_jobs(parent)
    # Without uvloop, as on Windows, a body would wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    parent.send(True)
    uvicorn.Server(config).run([listener])


def _warm_and_start_jobs(parent: Connection) -> None:
    """Both may write, so they wait until the parent says that no sample is half written."""
    start_jobs = import_module("memory.jobs.scheduler").start_jobs
    warm = partial(import_module("memory.installation.warming").warm, then=partial(start_jobs, in_worker=True))

    def warm_later() -> None:
        parent.recv()
        warm()

    if parent.recv():
        threading.Thread(target=warm_later, daemon=True).start()
    else:
        warm()


def _exit_with_parent() -> None:
    """If `serve` is killed outright, its worker must not go on holding the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
