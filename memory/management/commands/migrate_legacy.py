from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from memory.importers.given_files import named_bytes
from memory.importers.importing import ImportOptions
from memory.importers.legacy.migrating import migrate
from memory.management import base
from memory.words import Mode


class Command(base.AccountCommand):
    help = "Take in a tradememory-protocol database. It is only read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--origin", metavar="manual", help="attest that you placed these trades by hand")
        parser.add_argument("--mode", metavar="M", help="live (the default), paper, backtest or shadow")
        parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")

    def run(self, file: Path, **options: Any) -> None:
        chosen = ImportOptions.parse({name: options[name] for name in ("origin", "mode", "dry_run")})
        name, data = named_bytes(file)
        with self.progress("Migrating", None):
            report = migrate(
                account=self.account,
                actor=self.actor,
                name=name,
                data=data,
                mode=chosen.mode or Mode.LIVE,
                attest_manual=chosen.origin == "manual",
                dry_run=chosen.dry_run,
            )
        for warning in report["warnings"]:
            self.warn(f"Warning: {warning}")
        done = "Dry run, nothing stored" if chosen.dry_run else f"Import {report['import_id']}"
        self.result(
            report,
            f"{done}: {report['source_rows']:,} trades into {self.account}, {report['recorded']:,} of them new",
            *(f"  {domain.capitalize()}: {count:,}" for domain, count in report["destinations"].items()),
            *(f"  Kept in quarantine as found, {one['id']}: {one['reason']}" for one in report["unreadable"]),
            f"  Hashes checked: {report['hashes_checked']:,}. Mismatches: {len(report['hash_mismatches']):,}",
            *(f"  Mismatch {one['trade_id']}: {one['problem']}" for one in report["hash_mismatches"]),
            *([f"  Backup: {report['backup']}"] if report["backup"] else []),
        )
