from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memory.importers.importing import ImportOptions, import_statements, named_bytes, parse_statement
from memory.learning.adjustments.adapting import adapt_after_close
from memory.management import base

_MOST_REASONS = 10
_RECONCILED = {
    True: "which matches the file's own total",
    False: "NOT reconciled with the file",
    None: "with no total in the file to check it against",
}


class Command(base.AccountCommand):
    help = "Import MetaTrader 4 statements and MetaTrader 5 position tables."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="HTML, xlsx or CSV")
        parser.add_argument("--timezone", metavar="Z", help="of the file's times: broker, Europe/London or +02:00")
        parser.add_argument("--date-order", metavar="dmy|mdy", help="for dates such as 01/02/2026")
        parser.add_argument("--symbol", metavar="S", help="for a file that names none")
        parser.add_argument("--currency", metavar="C", help="for a file that names none; default: the account's")
        parser.add_argument("--origin", metavar="manual", help="attest that you placed these trades by hand")
        parser.add_argument("--mode", metavar="M", help="live (the default), paper, backtest or shadow")
        parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")

    def run(self, files: list[Path], **options: Any) -> None:
        chosen = ImportOptions.parse({name: options[name] for name in ImportOptions.model_fields})
        with self.progress("Reading", None):
            read = [parse_statement(*named_bytes(path), self.account, chosen) for path in files]
        with self.progress("Recording", sum(file.lines for file in read)) as advance:
            report = import_statements(
                account=self.account, actor=self.actor, files=read, options=chosen, advance=advance
            )
        if not report["dry_run"]:
            adapt_after_close(self.account, self.actor.via)
        for warning in report["warnings"]:
            self.warn(f"Warning: {warning}")
        self.result(report, *self._summary(report))

    def _summary(self, report: dict[str, Any]) -> Iterator[str]:
        changed = report["recorded"] or report["attested"]
        done = (
            "Dry run, nothing stored"
            if report["dry_run"]
            else f"Import {report['import_id']}"
            if changed
            else "Nothing new"
        )
        yield f"{done}: {report['format']} into {self.account}, mode {report['mode']}"
        counts = {
            "Closed trades": report["closed_trades"],
            "Open trades": report["open_trades"] or None,
            "Deposits and withdrawals": report["cash_movements"] or None,
            "Already recorded": report["duplicates"] or None,
            "Newly attested": report["attested"] or None,
            "Over a limit": report["breaches"] or None,
        }
        yield from (f"  {name}: {count:,}" for name, count in counts.items() if count is not None)
        reasons = Counter(row["reason"] for row in report["skipped"])
        first = {row["reason"]: row["row"] for row in reversed(report["skipped"])}
        for reason, count in reasons.most_common(_MOST_REASONS):
            yield f"  Skipped {f'{count:,} rows' if count > 1 else f'row {first[reason]}'}: {reason}"
        if len(reasons) > _MOST_REASONS:
            yield f"  Skipped {len(report['skipped']):,} rows in all; --json lists each"
        yield f"  Net: {base.amounts(report['realized_net'])}, {_RECONCILED[report['reconciled']]}"
        if report["conflicts"]:
            yield "If an earlier import was wrong, run `tradememory void ID --reason TEXT` and import again."
