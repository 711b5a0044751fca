"""Compare: where does the edge come from, and did memory help?"""

from typing import Any

from memory.journal.recalled import FAVOURABLE, TOO_FEW, UNFAVOURABLE
from memory.learning.comparing import CompareFilters, Group, compare
from memory.pages.edge import Named, edge_plot, named
from memory.pages.filtering import Dropdown, FilteredPage
from memory.pages.performance.receipts import Receipts
from memory.performance.doubts import doubt_notice
from memory.selection.filters import NO_RECALL
from memory.selection.trades import Selection

_CHOICES = {
    "agent": "Agent",
    "model_version": "Model version",
    "run": "Backtest run",
    "tag": "Tag",
    "framework": "Framework",
    "recall": "Recall",
}
_RECALLS = {
    FAVOURABLE: "After a favourable base rate",
    UNFAVOURABLE: "After an unfavourable base rate",
    TOO_FEW: "After a recall with too few memories",
    NO_RECALL: "With no recall beforehand",
}


class ComparePage(FilteredPage):
    name = "compare"
    tab = "learned"
    schema = CompareFilters
    dropdowns = ("symbol", "strategy", "session", "direction", "origin", "mode")

    def controls(self) -> dict[str, Any]:
        by = Dropdown("by", "Compare by", list(_CHOICES.items()), self.request.GET.get("by", "").lower())
        return {"dropdowns": [by, *super().controls()["dropdowns"]]}

    def content(self) -> dict[str, Any]:
        filters = CompareFilters.parse(self.request.GET.dict())
        selection, receipts = Selection.pinned_now(self.account, filters), Receipts.of(self.request.GET, self.account)
        found = compare(selection, filters.by)
        return self.scope(selection) | {
            "title": "Did memory help?" if filters.by == "recall" else f"By {_CHOICES[filters.by].lower()}",
            "comparison": found,
            "plot": edge_plot(
                [_named(group, filters.by, receipts) for group in found.groups], is_hindsight=filters.by == "tag"
            ),
            "doubt_notice": doubt_notice(selection),
        }


def _named(group: Group, by: str, receipts: Receipts) -> Named:
    if group.name is None:
        return named(f"No {_CHOICES[by].lower()}", group.edge, receipts, without=by)
    return named(_RECALLS[group.name] if by == "recall" else group.name, group.edge, receipts, **{by: group.name})
