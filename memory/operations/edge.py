"""Do I have an edge?"""

from typing import Literal

from pydantic import Field

from memory.learning.edge.results import edges
from memory.operations.base import Call, Output, Reply, operation
from memory.performance.doubts import doubt_notice
from memory.selection.filters import Filters
from memory.selection.trades import Selection


class EdgeFigures(Output):
    n: int = Field(description="The closed trades whose result is known.")
    independent: int = Field(description="The same, with trades that overlap counted once.")
    unit: str = Field(description="Of mean, low and high: R, or the account's currency.")
    mean: float | None = Field(description="The result of a trade, after costs.")
    low: float | None = Field(description="With high, a 95% interval that stays valid however often you look.")
    high: float | None
    verdict: Literal["positive", "negative", "undecided"]
    trades_needed: int | None = Field(
        description="Roughly how many more trades like these would decide it. Null if it is decided, or out of reach."
    )
    caveats: list[str]


class StrategyEdge(EdgeFigures):
    strategy: str | None = Field(description="Null for the whole selection, which comes first.")


class EdgeReply(Reply):
    items: list[StrategyEdge]


@operation()
def performance_edge(call: Call, request: Filters) -> EdgeReply:
    """Whether the matching trades make or lose money beyond what luck explains, in all and for each strategy."""
    selection = Selection.pinned_now(call.account, request)
    found, doubts = edges(selection), doubt_notice(selection)
    items = [StrategyEdge.of(edge, strategy=name) for name, edge in [(None, found.whole), *found.by_strategy.items()]]
    return EdgeReply(items=items, warnings=[*request.unknown_fields("ignored"), *(doubts.in_words if doubts else [])])
