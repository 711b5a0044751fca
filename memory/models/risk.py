from django.db import models
from django.utils.text import Truncator

from memory.models.base import Projection
from memory.models.exact import ExactDecimalField
from memory.words import Mode, NoteType


class Note(Projection):
    statement = models.TextField()
    fact_type = models.TextField("type", choices=NoteType)
    tickers = models.JSONField(default=list)
    retired = models.BooleanField(default=False)
    changed_at = models.DateTimeField()
    changed_by = models.TextField()

    def __str__(self) -> str:
        return Truncator(self.statement).chars(80)

    @property
    def is_hard(self) -> bool:
        return self.fact_type in (NoteType.CONSTRAINT, NoteType.STANDING_INSTRUCTION)


class LimitSet(Projection):
    """The limits of an account, or of one agent or symbol in it."""

    SELDOM_CHANGES = True

    agent = models.TextField(blank=True)
    symbol = models.TextField(blank=True)
    limits = models.JSONField()
    reason = models.TextField(blank=True)
    changed_at = models.DateTimeField()
    changed_by = models.TextField()

    class Meta(Projection.Meta):
        verbose_name = "limits"
        verbose_name_plural = "limits"

    def __str__(self) -> str:
        parts = [f"agent {self.agent}" if self.agent else "", self.symbol]
        return " in ".join(filter(None, parts)) or "the whole account"


class Breach(Projection):
    """One limit that one trade went over. If it was only an intention, it was refused."""

    index = models.BigIntegerField()
    trade_id = models.TextField()
    mode = models.TextField(choices=Mode)
    refused = models.BooleanField()
    limit_set = models.TextField()
    limit = models.TextField()
    allowed = ExactDecimalField(null=True)
    actual = ExactDecimalField(null=True)
    message = models.TextField()
    at = models.DateTimeField()
    voided = models.BooleanField(default=False)
    signed_index = models.BigIntegerField(null=True, help_text="The ledger entry that signed it off.")
    signed_at = models.DateTimeField(null=True)
    signed_by = models.TextField(blank=True)
    comment = models.TextField(blank=True, help_text="Of the person who signed it off.")

    class Meta(Projection.Meta):
        indexes = [
            models.Index(fields=["account", "trade_id"], name="breach_by_trade"),
            models.Index(
                fields=["account", "mode"],
                condition=models.Q(valid_to__isnull=True, refused=False, voided=False, signed_at__isnull=True),
                name="breach_unsigned",
            ),
        ]

    @property
    def is_open(self) -> bool:
        """Whether it waits for a sign-off."""
        return not (self.refused or self.voided or self.signed_at)


class Halt(Projection):
    """One spell in which entries were refused: those of an agent, or else of the whole account."""

    SELDOM_CHANGES = True

    agent = models.TextField(blank=True)
    desk = models.TextField(blank=True, help_text="The desk that was halted with it.")
    reason = models.TextField()
    halted_at = models.DateTimeField()
    halted_by = models.TextField()
    role = models.TextField(help_text="Of whoever halted it.")
    resumed_at = models.DateTimeField(null=True)
    resumed_by = models.TextField(blank=True)
    resume_reason = models.TextField(blank=True)

    def __str__(self) -> str:
        if self.agent:
            return f"the agent {self.agent}"
        return f"the desk {self.desk}" if self.desk else "the account"
