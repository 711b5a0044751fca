"""Asking the RFC 3161 authority for a stamp. No message here holds its address, which may have a password in it."""

from time import monotonic

from django.conf import settings

from audit.proofs.note import Checkpoint, Unproven
from audit.proofs.stamp import NoLibrary, Stamp, library

MOST_REPLY_BYTES = 2**15

_HEADERS = {"Content-Type": "application/timestamp-query", "Accept-Encoding": "identity"}


class NotStamped(Exception):
    """Its text says why."""


def ask(checkpoint: Checkpoint, seconds: float) -> Stamp:
    """The authority sees only a SHA-256 of the checkpoint."""
    try:
        client = library()
    except NoLibrary as error:
        raise NotStamped(str(error)) from None
    builder = client.TimestampRequestBuilder().hash_algorithm(client.HashAlgorithm.SHA256)
    request = builder.data(checkpoint.note.encode()).build()
    try:
        stamp = Stamp.read(checkpoint, _post(request.as_bytes(), seconds))
    except Unproven as error:
        raise NotStamped(f"the authority's reply was refused, as {error}") from None
    if stamp.nonce != request.nonce:
        raise NotStamped("the authority's reply was refused, as it answers another request")
    return stamp


def _post(query: bytes, seconds: float) -> bytes:
    import httpx2  # most commands never call out, and need not wait for it

    reply, deadline = b"", monotonic() + seconds
    too_slow = NotStamped(f"the authority did not answer within {seconds:g} seconds")
    try:
        with httpx2.stream("POST", settings.TSA_URL, content=query, headers=_HEADERS, timeout=seconds) as response:
            if response.status_code != 200:
                raise NotStamped(f"the authority answered HTTP {response.status_code}")
            for part in response.iter_raw():
                reply += part
                if len(reply) > MOST_REPLY_BYTES:
                    raise NotStamped(f"the authority's reply is over {MOST_REPLY_BYTES // 1024} kB")
                if monotonic() > deadline:
                    raise too_slow
    except httpx2.TimeoutException:
        raise too_slow from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError):
        raise NotStamped("the authority could not be reached, or broke off its reply") from None
    return reply
