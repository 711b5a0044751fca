"""Signed JSON over HTTP, as Standard Webhooks specifies it."""

import json
from base64 import b64encode
from secrets import token_bytes

from django.conf import settings

from audit import clock
from memory.alerts.content import Undelivered, data_of
from memory.errors import Invalid
from memory.models import AlertMessage

SCHEMES = ("http", "https")
TIMEOUT = 15  # seconds


def new_secret() -> str:
    return "whsec_" + b64encode(token_bytes(32)).decode()


def check(url: str) -> None:
    import httpx2

    try:
        parsed = httpx2.URL(url)
        is_whole = bool(parsed.host) and 0 < (parsed.port or 80) < 2**16
    except (httpx2.InvalidURL, ValueError):
        is_whole = False
    if not is_whole:
        raise Invalid("The URL needs a valid host and port, as in https://example.com/alerts.", field="url")


def send(url: str, secret: str, message: AlertMessage) -> None:
    import httpx2
    from standardwebhooks import Webhook

    body = json.dumps({"type": message.kind, "timestamp": message.grew_at.isoformat(), "data": data_of(message)})
    message_id, now = f"msg_{message.uid.hex}", clock.now()
    headers = {
        "content-type": "application/json",
        "user-agent": f"TradingMemory/{settings.VERSION}",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }
    try:
        # As a stream, so that the reply's body is never read.
        with httpx2.stream(
            "POST", url, content=body, headers=headers, timeout=TIMEOUT, follow_redirects=False
        ) as reply:
            status = reply.status_code
    except httpx2.TimeoutException:
        raise Undelivered(f"The receiver did not answer within {TIMEOUT} seconds.") from None
    except httpx2.HTTPError:
        raise Undelivered("The receiver could not be reached, or its certificate is not trusted.") from None
    if 300 <= status < 400:
        raise Undelivered(f"The receiver answered with a redirect (HTTP {status}), which is never followed.")
    if not 200 <= status < 300:
        raise Undelivered(f"The receiver answered HTTP {status}.")
