"""What can be said now about an account's integrity. Every page, report and export asks here."""

from dataclasses import dataclass

from audit import failures
from audit.models import Failure, Verification
from memory.advice import for_browser
from memory.models import Account


@dataclass(frozen=True)
class Integrity:
    check: Verification | None  # the last whole one, and how far later entries have been checked
    failure: Failure | None

    @classmethod
    def of(cls, account: Account) -> "Integrity":
        return cls(failures.last_check(account.log_id), failures.standing(account.name))

    @classmethod
    def of_each(cls, accounts: list[Account]) -> dict[Account, "Integrity"]:
        checks = {one.log_id: one for one in Verification.objects.all()}
        standing = {one.log_name: one for one in Failure.objects.filter(cleared_at=None)}
        return {one: cls(checks.get(one.log_id), standing.get(one.name)) for one in accounts}

    @property
    def fault(self) -> str:
        """The first thing that was found, or nothing if the account has not failed."""
        if self.failure:
            return for_browser(self.failure.fault)
        return for_browser(self.check.fault) if self.check else ""

    @property
    def is_verified(self) -> bool:
        return self.check is not None and not self.fault


@dataclass(frozen=True)
class Tally:
    """For a page that shows several accounts, where no one account's state may stand for all."""

    accounts: int
    verified: int
    failed: list[str]

    @classmethod
    def of(cls, accounts: list[Account]) -> "Tally":
        checks = Integrity.of_each(accounts)
        failed = [account.name for account, one in checks.items() if one.fault]
        return cls(len(accounts), sum(one.is_verified for one in checks.values()), failed)
