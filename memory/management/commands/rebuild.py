from typing import Any

from audit import ledger
from memory.management import base
from memory.replay.rebuild import rebuild
from memory.replay.verify import check_after_remedy


class Command(base.AccountCommand):
    help = "Make everything shown again from the ledger."
    account_help = "default: every account"

    def run(self, **options: Any) -> None:
        sizes = {}
        for account in self.named_or_all_accounts():
            with self.progress(f"Rebuilding {account}", ledger.size(account.log_id)) as advance:
                sizes[account.name] = rebuild(account, advance)
            if fault := check_after_remedy(account, "its rows were rebuilt from the entries"):
                self.warn(f"{account} still fails its check: {fault}.")
        self.result(
            {"accounts": [{"account": name, "entries": size} for name, size in sizes.items()]},
            *(f"{name}: rebuilt from {size:,} entries" for name, size in sizes.items()),
        )
