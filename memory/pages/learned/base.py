"""What the tab and its sub-pages share: one filter bar, and the memory that it picks."""

from functools import cached_property
from typing import Any, ClassVar

from memory.learning.affective import Mood
from memory.learning.scope import Memory
from memory.pages.filtering import FilteredPage
from memory.pages.performance.receipts import Receipts
from memory.recording.exposure import Exposure
from memory.selection.filters import Filters
from memory.selection.trades import Selection

MOST_ROWS = 8


class LearnedSection(FilteredPage):
    name = "learned"
    schema = Filters
    dropdowns = ("symbol", "strategy", "session", "direction", "origin", "mode")
    section: ClassVar[str]  # its template in pages/learned/
    title: ClassVar[str]
    question: ClassVar[str]

    def findings(self, selection: Selection) -> dict[str, Any]:
        raise NotImplementedError

    def controls(self) -> dict[str, Any]:
        return super().controls() | {"title": self.title, "question": self.question}

    def content(self) -> dict[str, Any]:
        selection = self.selection()
        place = {"part": f"pages/learned/{self.section}.html", "mode": selection.filters.mode}
        runs = {"run": selection.run, "has_runs": bool(self.memory.runs_left_out)}
        return self.scope(selection) | place | runs | self.findings(selection)

    @cached_property
    def memory(self) -> Memory:
        filters = self.selection().filters
        return Memory.of(self.account, **{name: getattr(filters, name) for name in Filters.model_fields})

    @property
    def mood(self) -> Mood:
        memory, exposure = self.memory, Exposure.now_of(self.account)
        if run := memory.selection.run:
            exposure = exposure.in_run(run, memory.now)
        return Mood(memory, exposure.reasons_to_stop(agent="", symbol="", mode=memory.selection.filters.mode))

    @cached_property
    def receipts(self) -> Receipts:
        return Receipts.of(self.request.GET, self.account)

    @property
    def most_rows(self) -> int | None:
        return None if self.request.GET.get("all") else MOST_ROWS
