"""The operations on patterns."""

import json
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from memory import words
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.journal.backtest_runs import InARun
from memory.learning.edge.results import Edges, edges
from memory.learning.lessons import recommendation_for
from memory.learning.patterns.behaviour import Behaviour, behaviours
from memory.learning.patterns.search import Pattern, search
from memory.learning.patterns.sides import Sides
from memory.learning.scope import Memory
from memory.operations.base import Call, Output, Reply, operation
from memory.performance.figures import Figures
from memory.performance.frames import moment_of
from memory.performance.trade_table import trade_ids
from memory.selection.filters import earliest

MOST_EVIDENCE = 1000

Standing = Literal["established", "tentative"]
Kind = Literal["positive", "negative", "neutral"]


class _Scope(AsOf, InARun):
    mode: fields.Mode = words.Mode.LIVE
    end: fields.DateOrTime | None = Field(None, description="Only trades that had closed by then.")
    at: fields.DateOrTime | None = Field(None, description="The same as end.")


class Discovery(_Scope):
    starting_balance: fields.Number | None = Field(None, description="No effect.")


class PatternQuery(_Scope):
    """It picks among the patterns of the whole search, and does not narrow the search."""

    strategy: fields.Label | None = None
    symbol: fields.Symbol | None = None
    pattern_type: fields.Label | None = None
    status: Annotated[Standing, fields.any_case()] | None = None


class _Pattern(Output):
    pattern_id: str
    pattern_type: str
    type: Kind
    status: Standing
    retired: bool = Field(description="It was established, and stopped holding.")
    segment: dict[str, str]
    explained_by: dict[str, str] | None = Field(description="A segment that leaves it no difference of its own.")
    same_as: list[dict[str, str]] = Field(description="Segments that it cannot be told from. They are one finding.")
    description: str
    recommendation: str
    confidence: float = Field(description="1 − p, corrected for every segment and every look. Established from 0.95.")
    sample_size: int = Field(description="Observations. Trades that overlap count once.")
    evidence: list[str] = Field(description=f"The last {MOST_EVIDENCE:,} of them at most.")
    date_range: str
    strategy: str | None
    symbol: str | None
    source: str
    validation_status: str
    discovered_at: datetime = Field(description="The close that established it, or else its last.")
    retired_at: datetime | None = None


class PatternRecord(_Pattern):
    metrics: dict[str, Any]


class DiscoveredPattern(_Pattern):
    metrics: str = Field(description="JSON text, as clients of tradememory-protocol read it here.")


class _Searched(Reply):
    segments_searched: int
    observations: int
    search: str


class Discovered(_Searched):
    patterns_discovered: int
    patterns: list[DiscoveredPattern]


class PatternList(_Searched):
    count: int
    patterns: list[PatternRecord]


def _figures(sides: Sides, record: Figures) -> dict[str, Any]:
    if not record.trades:
        return {"n": 0}
    mean = record.mean(sides.unit).value
    unit = None if mean is None else sides.unit
    return {"n": record.trades, "wins": record.wins, "win_rate": record.win_rate.value, "mean": mean, "unit": unit}


def _metrics(found: Pattern | Behaviour) -> dict[str, Any]:
    if isinstance(found, Behaviour):
        return found.figures

    def compared(sides: Sides) -> dict[str, Any]:
        return _figures(sides, sides.own) | {"rest": _figures(sides, sides.rest)}

    parts = {"at_discovery": found.at_discovery, "since_discovery": found.since}
    return (
        compared(found.sides)
        | {"measure": found.finding.measure}
        | {name: compared(part) for name, part in parts.items() if part}
    )


def _described(call: Call, found: Pattern | Behaviour, mode: str, verdicts: Edges) -> PatternRecord:
    evidence = found.evidence
    first, last = (moment_of(evidence.iloc[end]) for end in (0, -1))
    established_at, retired_at = (
        (found.established_at, found.retired_at) if isinstance(found, Pattern) else (None, None)
    )
    return PatternRecord.of(
        found,
        pattern_id=found.id,
        type=found.kind,
        retired=found.is_retired,
        confidence=round(found.confidence, 4),
        sample_size=len(evidence),
        evidence=trade_ids(call.account, evidence.index[-MOST_EVIDENCE:]),
        date_range=f"{first:%Y-%m-%d} to {last:%Y-%m-%d}",
        strategy=found.segment.get("strategy"),
        symbol=found.segment.get("symbol"),
        metrics=_metrics(found),
        recommendation=recommendation_for(found, verdicts),
        source=mode,
        validation_status="retired" if found.is_retired else found.status,
        discovered_at=established_at or last,
        retired_at=retired_at,
    )


def _found(call: Call, request: _Scope) -> tuple[list[PatternRecord], dict[str, Any]]:
    end = earliest(call.account.settings, request.end, request.at)
    memory = Memory.of(call.account, mode=request.mode, run=request.own_run, end=end, as_of=request.as_of)
    history = memory.history
    done = search(history)
    found: list[Pattern | Behaviour] = [*done.patterns, *behaviours(history)]
    return [_described(call, one, request.mode, edges(history)) for one in found], {
        "segments_searched": done.segments_searched,
        "observations": len(done.observations.trades),
        "search": done.in_words,
        "warnings": request.unknown_fields("ignored") + memory.runs_left_out,
    }


@operation()
def discover_patterns(call: Call, request: Discovery) -> Discovered:
    """Search every segment of the closed trades in memory. It records nothing: patterns follow from the trades."""
    found, about = _found(call, request)
    listed = [DiscoveredPattern(**dict(one) | {"metrics": json.dumps(one.metrics)}) for one in found]
    return Discovered(**about, patterns_discovered=len(listed), patterns=listed)


@operation()
def query_patterns(call: Call, request: PatternQuery) -> PatternList:
    """Where results differ from the rest. Only an established pattern is more than luck could explain."""
    found, about = _found(call, request)
    for name in ("strategy", "symbol", "pattern_type", "status"):
        if wanted := getattr(request, name):
            found = [one for one in found if (getattr(one, name) or "").casefold() == wanted.casefold()]
    return PatternList(**about, count=len(found), patterns=found)
