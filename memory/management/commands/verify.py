from typing import Any

from django.core.management.base import CommandError

from audit import ledger
from memory.management import base
from memory.replay.verify import verify


class Command(base.AccountCommand):
    help = "Check the ledger, and everything shown against it."
    account_help = "default: every account"

    def run(self, **options: Any) -> None:
        results = {}
        for account in self.named_or_all_accounts():
            with self.progress(f"Verifying {account}", ledger.size(account.log_id)) as advance:
                results[account.name] = verify(account, advance)
        broken = [f"{name}: {result.fault}" for name, result in results.items() if result.fault]
        accounts = [
            {"account": name, "verified": not result.fault, "entries": result.size, "fault": result.fault or None}
            for name, result in results.items()
        ]
        lines = [
            f"{name}: FAILED: {result.fault}" if result.fault else f"{name}: verified, {result.size:,} entries"
            for name, result in results.items()
        ]
        self.result({"verified": not broken, "accounts": accounts}, *lines)
        if broken:
            raise CommandError(f"Verification failed. {broken[0]}")
