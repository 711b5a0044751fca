"""Threads reserve far more memory than they use, and a cap such as `ulimit -v` counts all of it."""

import ctypes
import platform
import threading

_M_ARENA_MAX = -8
_STACK_BYTES = 4 * 2**20  # half of the usual, and the worker has some thirty threads


def keep_threads_small() -> None:
    """Call it before any thread starts."""
    if platform.libc_ver()[0] == "glibc":
        # glibc would reserve 64 MB for each thread's own heap, and keep there the most that the thread ever used.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        threading.stack_size(_STACK_BYTES)
