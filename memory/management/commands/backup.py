from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from memory.installation.backup import backup
from memory.management import base


class Command(base.Command):
    help = "Copy the whole database to a new file, while the server runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--with-keys", action="store_true", help="add the keys and the checkpoints; guard the file")

    def run(self, file: Path, with_keys: bool, **options: Any) -> None:
        backup(file, with_keys=with_keys)
        size = file.stat().st_size
        self.result({"file": str(file), "bytes": size}, f"Backed up to {file} ({size:,} bytes).")
