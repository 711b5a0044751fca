from django.db import models

from memory.models.base import Projection
from memory.models.exact import ExactDecimalField


class DeskMember(Projection):
    """An account's place in a desk, keyed by the desk's name, with the desk's terms as this account was told them."""

    active = models.BooleanField()
    revision = models.IntegerField(help_text="Counts the desk's changes. The highest among its accounts holds.")
    currency = models.TextField()
    max_daily_loss = ExactDecimalField(null=True)
    day_starts = models.TextField()


class DeskState(models.Model):
    """What belongs to no one account's ledger. Its row is also the lock that puts a desk's changes in order."""

    name = models.CharField(max_length=64, unique=True)
    halted_at = models.DateTimeField(null=True)
    halted_by = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    accepted_loss = ExactDecimalField(null=True, help_text="The loss past the limit at which a person resumed it.")
    accepted_day = models.DateTimeField(null=True, help_text="The start of the trading day of that loss.")

    class Meta:
        verbose_name = "desk"

    def __str__(self) -> str:
        return self.name
