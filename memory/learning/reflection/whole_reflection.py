"""A whole reflection: limits, cases and reports. `serve` repeats it in the background."""

from collections.abc import Iterator

import numpy as np

from memory.amounts import ZERO
from memory.facts.actor import RUNNER, Actor, Right
from memory.learning.adjustments.adapting import ADAPTED_MODES, adapt
from memory.learning.cases.role_cases import make_cases
from memory.learning.reflection.overtaken import earliest_change, lines_of
from memory.learning.reflection.periods import Period
from memory.learning.reflection.reports import Reflected, today, write_report
from memory.learning.scope import Memory
from memory.models import Account, ReflectionReport
from memory.performance.frames import frame_time, moment_of
from memory.performance.realisations import realisations
from memory.performance.trade_table import closed_trades
from memory.words import ReportType

# How many ended periods with trades the runner keeps written.
KEPT_CURRENT = {ReportType.DAILY: 7, ReportType.WEEKLY: 4, ReportType.MONTHLY: 3}
MOST_RESTATED = 20  # in one turn


def reflect(*, account: Account, actor: Actor, period: Period, mode: str) -> Reflected:
    actor.require(Right.REFLECT, account)
    adapt(account, actor.via)
    make_cases(account, actor.via)
    return write_report(account=account, actor=actor, period=period, mode=mode)


def catch_up(account: Account, via: str, since: int = -1) -> list[Reflected]:
    """Write the due reports that are missing, or that a fact after the entry at `since` may have changed.

    Older ones are written again if their figures no longer hold.
    """
    adapt(account, via)
    make_cases(account, via)
    stored = set(ReflectionReport.objects.current().filter(account=account).values_list("key", flat=True))
    written, zone = [], account.settings.zone
    for mode in ADAPTED_MODES:
        changed_from = earliest_change(account, mode, since)
        periods = [
            period
            for period in _due(account, mode)
            if period.report_id(mode) not in stored or (changed_from and changed_from <= period.end(zone))
        ]
        for period in dict.fromkeys([*periods, *_overtaken(account, mode)]):
            written.append(write_report(account=account, actor=Actor(RUNNER, RUNNER, via), period=period, mode=mode))
    return [report for report in written if report.is_new]


def _overtaken(account: Account, mode: str) -> list[Period]:
    """Return the ended periods, of any age, whose reports no longer hold. Each costs a search, so some may wait."""
    rows = ReflectionReport.objects.current().filter(account=account, mode=mode).order_by("-period_end")
    lines, day = lines_of(Memory.of(account, mode=mode).history, rows), today(account)
    return [line.period for line in lines if line.is_overtaken and line.period.last < day][:MOST_RESTATED]


def _due(account: Account, mode: str) -> Iterator[Period]:
    history, zone = Memory.of(account, mode=mode).history, account.settings.zone
    every_result = np.concatenate([closed_trades(history, "at")["at"], realisations(history)["at"]])
    for report_type, count in KEPT_CURRENT.items():
        # A period can lose its results, as when a position closes and takes what it had realised to that day.
        written = ReflectionReport.objects.current().filter(account=account, mode=mode, report_type=report_type)
        starts = [frame_time(start) for start in written.exclude(net_pnl=ZERO).values_list("period_start", flat=True)]
        results = np.sort(np.append(every_result, np.array(starts, every_result.dtype)), kind="stable")
        period = Period.around(report_type, today(account))
        for _ in range(count):
            if not (earlier := results.searchsorted(frame_time(period.start(zone)))):
                break
            period = Period.around(report_type, moment_of(results[earlier - 1]).astimezone(zone).date())
            yield period
