from django.db import models

from memory.models.base import Projection


class Import(Projection):
    """One run of import_trades. Its facts are the transaction that starts at `first_index`."""

    files = models.JSONField()
    timezone = models.TextField(blank=True)
    first_index = models.BigIntegerField()
    imported_at = models.DateTimeField()
    voided = models.BooleanField(default=False)
