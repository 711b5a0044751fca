"""Do I have an edge, and where does it come from?"""

from typing import Literal

from pydantic import Field

from memory.learning.comparing import By, CompareFilters, compare
from memory.learning.edge.results import edges
from memory.learning.edge.uncounted import in_other_domains, still_open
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
    found = edges(selection)
    items = [StrategyEdge.of(edge, strategy=name) for name, edge in [(None, found.whole), *found.by_strategy.items()]]
    return EdgeReply(items=items, warnings=_warnings(request, selection))


class GroupEdge(EdgeFigures):
    """Of the fields that are called after `by`, the one that was asked for repeats `name`."""

    name: str | None = Field(description="Null for the trades that lack the label. Without a recall it is none.")
    agent: str | None = None
    model_version: str | None = None
    run: str | None = None
    tag: str | None = None
    framework: str | None = None
    recall: str | None = Field(None, description="favourable, unfavourable, too_few or none.")


class CompareReply(Reply):
    by: By
    items: list[GroupEdge]
    notes: list[str] = Field(description="How to read it. It is an observation and not an experiment.")


@operation()
def performance_compare(call: Call, request: CompareFilters) -> CompareReply:
    """The mean result, with its interval, of each agent, model version, backtest run, tag or framework.

    With by=recall it shows results after a favourable base rate, an unfavourable one, and no recall.
    """
    selection = Selection.pinned_now(call.account, request)
    found = compare(selection, request.by)
    items = [GroupEdge.of(one.edge, name=one.name, **{request.by: one.name}) for one in found.groups]
    warnings = [*found.warnings, *_warnings(request, selection)]
    return CompareReply(by=request.by, items=items, notes=found.notes, warnings=warnings)


def _warnings(request: Filters, selection: Selection) -> list[str]:
    doubts, uncounted = doubt_notice(selection), [*in_other_domains(selection), *still_open(selection)]
    return [*request.unknown_fields("ignored"), *(doubts.in_words if doubts else []), *uncounted]
