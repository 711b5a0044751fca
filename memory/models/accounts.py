from datetime import tzinfo
from functools import cached_property
from uuid import uuid4

from django.db import models

from audit import ledger
from audit.models import Log
from memory.inputs.zones import zone
from memory.models.base import Projection, past
from memory.models.exact import ExactDecimalField
from memory.models.jobs import JobState
from memory.words import Market, TokenKind


class Account(models.Model):
    """A name and its log. All else about an account is projected from that log."""

    name = models.CharField(max_length=64, unique=True)
    log = models.OneToOneField(Log, on_delete=models.PROTECT)
    projection_version = models.IntegerField()
    generation = models.UUIDField(default=uuid4, help_text="New with each rebuild, so that caches start afresh.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def settings(self) -> "AccountSettings":
        # Before it existed, an account is shown with its first settings.
        index = max(view.index, 0) if (view := past.get()) and view.account_id == self.pk else None
        return AccountSettings.objects.filter(account=self).as_of(index).get()

    @staticmethod
    def with_settings(accounts: "models.QuerySet[Account]") -> list["Account"]:
        """Return the accounts, with the present settings of all of them read in one query."""
        listed = list(accounts)
        current = {one.account_id: one for one in AccountSettings.objects.current().filter(account__in=listed)}
        for account in listed:
            if account.pk in current:
                vars(account)["settings"] = current[account.pk]
                # A page asks this before it reads any figure, since the sample may be finished meanwhile.
                vars(account)["is_half_written"] = account.settings.sample and account.is_half_written
        return listed

    @cached_property
    def is_half_written(self) -> bool:
        """Only a sample can be: while `serve --demo` writes it, or after that was cut short."""
        return JobState.half_written().filter(account_name=self.name).exists()

    @property
    def last_index(self) -> int:
        return view.index if (view := past.get()) else ledger.size(self.log_id) - 1


class AccountSettings(Projection):
    KEY = "settings"
    SELDOM_CHANGES = True

    currency = models.TextField()
    starting_balance = ExactDecimalField(null=True)
    timezone = models.TextField()
    default_market = models.TextField(choices=Market, blank=True)
    multipliers = models.JSONField(default=dict)
    point_values = models.JSONField(default=dict, help_text="The multipliers again, by instrument or product.")
    settlements = models.JSONField(default=dict, help_text="The currency that each of these symbols settles in.")
    dollar_coins_apart = models.BooleanField(
        default=False, help_text="Stablecoins need a rate, as any other coin does."
    )
    aliases = models.JSONField(default=dict, help_text="The symbol whose candles each symbol uses.")
    sample = models.BooleanField("sample data", default=False)
    archived = models.BooleanField(default=False)

    class Meta(Projection.Meta):
        verbose_name = "account"

    def __str__(self) -> str:
        return self.account.name

    @property
    def zone(self) -> tzinfo:
        return zone(self.timezone)


class Member(Projection):
    """Keyed by the person's username."""

    active = models.BooleanField()


class Token(Projection):
    """What a token may do, keyed by its public id."""

    agent = models.TextField()
    kind = models.TextField(choices=TokenKind)
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.key} ({self.agent})"


class TokenSecret(models.Model):
    """Outside the ledger, which may be shown to outsiders."""

    digest = models.CharField(max_length=64, unique=True)
    account = models.ForeignKey(Account, on_delete=models.PROTECT, related_name="+")
    token_id = models.CharField(max_length=32, unique=True)

    def __str__(self) -> str:
        return self.token_id


class TokenUse(models.Model):
    """A token's last use. It is outside the ledger, and outlives the token's secret."""

    token_id = models.CharField(max_length=32, unique=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.token_id
