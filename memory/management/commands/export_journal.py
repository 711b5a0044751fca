from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from memory.importers.journal.writing import export_journal
from memory.management import base
from memory.replay.integrity import Integrity
from memory.words import Mode


class Command(base.AccountCommand):
    help = "Write or merge a backtest journal's three files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path)
        modes = [Mode.BACKTEST.value, Mode.LIVE.value]
        parser.add_argument("--mode", choices=modes, default=Mode.BACKTEST.value, help="of the confirmed trades")

    def run(self, folder: Path, mode: str, **options: Any) -> None:
        done = export_journal(self.account, folder, mode)
        lines = []
        for name, one in done.files.items():
            lines.append(f"{folder / name}: {one['entries']:,} entries, {one['added']:,} of them new")
        lines += [f"Left out {one['trade_id']}: {one['reason']}" for one in done.skipped]
        if fault := Integrity.of(self.account).fault:
            self.warn(f"The account {self.account.name} failed its last check, so these figures may be false: {fault}.")
        self.result(asdict(done) | {"account_fault": fault or None}, *lines)
