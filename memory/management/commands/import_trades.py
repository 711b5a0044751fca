from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from memory.importers.closing import replacements_in_words
from memory.importers.days import days_in_words
from memory.importers.given_files import named_bytes
from memory.importers.importing import ImportOptions, import_statements, parse_statement
from memory.importers.report import ReadFile, in_words
from memory.importers.table.choices import glimpse_of, has_choices, remembered
from memory.management import base


class Command(base.AccountCommand):
    help = "Import what a broker, an exchange, a bot or a journal saved. The format is detected."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="docs/importing.md lists the formats")
        parser.add_argument("--timezone", metavar="Z", help="of the file's times: broker, Europe/London or +02:00")
        parser.add_argument("--date-order", metavar="dmy|mdy|ymd", help="for dates such as 01/02/2026")
        parser.add_argument("--encoding", metavar="E", help="such as utf-8, cp1250 or gbk; default: guessed")
        parser.add_argument("--symbol", metavar="S", help="for a file that names none")
        parser.add_argument("--currency", metavar="C", help="for a file that names none; default: the account's")
        parser.add_argument(
            "--market", metavar="M", help="such as spot, perp or stock, for a file that does not show it"
        )
        parser.add_argument("--map", metavar="FIELD=HEADING", action="append", default=[], help="for any other table")
        parser.add_argument("--source-account", metavar="NAME", help="picks one of several broker accounts in a file")
        parser.add_argument("--origin", metavar="manual", help="attest that you placed these trades by hand")
        parser.add_argument("--mode", metavar="M", help="live, paper, backtest or shadow; default: as the file shows")
        parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")

    def run(self, files: list[Path], **options: Any) -> None:
        chosen = ImportOptions.parse({name: options[name] for name in ImportOptions.model_fields})
        with self.progress("Reading", None):
            read = [self._read(path, chosen) for path in files]
        with self.progress("Recording", sum(file.lines for file in read)) as advance:
            report = import_statements(
                account=self.account, actor=self.actor, files=read, options=chosen, advance=advance
            )
        for warning in report["warnings"]:
            self.warn(f"Warning: {warning}")
        lines = [*in_words(report, self.account), *replacements_in_words(report)]
        if days := report["days"]:
            command = f"tradememory account set {self.account} --timezone {days['file_zone']}"
            lines += [days_in_words(days), f"To count all of its days as the file does, run `{command}`."]
        self.result(report, *lines)

    def _read(self, path: Path, options: ImportOptions) -> ReadFile:
        name, data = named_bytes(path)
        may_recall = not options.map and has_choices(self.account)
        columns = remembered(self.account, glimpse_of(data, options.encoding)) if may_recall else {}
        if columns:
            self.warn(f"{name}: its columns are those that were picked in Memory settings. --map overrules them.")
        return parse_statement(name, data, self.account, options.model_copy(update={"map": options.map or columns}))
