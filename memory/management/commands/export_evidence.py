from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from audit.epochs import signing_key
from memory.errors import Conflict
from memory.inputs.drafts import drafting
from memory.management import base, packs
from memory.management.files import checkpoint_from
from memory.replay.packs import PackFilters, write_pack


class Command(base.AccountCommand):
    help = "Write an evidence pack, which an outsider can check with no access to this server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", metavar="PACK", type=Path)
        for name in PackFilters.model_fields:
            about = "what puts a trade in the period: close (the default) or decision" if name == "dated_by" else None
            parser.add_argument(f"--{name.replace('_', '-')}", help=about or "only such trades")
        parser.add_argument("--checkpoint", metavar="FILE", type=Path, help="prove that the log extends this one")

    def run(self, pack: Path, checkpoint: Path | None, **options: Any) -> None:
        filters = PackFilters.parse({name: options[name] for name in PackFilters.model_fields})
        earlier = checkpoint_from(checkpoint, signing_key().public) if checkpoint else None
        if pack.exists():
            raise Conflict(f"{pack} already exists. An export never overwrites a file.")
        with self.progress("Writing", None), drafting(pack) as draft, draft.open("w+b") as file:
            contents = write_pack(self.account, file, filters, earlier)
        if contents.account_fault:
            self.warn(f"The account {self.account.name} failed its last check: {contents.account_fault}.")
        about = {"file": str(pack), "account_fault": contents.account_fault or None}
        self.result(about | packs.as_json(contents), f"Wrote {pack}.", *packs.in_words(contents))
