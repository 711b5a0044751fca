from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from memory.alerts.failures import tell_syncs
from memory.connections.setup import ask_for_sync, connection_named, connections_of
from memory.connections.syncing import Synced, sync
from memory.errors import Invalid
from memory.evaluation.runner import evaluate
from memory.management import base
from memory.models import Connection
from memory.words import ConnectionStatus

_WAIT_SECONDS = 600  # for a sync that the server has begun


class Command(base.AccountCommand):
    help = "Run connections now: fetch what is new, compare with each venue, and score trades on new candles."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", metavar="NAME", nargs="*", help="default: all that are not paused")
        parser.add_argument("--again", action="store_true", help="read the whole history again; repeats add nothing")

    def run(self, names: list[str], again: bool, **options: Any) -> None:
        reports = [self._sync(connection, again=again) for connection in self._chosen(names)]
        if settings.BACKTEST_ENABLED and any(report.has_more_to_score for report in reports):
            for failure in evaluate(self.account, "command").failed:
                self.warn(f"Warning: {failure}")
        lines = [line for report in reports for line in _in_words(report)]
        self.result([asdict(report) for report in reports], *lines or ["There is no active connection to sync."])
        if failed := [report.name for report in reports if report.error]:
            raise CommandError(f"The sync of {', '.join(failed)} did not finish.")

    def _chosen(self, names: list[str]) -> list[Connection]:
        if not names:
            return list(connections_of(self.account).filter(status=ConnectionStatus.ACTIVE))
        chosen = [connection_named(self.account, name) for name in dict.fromkeys(names)]
        if paused := [one.key for one in chosen if one.status == ConnectionStatus.PAUSED]:
            raise Invalid(f"{paused[0]} is paused. `tradememory connection resume {paused[0]}` starts it again.")
        return chosen

    def _sync(self, connection: Connection, *, again: bool) -> Synced:
        name = connection.key
        if again:
            ask_for_sync(account=self.account, actor=self.actor, name=name, again=True)
        report = sync(
            connection, "command", wait=_WAIT_SECONDS, say=lambda text: self.stderr.write(f"{name}: {text}", str)
        )
        if report is None:
            return Synced(name, error="Another process is still syncing it.")
        tell_syncs(self.account)
        for warning in report.warnings:
            self.warn(f"Warning: {name}: {warning}")
        return report


def _in_words(report: Synced) -> Iterator[str]:
    counts = f"{report.recorded:,} recorded, {report.duplicates:,} already there, {report.candles:,} candles"
    yield f"{report.name}: {counts}."
    if report.agrees is not None:
        yield "  The ledger agrees with the venue." if report.agrees else "  The ledger differs from the venue:"
    for sentence in (*report.differences, *report.unchecked, report.reach, report.error):
        if sentence:
            yield f"  {sentence}"
