"""What the runs say about methodologies and profiles. It follows late evidence and voids."""

from dataclasses import dataclass
from decimal import Decimal
from operator import attrgetter

from memory.evaluation.run_sums import RunSums
from memory.models import Methodology
from memory.performance.estimates import Estimate
from memory.selection.trades import Selection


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


def methodology_records(selection: Selection, sums: RunSums) -> list[Record]:
    records, saved = [], Methodology.objects.as_of(selection.index).filter(account=selection.account)
    for one in sorted(saved, key=lambda one: (one.retired, -sums.uses.get(one.key, 0), one.key)):
        uses = sums.uses.get(one.key, 0)
        measured = [
            Record(
                one,
                uses,
                measure.unit,
                Decimal(measure.horizon_hours),
                measure.dimension,
                sums.estimate((name, measure)),
            )
            for (name, measure), moments in sums.of_methodologies.items()
            if name == one.key and moments.n
        ]
        records += sorted(measured, key=attrgetter("unit", "horizon_hours", "dimension")) or [Record(one, uses)]
    return records


def profile_results(sums: RunSums) -> list[ProfileResult]:
    """Each trade's latest run under each version of a profile, promoted or not."""
    results = [
        ProfileResult(
            profile,
            version,
            measure.dimension,
            Decimal(measure.horizon_hours),
            measure.unit,
            sums.partial.get((profile, version, measure), 0),
            sums.promoted.get((profile, version, measure), 0),
            sums.estimate((profile, version, measure)),
        )
        for (profile, version, measure), moments in sums.of_profiles.items()
        if moments.n
    ]
    return sorted(results, key=lambda one: (one.profile, -one.version, one.unit))
