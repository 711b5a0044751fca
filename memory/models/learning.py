from django.db import models

from memory.models.base import Projection
from memory.models.exact import ExactDecimalField
from memory.words import Mode


class Recall(Projection):
    """What an agent was shown is in the entry at `index`. This is what a decision needs in order to cite it."""

    index = models.BigIntegerField()
    symbol = models.TextField()
    mode = models.TextField(choices=Mode)
    methodologies = models.JSONField()


class Plan(Projection):
    """Its conditions, action and risk parameters are JSON text."""

    index = models.BigIntegerField()
    agent = models.TextField()
    symbol = models.TextField(blank=True)
    mode = models.TextField(choices=Mode)
    run = models.TextField(blank=True, help_text="The backtest run whose clock its times are on.")
    trigger_type = models.TextField()
    trigger_condition = models.TextField()
    exit_condition = models.TextField(blank=True)
    reads_indicators = models.BooleanField(default=False)
    planned_action = models.TextField()
    risk_parameters = models.TextField(blank=True)
    reasoning = models.TextField()
    priority = ExactDecimalField()
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    end_reason = models.TextField(blank=True)


class SavedState(Projection):
    """Keyed by an agent_id with its letter case folded, and any backtest run. The entry at `index` holds the state."""

    index = models.BigIntegerField()
    agent = models.TextField(blank=True, help_text="Whose token saved it. One that was migrated is nobody's yet.")
