"""Asking a server for checkpoints and proofs. Nothing that it says is trusted, or shown as it came."""

import asyncio
import re
from contextlib import suppress
from functools import cache
from ipaddress import ip_address

import httpx2
from pydantic import BaseModel, Field, ValidationError

from memory.errors import Invalid
from memory.operations.errors import ErrorDetail, ErrorReply

MOST_REPLY_BYTES = 2**20
MOST_ENTRY_BYTES = 64 * 2**20  # of a reply that holds an entry

_LONGEST_SHOWN = 300
_tls = cache(httpx2.create_ssl_context)  # loading the roots costs more than a poll


class Answer(BaseModel):
    """A reply of /audit/proof."""

    checkpoint: str = Field(max_length=2**14)
    key: str = Field("", max_length=2**10)
    consistency: list[str] | None = Field(None, max_length=128)
    inclusion: list[str] | None = Field(None, max_length=128)
    entry: str | None = None
    epoch_index: int | None = Field(None, ge=0, lt=2**63)


class NoAnswer(Exception):
    """Its text is safe to print. `error` is the API's own account of a refusal."""

    def __init__(self, message: str, error: ErrorDetail | None = None) -> None:
        super().__init__(message)
        self.error = error


def shown(text: object) -> str:
    """The server's text in quotes: short, and with nothing that a terminal would act on."""
    whole = str(text)
    return repr(whole if len(whole) <= _LONGEST_SHOWN else f"{whole[:_LONGEST_SHOWN]}...")


class Server:
    def __init__(self, url: str, token: str, timeout: float) -> None:
        if not re.fullmatch(r"[!-~]{1,500}", token):
            raise Invalid("Set TRADEMEMORY_TOKEN to a reader token, which `token create NAME --kind reader` prints.")
        self._address, self._token, self._timeout = _address(url), token, timeout

    @property
    def exposes_token(self) -> bool:
        with suppress(ValueError):
            if ip_address(self._address.host).is_loopback:
                return False
        return self._address.scheme == "http" and self._address.host != "localhost"

    def ask(self, **query: int) -> Answer:
        try:
            # One deadline for the whole exchange, since a trickle would never trip the timeout of a single read.
            status, body = asyncio.run(asyncio.wait_for(self._get(query), self._timeout))
        except (TimeoutError, httpx2.TimeoutException):
            raise NoAnswer(f"The server did not answer within {self._timeout:g} seconds.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
            raise NoAnswer(f"The server could not be reached, or broke off its reply: {shown(error)}.") from None
        if status != 200:
            raise _refusal(status, body.replace(self._token.encode(), b"..."))
        try:
            return Answer.model_validate_json(body)
        except ValidationError:
            raise NoAnswer("The server's reply cannot be read as one of /audit/proof.") from None

    async def _get(self, query: dict[str, int]) -> tuple[int, bytes]:
        headers = {"Authorization": f"Bearer {self._token}", "Cache-Control": "no-cache"}
        most, body = MOST_ENTRY_BYTES if "index" in query else MOST_REPLY_BYTES, bytearray()
        async with (
            httpx2.AsyncClient(headers=headers, timeout=self._timeout, verify=_tls(), follow_redirects=False) as client,
            client.stream("GET", self._address, params={"follower": "true", **query}) as response,
        ):
            async for part in response.aiter_bytes():
                body += part
                if len(body) > most:
                    raise NoAnswer(f"The server sent a reply of over {most // 2**20} MiB.")
            return response.status_code, bytes(body)


def _address(url: str) -> httpx2.URL:
    if re.fullmatch(r"https?://([\w.-]+|\[[0-9A-Fa-f:.]+\])(:[1-9]\d{0,4})?(/[^\s?#]*)?", url):
        with suppress(httpx2.InvalidURL, ValueError):
            address = httpx2.URL(f"{url.rstrip('/')}/audit/proof")
            if (address.port or 0) < 2**16:
                return address
    raise Invalid("URL must look like https://memory.example.com, with no password or query.")


def _refusal(status: int, body: bytes) -> NoAnswer:
    if 300 <= status < 400:
        return NoAnswer(f"The server redirects (HTTP {status}), and the token is sent nowhere else. Check the URL.")
    what = "refused the token" if status in (401, 403) else "gave no checkpoint"
    try:
        error = ErrorReply.model_validate_json(body).error
    except ValidationError:
        return NoAnswer(f"The server {what} (HTTP {status}).")
    return NoAnswer(f"The server {what} (HTTP {status}): {shown(error.message)}.", error)
