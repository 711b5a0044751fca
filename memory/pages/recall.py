"""What a context would recall, and why. Unlike an agent's recall, it records nothing."""

from typing import Any

import numpy as np

from memory.learning.recall import RecallQuery, Recollection
from memory.learning.scope import Memory
from memory.learning.scoring import LIKENESS, WEIGHTS
from memory.pages.base import Page
from memory.performance.columns import Closed

MOST_SUGGESTIONS = 200


def suggestions(memory: Memory) -> dict[str, list[str]]:
    """What the form offers: the labels that memory has, commonest first."""
    return {column: _commonest(memory.domain, column) for column in ("symbol", "strategy", "session", "regime")}


def _commonest(trades: Closed, column: str) -> list[str]:
    names, counts = trades.columns.names[column], trades.derive(("counts", column), lambda: np.bincount(trades[column]))
    ranked = sorted((-counts[code], names[code]) for code in np.flatnonzero(counts))
    return [name for _, name in ranked[:MOST_SUGGESTIONS] if name]


class RecallPage(Page):
    name = "recall"
    tab = "learned"
    swaps = True

    def controls(self) -> dict[str, Any]:
        memory = Memory.of(self.account, mode=self.request.GET.get("mode", "").lower() or "live")
        return {"suggestions": suggestions(memory)}

    def content(self) -> dict[str, Any]:
        asked = {name: value for name, value in self.request.GET.dict().items() if value.strip() and name != "account"}
        if "symbol" not in asked:
            return {}
        found = Recollection.of(self.account, RecallQuery.parse({"market_context": ""} | asked))
        return {"found": found, "weights": WEIGHTS, "likeness": LIKENESS}
