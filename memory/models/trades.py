from datetime import timedelta
from typing import Any, Literal

from django.db import models
from django.db.models import Q
from django.db.models.lookups import In

from memory.models.base import Projection
from memory.models.exact import ExactDecimalField
from memory.words import DecisionType, Direction, Domain, Market, Mode, Origin, Result, Status

_CURRENT = Q(valid_to__isnull=True)
_NUMBERED = Q(serial__isnull=False)
_FILLED = Q(position__isnull=False)
_ENDED = Q(valid_to__isnull=False)


class Trade(Projection):
    """All that the ledger says under one trade id. Only those whose status is in COUNTED count anywhere."""

    COUNTED = (Status.DECIDED, Status.OPEN, Status.CLOSED)

    status = models.TextField(choices=Status)
    symbol = models.TextField()
    direction = models.TextField(choices=Direction, blank=True)
    market = models.TextField(choices=Market)
    mode = models.TextField(choices=Mode)
    currency = models.TextField()
    serial = models.BigIntegerField(null=True, help_text="Orders the ids that the server made.")

    evidence = models.JSONField(default=list)
    origin = models.TextField(choices=Origin)
    origin_reason = models.TextField()
    domain = models.TextField(choices=Domain)
    attested = models.BooleanField(default=False)
    confirmed = models.BooleanField(default=False)

    agent = models.TextField(blank=True)
    model_version = models.TextField(blank=True)
    run = models.TextField(blank=True, help_text="The name of its backtest run.")
    recall = models.TextField(blank=True, help_text="What the recall before it said: see journal.recalled.")
    decision_type = models.TextField(choices=DecisionType, blank=True)
    decided_at = models.DateTimeField(null=True)
    strategy = models.TextField(blank=True)
    strategy_key = models.TextField(blank=True, help_text="The strategy with its letter case folded.")
    session = models.TextField(blank=True)
    journal_session = models.TextField(blank=True, help_text="Which of a journal's five its context names.")
    fib = models.TextField(blank=True)
    pd = models.TextField(blank=True)
    narrative = models.TextField(blank=True)
    confidence = ExactDecimalField(null=True)
    confidence_label = models.TextField(blank=True, help_text="low, medium or high, where a journal gives no number.")
    reasoning = models.TextField(blank=True)
    later_reasoning = models.TextField(blank=True, help_text="Added with hindsight, beside a decision's own.")
    reasoned_at = models.DateTimeField(null=True, help_text="When the reasoning reached the server.")
    sealed = models.BooleanField(default=False)
    remembered = models.BooleanField(default=False, help_text="It was told whole, after its close.")
    came_with_result = models.BooleanField(default=False, help_text="Its decision and outcome came in one request.")
    market_context = models.TextField(blank=True, help_text="JSON text, as it was sent.")
    regime = models.TextField(blank=True)
    volatility = models.TextField(blank=True)
    trend = models.TextField(blank=True)
    atr = ExactDecimalField(null=True)
    derived = models.TextField(blank=True, help_text="Which of those four came from candles, with spaces between them.")
    atr_band = models.TextField(blank=True)
    from_candles = models.JSONField(null=True, help_text="What the candles showed, and the index of that fact.")
    words = models.TextField(blank=True, help_text="Of its context and reasoning, with spaces between them.")
    decided_price = ExactDecimalField(null=True)
    references = models.JSONField(default=list)
    comment = models.TextField(blank=True)
    named_frameworks = models.JSONField(default=list, help_text="The saved methodologies that its decision named.")
    frameworks = models.JSONField(default=list, help_text="The same, if that was before the execution.")
    framework_keys = models.TextField(blank=True, help_text="Their names, spelt as in tag_keys.")
    annotated = models.JSONField(default=list, help_text="The fields that were filled in with hindsight.")
    relabelled = models.BooleanField(default=False, help_text="Its strategy is among them.")
    tags = models.JSONField(default=list)
    tag_keys = models.TextField(blank=True, help_text="The tags, case folded, each between two line breaks.")
    pictures = models.JSONField(default=list, help_text="Each as its fact gives it, in the order of adding.")

    quantity = ExactDecimalField(null=True, help_text="What is open, or once closed all that was entered.")
    instrument = models.JSONField(null=True, help_text="What its symbol was resolved to. Release 0.1.0 resolved none.")
    multiplier = ExactDecimalField(null=True)
    expires_on = models.DateField(null=True, help_text="An option's last day.")
    entry_price = ExactDecimalField(null=True)
    stop = ExactDecimalField(null=True, help_text="The initial stop.")
    target = ExactDecimalField(null=True)
    opened_at = models.DateTimeField()
    timed = models.BooleanField(default=True, help_text="False if `opened_at` only stands in for an unknown time.")
    closed_at = models.DateTimeField(null=True)
    exit_timed = models.BooleanField(default=True, help_text="False if `closed_at` is only an estimate.")
    dated = models.BooleanField(default=False, help_text="Only its day is known.")
    at = models.DateTimeField(help_text="The close, or until then the last fill or the entry. Lists and days go by it.")

    exit_price = ExactDecimalField(null=True)
    exit_reasoning = models.TextField(blank=True)
    lessons = models.TextField(blank=True)
    hold_duration = ExactDecimalField(null=True, help_text="Minutes, as reported.")
    hold_band = models.TextField(blank=True)
    slippage = ExactDecimalField(null=True)
    execution_quality = ExactDecimalField(null=True)
    fees = ExactDecimalField(null=True)
    funding = ExactDecimalField(null=True, help_text="Paid. Negative where it was received.")
    net_pnl = ExactDecimalField(null=True, help_text="Realised so far.")
    reported_r = ExactDecimalField(null=True)
    reported_result = models.TextField(choices=Result, blank=True)
    r = ExactDecimalField(null=True)
    no_r_reason = models.TextField(blank=True)
    result = models.TextField(choices=Result, blank=True)
    breached = models.BooleanField(default=False)
    broken_rules = models.JSONField(default=list, help_text="The limits that its entry went over, whatever its P&L.")

    book = models.TextField(blank=True, help_text="Where its fills are netted.")
    position = models.JSONField(null=True, help_text="What its fills add up to, so that the next needs no replay.")
    funding_paid = ExactDecimalField(null=True, help_text="The sum of the payments that are attributed to it.")
    funding_claimed = ExactDecimalField(null=True, help_text="The sum of those that are only claimed.")
    claimed = ExactDecimalField(null=True, help_text="The same, while it is a part of `net_pnl`. Limits take it off.")
    other_fees = models.JSONField(default=dict, help_text="By currency, fees that had no rate and are not in net.")
    gaps = models.JSONField(default=list, help_text="What its P&L lacks.")
    remarks = models.JSONField(default=list)
    mismatch = models.TextField(blank=True, help_text="How its fills differ from its decision.")
    venue = models.TextField(blank=True)
    tx_hash = models.TextField(blank=True)
    entry_basis = models.TextField(blank=True, help_text="A digest of what a market outcome depends on.")
    result_basis = models.TextField(blank=True, help_text="The same, with its P&L.")
    merged_into = models.TextField(blank=True)

    link = models.JSONField(null=True, help_text="The other witness's id, the link's basis and its ledger index.")
    apart = models.JSONField(default=list, help_text="The broker's trades that a person said are not this decision's.")
    reported = models.JSONField(null=True, help_text="The agent's own figures, once the broker's count in their place.")
    disagreement = models.TextField(blank=True, help_text="How the agent's result differs from the broker's.")
    contradiction = models.TextField(blank=True, help_text="How a reported P&L goes against its own prices.")

    entries = models.JSONField(
        default=list, help_text="The ledger index of each fact about it, but for fills and funding."
    )
    withdrawn = models.JSONField(default=list, help_text="Those of them that were voided.")
    decision_index = models.BigIntegerField(null=True)
    outcome_index = models.BigIntegerField(null=True)
    import_id = models.TextField(blank=True)

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "mode", "at", "key"], name="trade_by_time"),
            models.Index(fields=["account", "mode", "status", "at"], condition=_CURRENT, name="trade_by_status"),
            models.Index(fields=["account", "mode", "opened_at", "valid_from"], name="trade_by_entry"),
            models.Index(
                fields=["account", "mode", "domain", "status"],
                condition=~Q(framework_keys=""),
                name="trade_with_frameworks",
            ),
            models.Index(fields=["account", "book", "opened_at"], name="trade_by_book"),
            # A position has a version for each of its fills, and netting asks only for the last.
            models.Index(fields=["account", "book", "opened_at"], condition=_CURRENT & _FILLED, name="trade_filled"),
            models.Index(fields=["account", "serial"], condition=_CURRENT & _NUMBERED, name="trade_by_serial"),
            models.Index(fields=["account", "mode", "at"], condition=~Q(disagreement=""), name="trade_disagreeing"),
            models.Index(fields=["account", "mode", "at"], condition=~Q(contradiction=""), name="trade_contradicting"),
            models.Index(fields=["account", "valid_from"], name="trade_by_beginning"),
            models.Index(fields=["account", "valid_to"], condition=_ENDED, name="trade_by_ending"),
        ]

    def get_absolute_url(self) -> str:
        return self.url_of("trades", self.account, self.key)

    @property
    def trade_id(self) -> str:
        return self.key

    @property
    def own_run(self) -> str:
        """The run that keeps it apart from others. Outside the mode backtest, `run` is only a label."""
        return self.run if self.mode == Mode.BACKTEST else ""

    @property
    def timing(self) -> Literal["backtest"] | None:
        """A run's decision is neither sealed nor hindsight: the server cannot tell what it knew."""
        return "backtest" if self.own_run else None

    @property
    def derived_fields(self) -> list[str]:
        return self.derived.split()

    @property
    def is_absorbed(self) -> bool:
        """Whether this is a broker's record that now counts under a decision's id."""
        return bool(self.link and self.merged_into)

    @property
    def may_move_money(self) -> bool:
        return bool(self.book) or self.net_pnl is not None or self.claimed is not None or self.funding_paid is not None

    @property
    def held(self) -> timedelta | None:
        return self.closed_at - self.opened_at if self.closed_at and self.timed and self.exit_timed else None


