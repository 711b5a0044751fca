from argparse import ArgumentParser
from typing import Any

from audit import clock
from memory.alerts.patterns import tell_patterns
from memory.jobs.registry import reflecting
from memory.learning.cases.judge import Judging, judge_cases
from memory.learning.reflection.reports import period_of
from memory.learning.reflection.whole_reflection import reflect
from memory.management import base
from memory.models import JobState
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
            judging = self._judge()
        if not report.is_new:
            self.warn("Nothing has changed since this version was written.")
        if judging.judged or judging.failing:
            self.warn(f"Cases judged: {judging.judged:,}. Left for a later run after a failure: {judging.failing:,}.")
        if judging.paused_until:
            self.warn(judging.faults[-1])
        reply = described(self.account, report).model_dump(mode="json")
        self.result(reply | {"duplicate": not report.is_new}, report.in_words)

    def _judge(self) -> Judging:
        """It shares the job's cursor, or each run would begin again with the cases that always fail."""
        job = {"job": reflecting.name, "account_name": self.account.name}
        stored = JobState.objects.filter(**job).first()
        cursor = stored.cursor if stored else {}
        judging = judge_cases(self.account, self.actor.via, cursor)
        if judging != Judging():
            first = {"cursor": cursor, "ran_at": clock.now(), "is_failing": False}
            JobState.objects.update_or_create(**job, defaults={"cursor": cursor}, create_defaults=first)
        return judging
