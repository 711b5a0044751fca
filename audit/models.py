from django.db import models
from django.db.models.lookups import IsNull

from audit.names import NAME, OTHER_NAME


def as_bytes(data: object) -> bytes:
    # SQLite hands back text where someone has edited the column as text.
    return bytes(data) if isinstance(data, bytes | memoryview) else str(data).encode()


class Log(models.Model):
    """The head of one log. Writers lock this row, so two logs never wait for each other."""

    name = models.CharField(max_length=64, unique=True)
    size = models.BigIntegerField(default=0)
    last_recorded_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class StoredEntry(models.Model):
    """`data` is the record. The other columns repeat parts of it for look-ups, and verify checks them."""

    log = models.ForeignKey(Log, on_delete=models.PROTECT, related_name="entries", db_index=False)
    index = models.BigIntegerField()
    kind = models.CharField(max_length=64)
    recorded_at = models.DateTimeField()
    data = models.BinaryField()
    leaf_hash = models.CharField(max_length=64)

    class Meta:
        db_table = "audit_entry"
        constraints = [models.UniqueConstraint(fields=["log", "index"], name="one_entry_an_index")]
        indexes = [
            models.Index(fields=["log", "recorded_at", "index"], name="entry_by_time"),
            models.Index(fields=["log", "kind", "index"], name="entry_by_kind"),
            models.Index("log", NAME, name="entry_by_name"),
            models.Index(
                "log", OTHER_NAME, "kind", condition=models.Q(IsNull(OTHER_NAME, False)), name="entry_by_other_name"
            ),
        ]

    def __str__(self) -> str:
        return f"entry {self.index} ({self.kind})"

    @property
    def content(self) -> bytes:
        return as_bytes(self.data)


class Verification(models.Model):
    """How the last whole check of a log ended, and how far checks have gone on from there. It is no fact."""

    log = models.OneToOneField(Log, on_delete=models.CASCADE)
    checked_at = models.DateTimeField()
    size = models.BigIntegerField()
    fault = models.TextField(blank=True)
    continued_at = models.DateTimeField(null=True)
    continued_size = models.BigIntegerField(default=0)
    root = models.CharField(max_length=64, blank=True, help_text="Of the tree over every entry that was checked.")

    def __str__(self) -> str:
        return self.fault or f"{self.reach} entries verified"

    @property
    def reach(self) -> int:
        return max(self.size, self.continued_size)


class Failure(models.Model):
    """A spell in which a log stood as failed. It is kept after it has cleared."""

    log_name = models.CharField(max_length=64, help_text="No foreign key, because a log that has gone fails too.")
    found_at = models.DateTimeField()
    found_by = models.TextField()
    fault = models.TextField()
    later_faults = models.JSONField(default=list)
    remedy = models.TextField(blank=True)
    cleared_at = models.DateTimeField(null=True)
    is_told = models.BooleanField(default=False, help_text="Its alert has been queued.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["log_name"], condition=models.Q(cleared_at=None), name="one_open_failure")
        ]

    def __str__(self) -> str:
        return self.fault


class CheckRequest(models.Model):
    """A whole check that a person has asked for, and that has not ended yet."""

    log = models.OneToOneField(Log, on_delete=models.CASCADE)
    asked_at = models.DateTimeField()
    asked_by = models.TextField()

    def __str__(self) -> str:
        return f"a check of {self.log} for {self.asked_by}"


class Node(models.Model):
    """The hash of a whole subtree. It only saves work: verify checks it, and rebuild makes it again."""

    log = models.ForeignKey(Log, on_delete=models.CASCADE, related_name="+", db_index=False)
    height = models.SmallIntegerField()
    position = models.BigIntegerField()
    hash = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["log", "height", "position"], name="one_node_a_place")]

    def __str__(self) -> str:
        return f"tree node {self.position} at height {self.height}"
