"""One request's way from the event loop to a thread of its lane, and back."""

import asyncio
import json
import logging
import re
from collections.abc import Callable, Coroutine, Iterable
from contextlib import nullcontext
from time import monotonic
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from audit.deadline import locks_within
from memory.accounts.tokens import without_secrets
from memory.operations.errors import RETRY_SECONDS, error_body
from tradememory_site.metrics.traffic import count_request
from tradememory_site.serving.bodies import Body, NoRoom, Receive
from tradememory_site.serving.environ import environ_of
from tradememory_site.serving.lanes import DOWNLOADS, READS, route_of

Send = Callable[[dict[str, Any]], Coroutine[Any, Any, None]]

_WORTH_COUNTING = 0.5  # seconds in the queue. Shortening the wait for a lock costs two statements
_SECRET_PART = re.compile(r"(/(?:hooks|signin)/).+", re.IGNORECASE | re.DOTALL)
_GONE = 499  # what the log calls a request whose client left, or was cut off, before the end of its answer

requests = logging.getLogger("tradememory.requests")


class Gateway:
    """An ASGI application around Django's WSGI one, whose threads keep their database connections."""

    def __init__(self, application: WSGIHandler) -> None:
        self.application = application

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        exchange = _Exchange(self.application, scope, receive, send)
        try:
            await exchange.answer()
        finally:
            exchange.body.close()
            count_request(exchange.lane.name, exchange.status, monotonic() - exchange.began)
            exchange.log()


class _Exchange:
    def __init__(self, application: WSGIHandler, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        self.application, self.receive, self.send = application, receive, send
        self.lane, self.most_bytes, self.is_of_the_api = route_of(scope["method"], scope["path"])
        self.path: str = scope["path"]
        self.body = Body()
        self.environ = environ_of(scope, self.body.file)
        self.loop = asyncio.get_running_loop()
        self.began = self.queued = monotonic()
        self.status = _GONE
        self.headers: list[tuple[str, str]] = []
        self.leaving: asyncio.Future[Any] | None = None  # it is done once a download's client has gone

    async def answer(self) -> None:
        try:
            await self._read_body()
            content = await self._in_lane()
        except ConnectionAbortedError:
            return
        except TimeoutError:
            content = self._refusal(408, "timeout", "The request's body stopped arriving. Nothing was recorded.")
        except NoRoom:
            content = self._busy()
        except asyncio.CancelledError:  # the server is stopping, and this request has outlasted its grace
            if self.leaving and self.headers:
                self.status = _GONE
                return
            message = "The server stopped first. If this was a write, send it again with the same key."
            content = self._unavailable(message)
        if content is not None:
            await self._start()
            await self.send({"type": "http.response.body", "body": content})

    def log(self) -> None:
        """The query is left out, since it may hold a token or what somebody searched for."""
        if requests.isEnabledFor(logging.INFO):
            path = quote(_SECRET_PART.sub(r"\1-", without_secrets(self.path)))
            milliseconds = 1000 * (monotonic() - self.began)
            about = (self.environ["REMOTE_ADDR"], self.environ["REQUEST_METHOD"], path[:200], self.status)
            requests.info("%s %s %s %s %.0f ms", *about, milliseconds)

    async def _read_body(self) -> None:
        declared = self.environ.get("CONTENT_LENGTH", "")
        if declared.isdecimal() and int(declared) > self.most_bytes:
            return  # it is refused by its length alone
        await self.body.read(self.receive, self.most_bytes)
        self.environ["CONTENT_LENGTH"] = str(self.body.size)

    async def _in_lane(self) -> bytes | None:
        lane = self.lane
        # The API checks the token and then refuses the length. A form would take a cut body for a whole one.
        if not self.body.is_whole and not self.is_of_the_api:
            return self._refusal(413, "too_large", f"The body is larger than {self.most_bytes // 2**20} MiB.")
        # The connection hides this header unless it came in pieces. A lost body would pass for an empty request.
        if "HTTP_UPGRADE" in self.environ and self.environ["REQUEST_METHOD"] == "POST" and not self.body.size:
            return self._refusal(400, "invalid", "Send this request without an Upgrade header.")
        if lane.requests >= lane.most_requests:
            return self._busy()
        lane.requests += 1
        self.queued = monotonic()
        if lane is DOWNLOADS:
            self.leaving = asyncio.ensure_future(self.receive())
        try:
            return await lane.pool.run(self._run)
        finally:
            lane.requests -= 1
            if self.leaving:
                self.leaving.cancel()

    def _run(self) -> bytes | None:
        """In a thread. Return the content, or None if it has been sent in parts."""
        waited = monotonic() - self.queued
        if waited > settings.LOCK_SECONDS and self.lane is not READS:
            return self._busy()
        if self.leaving and self.leaving.done():
            return None
        # Time in the queue counts as time spent waiting for the lock.
        with locks_within(settings.LOCK_SECONDS - waited) if waited > _WORTH_COUNTING else nullcontext():
            response = self.application(self.environ, self._note_start)
        try:
            if self.lane is DOWNLOADS and response.streaming:
                self._stream(response)
                return None
            return b"".join(response)
        finally:
            response.close()

    def _note_start(self, status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
        self.status, self.headers = int(status[:3]), headers

    def _stream(self, parts: Iterable[bytes]) -> None:
        """A reply that is given up lacks its end, so no client takes it for a whole file."""

        def deliver(sending: Coroutine[Any, Any, None]) -> None:
            asyncio.run_coroutine_threadsafe(sending, self.loop).result()  # the connection times the reader

        deliver(self._start())
        if self.environ["REQUEST_METHOD"] != "HEAD":
            for part in parts:
                deliver(self.send({"type": "http.response.body", "body": part, "more_body": True}))
                if self.leaving and self.leaving.done():
                    self.status = _GONE
                    return
        deliver(self.send({"type": "http.response.body"}))

    async def _start(self) -> None:
        headers = [(name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in self.headers]
        await self.send({"type": "http.response.start", "status": self.status, "headers": headers})

    def _busy(self) -> bytes:
        return self._unavailable("The server is busy, and recorded nothing. Try again in a few seconds.")

    def _unavailable(self, message: str) -> bytes:
        content = self._refusal(503, "unavailable", message)
        self.headers.append(("Retry-After", str(RETRY_SECONDS)))
        return content

    def _refusal(self, status: int, code: str, message: str) -> bytes:
        is_for_a_person = "text/html" in self.environ.get("HTTP_ACCEPT", "")
        content = (message if is_for_a_person else json.dumps(error_body(code, message))).encode()
        kind = "text/plain; charset=utf-8" if is_for_a_person else "application/json"
        self.status, self.headers = status, [("Content-Type", kind), ("Content-Length", str(len(content)))]
        if status == 408:
            self.headers.append(("Connection", "close"))
        return content
