"""A request's body is read whole before the request gets a thread, so that a slow sender holds none."""

import asyncio
from collections.abc import Awaitable, Callable
from tempfile import SpooledTemporaryFile
from typing import Any, ClassVar

from django.conf import settings

Receive = Callable[[], Awaitable[dict[str, Any]]]

SLOWEST_BYTES_A_SECOND = 4096
MOST_BYTES_HELD = 2**30  # by all bodies together, nearly all of it on disk

_IN_MEMORY = 2**20


class NoRoom(Exception):
    pass


class Body:
    _held: ClassVar[int] = 0

    def __init__(self) -> None:
        self.file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self.size = 0
        self.is_whole = False

    async def read(self, receive: Receive, most: int) -> None:
        """Stop once it is over `most`, which the view then refuses. Raise TimeoutError if it stalls or trickles."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + settings.STALL_SECONDS
        while not self.is_whole and self.size <= most:
            async with asyncio.timeout_at(deadline):
                message = await receive()
            if message["type"] == "http.disconnect":
                raise ConnectionAbortedError
            part = message.get("body", b"")
            self._keep(part)
            self.is_whole = not message.get("more_body")
            deadline = min(deadline + len(part) / SLOWEST_BYTES_A_SECOND, loop.time() + settings.STALL_SECONDS)
        self.file.seek(0)

    def close(self) -> None:
        Body._held -= self.size
        self.file.close()

    def _keep(self, part: bytes) -> None:
        # Small bodies always pass, so that uploads cannot keep a decision out.
        if self.size > _IN_MEMORY and Body._held + len(part) > MOST_BYTES_HELD:
            raise NoRoom
        try:
            self.file.write(part)
        except OSError:
            raise NoRoom from None
        self.size += len(part)
        Body._held += len(part)
