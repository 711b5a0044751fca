"""Each strategy's edge and record, and how its trades were handled."""

from typing import Any

from memory.learning.correlations import correlations
from memory.learning.procedural import habits
from memory.learning.semantic import Belief, all_beliefs
from memory.pages.edge import edge_section
from memory.pages.learned.base import LearnedSection
from memory.selection.trades import Selection


class StrategiesPage(LearnedSection):
    section = "strategies"
    title = "Strategies"
    question = "What each strategy has done, and in which markets."

    def findings(self, selection: Selection) -> dict[str, Any]:
        grouped = sorted(all_beliefs(self.memory.selection), key=lambda group: -group[0].record.with_result)
        shown = grouped[: self.most_rows]
        return {
            "edge": edge_section(selection, self.receipts, in_full=True),
            "knowledge": [[(one, self._trades_behind(one)) for one in group] for group in shown],
            "has_bands": any(group[-1].is_of_a_band for group in grouped),
            "more": len(grouped) - len(shown),
        }

    def _trades_behind(self, belief: Belief) -> str:
        about = {name: getattr(belief, name) for name in ("symbol", "session", "regime", "volatility", "atr_band")}
        about |= {"strategy": belief.strategy} if belief.strategy else {"without": "strategy"}
        receipts = self.receipts.having(domain=None, status="closed", with_result="yes")
        return receipts.url(**{name: value for name, value in about.items() if value})


class BehaviourPage(LearnedSection):
    section = "behaviour"
    title = "Behaviour"
    question = "How you are holding up, and how your trades were handled."

    def findings(self, selection: Selection) -> dict[str, Any]:
        memory, filters = self.memory, selection.filters
        handled = sorted(habits(memory.selection), key=lambda one: -one.n)
        related = correlations(memory.selection)
        pairs = [one for one in related.about(filters.strategy) if one.verdict != "too_few_days"]
        most = self.most_rows
        return {
            "mood": self.mood,
            "habits": handled[:most],
            "more": len(handled) - len(handled[:most]),
            "correlations": related,
            "pairs": pairs[:most],
            "more_pairs": len(pairs) - len(pairs[:most]),
            "early_pairs": len(related.about(filters.strategy)) - len(pairs),
        }
