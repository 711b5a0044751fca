"""What it learned: which frameworks work, and is the sample big enough?"""

from typing import Any

from memory import sessions
from memory.evaluation.profiles import active_profiles
from memory.evaluation.run_sums import run_sums
from memory.evaluation.statistics import methodology_records, profile_results
from memory.learning.affective import Mood
from memory.learning.calibration import calibrations
from memory.learning.correlations import correlations
from memory.learning.edge.results import edges
from memory.learning.lessons import recommendation_for
from memory.learning.patterns.behaviour import behaviours
from memory.learning.patterns.search import search
from memory.learning.procedural import habits
from memory.learning.scope import Memory
from memory.learning.semantic import Belief, all_beliefs
from memory.pages.edge import edge_section
from memory.pages.filtering import FilteredPage
from memory.pages.performance.receipts import Receipts
from memory.pages.recall import suggestions
from memory.pages.reflection import lists_of, shown
from memory.recording.exposure import Exposure
from memory.selection.filters import Filters
from memory.selection.trades import Selection

MOST_ROWS = 8
MOST_LISTED = 5


class LearnedPage(FilteredPage):
    name = "learned"
    schema = Filters
    dropdowns = ("symbol", "strategy", "session", "direction", "origin", "mode")

    def content(self) -> dict[str, Any]:
        selection = self.selection()
        sums = run_sums(selection)
        primaries = [profile for profile in active_profiles(self.account) if profile.primary]
        evaluated = {
            "records": methodology_records(selection, sums),
            "results": profile_results(sums),
            "waiting": sums.waiting.get("all", 0),
            "waiting_partial": sums.waiting.get("partial", 0),
            "waiting_again": sums.waiting.get("again", 0),
            "promotes_for": sorted({profile.promotes_for for profile in primaries} - {""}),
        }
        edge = edge_section(selection, Receipts.of(self.request.GET, self.account), in_full="all" in self.request.GET)
        return self.scope(selection) | self._memories(selection) | evaluated | {"edge": edge}

    def _memories(self, selection: Selection) -> dict[str, Any]:
        filters = selection.filters
        memory = Memory.of(self.account, **{name: getattr(filters, name) for name in Filters.model_fields})
        stopped = Exposure.now_of(self.account).is_stopped(agent="", symbol="", mode=filters.mode)
        grouped = sorted(all_beliefs(memory.selection), key=lambda group: -group[0].record.with_result)
        handled = sorted(habits(memory.selection), key=lambda one: -one.n)
        related = correlations(memory.selection)
        pairs = [one for one in related.about(filters.strategy) if one.verdict != "too_few_days"]
        most = None if self.request.GET.get("all") else MOST_ROWS
        receipts = Receipts.of(self.request.GET, self.account).having(domain=None, status="closed", with_result="yes")
        return self._reflection(memory) | {
            "mood": Mood(memory, stopped),
            "knowledge": [[(one, _trades_behind(one, receipts)) for one in group] for group in grouped[:most]],
            "has_bands": any(group[-1].is_of_a_band for group in grouped),
            "habits": handled[:most],
            "correlations": related,
            "pairs": pairs[:most],
            "more_pairs": len(pairs[most:]) if most else 0,
            "early_pairs": len(related.about(filters.strategy)) - len(pairs),
            "more": len(grouped[most:]) if most else 0,
            "suggestions": suggestions(memory.selection),
        }

    def _reflection(self, memory: Memory) -> dict[str, Any]:
        """Filters pick among the patterns. A search of fewer segments would flatter what it found."""
        filters, done = memory.selection.filters, search(memory.history)
        asked = {name: getattr(filters, name) for name in ("strategy", "symbol", "direction")}
        asked["session"] = filters.session and sessions.fold(filters.session)
        wanted = {name: value.casefold() for name, value in asked.items() if value}
        patterns = [
            one for one in done.patterns if all(one.segment.get(name, "").casefold() == wanted[name] for name in wanted)
        ]
        tested = [one for one in patterns if one.finding.established is not None]
        context: dict[str, Any] = {
            "mode": filters.mode,
            "search": done,
            "tested": [(one, recommendation_for(one, edges(memory.history))) for one in tested],
            "tentative": patterns[len(tested) :],
            "behaviours": behaviours(memory.history),
            "calibrations": calibrations(memory.selection),
            "totals": {},
        }
        for section, rows in lists_of(self.account, filters.mode, memory.index).items():
            context |= shown(section, rows[:MOST_LISTED], memory)
            context["totals"][section] = rows.count()
        return context


def _trades_behind(belief: Belief, receipts: Receipts) -> str:
    about = {name: getattr(belief, name) for name in ("symbol", "session", "regime", "volatility", "atr_band")}
    about |= {"strategy": belief.strategy} if belief.strategy else {"without": "strategy"}
    return receipts.url(**{name: value for name, value in about.items() if value})
