from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from memory.evaluation.promotion import waiting_runs
from memory.evaluation.runner import evaluate
from memory.management import base

_MOST_REASONS = 8


class Command(base.AccountCommand):
    help = "Score the trades and signals that are due, and derive the context that trades lack from candles."
    account_help = "default: every account that is not archived"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="report, and store and fetch nothing")
        parser.add_argument("--again", action="store_true", help="also append a new run to what has been scored")

    def run(self, dry_run: bool, again: bool, **options: Any) -> None:
        named, passes, lines = "account" in options, {}, []
        for account in (one for one in self.named_or_all_accounts() if named or not one.settings.archived):
            with self.progress(f"Scoring {account}", None):
                passes[account.name] = done = evaluate(account, "command", dry_run=dry_run, again=again)
            lines.append(
                f"{account}: {done.scored:,} runs {'would be ' if dry_run else ''}recorded, {done.promoted:,} promoted"
            )
            lines += [f"  Fetched {done.fetched:,} candles"] if done.fetched else []
            lines += [f"  Context from candles for {done.derived:,} trades"] if done.derived else []
            lines += [f"  Waiting, {count:,}: {why}" for why, count in done.waiting.most_common(_MOST_REASONS)]
            if unpromoted := waiting_runs(account).count():
                lines.append(f"  Not promoted, {unpromoted:,}: see `tradememory promote --help`")
        totals = {name: sum(getattr(done, name) for done in passes.values()) for name in ("scored", "promoted")}
        accounts = [{"account": name} | vars(done) for name, done in passes.items()]
        self.result({"dry_run": dry_run, **totals, "accounts": accounts}, *lines)
        if failures := sum(len(done.failed) for done in passes.values()):
            raise CommandError(f"{failures:,} failed, as logged above. The rest were scored.")
