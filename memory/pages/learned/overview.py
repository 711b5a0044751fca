"""The tab's first page: the verdict, the few findings that matter, and this week."""

from typing import Any

from memory.learning.patterns.pattern import ESTABLISHED
from memory.pages.edge import edge_section, growth_chart
from memory.pages.learned.base import LearnedSection
from memory.pages.learned.patterns import pattern_plot, patterns_among
from memory.pages.reflection import Change, lists_of, shown
from memory.selection.trades import Selection

MOST_FINDINGS = 3


class LearnedPage(LearnedSection):
    section = "overview"
    title = "What it learned"
    question = "Whether you have an edge, where, and whether there are enough trades to say."

    def findings(self, selection: Selection) -> dict[str, Any]:
        memory, mode = self.memory, selection.filters.mode
        patterns = patterns_among(memory)
        established = [one for one in patterns if one.status == ESTABLISHED]
        lists = lists_of(self.account, mode, memory.index)
        changes = [Change(row) for row in lists["adjustments"].filter(lifted_at=None)]
        chart = growth_chart(selection, self.receipts)
        return {
            "edge": edge_section(selection, self.receipts, in_full="all" in self.request.GET),
            "growth": chart,
            "chart_data": {"growth": chart.data} if chart else {},
            "mood": self.mood,
            "established": len(established),
            "tentative": len(patterns) - len(established),
            "pattern_plot": pattern_plot(established[:MOST_FINDINGS], self.receipts),
            "reports": shown("reports", lists["reports"][:2], memory)["reports"],
            "changes": [change for change in changes if change.is_current][:MOST_FINDINGS],
        }
