from django.db import models

from memory.models.accounts import Account
from memory.models.base import Projection


class Picture(Projection):
    """A picture that the ledger names, keyed by its digest. The row outlasts its removal from a trade."""

    trade_id = models.TextField(help_text="The trade that first had it.")
    name = models.TextField()
    content_type = models.TextField()


class PictureFile(models.Model):
    """A picture's bytes. They are outside the ledger, which holds their digest."""

    account = models.ForeignKey(Account, on_delete=models.PROTECT, related_name="+", db_index=False)
    sha256 = models.TextField()
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "sha256"], name="one_picture_file")]

    def __str__(self) -> str:
        return self.sha256


class PeriodNote(Projection):
    """A person's own words on a day or a week, keyed as 2026-03-18 or 2026-W12."""

    report_type = models.TextField()
    first_day = models.DateField()
    last_day = models.DateField()
    words = models.TextField(blank=True, help_text="Empty once they are taken back.")
    version = models.IntegerField()
    changed_at = models.DateTimeField()
    changed_by = models.TextField()
