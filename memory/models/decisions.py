from django.db import models

from memory.models.base import Projection
from memory.words import DecisionType, Direction, Mode


class Preview(Projection):
    """The entry at `index` says what it is bound to."""

    index = models.BigIntegerField()
    trade_id = models.TextField()
    used = models.BooleanField(default=False)


class DecisionEvent(Projection):
    """A moment at which an agent decided, whether or not it traded. The entry at `index` holds it whole."""

    index = models.BigIntegerField()
    at = models.DateTimeField()
    decision_type = models.TextField(choices=DecisionType)
    mode = models.TextField(choices=Mode)
    agent = models.TextField()
    model_version = models.TextField(blank=True)
    strategy = models.TextField(blank=True)
    symbol = models.TextField(blank=True)
    direction = models.TextField(choices=Direction, blank=True)
    trade_id = models.TextField(blank=True)
    words = models.TextField(blank=True, default="", help_text="Its checks' names and all its text, for search.")
    evidence = models.JSONField(default=list, help_text="A bot that says it made the entry has marked the trade.")

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "mode", "at"], name="event_by_time"),
            models.Index(fields=["account", "trade_id"], name="event_by_trade"),
        ]

    def get_absolute_url(self) -> str:
        return self.url_of("events", self.account, self.key)
