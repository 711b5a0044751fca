"""What it learned: which frameworks work, and is the sample big enough?"""

from typing import Any

from memory.evaluation.profiles import active_profiles
from memory.evaluation.promotion import waiting_runs
from memory.evaluation.statistics import methodology_records, profile_results
from memory.journal.selection import Filters
from memory.pages.filtering import FilteredPage
from memory.words import Quality


class LearnedPage(FilteredPage):
    name = "learned"
    schema = Filters
    dropdowns = ("symbol", "strategy", "session", "direction", "origin", "mode")

    def content(self) -> dict[str, Any]:
        selection = self.selection()
        waiting = waiting_runs(self.account, selection.trades())
        primaries = [profile for profile in active_profiles(self.account) if profile.primary]
        return self.scope(selection) | {
            "records": methodology_records(selection),
            "results": profile_results(selection),
            "waiting": len(waiting),
            "waiting_partial": sum(run.quality == Quality.PARTIAL for run in waiting),
            "waiting_again": sum(run.again for run in waiting),
            "promotes_for": sorted({profile.promotes_for for profile in primaries} - {""}),
        }
