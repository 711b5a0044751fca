from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from memory.importers.given_files import named_bytes
from memory.importers.prices import PriceOptions, import_candles, parse_candles
from memory.management import base

_MOST_ROWS = 20


class Command(base.AccountCommand):
    help = "Store candles from CSV, JSON or Binance's zipped klines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
        parser.add_argument("--symbol", metavar="S", help="default: from the file, or its name such as XAUUSD_H1.csv")
        parser.add_argument("--timezone", metavar="Z", help="of the file's times: broker, Europe/London or +02:00")
        parser.add_argument("--interval", metavar="1h", help="default: worked out for each stretch of the file")
        parser.add_argument("--date-order", metavar="dmy|mdy|ymd", help="for dates such as 01/02/2026")
        parser.add_argument("--encoding", metavar="E", help="such as utf-8, cp1250 or gbk; default: guessed")

    def run(self, files: list[Path], **options: Any) -> None:
        chosen = PriceOptions.parse({name: options[name] for name in PriceOptions.model_fields})
        with self.progress("Reading", len(files)) as advance:
            read = []
            for path in files:
                read.append(parse_candles(*named_bytes(path), chosen))
                advance()
        with self.progress("Storing", None):
            report = import_candles(account=self.account, actor=self.actor, files=read)
        for warning in report["warnings"]:
            self.warn(f"Warning: {warning}")
        lines = [
            f"{one['batch_id'] or 'Nothing new'}: {one['candles']:,} candles of "
            f"{one['symbol']} ({', '.join(one['intervals'])}), {one['duplicates']:,} already stored"
            for one in report["batches"]
        ]
        skipped = report["skipped"]
        lines += [f"  Skipped row {one['row']} of {one['file']}: {one['reason']}" for one in skipped[:_MOST_ROWS]]
        lines += [f"  Skipped {len(skipped):,} rows in all; --json lists each"] if len(skipped) > _MOST_ROWS else []
        self.result(report, *lines)
        if not report["candles"] and not report["duplicates"]:
            raise CommandError("No candle could be stored.")
