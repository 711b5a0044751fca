from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from audit import ledger
from audit.checkpoints import Witness
from audit.epochs import Epoch, log_of, signing_key
from memory.errors import Invalid
from memory.management import base
from memory.management.files import checkpoint_from, key_from
from memory.models import Account
from memory.replay.verify import vanished, verify, verify_new


class Command(base.AccountCommand):
    help = "Check the ledger, its checkpoints, and everything shown against it."
    account_help = "default: every account"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--checkpoint", metavar="FILE", type=Path, action="append", default=[], help="one that was kept elsewhere"
        )
        parser.add_argument("--key", help="its verifier key, if that is not this installation's")
        parser.add_argument("--new", action="store_true", help="only the entries since the last check, and their rows")

    def run(self, checkpoint: list[Path], key: str | None, new: bool, **options: Any) -> None:
        if new and checkpoint:
            raise Invalid("--checkpoint takes a whole check, so leave out --new.")
        public = key_from(key).public if key else signing_key().public
        brought: dict[str, list[Witness]] = defaultdict(list)
        for path in checkpoint:
            held = checkpoint_from(path, public)
            brought[(log_of(held.origin) or [held.origin])[0]].append(Witness(f"the checkpoint {path.name}", held))
        gone, existing = vanished(), {account.name: account for account in Account.objects.all()}
        for name in brought.keys() - existing.keys():
            gone[name] = f"the account is gone, though {brought[name][0].name} is of it"
        named = options.get("account", "").lower()
        if named and named not in gone:
            named = self.account.name
        results: list[dict[str, Any]] = []
        for name in sorted({named, *brought} if named else {*existing, *gone}):
            size, fault, epoch = 0, gone.get(name), None
            if not fault:
                size, fault = self._check(existing[name], brought.get(name, []), new=new)
                epoch = None if fault else Epoch.of(existing[name].log).number
            results.append(
                {"account": name, "verified": not fault, "entries": size, "epoch": epoch, "fault": fault or None}
            )
        broken = [f"{one['account']}: {one['fault']}" for one in results if one["fault"]]
        self.result({"verified": not broken, "accounts": results}, *map(_in_words, results))
        if broken:
            raise CommandError(f"Verification failed. {broken[0]}")

    def _check(self, account: Account, brought: list[Witness], *, new: bool) -> tuple[int, str]:
        with self.progress(f"Verifying {account}", ledger.size(account.log_id)) as advance:
            if new:
                integrity = verify_new(account, advance)
                return integrity.check.reach if integrity.check else 0, integrity.fault
            done = verify(account, advance, brought)
            return done.size, done.fault


def _in_words(result: dict[str, Any]) -> str:
    if result["fault"]:
        return f"{result['account']}: FAILED: {result['fault']}"
    epoch = f", in epoch {result['epoch']}" if result["epoch"] > 1 else ""
    return f"{result['account']}: verified, {result['entries']:,} entries{epoch}"
