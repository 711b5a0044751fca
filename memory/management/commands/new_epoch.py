from argparse import ArgumentParser
from typing import Any

from audit import checkpoints
from audit.errors import Fault
from memory.accounts.accounts import NewAccount, create_account
from memory.errors import Invalid
from memory.management import base
from memory.models import Account
from memory.replay.epochs import start_epoch
from memory.replay.verify import check_after_remedy, vanished


class Command(base.AccountCommand):
    help = "Go on after a restore or a lost key. It is recorded, and stays visible."
    account_help = "default: every account that contradicts its checkpoints"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--reason", metavar="TEXT", required=True)

    def run(self, reason: str, **options: Any) -> None:
        if not reason.strip():
            raise Invalid("--reason must say why.")
        named = options.get("account", "").lower()
        for name in vanished().keys() & ({named} if named else vanished().keys()):
            self.warn(f"The account {name} is gone. It starts again, empty.")
            create_account(actor=self.actor, new=NewAccount.parse({"name": name}))
        due = [account for account in self.named_or_all_accounts() if named or _is_stuck(account)]
        started = {one.name: start_epoch(account=one, actor=self.actor, reason=reason).body for one in due}
        for account in due:
            if fault := check_after_remedy(account, f"epoch {started[account.name]['epoch']} was started"):
                self.warn(f"{account} still fails its check: {fault}.")
        lines = [f"{name}: epoch {fact['epoch']} has begun. Its key is {fact['key']}" for name, fact in started.items()]
        epochs = [{"account": name, "epoch": fact["epoch"], "key": fact["key"]} for name, fact in started.items()]
        lines = lines or ["Every account continues its checkpoints, so no epoch was started."]
        self.result({"accounts": epochs}, *lines)


def _is_stuck(account: Account) -> bool:
    try:
        checkpoints.rehash(account.log_id)
    except Fault:
        return True
    return False
