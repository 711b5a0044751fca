"""What a context would recall, and why. Unlike an agent's recall, it records nothing."""

from typing import Any

from memory.learning.recall import RecallQuery, Recollection
from memory.learning.scope import Memory
from memory.learning.scoring import LIKENESS, WEIGHTS
from memory.pages.base import Page

MOST_SUGGESTIONS = 200


def suggestions(memory: Memory) -> dict[str, list[str]]:
    """What the form offers: the labels that memory has, commonest first."""
    offered = {}
    for column in ("symbol", "strategy", "session", "regime"):
        groups = sorted(memory.domain.groups(column), key=lambda group: -len(group[1]))
        offered[column] = [name for (name,), _ in groups[:MOST_SUGGESTIONS] if name]
    return offered


class RecallPage(Page):
    name = "recall"
    swaps = True

    def controls(self) -> dict[str, Any]:
        memory = Memory.of(self.account, mode=self.request.GET.get("mode", "").lower() or "live")
        return {"tab": "learned", "suggestions": suggestions(memory)}

    def content(self) -> dict[str, Any]:
        asked = {name: value for name, value in self.request.GET.dict().items() if value.strip() and name != "account"}
        if "symbol" not in asked:
            return {}
        found = Recollection.of(self.account, RecallQuery.parse({"market_context": ""} | asked))
        return {"found": found, "weights": WEIGHTS, "likeness": LIKENESS}
