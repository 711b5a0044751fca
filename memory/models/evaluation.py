from django.db import models

from memory.models.accounts import Account
from memory.models.base import Projection
from memory.models.exact import ExactDecimalField
from memory.words import Direction, Market, Mode, Quality


class Candle(models.Model):
    """Outside the ledger, which holds the digest of each batch. Prices are only measured from, so they are floats."""

    account = models.ForeignKey(Account, on_delete=models.PROTECT, related_name="+", db_index=False)
    batch = models.TextField()
    symbol = models.TextField()
    seconds = models.IntegerField()
    ends = models.BigIntegerField(help_text="In seconds since 1970.")
    open = models.FloatField()
    high = models.FloatField()
    low = models.FloatField()
    close = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "symbol", "seconds", "ends"], name="one_candle")]
        indexes = [models.Index(fields=["account", "batch"], name="candle_by_batch")]

    def __str__(self) -> str:
        return f"{self.symbol} until {self.ends}"


class PriceBatch(Projection):
    index = models.BigIntegerField()
    symbol = models.TextField()
    spelt = models.TextField(blank=True, help_text="The symbol as it was given. Release 0.1.0 did not keep that.")
    source = models.TextField()
    count = models.IntegerField()
    intervals = models.JSONField(help_text="The lengths of its candles, in seconds.")
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()
    digest = models.TextField()
    recorded_at = models.DateTimeField()
    voided = models.BooleanField(default=False)

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "last_at"], name="batch_by_last_candle"),
            models.Index(fields=["account", "valid_from"], name="batch_by_beginning"),
        ]


class Profile(Projection):
    """Which evaluator scores which trades. Keyed by its name; each change is a new `version`."""

    version = models.IntegerField()
    evaluator = models.TextField()
    config = models.JSONField(default=dict)
    dimension = models.TextField()
    asset = models.TextField(default="*")
    markets = models.JSONField(default=list)
    horizon_hours = ExactDecimalField()
    min_age_hours = ExactDecimalField()
    primary = models.BooleanField(default=False)
    retired = models.BooleanField(default=False)
    promotes_for = models.TextField(blank=True, help_text="Who has let the runner promote in their name.")

    class Meta(Projection.Meta):
        verbose_name = "evaluation profile"


class Methodology(Projection):
    """Keyed by its name with the letter case folded."""

    name = models.TextField()
    description = models.TextField(blank=True)
    version = models.IntegerField()
    retired = models.BooleanField(default=False)
    index = models.BigIntegerField()
    changed_at = models.DateTimeField()
    changed_by = models.TextField()

    class Meta(Projection.Meta):
        verbose_name_plural = "methodologies"

    def __str__(self) -> str:
        return self.name


class Run(Projection):
    """One evaluation. Its snapshot and factors are in the entry at `index`; only its standing changes here."""

    index = models.BigIntegerField()
    subject = models.TextField(help_text="A trade's id, or if hypothetical a signal's.")
    hypothetical = models.BooleanField()
    basis = models.TextField(help_text="A digest of what was scored. The run holds while its trade's is the same.")
    profile = models.TextField()
    version = models.IntegerField()
    dimension = models.TextField()
    horizon_hours = ExactDecimalField()
    primary = models.BooleanField()
    again = models.BooleanField(help_text="Its subject had been scored before in this role.")
    value = models.FloatField()
    unit = models.TextField()
    won = models.BooleanField(null=True, help_text="Null unless its metric has a binary outcome.")
    quality = models.TextField(choices=Quality)
    caveat = models.TextField(blank=True)
    batches = models.JSONField()
    promoted = models.BooleanField(default=False)
    stale = models.BooleanField(default=False, help_text="Prices that it used were voided.")

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "basis"], name="run_by_basis"),
            models.Index(fields=["account", "subject"], name="run_by_subject"),
            models.Index(fields=["account", "valid_from"], name="run_by_beginning"),
            models.Index(fields=["account", "index"], condition=models.Q(hypothetical=True), name="run_hypothetical"),
        ]


class Signal(Projection):
    """A trade that was not made: a filter blocked it, a limit refused it or the agent skipped it."""

    at = models.DateTimeField()
    mode = models.TextField(choices=Mode)
    symbol = models.TextField(blank=True)
    market = models.TextField(choices=Market)
    direction = models.TextField(choices=Direction, blank=True)
    price = ExactDecimalField(null=True)
    rules = models.JSONField(help_text="What stopped it: pairs of a kind and a name.")
    trade_id = models.TextField(blank=True)
    event_id = models.TextField(blank=True)
