"""What a message says, whichever way it is sent."""

from typing import Any

from django.conf import settings

from memory.alerts.kinds import Kind, page_path
from memory.models import AlertMessage
from memory.words import Mode

_UNSERVED = "http://127.0.0.1:8000"  # where `serve` listens unless told otherwise
_PAGES = {Kind.NEAR_LIMIT: "notes", Kind.PATTERN: "learned", Kind.REPORT: "learned/reports"}


class Undelivered(Exception):
    """Its message is stored and shown, so it holds no part of an address or of a reply."""


def data_of(message: AlertMessage) -> dict[str, Any]:
    site, items = settings.PUBLIC_URL or _UNSERVED, [dict(item) for item in message.items]
    for item in items:
        item["url"] = site + item.pop("path")
    if message.count == 1:
        title, url = items[0]["title"], items[0]["url"]
    else:
        kind, modes = Kind(message.kind), {item.get("mode", Mode.LIVE) for item in items}
        mode = modes.pop() if len(modes) == 1 else Mode.LIVE
        title = f"{message.count:,} {kind.label.lower()}"
        url = site + page_path(_PAGES.get(kind, "audit"), message.account_name, mode)
    name = message.account_name
    return {"account": name, "title": f"{name}: {title}", "count": message.count, "url": url, "items": items}
