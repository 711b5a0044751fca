from datetime import timedelta
from urllib.parse import quote

from django.db import models
from django.db.models import Q

from memory.models.accounts import Account
from memory.models.base import Projection
from memory.models.exact import ExactDecimalField
from memory.words import DecisionType, Direction, Domain, Market, Mode, Origin, Result, Status

_CURRENT = Q(valid_to__isnull=True)


class Trade(Projection):
    """All that the ledger says under one trade id. Refused and void ones are here too, and count nowhere."""

    COUNTED = (Status.DECIDED, Status.OPEN, Status.CLOSED)

    status = models.TextField(choices=Status)
    symbol = models.TextField()
    direction = models.TextField(choices=Direction)
    market = models.TextField(choices=Market)
    mode = models.TextField(choices=Mode)
    currency = models.TextField()
    serial = models.BigIntegerField(null=True, help_text="Orders the ids that the server made.")

    evidence = models.JSONField(default=list)
    origin = models.TextField(choices=Origin)
    origin_reason = models.TextField()
    domain = models.TextField(choices=Domain)
    attested = models.BooleanField(default=False)

    agent = models.TextField(blank=True)
    decision_type = models.TextField(choices=DecisionType, blank=True)
    decided_at = models.DateTimeField(null=True)
    strategy = models.TextField(blank=True)
    strategy_key = models.TextField(blank=True, help_text="The strategy with its letter case folded.")
    session = models.TextField(blank=True)
    confidence = ExactDecimalField(null=True)
    reasoning = models.TextField(blank=True)
    reasoned_at = models.DateTimeField(null=True, help_text="When the reasoning reached the server.")
    sealed = models.BooleanField(default=False)
    market_context = models.TextField(blank=True, help_text="JSON text, as it was sent.")
    references = models.JSONField(default=list)
    comment = models.TextField(blank=True)

    quantity = ExactDecimalField(null=True)
    multiplier = ExactDecimalField(null=True)
    entry_price = ExactDecimalField()
    stop = ExactDecimalField(null=True, help_text="The initial stop.")
    target = ExactDecimalField(null=True)
    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    at = models.DateTimeField(help_text="The close, or until then the entry. Lists and days go by it.")

    exit_price = ExactDecimalField(null=True)
    exit_reasoning = models.TextField(blank=True)
    lessons = models.TextField(blank=True)
    hold_duration = ExactDecimalField(null=True, help_text="Minutes, as reported.")
    slippage = ExactDecimalField(null=True)
    execution_quality = ExactDecimalField(null=True)
    fees = ExactDecimalField(null=True)
    funding = ExactDecimalField(null=True, help_text="Paid. Negative where it was received.")
    net_pnl = ExactDecimalField(null=True, help_text="Realised so far.")
    r = ExactDecimalField(null=True)
    no_r_reason = models.TextField(blank=True)
    result = models.TextField(choices=Result, blank=True)
    breached = models.BooleanField(default=False)

    entries = models.JSONField(default=list, help_text="The ledger index of each fact about this trade.")
    withdrawn = models.JSONField(default=list, help_text="Those of them that were voided.")
    decision_index = models.BigIntegerField(null=True)
    outcome_index = models.BigIntegerField(null=True)
    import_id = models.TextField(blank=True)

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "mode", "at", "key"], name="trade_by_time"),
            models.Index(fields=["account", "mode", "status", "at"], condition=_CURRENT, name="trade_by_status"),
            models.Index(fields=["account", "mode", "opened_at"], condition=_CURRENT, name="trade_by_entry"),
            models.Index(fields=["account", "serial"], condition=_CURRENT, name="trade_by_serial"),
        ]

    def get_absolute_url(self) -> str:
        return self.url_of(self.account, self.key)

    @staticmethod
    def url_of(account: Account, trade_id: str) -> str:
        # reverse() would leave a slash in the id bare, and a browser would resolve "a/../b".
        return f"/trades/{account.name}/{quote(trade_id, safe='')}/"

    @property
    def trade_id(self) -> str:
        return self.key

    @property
    def held(self) -> timedelta | None:
        return self.closed_at - self.opened_at if self.closed_at else None


class VoidedTrade(Projection):
    """A trade or an outcome as it stood when it was voided."""

    trade_id = models.TextField()
    agent = models.TextField(blank=True)
    symbol = models.TextField()
    direction = models.TextField(choices=Direction)
    strategy_key = models.TextField(blank=True)
    session = models.TextField(blank=True)
    mode = models.TextField(choices=Mode)
    origin = models.TextField(choices=Origin)
    domain = models.TextField(choices=Domain)
    currency = models.TextField()
    net_pnl = ExactDecimalField(null=True)
    at = models.DateTimeField()
    latest = models.BooleanField(default=True, help_text="Totals count a trade once, as it was last voided.")

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "mode", "at"], name="voided_by_time"),
            models.Index(fields=["account", "trade_id"], name="voided_by_trade"),
        ]


class RequestKey(Projection):
    """An agent's Idempotency-Key, and the entry that answered it."""

    index = models.BigIntegerField()
