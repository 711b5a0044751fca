from datetime import datetime

from django.db import models

from memory.models.base import Projection
from memory.models.exact import ExactDecimalField
from memory.words import Mode, ReportType, ReviewStatus


class Adjustment(Projection):
    """A change within the user's own limits, which their results called for."""

    SELDOM_CHANGES = True

    DISABLE = "strategy_disable"
    NO_LIMIT = "size_factor"  # the parameter of one that has no size limit to scale

    index = models.BigIntegerField()
    mode = models.TextField(choices=Mode)
    cause = models.TextField(help_text="Names the streak, drawdown or pattern, so that each is answered once.")
    adjustment_type = models.TextField("type")
    segment = models.JSONField(help_text="The trades that it is about. Empty for all of them.")
    factor = ExactDecimalField(help_text="Of the user's size limits. 1 spares the segment general cuts, and 0 ends it.")
    parameter = models.TextField()
    old_value = ExactDecimalField()
    new_value = ExactDecimalField()
    reason = models.TextField()
    recovery = models.TextField()
    evidence = models.JSONField()
    source_pattern_id = models.TextField(blank=True)
    confidence = ExactDecimalField(null=True)
    at = models.DateTimeField(help_text="The close of the trade that called for it.")
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)

    status = models.TextField(choices=ReviewStatus)
    applied_at = models.DateTimeField(null=True, help_text="Since when it is enforced. Null while it is not.")
    reviewed_by = models.TextField(blank=True)
    reviewed_by_person = models.BooleanField(default=False)
    lifted_at = models.DateTimeField(null=True)
    lift_reason = models.TextField(blank=True)

    class Meta(Projection.Meta):
        verbose_name = "limit adjustment"

    @property
    def cause_name(self) -> str:
        """The same with or without a size limit."""
        return self.cause.removesuffix(f":{self.NO_LIMIT}")

    @property
    def waits_for_person(self) -> bool:
        is_approved = self.reviewed_by_person and self.status in (ReviewStatus.APPROVED, ReviewStatus.APPLIED)
        return self.needs_person and not (is_approved or self.is_rejected)

    @property
    def needs_person(self) -> bool:
        return not 0 < self.factor < 1

    @property
    def is_rejected(self) -> bool:
        """An agent's no does not settle what waits for a person."""
        return self.status == ReviewStatus.REJECTED and (self.reviewed_by_person or not self.needs_person)

    def has_ended(self, now: datetime) -> bool:
        return self.lifted_at is not None or (self.expires_at is not None and self.expires_at <= now)

    def is_in_force(self, now: datetime) -> bool:
        return self.applied_at is not None and not self.has_ended(now)


class ReflectionReport(Projection):
    """The entry at `index` holds the whole report. Its earlier versions are the row's."""

    index = models.BigIntegerField()
    version = models.IntegerField()
    digest = models.TextField()
    report_type = models.TextField(choices=ReportType)
    mode = models.TextField(choices=Mode)
    period_start = models.DateTimeField()
    period_end = models.DateTimeField()
    generated_at = models.DateTimeField()
    total_trades = models.IntegerField()
    winners = models.IntegerField()
    net_pnl = ExactDecimalField()
    currency = models.TextField()

    def get_absolute_url(self) -> str:
        return self.url_of("reports", self.account, self.key)


class RoleCase(Projection):
    """What one manual trade teaches, and to which roles. Keyed by the trade's id."""

    index = models.BigIntegerField()
    version = models.IntegerField()
    symbol = models.TextField()
    mode = models.TextField(choices=Mode)
    at = models.DateTimeField()
    roles = models.JSONField()
    situation = models.TextField()
    outcome = models.TextField()
    lesson = models.TextField()
    grade = models.TextField(blank=True)
    assessment = models.TextField()

    cause = models.TextField(blank=True, help_text="As a model judged it.")
    explanation = models.TextField(blank=True)
    judge_model = models.TextField(blank=True)

    class Meta(Projection.Meta):
        indexes = [models.Index(fields=["account", "mode", "at"], name="case_by_time")]
