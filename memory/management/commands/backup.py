from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from memory.installation.backup import backup
from memory.management import base


class Command(base.Command):
    help = "Copy the whole database to a new file, while the server runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, file: Path, **options: Any) -> None:
        backup(file)
        size = file.stat().st_size
        self.result({"file": str(file), "bytes": size}, f"Backed up to {file} ({size:,} bytes).")
