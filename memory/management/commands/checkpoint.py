import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from audit import checkpoints, stamps
from audit.errors import Fault
from audit.proofs.note import encoded
from memory.errors import Conflict
from memory.inputs.drafts import drafting
from memory.management import base
from memory.replay.signatures import refusal


class Command(base.AccountCommand):
    help = "Print a signed checkpoint, to keep somewhere else."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--output", metavar="FILE", type=Path, help="write it to a new file, byte for byte")

    def run(self, output: Path | None, **options: Any) -> None:
        try:
            with self.progress("Hashing", None):
                signed = checkpoints.sign(self.account.log_id, thorough=True)
        except Fault as fault:
            raise CommandError(refusal(self.account.name, fault)) from None
        stamps.try_to_stamp(self.account.name, signed)
        about = {"origin": signed.origin, "size": signed.size, "root": encoded(signed.root), "checkpoint": signed.note}
        if output:
            _write(output, signed.note.encode())
            self.result(about | {"file": str(output)}, f"Wrote {output}, a checkpoint of {signed.size:,} entries.")
            return
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # a note is these very bytes, on any console
        self.result(about, signed.note)


def _write(output: Path, note: bytes) -> None:
    if output.exists():
        if output.is_file() and output.stat().st_size == len(note) and output.read_bytes() == note:
            return
        raise Conflict(f"{output} already exists. An earlier checkpoint is evidence, so no file is overwritten.")
    with drafting(output) as draft:
        draft.write_bytes(note)
