"""What the runs say about methodologies and profiles. These are queries, so they follow late evidence and voids."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from memory.evaluation.estimates import Estimate, estimate
from memory.evaluation.scope import scorable, standing_runs
from memory.journal.selection import Selection
from memory.models import Methodology
from memory.words import Quality

Results = list[tuple[float, bool | None]]


@dataclass(frozen=True)
class Record:
    """A methodology under one measure. Measures are never pooled, so it may have several records."""

    methodology: Methodology
    uses: int  # trades that used it, scored or not
    unit: str = ""
    horizon_hours: Decimal | None = None
    dimension: str = ""
    estimate: Estimate | None = None

    @property
    def verdict(self) -> str:
        return self.estimate.verdict if self.estimate else "too_early"


@dataclass(frozen=True)
class ProfileResult:
    profile: str
    version: int
    dimension: str
    horizon_hours: Decimal
    unit: str
    partial: int
    promoted: int
    estimate: Estimate


def methodology_records(selection: Selection) -> list[Record]:
    trades = scorable(selection.trades()).exclude(framework_keys="")
    used = {key: [one["name"].casefold() for one in named] for key, named in trades.values_list("key", "frameworks")}
    results: dict[str, dict[tuple[str, Decimal, str], Results]] = defaultdict(lambda: defaultdict(list))
    for run in standing_runs(selection.account, trades, selection.index).filter(promoted=True):
        for name in used.get(run.subject, ()):
            results[name][run.unit, run.horizon_hours, run.dimension].append((run.value, run.won))
    uses, records = Counter(name for names in used.values() for name in names), []
    saved = Methodology.objects.as_of(selection.index).filter(account=selection.account)
    for one in sorted(saved, key=lambda one: (one.retired, -uses[one.key], one.key)):
        measured = [
            Record(one, uses[one.key], *measure, estimate(values))
            for measure, values in sorted(results[one.key].items())
        ]
        records += measured or [Record(one, uses[one.key])]
    return records


def profile_results(selection: Selection) -> list[ProfileResult]:
    """Each trade's latest run under each version of a profile, promoted or not."""
    grouping = ("profile", "version", "dimension", "horizon_hours", "unit")
    newest: dict[tuple[str, int, str, Decimal, str], dict[str, Any]] = defaultdict(dict)
    promoted: Counter[tuple[Any, ...]] = Counter()
    runs = standing_runs(selection.account, selection.trades(), selection.index).order_by("index")
    for run in runs.values_list(*grouping, "subject", "promoted", "quality", "value", "won", named=True):
        newest[run[:5]][run.subject] = run
        promoted[run[:5]] += run.promoted
    return [
        ProfileResult(
            *group,
            sum(run.quality == Quality.PARTIAL for run in rows.values()),
            promoted[group],
            estimate([(run.value, run.won) for run in rows.values()]),
        )
        for group, rows in sorted(newest.items(), key=lambda item: (item[0][0], -item[0][1]))
    ]
