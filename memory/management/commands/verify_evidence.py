from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from audit.proofs.note import Unproven
from memory.management import base, packs, stamps
from memory.management.files import checkpoint_from, key_from
from memory.replay.packs import check_pack


class Command(base.Command):
    help = "Check an evidence pack. It needs no database and no settings, and trusts only the key and any root."
    has_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", metavar="PACK", type=Path)
        parser.add_argument("--key", required=True, help="what `public_key` printed, or a file that holds it")
        parser.add_argument("--checkpoint", metavar="FILE", type=Path, help="an earlier one, which the log must extend")
        about = "the root certificate of a timestamping authority, in PEM or DER. Repeat it for several"
        parser.add_argument("--tsa-root", metavar="FILE", type=Path, action="append", help=about)

    def run(self, pack: Path, key: str, checkpoint: Path | None, tsa_root: list[Path] | None, **options: Any) -> None:
        trusted = key_from(key)
        earlier = checkpoint_from(checkpoint, trusted.public) if checkpoint else None
        roots = [root for path in tsa_root or () for root in stamps.roots_from(path)]
        try:
            with pack.open("rb") as file, self.progress("Checking", None):
                contents = check_pack(file, trusted, earlier)
                proved = stamps.proved_by(contents, roots)
        except Unproven as error:
            self.result({"verified": False, "fault": str(error)}, "FAILED")
            raise CommandError(f"{pack} does not verify: {error}.") from None
        found = {"verified": True} | packs.as_json(contents) | stamps.as_json(contents, proved)
        self.result(found, f"{pack} is verified.", *packs.in_words(contents), *stamps.in_words(contents, proved))
