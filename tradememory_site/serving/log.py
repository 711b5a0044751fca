"""The server's log. A terminal that is paused, or a pipe that nobody reads, holds up no request."""

import logging
import os
import sys
import threading
import time
from collections import deque

_MOST_WAITING = 10_000  # lines. Beyond that the oldest are dropped
_PAUSE_SECONDS = 0.1
_LAST_WAIT_SECONDS = 1


class _Deferred(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._lines: deque[str] = deque(maxlen=_MOST_WAITING)
        self._writing = threading.Lock()
        threading.Thread(target=self._keep_writing, name="Log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append(self.format(record))

    def close(self) -> None:
        last = threading.Thread(target=self._write, daemon=True)
        last.start()
        last.join(_LAST_WAIT_SECONDS)
        super().close()

    def _keep_writing(self) -> None:
        while True:
            time.sleep(_PAUSE_SECONDS)
            self._write()

    def _write(self) -> None:
        with self._writing:
            lines = [self._lines.popleft() for _ in range(len(self._lines))]
            text = "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")
            try:
                while text:
                    text = text[os.write(sys.stderr.fileno(), text) :]
            except OSError:
                return  # the terminal has gone


def write_from_a_thread() -> None:
    root, deferred = logging.getLogger(), _Deferred()
    deferred.setFormatter(root.handlers[0].formatter)
    root.handlers = [deferred]
