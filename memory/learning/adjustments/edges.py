"""What the edge verdicts call for: retiring a strategy that loses, and more room for trades that have earned it."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.currencies.wording import money_in
from memory.learning.adjustments.causes import RAISE, UNTIL_REJECTED, Cause
from memory.learning.edge.results import Results, edges, measured
from memory.learning.edge.verdict import NEGATIVE, POSITIVE, Edge
from memory.learning.patterns.observations import Segment
from memory.learning.patterns.pattern import pattern_id
from memory.learning.patterns.search import Search
from memory.models import Adjustment
from memory.performance.answers import until_results_change
from memory.performance.figures import R
from memory.performance.frames import Frame, moment_of
from memory.selection.trades import Selection

# A proposal stays until its interval reaches past zero by this share of the mean, so it cannot come and go.
MARGIN = 0.5


def of_edges(history: Selection, without_claims: bool, done: Search) -> Iterator[Cause]:
    explained = {pattern.id for pattern in done.explained}
    for cause in _of_strategies(history, without_claims):
        if cause.adjustment_type != RAISE or pattern_id(cause.segment) not in explained:
            yield cause
    # A session shares its trades with the strategies, so it also has to be an established pattern.
    for pattern in done.established:
        if pattern.dimension == "session" and pattern.finding.is_better:
            yield from _of_session(history, without_claims, pattern.segment["session"])


@until_results_change
def _of_strategies(history: Selection, without_claims: bool) -> list[Cause]:
    by_strategy = edges(history, without_claims).by_strategy
    telling = {name: edge for name, edge in by_strategy.items() if _leaning(edge)}
    if not telling:
        return []
    results = Results.of(history, "agent", "symbol", without_claims=without_claims)
    found = []
    for name, edge in telling.items():
        own, segment = results.trades[results.trades["strategy_key"] == name.casefold()], {"strategy": name}
        if _leaning(edge) == NEGATIVE:
            found.append(_retirement(segment, edge, measured(own, edge.unit), results.ids))
        elif _has_earned_more(edge, own):
            found.append(_raise(segment, edge, measured(own, edge.unit)))
    return found


@until_results_change
def _of_session(history: Selection, without_claims: bool, session: str) -> list[Cause]:
    results = Results.of(history, "agent", "symbol", "session", without_claims=without_claims)
    own = results.trades[results.trades["session"] == session]
    edge = results.edge(own)
    return [_raise({"session": session}, edge, measured(own, edge.unit))] if _has_earned_more(edge, own) else []


def _has_earned_more(edge: Edge, own: Frame) -> bool:
    """Trades that win in R and lose in money lose when they are large, which is no case for larger ones."""
    return _leaning(edge) == POSITIVE and bool(own["money"].sum() >= 0)


def _leaning(edge: Edge) -> str | None:
    """Return the verdict that it has, or is within the margin of."""
    if edge.mean is None or edge.low is None or edge.high is None:
        return None
    if edge.mean < 0:
        return NEGATIVE if edge.high < MARGIN * -edge.mean else None
    return POSITIVE if edge.mean > 0 and edge.low > MARGIN * -edge.mean else None


def _retirement(segment: Segment, edge: Edge, own: Frame, ids: NDArray[Any]) -> Cause:
    """It is named after the trade since which the strategy has been at a loss, so a relapse is a new cause."""
    first = np.flatnonzero(own["result"].cumsum() >= 0).max(initial=-1) + 1
    return Cause(
        f"edge:{pattern_id(segment)}:{ids[own.index[first]]}",
        Adjustment.DISABLE,
        Decimal(0),
        f"{segment['strategy']} has a negative edge: {_in_words(edge)}",
        UNTIL_REJECTED,
        moment_of(own["at"].iloc[-1]),
        own.index,
        segment,
        is_fading=edge.verdict != NEGATIVE,
    )


def _raise(segment: Segment, edge: Edge, own: Frame) -> Cause:
    """`raises.offer` gives it its factor and the rest of its name, which depend on the limits."""
    return Cause(
        f"raise:{pattern_id(segment)}",
        RAISE,
        Decimal(1),
        f"These trades have a positive edge so far: {_in_words(edge)}",
        "Approval makes it your own limit. It lapses if the size limits change, or while a cut applies.",
        moment_of(own["at"].iloc[-1]),
        own.index,
        segment,
        is_fading=edge.verdict != POSITIVE,
        closes=own["at"].to_numpy(),
        traded_by=frozenset(own[["agent", "symbol"]].drop_duplicates().itertuples(index=False, name=None)),
    )


def _in_words(edge: Edge) -> str:
    def amount(value: float | None) -> str:
        return f"{value or 0:+.2f}R" if edge.unit == R else f"{money_in(value or 0, edge.unit)} {edge.unit}"

    interval = f"with a 95% interval of {amount(edge.low)} to {amount(edge.high)}"
    return " ".join([f"a mean of {amount(edge.mean)} over {edge.n:,} trades, {interval}.", *edge.caveats])
