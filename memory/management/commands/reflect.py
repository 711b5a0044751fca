from argparse import ArgumentParser
from typing import Any

from memory.alerts.patterns import tell_patterns
from memory.learning.cases.judge import judge_cases
from memory.learning.reflection.reports import period_of
from memory.learning.reflection.whole_reflection import reflect
from memory.management import base
from memory.operations.reports import Day, described
from memory.words import ReportType


class Command(base.AccountCommand):
    help = "Write the report on a day, a week or a month. It also adapts the limits and makes the role cases."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("report_type", choices=ReportType.values)
        parser.add_argument("--date", metavar="D", help="any day of the period; default: today")
        parser.add_argument("--mode", metavar="M", help="live (the default), paper, backtest or shadow")

    def run(self, report_type: str, date: str | None, mode: str | None, **options: Any) -> None:
        asked = Day.parse({"date": date, "mode": mode})
        period = period_of(self.account, report_type, asked.date)
        with self.progress("Reflecting", None):
            report = reflect(account=self.account, actor=self.actor, period=period, mode=asked.mode)
            tell_patterns(self.account)
            judged, failed = judge_cases(self.account, self.actor.via)
        if not report.is_new:
            self.warn("Nothing has changed since this version was written.")
        if judged or failed:
            self.warn(f"Cases judged: {judged:,}. Left for the next run after a failure: {failed:,}.")
        reply = described(self.account, report).model_dump(mode="json")
        self.result(reply | {"duplicate": not report.is_new}, report.in_words)
