"""A client's connection, where uvicorn's own would wait for ever or lose a body."""

import asyncio
import re
from typing import TYPE_CHECKING

from django.conf import settings

from tradememory_site.serving.bodies import SLOWEST_BYTES_A_SECOND

if TYPE_CHECKING:
    from uvicorn.protocols.http.h11_impl import H11Protocol as Protocol
else:
    from uvicorn.protocols.http.auto import AutoHTTPProtocol as Protocol

_UPGRADE = re.compile(rb"\r\nupgrade:", re.IGNORECASE)


class Connection(Protocol):
    _awaiting_head: asyncio.TimerHandle | None = None
    _awaiting_reader: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._time_the_head()

    def connection_lost(self, exc: Exception | None) -> None:
        for timer in (self._awaiting_head, self._awaiting_reader):
            if timer:
                timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(_without_upgrade(data) if self._is_between_requests() else data)
        self._time_the_head()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._time_the_reader()

    def resume_writing(self) -> None:
        if self._awaiting_reader:
            self._awaiting_reader.cancel()
        super().resume_writing()

    def _is_between_requests(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _time_the_head(self) -> None:
        """uvicorn times only the silence after a reply, and one byte ends that."""
        if self._is_between_requests():
            if not self._awaiting_head:
                self._awaiting_head = self.loop.call_later(settings.STALL_SECONDS, self.transport.close)
        elif self._awaiting_head:
            self._awaiting_head.cancel()
            self._awaiting_head = None

    def _time_the_reader(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        self._awaiting_reader = self.loop.call_later(settings.STALL_SECONDS, self._cut_if_stalled, unsent)

    def _cut_if_stalled(self, unsent_before: int) -> None:
        taken = unsent_before - self.transport.get_write_buffer_size()
        if taken < SLOWEST_BYTES_A_SECOND * settings.STALL_SECONDS:
            self.transport.abort()  # closing would wait for the reader to take the rest
        else:
            self._time_the_reader()


def _without_upgrade(data: bytes) -> bytes:
    """httptools drops the body of a request that offers HTTP/2, as Java's client and `curl --http2` do."""
    end = data.find(b"\r\n\r\n")
    if found := _UPGRADE.search(data, 0, len(data) if end < 0 else end):
        return data[: found.start()] + b"\r\nIgnored:" + data[found.end() :]
    return data
