"""Asking an OpenAI-compatible endpoint for one answer. No message here holds the key or the address."""

import json
import re
import time
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from django.conf import settings

from memory.patience import asked_wait

MOST_BYTES = 2**20
MOST_QUOTED = 400  # characters
# These speak of the key, the address, the quota or the service, and would be the same for any case.
_NOT_THE_CASES_FAULT = (401, 402, 403, 404, 405, 407, 429, 503)
_SHORTEST_SECRET = 8  # in a URL's query. Hiding a shorter value, such as "1", would garble the message


class NoVerdict(Exception):
    """Its message says why. `wait` is the pause that the endpoint asked for, in seconds."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Unavailable(NoVerdict):
    """No other case would have fared better."""


def answer_to(request: dict[str, Any]) -> str:
    """Return the model's words, without its thinking."""
    status, wait, body = _post({"model": settings.JUDGE_MODEL} | request)
    text = body.decode(errors="replace")
    if not 200 <= status < 300:
        is_general = status in _NOT_THE_CASES_FAULT or 300 <= status < 400
        raise (Unavailable if is_general else NoVerdict)(f"it answered HTTP {status}: {excerpt(text)}", wait)
    try:
        content = json.loads(text)["choices"][0]["message"]["content"]
        if isinstance(content, list):
            content = "".join(map(_text_of, content))
        return str(content.rpartition("</think>")[2])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NoVerdict(f"its reply held no answer: {excerpt(text)}") from None


def excerpt(text: str) -> str:
    """Return the start of what the endpoint said, on one line. Some repeat the request, with its key."""
    for secret in sorted(_secrets(), key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip() or "(nothing)"
    return line if len(line) <= MOST_QUOTED else f"{line[:MOST_QUOTED]}…"


def _text_of(part: Any) -> str:
    """Parts of other types hold thinking, references or pictures."""
    if isinstance(part, str):
        return part
    return str(part["text"]) if part.get("type", "text") in ("text", "output_text") else ""


def _secrets() -> set[str]:
    """Each is given as it is written plainly, in a URL and in JSON."""
    url = urlsplit(settings.JUDGE_URL)
    values = [pair.partition("=")[2] for pair in url.query.split("&") if not pair.startswith("api-version=")]
    given = [settings.JUDGE_KEY, url.password, *(value for value in values if len(value) >= _SHORTEST_SECRET)]
    plain = {spelt for one in filter(None, given) for spelt in (one, unquote(one), unquote_plus(one))}
    return {spelt for one in plain for spelt in (one, quote(one, safe=""), one.replace("/", r"\/"))}


def _address() -> str:
    url = urlsplit(settings.JUDGE_URL)
    path = url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return url._replace(path=path, fragment="").geturl()


def _headers() -> dict[str, str]:
    headers = {"User-Agent": f"TradingMemory/{settings.VERSION}", "Accept-Encoding": "identity"}
    if key := settings.JUDGE_KEY:
        if not (key.isascii() and key.isprintable()):
            raise Unavailable("TRADEMEMORY_JUDGE_KEY holds a character that cannot be sent")
        headers["Authorization"] = f"Bearer {key}"
        # Azure's versioned routes read a key from here. Its own client sends both headers too.
        if "api-version=" in urlsplit(settings.JUDGE_URL).query:
            headers["api-key"] = key
    return headers


def _post(request: dict[str, Any]) -> tuple[int, float | None, bytes]:
    """A redirect is never followed, since it would carry the key to a host that nobody chose."""
    import httpx2  # most commands never call out, and need not wait for it

    seconds = settings.JUDGE_TIMEOUT
    body, deadline = b"", time.monotonic() + seconds
    too_slow = NoVerdict(f"it did not answer within {seconds:g} seconds")
    try:
        with httpx2.stream(
            "POST", _address(), json=request, headers=_headers(), timeout=seconds, follow_redirects=False
        ) as response:
            wait = asked_wait(response.headers.get("Retry-After"))
            for part in response.iter_bytes():
                body += part
                if len(body) > MOST_BYTES:
                    raise NoVerdict(f"its reply, HTTP {response.status_code}, was over {MOST_BYTES // 2**20} MB", wait)
                if time.monotonic() > deadline:
                    raise too_slow
            return response.status_code, wait, body
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        raise Unavailable(f"it could not be reached: {excerpt(str(error))}") from None
    except httpx2.TimeoutException:
        raise too_slow from None
    except httpx2.HTTPError:
        raise NoVerdict("it broke off its reply") from None
    except (httpx2.InvalidURL, ValueError):
        raise Unavailable("TRADEMEMORY_JUDGE_URL is not a valid address") from None
