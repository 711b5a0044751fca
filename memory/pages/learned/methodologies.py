"""Methodologies: whether the market went the trader's way after the entries that used each."""

from typing import Any

from memory.amounts import counted, plain
from memory.evaluation import states
from memory.evaluation.profiles import active_profiles
from memory.evaluation.run_sums import run_sums
from memory.evaluation.statistics import Record, methodology_records, profile_results
from memory.pages.intervals import Plot, Row, rate_row
from memory.pages.learned.base import LearnedSection
from memory.selection.trades import Selection

_VERDICTS = {"supported": ("Supported", "win"), "unsupported": ("Unsupported", "loss"), "too_early": ("Too early", "")}
_CAPTION = (
    "The dot is how often the market went your way, and the bar is its 95% Wilson interval. Supported takes 10 or more "
    "independent promoted runs and an interval from 55% up. Unsupported takes an interval under 50%. Trades in one "
    "symbol and direction whose horizons overlap saw one move, so the interval counts only the first."
)


class MethodologiesPage(LearnedSection):
    section = "methodologies"
    title = "Methodologies"
    question = "Whether the market went your way after the entries that used each."

    def findings(self, selection: Selection) -> dict[str, Any]:
        sums = run_sums(selection)
        primaries = [profile for profile in active_profiles(self.account) if profile.primary]
        records = methodology_records(selection, sums)
        return {
            "plot": Plot([self._row(one) for one in records], _CAPTION, reference=50) if records else None,
            "results": profile_results(sums),
            "waiting": sums.waiting.get("all", 0),
            "waiting_partial": sums.waiting.get("partial", 0),
            "waiting_again": sums.waiting.get("again", 0),
            "promotes_for": sorted({profile.promotes_for for profile in primaries} - {""}),
        }

    def _row(self, record: Record) -> Row:
        one, estimate = record.methodology, record.estimate
        url, (verdict, tone) = self.receipts.url(framework=one.name), _VERDICTS[record.verdict]
        sample = f"v{one.version}{', retired' * one.retired} · {counted(record.uses, 'trade')}"
        if estimate is None:
            return Row(
                one.name, url, sample, verdict=verdict, caveat=one.description, why_not_drawn="No run is promoted yet"
            )
        sample += f", {estimate.n:,} promoted"
        mean = f"a mean of {states.in_unit(estimate.mean, record.unit)}"
        if record.horizon_hours and record.unit == "%":
            mean += f" in {plain(record.horizon_hours)}h"
        said: dict[str, Any] = {"verdict": verdict, "tone": tone, "remark": mean, "caveat": one.description}
        if estimate.wilson is None or estimate.win_rate is None:
            return Row(one.name, url, sample, None, "", "", **said, why_not_drawn="This measure has no right or wrong")
        if (apart := estimate.independent).n < estimate.n:
            said["caveat"] = f"The interval is from {apart.wins:,} right of {apart.n:,} independent. {one.description}"
        return rate_row(one.name, url, sample, estimate.win_rate, estimate.wilson, **said)
