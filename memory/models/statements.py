from django.db import models

from memory.models.base import Projection
from memory.models.exact import ExactDecimalField
from memory.words import CashKind, Mode


class Import(Projection):
    """One run of import_trades. Its facts are the transaction that starts at `first_index`."""

    files = models.JSONField()
    timezone = models.TextField(blank=True)
    first_index = models.BigIntegerField()
    imported_at = models.DateTimeField()
    voided = models.BooleanField(default=False)


class CashMovement(Projection):
    """Money in or out of the account. It moves equity and is never profit."""

    kind = models.TextField(choices=CashKind)
    amount = ExactDecimalField()
    currency = models.TextField()
    mode = models.TextField(choices=Mode)
    at = models.DateTimeField()
    comment = models.TextField(blank=True)
    import_id = models.TextField(blank=True)
    voided = models.BooleanField(default=False)