@Trade._meta.get_field("status").register_lookup
class _AmongStatuses(In):
    """Nearly every trade is closed, so SQLite must not search by a list of statuses that has that one."""

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        statement, values = self.as_sql(compiler, connection)
        return "+" * (Status.CLOSED in values) + statement, values


class VoidedTrade(Projection):
    """A trade or an outcome as it stood when it was voided."""

    SELDOM_CHANGES = True

    trade_id = models.TextField()
    agent = models.TextField(blank=True)
    model_version = models.TextField(blank=True)
    run = models.TextField(blank=True)
    recall = models.TextField(blank=True)
    symbol = models.TextField()
    direction = models.TextField(choices=Direction)
    strategy_key = models.TextField(blank=True)
    session = models.TextField(blank=True)
    regime = models.TextField(blank=True)
    mode = models.TextField(choices=Mode)
    origin = models.TextField(choices=Origin)
    domain = models.TextField(choices=Domain)
    currency = models.TextField()
    net_pnl = ExactDecimalField(null=True)
    at = models.DateTimeField()
    latest = models.BooleanField(default=True, help_text="Totals count a trade once, as it was last voided.")
    replaced_by = models.TextField(blank=True, help_text="The trade that a later import brought in its place.")

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "mode", "at"], name="voided_by_time"),
            models.Index(fields=["account", "trade_id"], name="voided_by_trade"),
        ]


class RequestKey(Projection):
    """An agent's Idempotency-Key, and the entry that answered it."""

    index = models.BigIntegerField()
