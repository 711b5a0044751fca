"""What a context would recall, and why. Unlike an agent's recall, it records nothing."""

from typing import Any

from memory.journal.backtest_runs import own_run
from memory.learning.episodes import WEIGHTS
from memory.learning.left_out import left_out
from memory.learning.recall_query import RecallQuery
from memory.learning.recollection import Recollection
from memory.learning.scope import Memory
from memory.learning.scoring import LIKENESS
from memory.pages.base import Page
from memory.performance.totals import totals
from memory.selection.trades import Selection
from memory.words import Mode, Status

MOST_SUGGESTIONS = 200


def suggestions(selection: Selection) -> dict[str, list[str]]:
    """What the form offers: the labels that memory has, commonest first."""
    columns, offered = ("symbol", "strategy", "session", "regime"), {}
    figures = totals(selection.keeping_run("mode", "domain").having(status__in=(Status.CLOSED,)), columns)
    for column in columns:
        ranked = sorted((-part.trades, label) for label, part in figures.by(column).items() if label)
        offered[column] = [label for _, label in ranked[:MOST_SUGGESTIONS]]
    return offered


class RecallPage(Page):
    name = "recall"
    tab = "learned"
    swaps = True

    def controls(self) -> dict[str, Any]:
        run = self.request.GET.get("run", "")
        mode = self.request.GET.get("mode", "").lower() or (Mode.BACKTEST if run else Mode.LIVE)
        memory = Memory.of(self.account, mode=mode, run=own_run(run, mode))
        return {"suggestions": suggestions(memory.selection)}

    def content(self) -> dict[str, Any]:
        asked = {name: value for name, value in self.request.GET.dict().items() if value.strip() and name != "account"}
        if not asked.keys() & {"symbol", "market_context"}:
            return {}
        fields: dict[str, Any] = {"market_context": ""} | asked
        if "search_in" in asked:
            fields["search_in"] = asked["search_in"].split()
        found = Recollection.of(self.account, RecallQuery.parse(fields))
        return {"found": found, "left_out": left_out(found), "weights": WEIGHTS, "likeness": LIKENESS}
