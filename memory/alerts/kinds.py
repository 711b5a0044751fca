"""What can be alerted, and one alert."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.db import models
from django.utils.text import Truncator

from memory.words import Mode

_LONGEST_TEXT = 600


class Kind(models.TextChoices):
    BREACH = "breach", "Breaches"
    REFUSAL = "refusal", "Refusals"
    HALT = "halt", "Halts and resumptions"
    LOOSENED = "loosened", "Loosened limits"
    NEAR_LIMIT = "near_limit", "Limits that are 80% used"
    VERIFICATION = "verification", "Failed verifications"
    SYNC = "sync", "Failing or disagreeing connections"
    PATTERN = "pattern", "Newly established patterns"
    REPORT = "report", "Weekly reports"


@dataclass(frozen=True)
class Alert:
    kind: Kind
    title: str  # it becomes a mail's subject, so it never holds a user's words
    text: str
    path: str  # of the page that shows the need
    at: datetime
    details: dict[str, Any] = field(default_factory=dict)

    def as_item(self) -> dict[str, Any]:
        text = Truncator(self.text).chars(_LONGEST_TEXT)
        return {"title": self.title, "text": text, "path": self.path, "at": self.at.isoformat(), **self.details}


def page_path(page: str, account_name: str, mode: str = Mode.LIVE) -> str:
    query = {"account": account_name} if mode == Mode.LIVE else {"account": account_name, "mode": mode}
    return f"/{page}/?{urlencode(query)}"


def in_mode(text: str, mode: str) -> str:
    return text if mode == Mode.LIVE else f"{mode.capitalize()} trading: {text}"
