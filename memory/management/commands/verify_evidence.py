from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from audit.proofs.note import Unproven
from memory.management import base, packs
from memory.management.files import checkpoint_from, key_from
from memory.replay.packs import check_pack


class Command(base.Command):
    help = "Check an evidence pack. It needs no database and no settings, and trusts only the key."
    has_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", metavar="PACK", type=Path)
        parser.add_argument("--key", required=True, help="what `public_key` printed, or a file that holds it")
        parser.add_argument("--checkpoint", metavar="FILE", type=Path, help="an earlier one, which the log must extend")

    def run(self, pack: Path, key: str, checkpoint: Path | None, **options: Any) -> None:
        trusted = key_from(key)
        earlier = checkpoint_from(checkpoint, trusted.public) if checkpoint else None
        try:
            with pack.open("rb") as file, self.progress("Checking", None):
                contents = check_pack(file, trusted, earlier)
        except Unproven as error:
            self.result({"verified": False, "fault": str(error)}, "FAILED")
            raise CommandError(f"{pack} does not verify: {error}.") from None
        self.result({"verified": True} | packs.as_json(contents), f"{pack} is verified.", *packs.in_words(contents))
