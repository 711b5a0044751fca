from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from audit import checkpoints, ledger
from audit.errors import Fault
from memory.installation.backup import restore
from memory.installation.prepare import prepare
from memory.management import base
from memory.models import Account
from memory.replay.verify import vanished
from memory.second_factor.factors import people_with_unreadable_keys


class Command(base.Command):
    help = "Put a backup in the database's place. Stop the server first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, file: Path, **options: Any) -> None:
        with self.progress("Restoring", None):
            earlier, has_keys = restore(file)
            ledger.written_to.clear()
            prepare(self.warn)
            stuck = vanished()
            for account in Account.objects.all():
                try:
                    checkpoints.rehash(account.log_id)
                except Fault as fault:
                    stuck[account.name] = str(fault)
        for name, why in stuck.items():
            self.warn(f"Warning: {name} does not continue its checkpoints: {why}.")
        if stuck:
            self.warn("Nothing more is signed for these until you run `tradememory new_epoch --reason TEXT`.")
        for name in people_with_unreadable_keys():
            self.warn(
                f"Warning: the second factor of {name} was encrypted in another home. They need a recovery code to "
                f"sign in, or `tradememory user reset_second_factor {name}`."
            )
        self.result(
            {"file": str(file), "keys": has_keys, "replaced": str(earlier), "needs_new_epoch": sorted(stuck)},
            f"Restored {file}{', with its keys' * has_keys}. What it replaced is in {earlier}.",
        )
