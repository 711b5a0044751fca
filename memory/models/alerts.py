"""Where alerts go, how far each address has been told, and what waits to be sent. None of this is a fact."""

from uuid import uuid4

from django.db import models


class AlertAddress(models.Model):
    # No foreign key names an account here, because one that has vanished is reported too.
    account_name = models.TextField(blank=True, help_text="Empty for every account.")
    name = models.TextField()
    scheme = models.TextField(help_text="Of its URL. Any other part may be a secret.")
    kinds = models.JSONField(default=list, help_text="Empty for all of them.")
    secrets = models.TextField(help_text="Its URL and signing secret, encrypted under the home's connection_key.")
    delivered_at = models.DateTimeField(null=True)
    lately = models.JSONField(default=dict, help_text="By kind, when its last few messages were delivered.")
    failed_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True, help_text="Of the last try. A delivery clears it.")
    failures = models.IntegerField(default=0, help_text="In a row.")
    retry_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account_name", "name"], name="one_address_a_name")]

    def __str__(self) -> str:
        return self.name

    def wants(self, kind: str) -> bool:
        return not self.kinds or kind in self.kinds


class AlertCursor(models.Model):
    """How much of one account an address has been told. It moves in the commit that queues the messages."""

    address = models.ForeignKey(AlertAddress, on_delete=models.CASCADE, related_name="cursors", db_index=False)
    account_name = models.TextField()
    first_index = models.BigIntegerField(default=-1, help_text="The head of the ledger when the address was added.")
    index = models.BigIntegerField(default=-1)
    leaf_hash = models.TextField(blank=True)
    recorded_at = models.DateTimeField(null=True, help_text="Of the entry at the index.")
    standing = models.JSONField(default=dict, help_text="By kind, the conditions that were told and still hold.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["address", "account_name"], name="one_cursor_an_account")]

    def __str__(self) -> str:
        return f"{self.account_name} up to {self.index}"


class AlertMessage(models.Model):
    """Alerts of one kind that wait for an address. More join it until its first try, and then it never changes."""

    address = models.ForeignKey(AlertAddress, on_delete=models.CASCADE, related_name="messages")
    account_name = models.TextField()
    kind = models.TextField()
    uid = models.UUIDField(default=uuid4)
    count = models.BigIntegerField(default=0)
    items = models.JSONField(default=list, help_text="The first few alerts, and the last.")
    began_at = models.DateTimeField()
    grew_at = models.DateTimeField()
    tries = models.IntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.kind} in {self.account_name}"
